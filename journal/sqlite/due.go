package sqlite

import (
	"context"
	"database/sql"
	"time"

	"github.com/rssrun/rssrun/journal"
)

// scheduled selects the runs that a service drives. It is the condition of the index runs_by_due.
const scheduled = `parent = '' AND owner <> '' AND status IN ('queued', 'running', 'suspended')`

// Left to itself, SQLite reads all top runs by runs_by_parent.
const (
	fromSchedule = ` FROM runs INDEXED BY runs_by_due WHERE ` + scheduled
	selectDue    = selectRuns + `number IN (SELECT number` + fromSchedule + ` AND due <= ?) ORDER BY number`
	selectNext   = `SELECT min(due)` + fromSchedule + ` AND due > ?`
)

// Due implements [journal.Scheduler].
func (s *Store) Due(ctx context.Context) (runs []journal.Run, _ time.Time, _ error) {
	now := time.Now().UnixMicro()
	due, err := collect(ctx, s, scanRun, selectDue, now)
	if err != nil {
		return nil, time.Time{}, err
	}
	driven := s.leasedRuns()
	for _, run := range due {
		if !driven[run.ID] {
			if held, _ := s.Held(ctx, run.ID); !held { // a fault with one run's lock shows when that run is claimed
				runs = append(runs, run)
			}
		}
	}
	var next sql.NullInt64
	err = s.reader.QueryRowContext(ctx, selectNext, now).Scan(&next)
	return runs, timeOrZero(next), s.explain(err)
}

// leasedRuns are those that this process is known to hold, with no look at their locks.
func (s *Store) leasedRuns() map[string]bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	ids := make(map[string]bool, len(s.leases))
	for lease := range s.leases {
		ids[lease.RunID] = true
	}
	return ids
}

// Dismiss implements [journal.Scheduler].
func (s *Store) Dismiss(_ context.Context, seen journal.Run) error {
	return s.write("", func(tx *writer) error { // no failpoint: a lost dismissal costs one more look
		return tx.exec(`UPDATE runs SET due = wake WHERE id = ? AND status = 'suspended' AND last_seq = ? AND signals = ?`, seen.ID, seen.LastSeq, seen.Signals)
	})
}
