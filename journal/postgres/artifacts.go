package postgres

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/rssrun/rssrun/artifacts"
	"github.com/rssrun/rssrun/journal"
)

const (
	chunkSize = 256 << 10
	// chunkLinger is how long output waits for its chunk to fill before others can read it.
	chunkLinger = time.Second
)

// Artifacts returns a backend that keeps artifacts as rows of chunks. Their
// owners are runs, and only a run's driver can write to them. Before the
// run exists anyone can, so that its attachments are stored first.
func (s *Store) Artifacts() artifacts.Backend { return chunks{s} }

type chunks struct{ store *Store }

func (c chunks) Create(owner, id string) (artifacts.Blob, error) {
	c.store.mu.Lock()
	held := c.store.leases[owner]
	c.store.mu.Unlock()
	w := &chunkWriter{store: c.store, lease: journal.Lease{RunID: owner}, id: id}
	if held != nil {
		w.lease = held.lease
	}
	return w, w.put() // an empty chunk, so that the artifact exists
}

func (c chunks) Open(owner, id string) (*artifacts.Reader, error) {
	size, err := value[int64](context.Background(), c.store,
		`SELECT start + octet_length(data) FROM chunks WHERE owner = $1 AND artifact = $2 ORDER BY start DESC LIMIT 1`, owner, id)
	if errors.Is(err, journal.ErrNotFound) {
		return nil, artifacts.ErrNotFound
	}
	if err != nil {
		return nil, err
	}
	reader := &chunkReader{store: c.store, owner: owner, id: id}
	return &artifacts.Reader{SectionReader: io.NewSectionReader(reader, 0, size), Closer: io.NopCloser(nil)}, nil
}

func (c chunks) Remove(owner, id string) error {
	return c.store.exec(context.Background(), `DELETE FROM chunks WHERE owner = $1 AND artifact = $2`, owner, id)
}

func (c chunks) RemoveOwner(owner string) error {
	return c.store.exec(context.Background(), `DELETE FROM chunks WHERE owner = $1`, owner)
}

func (c chunks) Size(owner string) (int64, error) {
	return value[int64](context.Background(), c.store, `SELECT coalesce(sum(octet_length(data)), 0) FROM chunks WHERE owner = $1`, owner)
}

func (c chunks) Owners() ([]string, error) {
	return collect(context.Background(), c.store, pgx.RowTo[string], `SELECT DISTINCT owner FROM chunks ORDER BY owner`)
}

// A chunkWriter holds at most one chunk in memory. After a failure it stores nothing.
type chunkWriter struct {
	store *Store
	lease journal.Lease // with no token, it holds only while there is no such run
	id    string

	mu      sync.Mutex
	start   int64
	pending []byte
	timer   *time.Timer
	err     error
}

func (w *chunkWriter) Write(p []byte) (n int, _ error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for n < len(p) && w.err == nil {
		part := p[n:min(len(p), n+chunkSize-len(w.pending))]
		w.pending, n = append(w.pending, part...), n+len(part)
		if len(w.pending) == chunkSize {
			w.flush()
		}
	}
	if w.timer == nil && len(w.pending) > 0 {
		w.timer = time.AfterFunc(chunkLinger, func() { _ = w.Sync() }) // the next call reports a failure
	}
	return n, w.err
}

func (w *chunkWriter) Sync() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.flush()
	return w.err
}

func (w *chunkWriter) Close() error { return w.Sync() }

func (w *chunkWriter) flush() {
	if w.timer != nil {
		w.timer.Stop()
	}
	if len(w.pending) > 0 && w.err == nil {
		w.err = w.put()
	}
	w.start, w.pending, w.timer = w.start+int64(len(w.pending)), w.pending[:0], nil
}

func (w *chunkWriter) put() error {
	ctx, done := context.Background(), func() {}
	if w.lease.Token != 0 {
		ctx, done = w.store.during(ctx, w.lease)
	}
	defer done()
	allowed, err := value[bool](ctx, w.store, `
		WITH run AS (
			SELECT id FROM runs WHERE `+leased+`
			UNION ALL SELECT $1 WHERE $2 = 0 AND NOT EXISTS (SELECT FROM runs WHERE id = $1)
		), stored AS (
			INSERT INTO chunks SELECT id, $3, $4, coalesce($5::bytea, '') FROM run
			ON CONFLICT (owner, artifact, start) DO UPDATE SET data = excluded.data WHERE octet_length(chunks.data) = 0)
		SELECT EXISTS (SELECT FROM run)`, w.lease.RunID, w.lease.Token, w.id, w.start, w.pending)
	if err == nil && !allowed {
		return journal.ErrFenced
	}
	return err
}

// A chunkReader keeps the chunk that it read last.
type chunkReader struct {
	store     *Store
	owner, id string

	mu    sync.Mutex
	chunk chunk
}

type chunk struct {
	Start int64
	Data  []byte
}

func (c chunk) has(offset int64) bool {
	return offset >= c.Start && offset < c.Start+int64(len(c.Data))
}

func (r *chunkReader) ReadAt(p []byte, offset int64) (n int, _ error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for n < len(p) {
		at := offset + int64(n)
		if !r.chunk.has(at) {
			found, err := collect(context.Background(), r.store, pgx.RowToStructByPos[chunk],
				`SELECT start, data FROM chunks WHERE owner = $1 AND artifact = $2 AND start <= $3 ORDER BY start DESC LIMIT 1`, r.owner, r.id, at)
			if err != nil {
				return n, err
			}
			if len(found) == 0 || !found[0].has(at) {
				return n, fmt.Errorf("%w: it was removed while being read", artifacts.ErrNotFound)
			}
			r.chunk = found[0]
		}
		n += copy(p[n:], r.chunk.Data[at-r.chunk.Start:])
	}
	return n, nil
}
