package postgres

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype/zeronull"

	"github.com/rssrun/rssrun/journal"
)

var errEmptyBatch = errors.New("a batch needs a record")

// Append implements [journal.Store].
func (s *Store) Append(ctx context.Context, lease journal.Lease, batch journal.Batch) error {
	if len(batch.Records) == 0 {
		return errEmptyBatch
	}
	ctx, done := s.during(ctx, lease)
	defer done()
	return s.retry(ctx, func(ctx context.Context, again bool) error {
		if batch.Revise == nil {
			return appendBatch(ctx, s.pool, lease, batch, again)
		}
		return pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error {
			revised, err := revise(ctx, tx, lease.RunID, batch)
			if err != nil {
				return err
			}
			return appendBatch(ctx, tx, lease, revised, again)
		})
	})
}

// A querier is the pool, or a transaction.
type querier interface {
	Exec(ctx context.Context, statement string, args ...any) (pgconn.CommandTag, error)
	QueryRow(ctx context.Context, statement string, args ...any) pgx.Row
}

func appendBatch(ctx context.Context, db querier, lease journal.Lease, batch journal.Batch, again bool) error {
	before := batch.Records[0].Seq - 1
	last := before + int64(len(batch.Records))
	events, privates := columns(batch)
	inserted, err := db.Exec(ctx, `
			WITH run AS (
				UPDATE runs SET last_seq = $4, status = $5, wants_driver = $6, wake = $10, due = '-infinity', updated = now()
				WHERE `+leased+` AND last_seq = $3 RETURNING number
			), handled AS (
				UPDATE signals SET body = NULL WHERE id = ANY ($9) AND EXISTS (SELECT FROM run))
			INSERT INTO records SELECT number, $3 + n, event, private
			FROM run, unnest($7::bytea[], $8::bytea[]) WITH ORDINALITY AS batch (event, private, n)`,
		lease.RunID, lease.Token, before, last, batch.Status, wantsDriver(batch), events, privates, batch.Handled, zeronull.Timestamptz(batch.Wake))
	committed := inserted.RowsAffected() > 0
	if err == nil && !committed && again {
		// Only this lease can have moved the run on, so it was an attempt whose answer was lost.
		err = db.QueryRow(ctx, `SELECT EXISTS (SELECT FROM runs WHERE `+leased+` AND last_seq = $3)`,
			lease.RunID, lease.Token, last).Scan(&committed)
	}
	if err == nil && !committed {
		return journal.ErrFenced
	}
	return err
}

func columns(batch journal.Batch) (events, privates [][]byte) {
	for _, record := range batch.Records {
		events, privates = append(events, record.Event), append(privates, record.Private)
	}
	return events, privates
}

func wantsDriver(batch journal.Batch) bool {
	return batch.Status == journal.Queued || batch.Status == journal.Running || batch.Interrupted
}

// Read implements [journal.Store].
func (s *Store) Read(ctx context.Context, runID string, after int64, limit int) ([]journal.Record, error) {
	last, err := value[int64](ctx, s, `SELECT last_seq FROM runs WHERE id = $1`, runID)
	if after = max(after, 0); err != nil || after >= last {
		return nil, err
	}
	count := min(last-after, int64(limit))
	records, err := collect(ctx, s, pgx.RowToStructByPos[journal.Record], `
		SELECT seq, event, private FROM records
		WHERE run = (SELECT number FROM runs WHERE id = $1) AND seq > $2 AND seq <= $3 ORDER BY seq`, runID, after, after+count)
	if err != nil || int64(len(records)) == count {
		return records, err
	}
	if _, err := s.Run(ctx, runID); err != nil { // removed meanwhile
		return nil, err
	}
	return nil, fmt.Errorf("%w: run %s has lost events after %d; restore the database from a backup, or remove the run", journal.ErrDamaged, runID, after)
}
