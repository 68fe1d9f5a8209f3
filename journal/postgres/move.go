package postgres

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/rssrun/rssrun/journal"
)

// Move implements [journal.Mover].
func (s *Store) Move(ctx context.Context, lease journal.Lease, program string, batch journal.Batch) error {
	if len(batch.Records) == 0 {
		return errEmptyBatch
	}
	ctx, done := s.during(ctx, lease)
	defer done()
	before, err := s.Run(ctx, lease.RunID)
	if err != nil {
		return err
	}
	err = s.retry(ctx, func(ctx context.Context, again bool) error {
		return pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error {
			if err := appendBatch(ctx, tx, lease, batch, again); err != nil {
				return err
			}
			_, err := tx.Exec(ctx, `UPDATE runs SET program = $2 WHERE id = $1`, lease.RunID, program)
			if code(err) == foreignKeyViolation {
				return journal.ErrNotFound
			}
			return err
		})
	})
	if err == nil {
		_ = s.RemoveBlob(ctx, before.Program) // or else gc will
	}
	return err
}
