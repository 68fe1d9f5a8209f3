package checkpoint

import (
	"cmp"
	"database/sql"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"sync"

	"github.com/gofrs/flock"
	"github.com/zeebo/blake3"

	"github.com/rssrun/rssrun/host/internal/vault"
	"github.com/rssrun/rssrun/internal/foldersync"
	"github.com/rssrun/rssrun/internal/realpath"
)

// errTakenOver refuses a write by one who was taken for dead.
var errTakenOver = errors.New("another node has taken the run over")

// sharing is what a store has if machines share it. Any of them may stop at any point, and go on
// later, so none waits for another: see [index] for rows, [Store.sweepShared] for content
// and [Store.takeOver] for a run's lock.
type sharing struct {
	volume bool   // the store only holds those of workspaces
	index  *index // nil until the store is opened
	// checkLease is nil unless the store is a driver's.
	checkLease func() error

	mu   sync.Mutex
	held map[*flock.Flock]tenure
}

// A tenure is the time between two takeovers of a run's lock.
type tenure struct {
	run       string
	takeovers int64
}

// name is that of its lock, and starts that of its heartbeat.
func (t tenure) name() string {
	if t.takeovers == 0 {
		return t.run
	}
	return fmt.Sprint(t.run, "+", t.takeovers)
}

// NewShared is [New] for a folder that several machines mount. It holds a store for each
// workspace, with a size limit of its own, and is of use only for
// [Store.In], [Store.All], [Store.Sweep] and [Store.Drop].
func NewShared(dir string) *Store { return &Store{dir: dir, shared: &sharing{volume: true}} }

// Shared reports whether the store came from [NewShared].
func (s *Store) Shared() bool { return s.shared != nil }

// Drop deletes a workspace's store, if it has one of its own. No run may be left that uses it.
func (s *Store) Drop(workspace string) error {
	if s.shared == nil {
		return nil
	}
	return os.RemoveAll(s.In(workspace, nil).dir)
}

// In returns the store for a workspace and its drafts, for one driver or one request, which must
// [Store.Release] it. A driver gives a function that fails once it has lost its run's lease.
func (s *Store) In(workspace string, checkLease func() error) *Store {
	if s.shared == nil {
		return s
	}
	name := blake3.Sum256([]byte(realpath.Of(workspace)))
	return &Store{dir: s.path(hex.EncodeToString(name[:16])), shared: &sharing{checkLease: checkLease}}
}

// All yields each store that [Store.In] can return, and releases it.
func (s *Store) All(yield func(*Store) bool) {
	if s.shared == nil {
		yield(s)
		return
	}
	entries, _ := os.ReadDir(s.dir)
	for _, entry := range entries {
		store := &Store{dir: s.path(entry.Name()), shared: &sharing{}}
		more := entry.Name() == unsweptFolder || !entry.IsDir() || yield(store)
		if store.Release(); !more {
			return
		}
	}
}

// unsweptFolder has a file for each workspace's store that has forgotten a run since its last sweep.
const unsweptFolder = "unswept"

func (s *Store) markUnswept() {
	if s.shared != nil {
		marks := s.path("..", unsweptFolder)
		_, _ = os.MkdirAll(marks, 0o700), os.WriteFile(filepath.Join(marks, filepath.Base(s.dir)), nil, 0o600) // a full disk must not stop a removal
	}
}

// sweepVolume leaves a store that is in use for the next time.
func (s *Store) sweepVolume() (err error) {
	marks, _ := os.ReadDir(s.path(unsweptFolder))
	for _, mark := range marks {
		store := &Store{dir: s.path(mark.Name()), shared: &sharing{}}
		if os.Remove(s.path(unsweptFolder, mark.Name())) != nil || store.unused() {
			continue
		}
		failure := store.open()
		if failure == nil {
			failure = store.sweepShared()
		}
		if store.Release(); failure != nil {
			store.markUnswept()
		}
		if !errors.Is(failure, errOvertaken) {
			err = errors.Join(err, failure)
		}
	}
	return err
}

// Release ends the use of what [Store.In] returned, or of nil.
func (s *Store) Release() {
	if s != nil && s.shared != nil {
		_ = s.Close() // its database is only in memory
	}
}

func (s *Store) openShared() error {
	for _, name := range []string{"runs", "packs", "bundles", "batches", "index"} {
		if err := os.MkdirAll(s.path(name), 0o700); err != nil {
			return err
		}
	}
	x, err := openIndex(s.path("index"))
	if err != nil {
		return err
	}
	version, err := x.refresh()
	if err == nil && version == 0 {
		_ = foldersync.Sync(os.Open, s.path())
		_ = foldersync.Sync(os.Open, s.path(".."))
		err = x.write(func(tx *sql.Tx) error {
			_, err := tx.Exec(`INSERT INTO key SELECT randomblob(32) WHERE NOT EXISTS (SELECT 1 FROM key)`)
			return err
		})
	}
	var key []byte
	if err == nil {
		err = x.db.QueryRow(`SELECT key FROM key`).Scan(&key)
	}
	if err == nil {
		s.cipher, err = vault.Cipher(key)
	}
	if err != nil {
		return errors.Join(err, x.db.Close())
	}
	s.db, s.shared.index = x.db, x
	return nil
}

// refresh takes in what other machines have written.
func (s *Store) refresh() (err error) {
	if s.shared != nil {
		_, err = s.shared.index.refresh()
	}
	return err
}

// write refuses a change if any lock that was taken through this store has been taken over.
func (h *sharing) write(change func(*sql.Tx) error) error {
	h.mu.Lock()
	maps.DeleteFunc(h.held, func(lock *flock.Flock, _ tenure) bool { return !lock.Locked() })
	held := maps.Clone(h.held)
	h.mu.Unlock()
	return h.index.write(func(tx *sql.Tx) error {
		for _, ours := range held {
			if now, err := readTenure(tx.QueryRow, ours.run); err != nil {
				return err
			} else if now != ours {
				return errTakenOver
			}
		}
		return change(tx)
	})
}

func readTenure(queryRow func(string, ...any) *sql.Row, run string) (tenure, error) {
	t := tenure{run: run}
	err := queryRow(`SELECT coalesce(max(count), 0) FROM takeovers WHERE run = ?`, run).Scan(&t.takeovers)
	return t, err
}

func (s *Store) tenureOf(run string) (tenure, error) {
	if s.shared == nil {
		return tenure{run: run}, nil
	}
	if err := s.refresh(); err != nil {
		return tenure{}, err
	}
	return readTenure(s.db.QueryRow, run)
}

// hold notes a lock that has been taken, and catches up with its last holder.
func (s *Store) hold(lock *flock.Flock, t tenure) error {
	if s.shared == nil {
		return nil
	}
	s.shared.mu.Lock()
	if s.shared.held == nil {
		s.shared.held = map[*flock.Flock]tenure{}
	}
	s.shared.held[lock] = t
	s.shared.mu.Unlock()
	return s.refresh()
}

// takeOver gives a run a new lock, and shuts out the holder of the old one. The caller has the
// run's lease, so that holder is paused or cut off.
func (s *Store) takeOver(run string) (*flock.Flock, error) {
	old, err := s.tenureOf(run)
	if err != nil {
		return nil, err
	}
	// The lock comes first, or a diff could take it and close the record before the heartbeat has moved.
	var lock *flock.Flock
	next := old
	for locked := false; !locked; {
		next.takeovers++
		lock = flock.New(s.path("runs", next.name()))
		if locked, err = lock.TryLock(); err != nil {
			return nil, err
		}
	}
	// A command outlives its worker's pause, so a run that was at work counts as that until now.
	oldBeat, beat := s.path("runs", old.name()+aliveSuffix), lock.Path()+aliveSuffix
	file, err := os.ReadFile(oldBeat)
	if err == nil {
		err = os.WriteFile(beat, file, 0o600)
	}
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		err = s.write(func(tx *sql.Tx) error {
			if check := s.shared.checkLease; check != nil {
				if err := check(); err != nil {
					return err
				}
			}
			if now, err := readTenure(tx.QueryRow, run); err != nil || now != old {
				return cmp.Or(err, ErrBusy)
			}
			_, err := tx.Exec(`INSERT INTO takeovers VALUES (?1, ?2) ON CONFLICT DO UPDATE SET count = ?2`, run, next.takeovers)
			return err
		})
	}
	if err = cmp.Or(err, s.hold(lock, next)); err != nil {
		_ = os.Remove(beat)
		return nil, errors.Join(err, lock.Close())
	}
	_ = os.Remove(oldBeat)
	return lock, nil
}
