package postgres

import (
	"context"

	"github.com/jackc/pgx/v5"
)

// PutBlob implements [journal.Store].
func (s *Store) PutBlob(ctx context.Context, digest string, load func() ([]byte, error)) error {
	if known, err := value[bool](ctx, s, `SELECT EXISTS (SELECT FROM blobs WHERE digest = $1)`, digest); known || err != nil {
		return err
	}
	data, err := load()
	if err != nil {
		return err
	}
	return s.exec(ctx, `INSERT INTO blobs VALUES ($1, $2) ON CONFLICT DO NOTHING`, digest, data)
}

// Blob implements [journal.Store].
func (s *Store) Blob(ctx context.Context, digest string) ([]byte, error) {
	return value[[]byte](ctx, s, `SELECT data FROM blobs WHERE digest = $1`, digest)
}

// PutUpload implements [journal.Store].
func (s *Store) PutUpload(ctx context.Context, owner, digest string, data []byte, keep int) error {
	// The idle update locks a blob that is there already against a removal.
	err := s.exec(ctx, `
		WITH blob AS (INSERT INTO blobs VALUES ($2, $3) ON CONFLICT (digest) DO UPDATE SET digest = $2 RETURNING digest)
		INSERT INTO uploads SELECT $1, digest FROM blob ON CONFLICT (owner, digest) DO UPDATE SET number = DEFAULT`, owner, digest, data)
	if err != nil {
		return err
	}
	dropped, err := collect(ctx, s, pgx.RowTo[string], `
		DELETE FROM uploads WHERE owner = $1
		AND number <= (SELECT number FROM uploads WHERE owner = $1 ORDER BY number DESC OFFSET $2 LIMIT 1) RETURNING digest`, owner, keep)
	for i := 0; err == nil && i < len(dropped); i++ {
		err = s.RemoveBlob(ctx, dropped[i])
	}
	return err
}

// Upload implements [journal.Store].
func (s *Store) Upload(ctx context.Context, owner, digest string) ([]byte, error) {
	return value[[]byte](ctx, s, `SELECT data FROM uploads JOIN blobs USING (digest) WHERE owner = $1 AND digest = $2`, owner, digest)
}

const unusedBlobs = `FROM blobs
	WHERE NOT EXISTS (SELECT FROM runs WHERE program = blobs.digest) AND NOT EXISTS (SELECT FROM uploads WHERE digest = blobs.digest)`

// UnusedBlobs implements [journal.Store].
func (s *Store) UnusedBlobs(ctx context.Context) ([]string, error) {
	return collect(ctx, s, pgx.RowTo[string], `SELECT digest `+unusedBlobs)
}

// RemoveBlob implements [journal.Store].
func (s *Store) RemoveBlob(ctx context.Context, digest string) error {
	err := s.exec(ctx, `DELETE `+unusedBlobs+` AND digest = $1`, digest)
	if code(err) == foreignKeyViolation { // it found a use meanwhile
		return nil
	}
	return err
}
