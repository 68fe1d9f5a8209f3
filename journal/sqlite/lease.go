package sqlite

import (
	"context"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/rssrun/rssrun/internal/failpoint"
	"github.com/rssrun/rssrun/journal"
)

// claimTimeout outlasts a look by Held, and the moment that a killed process takes to go.
const claimTimeout = 250 * time.Millisecond

// A heldLease is the files behind a lease.
type heldLease struct {
	lock      *flock.Flock
	watermark string // its path, from the first append on
}

// Claim implements [journal.Store].
func (s *Store) Claim(ctx context.Context, runID string) (journal.Lease, error) {
	return s.lease(ctx, failpoint.Claim, runID, func(tx *writer) (token int64, err error) {
		err = tx.scan(&token, `UPDATE runs SET token = token + 1 WHERE id = ? RETURNING token`, runID)
		return token, err
	})
}

// lease takes the run's lock, which the kernel frees when its holder dies, and then a token.
func (s *Store) lease(ctx context.Context, point failpoint.Point, runID string, takeToken func(*writer) (int64, error)) (journal.Lease, error) {
	lock, err := s.lock(ctx, runID)
	if err != nil {
		return journal.Lease{}, err
	}
	lease := journal.Lease{RunID: runID}
	err = s.write(point, func(tx *writer) (err error) {
		lease.Token, err = takeToken(tx)
		return err
	})
	if err != nil {
		return journal.Lease{}, errors.Join(err, unlock(lock))
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.leases[lease] = &heldLease{lock: lock}
	return lease, nil
}

func (s *Store) lock(ctx context.Context, runID string) (*flock.Flock, error) {
	waiting, cancel := context.WithTimeoutCause(ctx, claimTimeout, journal.ErrHeld)
	defer cancel()
	for {
		lock := flock.New(s.lockPath(runID))
		locked, err := lock.TryLock()
		if err != nil {
			return nil, err
		}
		if locked {
			// The last holder may have removed the file between our opening and locking it.
			held, _ := lock.Stat()
			if named, _ := os.Stat(lock.Path()); os.SameFile(held, named) {
				return lock, nil
			}
			_ = lock.Unlock()
		}
		select {
		case <-waiting.Done():
			return nil, context.Cause(waiting)
		case <-time.After(5 * time.Millisecond):
		}
	}
}

// Release implements [journal.Store].
func (s *Store) Release(_ context.Context, lease journal.Lease) error {
	s.mu.Lock()
	held := s.leases[lease]
	delete(s.leases, lease)
	s.mu.Unlock()
	if held == nil {
		return nil
	}
	return held.release()
}

func (h *heldLease) release() error {
	if h.watermark != "" { // one that a crashed driver left stays until the run has gone on
		_ = os.Remove(h.watermark)
	}
	return unlock(h.lock)
}

func unlock(lock *flock.Flock) error {
	_ = os.Remove(lock.Path()) // Windows keeps an open file, and a stale one does no harm
	return lock.Unlock()
}

// Tenure implements [journal.Store]. A lock on a file never lapses.
func (s *Store) Tenure(journal.Lease) context.Context { return context.Background() }

// Held implements [journal.Store].
func (s *Store) Held(_ context.Context, runID string) (bool, error) {
	lock := flock.New(s.lockPath(runID), flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	free, err := lock.TryRLock()
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return !free, err
}

func (s *Store) lockPath(runID string) string {
	return filepath.Join(s.dir, "locks", url.QueryEscape(runID)+".lock")
}
