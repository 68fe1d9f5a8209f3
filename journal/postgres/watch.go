package postgres

import (
	"context"
	"encoding/json"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/rssrun/rssrun/journal"
)

const (
	// recheckInterval bounds how long a lost notice, or a listening connection that has gone silent, goes unnoticed.
	recheckInterval = 5 * time.Second
	// relistenGap spaces out the attempts to listen again.
	relistenGap = 250 * time.Millisecond
)

// Watch implements [journal.Watcher].
func (s *Store) Watch(hear func(journal.Notice)) (stop func()) {
	s.watchers.Store(&hear, nil)
	return func() { s.watchers.Delete(&hear) }
}

// LastSeqs implements [journal.Watcher].
func (s *Store) LastSeqs(ctx context.Context, runIDs ...string) (map[string]int64, error) {
	found, err := collect(ctx, s, pgx.RowToStructByNameLax[journal.Notice], `SELECT id AS run_id, last_seq AS seq FROM runs WHERE id = ANY ($1)`, runIDs)
	seqs := make(map[string]int64, len(found))
	for _, last := range found {
		seqs[last.RunID] = last.Seq
	}
	return seqs, err
}

func (s *Store) tell(notices ...journal.Notice) {
	for hear := range s.watchers.Range {
		for _, notice := range notices {
			(*hear.(*func(journal.Notice)))(notice)
		}
	}
}

// listen takes a connection out of the pool for good.
func (s *Store) listen(ctx context.Context) (*pgx.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, 2*recheckInterval)
	defer cancel()
	pooled, err := s.pool.Acquire(ctx)
	if err != nil {
		return nil, err
	}
	conn := pooled.Hijack()
	if _, err := conn.Exec(ctx, `LISTEN `+pgx.Identifier{s.channel}.Sanitize()); err != nil {
		_ = conn.Close(ctx)
		return nil, err
	}
	return conn, nil
}

func (s *Store) keepListening(ctx context.Context, conn *pgx.Conn) {
	for {
		if conn != nil {
			s.receive(ctx, conn)
			_ = conn.Close(ctx)
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(relistenGap):
		}
		conn, _ = s.listen(ctx)
		s.tell(journal.Notice{}) // only now, so that nothing falls between the watchers' look and the first notice
	}
}

// receive passes notices on until the connection fails.
func (s *Store) receive(ctx context.Context, conn *pgx.Conn) {
	for message := new(joiner); ; {
		round, cancel := context.WithTimeout(ctx, recheckInterval)
		for {
			arrived, err := conn.WaitForNotification(round)
			if err != nil {
				break
			}
			s.tell(message.add(arrived.Payload)...)
		}
		cancel()
		s.tell(journal.Notice{})
		probe, cancel := context.WithTimeout(ctx, recheckInterval)
		err := conn.Ping(probe)
		if cancel(); err != nil {
			return
		}
	}
}

// A joiner undoes split.
type joiner struct{ text []byte }

// add returns the notices that a payload completes. If they cannot be read, it returns a zero one.
func (j *joiner) add(payload string) (notices []journal.Notice) {
	place, rest, _ := strings.Cut(payload, " ")
	count, piece, _ := strings.Cut(rest, " ")
	if place == "1" {
		j.text = nil
	}
	if j.text = append(j.text, piece...); place != count {
		return nil
	}
	if json.Unmarshal(j.text, &notices) != nil {
		notices = []journal.Notice{{}}
	}
	j.text = nil
	return notices
}
