package sqlite

import (
	"context"
	"database/sql"
	"encoding/json"
	"time"

	"github.com/rssrun/rssrun/journal"
)

// watchInterval is how often a watcher looks for commits, of which SQLite tells no other process.
const watchInterval = 50 * time.Millisecond

// A version differs after any commit.
type version struct{ own, others int }

// Watch implements [journal.Watcher]. While nothing is written, it reads no table.
func (s *Store) Watch(hear func(journal.Notice)) (stop func()) {
	ctx, stop := context.WithCancel(context.Background())
	go func() {
		ticker := time.NewTicker(watchInterval)
		defer ticker.Stop()
		for seen := (version{own: -1}); ; {
			select {
			case <-ctx.Done():
				return
			case <-ticker.C:
			}
			var now version
			err := s.writer.alone(func(w *writer) error {
				now.own = w.commits
				return w.scan(&now.others, `PRAGMA data_version`)
			})
			if err != nil || now != seen {
				seen = now
				hear(journal.Notice{})
			}
		}
	}()
	return stop
}

// LastSeqs implements [journal.Watcher].
func (s *Store) LastSeqs(ctx context.Context, runIDs ...string) (map[string]int64, error) {
	list, _ := json.Marshal(runIDs)
	scan := func(rows *sql.Rows, last *journal.Notice) error { return rows.Scan(&last.RunID, &last.Seq) }
	found, err := collect(ctx, s, scan, `SELECT id, last_seq FROM runs WHERE id IN (SELECT value FROM json_each(?))`, string(list))
	seqs := make(map[string]int64, len(found))
	for _, last := range found {
		seqs[last.RunID] = last.Seq
	}
	return seqs, err
}
