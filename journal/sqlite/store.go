// Package sqlite is the embedded journal: one database file that many
// processes can share, and a lock file for each run that is being driven.
package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"

	"github.com/rssrun/rssrun/internal/failpoint"
	"github.com/rssrun/rssrun/journal"
)

// A Store implements [journal.Store]. Its leases are locks on files, so one ends
// the moment that its process does. The folder must be on a local disk.
type Store struct {
	dir, path string
	writer    *writer
	reader    *sql.DB // the pool, of which the writer has one connection
	// statements are the pool's, by their text. Parsing a short read costs more than running it.
	statements sync.Map

	mu     sync.Mutex
	leases map[journal.Lease]*heldLease
}

var (
	_ journal.Store     = (*Store)(nil)
	_ journal.Scheduler = (*Store)(nil)
	_ journal.Watcher   = (*Store)(nil)
	_ journal.Ledger    = (*Store)(nil)
)

// Open opens the journal in dir, creating both if need be, and upgrades one of an older format. It fails
// if a newer release wrote the file, and with [journal.ErrDamaged] if the file is not a journal, which it then leaves as it is.
func Open(ctx context.Context, dir string) (*Store, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	s := &Store{dir: dir, path: filepath.Join(dir, "journal.db"), leases: map[journal.Lease]*heldLease{}}
	if err := os.MkdirAll(filepath.Join(dir, "locks"), 0o700); err != nil {
		return nil, fmt.Errorf("cannot create the state folder: %w", err)
	}
	if err := s.create(ctx); err != nil {
		return nil, s.explain(err)
	}
	s.reader = connect(s.path, 5)
	conn, err := s.reader.Conn(ctx)
	if err != nil {
		return nil, errors.Join(s.explain(err), s.reader.Close())
	}
	s.writer = &writer{conn: conn, statements: map[string]*sql.Stmt{}}
	if err := s.upgrade(); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func connect(path string, connections int) *sql.DB {
	address := url.URL{
		Scheme: "file",
		Path:   "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"),
		RawQuery: "mode=rw&_pragma=busy_timeout(30000)&_pragma=synchronous(FULL)&_pragma=fullfsync(1)&_pragma=secure_delete(1)&_pragma=journal_size_limit(8388608)" +
			// For large commits, and for processes that end before their own first checkpoint.
			"&_pragma=wal_autocheckpoint(256)",
	}
	db, _ := sql.Open("sqlite", address.String()) // fails only for an unknown driver
	db.SetMaxOpenConns(connections)
	db.SetMaxIdleConns(connections)
	return db
}

// Close releases every lease.
func (s *Store) Close() error {
	err := errors.Join(s.writer.close(), s.reader.Close())
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, held := range s.leases {
		err = errors.Join(err, held.release())
	}
	clear(s.leases)
	return err
}

func (s *Store) write(point failpoint.Point, apply func(*writer) error) error {
	return s.explain(s.writer.write(point, apply))
}

// free is write for a change that deletes, whose room goes back to the disk.
func (s *Store) free(point failpoint.Point, apply func(*writer) error) error {
	err := s.write(point, func(tx *writer) error {
		if err := apply(tx); err != nil {
			return err
		}
		return tx.exec(`PRAGMA incremental_vacuum`)
	})
	if err == nil {
		// The file shrinks at a checkpoint, which otherwise waits for the last process to leave.
		s.writer.checkpoint()
	}
	return err
}

// query prepares its statement once, so its text must not vary with its values.
func (s *Store) query(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	statement, known := s.statements.Load(query)
	if !known {
		prepared, err := s.reader.PrepareContext(ctx, query) //nolint:sqlclosecheck // closing the pool does
		if err != nil {
			return nil, err
		}
		if statement, known = s.statements.LoadOrStore(query, prepared); known {
			_ = prepared.Close()
		}
	}
	return statement.(*sql.Stmt).QueryContext(ctx, args...)
}

// collect returns a value for each row of a query.
func collect[T any](ctx context.Context, s *Store, scan func(*sql.Rows, *T) error, query string, args ...any) (values []T, err error) {
	rows, err := s.reader.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, s.explain(err)
	}
	defer rows.Close()
	for rows.Next() {
		var value T
		if err := scan(rows, &value); err != nil {
			return nil, s.explain(err)
		}
		values = append(values, value)
	}
	return values, s.explain(rows.Err())
}

func (s *Store) explain(err error) error {
	if errors.Is(err, sql.ErrNoRows) {
		return journal.ErrNotFound
	}
	failure, ok := errors.AsType[*sqlite.Error](err)
	if !ok {
		return err
	}
	switch failure.Code() & 0xff {
	case codes.SQLITE_CORRUPT, codes.SQLITE_NOTADB:
		return s.damaged("%v", err)
	case codes.SQLITE_FULL:
		return fmt.Errorf("%s: %w; make room on that disk, and nothing stored is lost", s.path, err)
	case codes.SQLITE_IOERR:
		return fmt.Errorf("%s: %w; check that the disk has room and works", s.path, err)
	}
	return fmt.Errorf("%s: %w", s.path, err)
}

func (s *Store) damaged(format string, args ...any) error {
	return fmt.Errorf("%w: %s: %s; restore it from a backup, or remove the run; failing that, move the file away to start afresh",
		journal.ErrDamaged, s.path, fmt.Sprintf(format, args...))
}
