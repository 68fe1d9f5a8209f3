package postgres

import (
	"context"
	"crypto/rand"

	"github.com/jackc/pgx/v5"

	"github.com/rssrun/rssrun/journal"
)

// Signal implements [journal.Store].
func (s *Store) Signal(ctx context.Context, runID string, body []byte) error {
	// The lock makes a run's signals commit in the order of their ids.
	sent, err := value[bool](ctx, s, `
		WITH RECURSIVE run AS (
			SELECT id, status NOT IN ('completed', 'failed', 'cancelled') AS open FROM runs WHERE id = $1 FOR NO KEY UPDATE
		), sent AS (
			INSERT INTO signals (run, nonce, body) SELECT id, $2, coalesce($3::bytea, '') FROM run WHERE open ON CONFLICT DO NOTHING RETURNING run
		), line (id) AS (
			SELECT run FROM sent UNION SELECT parent COLLATE "C" FROM runs JOIN line USING (id)
		), top AS (
			UPDATE runs SET signals = signals + 1, due = '-infinity' WHERE id = (SELECT id FROM line JOIN runs USING (id) WHERE parent = ''))
		SELECT open OR EXISTS (SELECT FROM signals WHERE run = $1 AND nonce = $2) FROM run`, runID, rand.Text(), body)
	if err == nil && !sent {
		return journal.ErrEnded
	}
	return err
}

// Signals implements [journal.Store].
func (s *Store) Signals(ctx context.Context, runIDs ...string) ([]journal.Signal, error) {
	return collect(ctx, s, pgx.RowToStructByPos[journal.Signal],
		`SELECT id, run, body FROM signals WHERE run = ANY ($1) AND body IS NOT NULL ORDER BY id`, runIDs)
}

// revise calls a batch's Revise under the lock that senders take, which lasts until the commit.
func revise(ctx context.Context, tx pgx.Tx, runID string, batch journal.Batch) (journal.Batch, error) {
	// A driver that freezes here must not keep its successor from the run.
	if _, err := tx.Exec(ctx, `SET LOCAL idle_in_transaction_session_timeout = '10s'`); err != nil {
		return batch, err
	}
	if _, err := tx.Exec(ctx, `SELECT FROM runs WHERE id = $1 FOR NO KEY UPDATE`, runID); err != nil {
		return batch, err
	}
	rows, _ := tx.Query(ctx, `SELECT id, run, body FROM signals WHERE run = $1 AND body IS NOT NULL ORDER BY id`, runID) // the rows carry the error
	unhandled, err := pgx.CollectRows(rows, pgx.RowToStructByPos[journal.Signal])
	if err != nil {
		return batch, err
	}
	return batch.Revise(unhandled)
}
