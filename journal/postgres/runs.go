package postgres

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype/zeronull"

	"github.com/rssrun/rssrun/journal"
	"github.com/rssrun/rssrun/journal/internal/runfilter"
)

// Create implements [journal.Store].
func (s *Store) Create(ctx context.Context, run journal.Run, first journal.Batch) (journal.Lease, error) {
	if len(first.Records) == 0 {
		return journal.Lease{}, errEmptyBatch
	}
	claim := rand.Text()
	events, privates := columns(first)
	var workspace, labels *string
	if run.Indexed {
		workspace, labels = new(runfilter.EncodePath(run.Workspace)), new(runfilter.EncodeLabels(run.Labels))
	}
	var asked time.Time
	err := s.retry(ctx, func(ctx context.Context, again bool) error {
		asked = time.Now()
		created, err := s.withPieces(ctx, run, func(db querier) (bool, error) {
			written, err := db.Exec(ctx, `
			WITH run AS (
				INSERT INTO runs (id, owner, parent, title, program, needs, status, wants_driver, created, updated, last_seq, token, claim, lease_until, wake, workspace, labels)
				VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, now(), cardinality($12::bytea[]), 1, $10, now() + $11, $14, $15, $16)
				ON CONFLICT DO NOTHING RETURNING number
			), searchable AS (INSERT INTO texts SELECT number, $17 FROM run)
			INSERT INTO records SELECT number, n, event, private
			FROM run, unnest($12::bytea[], $13::bytea[]) WITH ORDINALITY AS batch (event, private, n)`,
				run.ID, run.Owner, run.Parent, []byte(run.Title), run.Program, run.Needs, first.Status, wantsDriver(first), run.Created,
				claim, s.term, events, privates, zeronull.Timestamptz(first.Wake), workspace, labels, journal.FoldText(run.Text))
			return written.RowsAffected() > 0, err
		})
		if err == nil && !created && again {
			var written pgconn.CommandTag
			written, err = s.pool.Exec(ctx, `UPDATE runs SET lease_until = now() + $3 WHERE id = $1 AND claim = $2`, run.ID, claim, s.term)
			created = written.RowsAffected() > 0
		}
		switch {
		case code(err) == foreignKeyViolation:
			return journal.ErrNotFound
		case err == nil && !created:
			return journal.ErrExists
		}
		return err
	})
	if err != nil {
		return journal.Lease{}, err
	}
	lease := journal.Lease{RunID: run.ID, Token: 1}
	s.keep(lease, asked)
	return lease, nil
}

const selectRuns = `SELECT id, owner, parent, title, program, status, created, updated, last_seq, wake, signals, workspace, labels FROM runs WHERE `

func scanRun(row pgx.CollectableRow) (run journal.Run, err error) {
	var title []byte
	var workspace, labels *string
	err = row.Scan(&run.ID, &run.Owner, &run.Parent, &title, &run.Program, &run.Status, &run.Created, &run.Updated, &run.LastSeq,
		(*zeronull.Timestamptz)(&run.Wake), &run.Signals, &workspace, &labels)
	runfilter.Decode(&run, workspace, labels)
	run.Title, run.Created, run.Updated, run.Wake = string(title), run.Created.UTC(), run.Updated.UTC(), run.Wake.UTC()
	return run, err
}

// Run implements [journal.Store].
func (s *Store) Run(ctx context.Context, runID string) (journal.Run, error) {
	return one(ctx, s, scanRun, selectRuns+`id = $1`, runID)
}

// List implements [journal.Store].
func (s *Store) List(ctx context.Context, filter journal.Filter) ([]journal.Run, error) {
	clauses, args := runfilter.SQL(filter, "strpos")
	runs, err := collect(ctx, s, scanRun, selectRuns+clauses, pgx.NamedArgs(args))
	if errors.Is(err, journal.ErrNotFound) {
		return nil, nil
	}
	return runs, err
}

// Remove implements [journal.Store].
func (s *Store) Remove(ctx context.Context, lease journal.Lease) error {
	run, err := s.Run(ctx, lease.RunID)
	if err != nil {
		return err
	}
	if err := s.exec(ctx, `DELETE FROM runs WHERE `+leased, lease.RunID, lease.Token); err != nil {
		return err
	}
	if _, err := s.Run(ctx, lease.RunID); err == nil {
		return journal.ErrFenced
	} else if !errors.Is(err, journal.ErrNotFound) {
		return err
	}
	return s.RemoveBlob(ctx, run.Program)
}

// Needed implements [journal.Store].
func (s *Store) Needed(ctx context.Context, runID string) (bool, error) {
	return value[bool](ctx, s,
		`SELECT EXISTS (SELECT FROM runs WHERE id = $1) OR EXISTS (SELECT FROM runs WHERE needs @> ARRAY[$1::text])
		OR EXISTS (SELECT FROM pieces WHERE needs @> ARRAY[$1::text])`, runID)
}

// Size implements [journal.Store].
func (s *Store) Size(ctx context.Context, runID string) (int64, error) {
	return value[int64](ctx, s, `
		SELECT coalesce(sum(octet_length(event) + coalesce(octet_length(private), 0)), 0)
		FROM records WHERE run = (SELECT number FROM runs WHERE id = $1)`, runID)
}
