package checkpoint

import (
	"context"
	"database/sql"
	"encoding/hex"
	"errors"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/rssrun/rssrun/internal/prune"
)

// size counts a linked pack only once git has dropped it.
func (s *Store) size() (size int64, err error) {
	err = s.db.QueryRow(`SELECT (page_count - freelist_count) * page_size FROM pragma_page_count, pragma_freelist_count, pragma_page_size`).Scan(&size)
	if s.shared != nil {
		size += prune.Size(s.path("bundles"))
	}
	packs, _ := os.ReadDir(s.path("packs"))
	for _, pack := range packs {
		if info, err := pack.Info(); err == nil && !hasOtherLinks(info) {
			size += info.Size()
		}
	}
	return size, err
}

// makeRoom frees the oldest runs' checkpoints until the store is well within a size. It fails
// with [ErrFull] if those in use are too many. After a failed batch, there is content to sweep.
func (s *Store) makeRoom(maxSize int64, sweep bool) error {
	if size, err := s.size(); err != nil || size <= maxSize && !sweep {
		return err
	}
	return s.exclusively(func() error {
		runs, err := s.records(`WHERE id NOT GLOB ? ORDER BY used`, draftPrefix+"*")
		for err == nil {
			if err := s.sweep(); err != nil {
				return err
			}
			size, sizeErr := s.size()
			if sizeErr != nil || size <= maxSize/5*4 || size <= maxSize && (sweep || len(runs) == 0) {
				return sizeErr
			} else if len(runs) == 0 {
				return ErrFull
			}
			oldest := (len(runs) + 7) / 8 // a sweep reads everything, so there must be few
			for _, r := range runs[:oldest] {
				if failure := s.forget(r.id); !errors.Is(failure, ErrBusy) {
					err = errors.Join(err, failure)
				}
			}
			runs = runs[oldest:]
		}
		return err
	})
}

// exclusively waits for every batch to end. A stream of them could keep it out for ever, so it gives up after a while.
func (s *Store) exclusively(collect func() error) error {
	if s.shared != nil { // its sweep gives way instead
		if err := collect(); !errors.Is(err, errOvertaken) {
			return err
		}
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	lock := flock.New(s.path("collect.lock"))
	defer lock.Close()
	if locked, err := lock.TryLockContext(ctx, 10*time.Millisecond); !locked && ctx.Err() == nil {
		return err
	} else if !locked {
		return nil // the next batch that adds anything tries again
	}
	return collect()
}

const removingSuffix = ".removing"

// MarkRemoving notes that a run is about to be removed, until [Store.Forget]. A run that
// a journal lacks may be another journal's, so only this says that its record can go.
func (s *Store) MarkRemoving(run string) {
	if !s.unused() {
		_ = os.WriteFile(s.path("runs", run+removingSuffix), nil, 0o600) // a full disk must not stop a removal
	}
}

// Removing returns the runs that are marked so.
func (s *Store) Removing() (runs []string) {
	entries, _ := os.ReadDir(s.path("runs"))
	for _, entry := range entries {
		if run, marked := strings.CutSuffix(entry.Name(), removingSuffix); marked {
			runs = append(runs, run)
		}
	}
	return runs
}

// Forget drops a run's record. Its content goes at the next [Store.Sweep].
func (s *Store) Forget(run string) error {
	if s.unused() {
		return nil
	}
	if err := s.open(); err != nil {
		return err
	}
	if s.shared != nil { // the journal has let the run go, so any holder of its lock is as good as dead
		if lock, err := s.awaitRun(context.Background(), run); err == nil {
			_ = lock.Close()
		}
	}
	return s.forget(run)
}

func (s *Store) forget(run string) error {
	lock, err := s.lockRun(run)
	if err != nil {
		return err
	}
	err = errors.Join(s.exec(`DELETE FROM runs WHERE id = ?`, run), lock.Close())
	s.markUnswept()
	for _, suffix := range []string{"", aliveSuffix, idleSuffix, endSuffix, removingSuffix} {
		_, _ = os.Remove(s.path("runs", run+suffix)), os.Remove(lock.Path()+suffix)
	}
	return err
}

// Sweep deletes the content that no run's record refers to.
func (s *Store) Sweep() error {
	if s.shared != nil && s.shared.volume {
		return s.sweepVolume()
	} else if s.unused() {
		return nil
	}
	if err := s.open(); err != nil {
		return err
	}
	return s.exclusively(s.sweep)
}

func (s *Store) sweep() error {
	if s.shared != nil {
		return s.sweepShared()
	}
	needed, err := s.needed()
	if err != nil {
		return err
	}
	digests, err := query(s, scanOne[[]byte], `SELECT digest FROM objects`)
	if err != nil {
		return err
	}
	err = s.unlinkPacks(needed)
	if digests = slices.DeleteFunc(digests, func(digest []byte) bool { return needed[Digest(digest)] }); len(digests) == 0 || err != nil {
		return err
	}
	err = s.write(func(tx *sql.Tx) (err error) {
		for i := 0; err == nil && i < len(digests); i++ {
			_, err = tx.Exec(`DELETE FROM objects WHERE digest = ?`, digests[i])
		}
		return err
	})
	if err == nil {
		// The pragma frees a page for each row that is read of it.
		_, err = query(s, func(*sql.Rows, *struct{}) error { return nil }, `PRAGMA incremental_vacuum`)
		_, _ = s.db.Exec(`PRAGMA wal_checkpoint(TRUNCATE)`)
	}
	return err
}

func (s *Store) unlinkPacks(needed map[Digest]bool) (err error) {
	packs, _ := os.ReadDir(s.path("packs"))
	for _, pack := range packs {
		if digest, _ := hex.DecodeString(pack.Name()); len(digest) == len(Digest{}) && !needed[Digest(digest)] {
			err = errors.Join(err, os.Remove(s.path("packs", pack.Name())))
		}
	}
	return err
}

func (s *Store) needed() (map[Digest]bool, error) {
	versions, versionsErr := query(s, scanOne[[]byte], `SELECT before FROM changes UNION SELECT after FROM changes`)
	manifests, err := query(s, scanOne[[]byte], `SELECT DISTINCT manifest FROM runs WHERE manifest IS NOT NULL`)
	needed := map[Digest]bool{}
	for _, version := range versions {
		needed[decodeVersion(version).digest] = true
	}
	for _, digest := range manifests {
		nodes, readErr := s.readManifest(digest)
		needed[Digest(digest)], err = true, errors.Join(err, readErr)
		for _, n := range nodes {
			needed[n.digest] = true
		}
	}
	return needed, errors.Join(versionsErr, err)
}
