package sqlite

import (
	"context"
	"database/sql"
	"errors"

	"github.com/rssrun/rssrun/internal/failpoint"
)

const dropUnusedBlob = `DELETE FROM blobs WHERE digest = ?1
	AND NOT EXISTS (SELECT 1 FROM uploads WHERE digest = ?1) AND NOT EXISTS (SELECT 1 FROM runs WHERE program = ?1)`

// PutBlob implements [journal.Store].
func (s *Store) PutBlob(_ context.Context, digest string, load func() ([]byte, error)) error {
	err := s.writer.alone(func(w *writer) error { return w.scan(new(int), `SELECT 1 FROM blobs WHERE digest = ?`, digest) })
	if !errors.Is(err, sql.ErrNoRows) {
		return s.explain(err)
	}
	data, err := load()
	if err != nil {
		return err
	}
	return s.write(failpoint.Blob, func(tx *writer) error {
		return tx.exec(`INSERT OR IGNORE INTO blobs VALUES (?, ?, ?)`, digest, checksum(data, nil), data)
	})
}

// Blob implements [journal.Store].
func (s *Store) Blob(ctx context.Context, digest string) (data []byte, err error) {
	var sum int64
	if err := s.reader.QueryRowContext(ctx, `SELECT checksum, data FROM blobs WHERE digest = ?`, digest).Scan(&sum, &data); err != nil {
		return nil, s.explain(err)
	}
	if sum != checksum(data, nil) {
		return nil, s.damaged("blob %s is altered", digest)
	}
	return data, nil
}

// UnusedBlobs implements [journal.Store].
func (s *Store) UnusedBlobs(ctx context.Context) ([]string, error) {
	return collect(ctx, s, func(rows *sql.Rows, digest *string) error { return rows.Scan(digest) },
		`SELECT digest FROM blobs EXCEPT SELECT program FROM runs EXCEPT SELECT digest FROM uploads`)
}

// RemoveBlob implements [journal.Store].
func (s *Store) RemoveBlob(_ context.Context, digest string) error {
	return s.free(failpoint.Blob, func(tx *writer) error { return tx.exec(dropUnusedBlob, digest) })
}

// PutUpload implements [journal.Store].
func (s *Store) PutUpload(_ context.Context, owner, digest string, data []byte, keep int) error {
	return s.write(failpoint.Blob, func(tx *writer) error {
		err := tx.exec(`INSERT OR IGNORE INTO blobs VALUES (?, ?, ?)`, digest, checksum(data, nil), data)
		if err == nil {
			err = tx.exec(`INSERT OR REPLACE INTO uploads (owner, digest) VALUES (?, ?)`, owner, digest)
		}
		for err == nil {
			var dropped string
			err = tx.scan(&dropped, `
				DELETE FROM uploads WHERE number = (SELECT number FROM uploads WHERE owner = ? ORDER BY number DESC LIMIT 1 OFFSET ?)
				RETURNING digest`, owner, keep)
			if errors.Is(err, sql.ErrNoRows) {
				return nil
			}
			if err == nil {
				err = tx.exec(dropUnusedBlob, dropped)
			}
		}
		return err
	})
}

// Upload implements [journal.Store].
func (s *Store) Upload(ctx context.Context, owner, digest string) ([]byte, error) {
	err := s.reader.QueryRowContext(ctx, `SELECT 1 FROM uploads WHERE owner = ? AND digest = ?`, owner, digest).Scan(new(int))
	if err != nil {
		return nil, s.explain(err)
	}
	return s.Blob(ctx, digest)
}
