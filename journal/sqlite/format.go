package sqlite

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/rssrun/rssrun/internal/failpoint"
)

// format covers the tables and what the host writes into them.
const format = len(upgrades) + 1

// upgrades lead from each format to the next. A new database is made with them too, so that it is like an upgraded one.
var upgrades = [...]string{`
ALTER TABLE runs ADD COLUMN wake INTEGER;
ALTER TABLE runs ADD COLUMN signals INTEGER NOT NULL DEFAULT 0;
-- When a service should next look at the run: 0 is at once, and NULL is never.
ALTER TABLE runs ADD COLUMN due INTEGER DEFAULT 0;

CREATE INDEX runs_by_due ON runs (due) WHERE ` + scheduled + `;
CREATE INDEX runs_by_status ON runs (status, parent, owner);
CREATE INDEX signals_by_run ON signals (run);

-- NULL until the run is indexed.
ALTER TABLE runs ADD COLUMN workspace TEXT;
ALTER TABLE runs ADD COLUMN labels TEXT;
CREATE INDEX runs_by_workspace ON runs (workspace, parent);
CREATE INDEX runs_unindexed ON runs (owner) WHERE workspace IS NULL;
-- What a search looks in is kept apart, since each commit rewrites its run's row.
CREATE TABLE texts (run INTEGER PRIMARY KEY, folded TEXT NOT NULL) STRICT;
` + ledgerTables + agendaTables + pieceTables + overflowTables}

// tables are those of format 1.
const tables = `
CREATE TABLE runs (
	number   INTEGER PRIMARY KEY AUTOINCREMENT,
	id       TEXT NOT NULL UNIQUE,
	owner    TEXT NOT NULL,
	parent   TEXT NOT NULL,
	title    TEXT NOT NULL,
	program  TEXT NOT NULL,
	status   TEXT NOT NULL,
	created  INTEGER NOT NULL,
	updated  INTEGER NOT NULL,
	last_seq INTEGER NOT NULL,
	token    INTEGER NOT NULL
) STRICT;

CREATE INDEX runs_by_parent ON runs (parent);
CREATE INDEX runs_by_owner ON runs (owner, parent);

-- position is the run's number << 32 | seq. As the rowid, it keeps a run's
-- records together and needs no index to be written with each commit.
CREATE TABLE records (
	position INTEGER PRIMARY KEY,
	checksum INTEGER NOT NULL,
	event    BLOB NOT NULL,
	private  BLOB
) STRICT;

CREATE TABLE needs (
	needed TEXT NOT NULL,
	run    TEXT NOT NULL,
	PRIMARY KEY (needed, run)
) STRICT, WITHOUT ROWID;

CREATE TABLE signals (
	id   INTEGER PRIMARY KEY AUTOINCREMENT,
	run  TEXT NOT NULL,
	body BLOB NOT NULL
) STRICT;

CREATE TABLE backlogs (
	key   TEXT PRIMARY KEY,
	until INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE blobs (
	digest   TEXT PRIMARY KEY,
	checksum INTEGER NOT NULL,
	data     BLOB NOT NULL
) STRICT;

CREATE TABLE uploads (
	number INTEGER PRIMARY KEY AUTOINCREMENT,
	owner  TEXT NOT NULL,
	digest TEXT NOT NULL,
	UNIQUE (owner, digest)
) STRICT;
`

// create builds a new database aside and renames it into place, so that no
// process meets a half-made one.
func (s *Store) create(ctx context.Context) error {
	if _, err := os.Stat(s.path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	lock := flock.New(filepath.Join(s.dir, "locks", "create"))
	if _, err := lock.TryLockContext(ctx, 2*time.Millisecond); err != nil {
		return err
	}
	defer lock.Close()
	if _, err := os.Stat(s.path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}

	draft := s.path + ".new"
	if err := os.WriteFile(draft, nil, 0o600); err != nil { // SQLite's side files take this mode too
		return err
	}
	db := connect(draft, 1)
	_, err := db.ExecContext(ctx, fmt.Sprintf(
		"PRAGMA auto_vacuum = INCREMENTAL; BEGIN; %s %s COMMIT; PRAGMA journal_mode = WAL;", tables, upgradeFrom(1)))
	if err := errors.Join(err, db.Close()); err != nil {
		return err
	}
	// SQLite would apply the log of a database that was moved away to this one.
	if err := os.Rename(s.path+"-wal", s.path+"-wal.old"); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	failpoint.Before(failpoint.StoreCreate)
	defer failpoint.After(failpoint.StoreCreate)
	return os.Rename(draft, s.path)
}

// upgrade brings an older database up to date in one transaction, so a crash leaves it in one format or the other.
func (s *Store) upgrade() error {
	if found, err := s.readFormat(s.writer); err != nil || found == format {
		return err
	}
	err := s.write(failpoint.StoreUpgrade, func(tx *writer) error {
		found, err := s.readFormat(tx) // again, since another process may have been first
		if err != nil {
			return err
		}
		return tx.exec(upgradeFrom(found))
	})
	if err != nil {
		return fmt.Errorf("cannot upgrade the journal to format %d: %w", format, err)
	}
	return nil
}

func upgradeFrom(found int) string {
	return fmt.Sprintf("%s PRAGMA user_version = %d;", strings.Join(upgrades[found-1:], ""), format)
}

func (s *Store) readFormat(from *writer) (found int, err error) {
	switch err := from.scan(&found, "PRAGMA user_version"); {
	case err != nil:
		return 0, s.explain(err)
	case found > format:
		return 0, fmt.Errorf("%s has format %d, and this rssrun reads up to %d: upgrade rssrun", s.path, found, format)
	case found < 1:
		return 0, s.damaged("it has no format version")
	}
	return found, nil
}
