package sqlite

import (
	"cmp"
	"context"
	"database/sql"
	"os"
	"time"

	"github.com/rssrun/rssrun/internal/failpoint"
	"github.com/rssrun/rssrun/journal"
	"github.com/rssrun/rssrun/journal/internal/runfilter"
)

// Create implements [journal.Store].
func (s *Store) Create(ctx context.Context, run journal.Run, first journal.Batch) (journal.Lease, error) {
	return s.lease(ctx, failpoint.RunCreate, run.ID, func(tx *writer) (int64, error) {
		if err := tx.scan(new(int), `SELECT 1 FROM blobs WHERE digest = ?`, run.Program); err != nil {
			return 0, err
		}
		if tx.scan(new(int), `SELECT 1 FROM runs WHERE id = ?`, run.ID) == nil {
			return 0, journal.ErrExists
		}
		err := tx.exec(`INSERT INTO runs (id, owner, parent, title, program, status, created, updated, last_seq, token) VALUES (?, ?, ?, ?, ?, '', ?, 0, 0, 1)`,
			run.ID, run.Owner, run.Parent, run.Title, run.Program, run.Created.UnixMicro())
		for i := 0; err == nil && i < len(run.Needs); i++ {
			err = tx.exec(`INSERT OR IGNORE INTO needs VALUES (?, ?)`, run.Needs[i], run.ID)
		}
		if err == nil {
			err = keepPieces(tx, run)
		}
		if err == nil && run.Indexed {
			err = index(tx, run)
		}
		if err != nil {
			return 0, err
		}
		return 1, appendBatch(tx, journal.Lease{RunID: run.ID, Token: 1}, first)
	})
}

// Run implements [journal.Store].
func (s *Store) Run(ctx context.Context, runID string) (journal.Run, error) {
	runs, err := collect(ctx, s, scanRun, selectRuns+`id = ?`, runID)
	if len(runs) == 0 {
		return journal.Run{}, cmp.Or(err, journal.ErrNotFound)
	}
	return runs[0], err
}

// List implements [journal.Store].
func (s *Store) List(ctx context.Context, filter journal.Filter) ([]journal.Run, error) {
	clauses, named := runfilter.SQL(filter, "instr")
	var args []any
	for name, value := range named {
		args = append(args, sql.Named(name, value))
	}
	return collect(ctx, s, scanRun, selectRuns+clauses, args...)
}

const selectRuns = `SELECT id, owner, parent, title, program, status, created, updated, last_seq, wake, signals, workspace, labels FROM runs WHERE `

func scanRun(rows *sql.Rows, run *journal.Run) error {
	var created, updated int64
	var wake sql.NullInt64
	var workspace, labels *string
	err := rows.Scan(&run.ID, &run.Owner, &run.Parent, &run.Title, &run.Program, &run.Status, &created, &updated, &run.LastSeq, &wake, &run.Signals, &workspace, &labels)
	runfilter.Decode(run, workspace, labels)
	run.Created, run.Updated = time.UnixMicro(created).UTC(), time.UnixMicro(updated).UTC()
	run.Wake = timeOrZero(wake)
	return err
}

func timeOrZero(micros sql.NullInt64) time.Time {
	if !micros.Valid {
		return time.Time{}
	}
	return time.UnixMicro(micros.Int64).UTC()
}

// Remove implements [journal.Store].
func (s *Store) Remove(_ context.Context, lease journal.Lease) error {
	err := s.free(failpoint.RunRemove, func(tx *writer) error {
		var number int64
		var program string
		err := tx.scan(&number, `SELECT number FROM runs WHERE id = ? AND token = ?`, lease.RunID, lease.Token)
		if err == nil {
			err = tx.scan(&program, `DELETE FROM runs WHERE number = ? RETURNING program`, number)
		}
		exec := func(statement string, args ...any) {
			if err == nil {
				err = tx.exec(statement, args...)
			}
		}
		exec(`DELETE FROM records WHERE position BETWEEN ? AND ?`, number<<32, (number+1)<<32-1)
		exec(`DELETE FROM overflow WHERE position BETWEEN ? AND ?`, number<<32, (number+1)<<32-1)
		exec(`DELETE FROM signals WHERE run = ?`, lease.RunID)
		exec(`DELETE FROM needs WHERE run = ?`, lease.RunID)
		exec(`DELETE FROM texts WHERE run = ?`, number)
		exec(dropUnusedBlob, program)
		if err == nil {
			err = releasePieces(tx, lease.RunID)
		}
		return err
	})
	if err == nil {
		_ = os.Remove(s.watermarkPath(lease.RunID)) // there is one only after a crash
	}
	return err
}

// Needed implements [journal.Store].
func (s *Store) Needed(ctx context.Context, runID string) (needed bool, err error) {
	err = s.reader.QueryRowContext(ctx,
		`SELECT EXISTS (SELECT 1 FROM runs WHERE id = ?1) OR EXISTS (SELECT 1 FROM needs WHERE needed = ?1)`, runID).Scan(&needed)
	return needed, s.explain(err)
}

// Size implements [journal.Store].
func (s *Store) Size(ctx context.Context, runID string) (size int64, err error) {
	err = s.reader.QueryRowContext(ctx, `
		SELECT coalesce(sum(length(event) + coalesce(length(private), 0)), 0) + (
			SELECT coalesce(sum(length(data)), 0) FROM runs JOIN overflow
			ON position BETWEEN runs.number << 32 AND (runs.number << 32) + last_seq WHERE id = ?1
		) FROM runs JOIN records
		ON position BETWEEN number << 32 AND (number << 32) + last_seq WHERE id = ?1`, runID).Scan(&size)
	return size, s.explain(err)
}
