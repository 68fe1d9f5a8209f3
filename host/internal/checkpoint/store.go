// Package checkpoint records who changed what in a workspace, and takes changes back.
//
// A [Tracker] keeps a picture of the tree, whose content is in the [Store]. It looks again before
// each of a run's effects and after it: what changed while nothing of the run was at work is
// someone else's. Git's own files are part of the tree, and git is never run.
package checkpoint

import (
	"cmp"
	"crypto/cipher"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"
	_ "modernc.org/sqlite" // the driver

	"github.com/rssrun/rssrun/host/internal/vault"
	"github.com/rssrun/rssrun/internal/failpoint"
)

const (
	format = 1
	schema = `
CREATE TABLE IF NOT EXISTS objects (digest BLOB PRIMARY KEY, data BLOB NOT NULL);
-- Objects are encrypted, so that a search or a scan of the disk does not turn up the secrets in them.
CREATE TABLE IF NOT EXISTS key AS SELECT randomblob(32) AS key;
CREATE TABLE IF NOT EXISTS runs (
	id TEXT PRIMARY KEY,
	workspace BLOB NOT NULL,
	manifest BLOB,          -- the tree at the last baseline, while a crash or the next run needs it
	since INTEGER NOT NULL, -- the last change before that baseline
	open INTEGER NOT NULL,  -- until the tracker has closed
	used INTEGER NOT NULL
);
CREATE INDEX IF NOT EXISTS runs_by_workspace ON runs (workspace, used);
CREATE TABLE IF NOT EXISTS undos (
	id INTEGER PRIMARY KEY AUTOINCREMENT,
	run TEXT NOT NULL REFERENCES runs ON DELETE CASCADE,
	state TEXT NOT NULL,
	time INTEGER NOT NULL
);
CREATE INDEX IF NOT EXISTS undos_by_run ON undos (run);
CREATE TABLE IF NOT EXISTS changes (
	id INTEGER PRIMARY KEY AUTOINCREMENT,
	run TEXT NOT NULL REFERENCES runs ON DELETE CASCADE,
	author TEXT NOT NULL,
	undo INTEGER NOT NULL,  -- the one that made the change, or that took it back; or 0
	time INTEGER NOT NULL,
	path BLOB NOT NULL,
	before BLOB,
	after BLOB
);
CREATE INDEX IF NOT EXISTS changes_by_run ON changes (run, id);
CREATE INDEX IF NOT EXISTS edits_by_time ON changes (time) WHERE author = 'edit';
PRAGMA user_version = 1`
)

// A Store keeps the checkpoints of one owner's runs, in a folder that only its
// user can read. It is safe for concurrent use, by many processes too.
type Store struct {
	dir    string
	shared *sharing // nil unless machines share it
	// mayRestore is [Stores.MayRestore].
	mayRestore func(workspace, gitDir string) bool

	mu     sync.Mutex
	db     *sql.DB // nil until it is needed
	cipher cipher.AEAD
}

// New returns the store in dir, and touches nothing yet.
func New(dir string) *Store { return &Store{dir: dir} }

func (s *Store) path(names ...string) string { return filepath.Join(s.dir, filepath.Join(names...)) }

// unused reports whether no run has taken a checkpoint yet.
func (s *Store) unused() bool {
	name := "store.db"
	if s.shared != nil {
		name = "index"
	}
	_, err := os.Stat(s.path(name))
	return errors.Is(err, fs.ErrNotExist)
}

func (s *Store) open() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.db != nil {
		return s.refresh()
	} else if s.shared != nil {
		return s.openShared()
	}
	if err := errors.Join(os.MkdirAll(s.path("runs"), 0o700), os.MkdirAll(s.path("packs"), 0o700)); err != nil {
		return err
	}
	// Two processes that both switch a new file to WAL would find it busy, whatever the timeout.
	opening := flock.New(s.path("open.lock"))
	if err := opening.Lock(); err != nil {
		return err
	}
	defer opening.Close()
	file, err := os.OpenFile(s.path("store.db"), os.O_RDONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err == nil {
		_ = file.Close()
	}
	absolute, err := filepath.Abs(s.path("store.db"))
	if err != nil {
		return err
	}
	address := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(absolute), "/"), RawQuery: "_txlock=immediate" +
		"&_pragma=busy_timeout(60000)&_pragma=synchronous(FULL)&_pragma=fullfsync(1)&_pragma=foreign_keys(1)&_pragma=secure_delete(1)&_pragma=journal_size_limit(8388608)"}
	db, _ := sql.Open("sqlite", address.String()) // fails only for an unknown driver
	db.SetMaxOpenConns(1)
	db.SetConnMaxIdleTime(time.Minute) // a host may have many owners
	var found int
	if err = db.QueryRow(`PRAGMA user_version`).Scan(&found); err == nil && found == 0 {
		_, err = db.Exec(`PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL; BEGIN;` + schema + `; COMMIT`)
	} else if found > format {
		err = fmt.Errorf("it has format %d, and this rssrun reads up to %d: upgrade rssrun", found, format)
	}
	var key []byte
	if err == nil {
		err = db.QueryRow(`SELECT key FROM key`).Scan(&key)
	}
	if err == nil {
		s.cipher, err = vault.Cipher(key)
	}
	if err != nil {
		return errors.Join(fmt.Errorf("%s: %w", s.path("store.db"), err), db.Close())
	}
	s.db = db
	return nil
}

// Close closes the database, if it was opened.
func (s *Store) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.db == nil {
		return nil
	}
	return s.db.Close()
}

func (s *Store) write(change func(*sql.Tx) error) error {
	if s.shared != nil {
		return s.shared.write(change)
	}
	tx, err := s.db.Begin()
	if err != nil {
		return err
	}
	if err := change(tx); err != nil {
		return errors.Join(err, tx.Rollback())
	}
	failpoint.Before(failpoint.Checkpoint)
	defer failpoint.After(failpoint.Checkpoint)
	return tx.Commit()
}

// exec writes with one statement.
func (s *Store) exec(text string, args ...any) error {
	return s.write(func(tx *sql.Tx) error {
		_, err := tx.Exec(text, args...)
		return err
	})
}

// query returns a value for each row.
func query[T any](s *Store, scan func(*sql.Rows, *T) error, text string, args ...any) (values []T, err error) {
	rows, err := s.db.Query(text, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var value T
		if err := scan(rows, &value); err != nil {
			return nil, err
		}
		values = append(values, value)
	}
	return values, rows.Err()
}

func scanOne[T any](rows *sql.Rows, value *T) error { return rows.Scan(value) }

// ErrBusy means that a run's checkpoints are in use, by its driver or by an undo.
var ErrBusy = errors.New("its checkpoints are in use")

// lockRun is held by whoever adds to a run's record, and keeps it from being freed.
func (s *Store) lockRun(id string) (*flock.Flock, error) {
	t, err := s.tenureOf(id)
	if err != nil {
		return nil, err
	}
	lock := flock.New(s.path("runs", t.name()))
	if locked, err := lock.TryLock(); !locked {
		return nil, errors.Join(cmp.Or(err, ErrBusy), lock.Close())
	}
	awaitProcesses(lock.Path() + endSuffix)
	if err := s.hold(lock, t); err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	return lock, nil
}
