package postgres

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5/pgtype/zeronull"

	"github.com/rssrun/rssrun/journal"
)

// Due implements [journal.Scheduler], by the database's clock.
func (s *Store) Due(ctx context.Context) ([]journal.Run, time.Time, error) {
	// First, so that a run whose time comes between the two queries is in both, rather than neither.
	next, err := value[zeronull.Timestamptz](ctx, s,
		`SELECT min(due) FROM runs WHERE status = 'suspended' AND parent = '' AND owner <> '' AND due > now()`)
	if err != nil {
		return nil, time.Time{}, err
	}
	runs, err := collect(ctx, s, scanRun, selectRuns+`number = ANY (array(SELECT number FROM due_runs)) ORDER BY number`)
	return runs, time.Time(next).UTC(), err
}

// Dismiss implements [journal.Scheduler].
func (s *Store) Dismiss(ctx context.Context, seen journal.Run) error {
	return s.exec(ctx, `UPDATE runs SET due = wake WHERE id = $1 AND status = 'suspended' AND last_seq = $2 AND signals = $3`, seen.ID, seen.LastSeq, seen.Signals)
}
