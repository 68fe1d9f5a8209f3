package checkpoint

import (
	"cmp"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/rssrun/rssrun/internal/foldersync"
)

const (
	snapshotSuffix = ".snapshot"
	// A commit is staged in a file with one of these prefixes. Whoever removes that file stops the commit.
	stagedCommit, stagedSweep = "staged-commit-", "staged-sweep-"

	snapshotEvery = 128 // commits
	maxAttempts   = 200
)

// errOvertaken means that another writer got in first.
var errOvertaken = errors.New("other writers of the checkpoint store kept getting in first")

// indexTables gives each table's columns, with its key first. A table comes after those that it refers to.
var indexTables = [][2]string{
	{"key", "key"},
	{"objects", "digest,data"},
	{"takeovers", "run,count"},
	{"runs", "id,workspace,manifest,since,open,used"},
	{"undos", "id,run,state,time"},
	{"changes", "id,run,author,undo,time,path,before,after"},
}

// An index is a database that machines share with no lock. Each has a copy in memory, and commit N is
// the file N in a folder, which holds the rows that it changed and is never written again. Of two
// writers only one can make that name, and the other catches up and tries again.
type index struct {
	dir string
	db  *sql.DB

	mu      sync.Mutex
	version int64 // the last commit that db has
}

func openIndex(dir string) (*index, error) {
	db, _ := sql.Open("sqlite", "file::memory:?_pragma=foreign_keys(1)") // fails only for an unknown driver
	db.SetMaxOpenConns(1)
	var setUp strings.Builder
	setUp.WriteString(schema + `; DELETE FROM key;
		CREATE TABLE takeovers (run TEXT PRIMARY KEY, count INTEGER NOT NULL);
		CREATE TABLE written (head TEXT, tail TEXT);`)
	for _, table := range indexTables {
		name, columns := table[0], table[1]
		key, _, _ := strings.Cut(columns, ",")
		fmt.Fprintf(&setUp, `
			CREATE TRIGGER insert_%[1]s AFTER INSERT ON %[1]s BEGIN INSERT INTO written VALUES ('INSERT INTO %[1]s VALUES ', %[4]s); END;
			CREATE TRIGGER update_%[1]s AFTER UPDATE ON %[1]s BEGIN INSERT INTO written VALUES ('UPDATE %[1]s SET (%[2]s) = ', %[4]s || ' WHERE %[3]s = ' || quote(old.%[3]s)); END;
			CREATE TRIGGER delete_%[1]s AFTER DELETE ON %[1]s BEGIN INSERT INTO written VALUES ('DELETE FROM %[1]s WHERE %[3]s = ', quote(old.%[3]s)); END;`,
			name, columns, key, rowLiteral("new", columns))
	}
	if _, err := db.Exec(setUp.String()); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return &index{dir: dir, db: db}, nil
}

// rowLiteral returns an expression whose value is a row, written as SQL.
func rowLiteral(row, columns string) string {
	return "'(' || quote(" + row + "." + strings.ReplaceAll(columns, ",", ") || ',' || quote("+row+".") + ") || ')'"
}

func (x *index) path(version int64, suffix string) string {
	return filepath.Join(x.dir, strconv.FormatInt(version, 10)+suffix)
}

// refresh takes in others' commits, and returns the last one's number.
func (x *index) refresh() (int64, error) {
	x.mu.Lock()
	defer x.mu.Unlock()
	err := x.catchUp()
	return x.version, err
}

func (x *index) catchUp() (err error) {
	for range maxAttempts {
		if err = x.readCommits(); !errors.Is(err, fs.ErrNotExist) { // or else a snapshot has replaced some
			break
		}
	}
	return err
}

// readCommits lists the folder, since a network volume may remember that a name was missing.
func (x *index) readCommits() error {
	entries, err := os.ReadDir(x.dir)
	var last, snapshot int64
	for _, entry := range entries {
		number, isSnapshot := strings.CutSuffix(entry.Name(), snapshotSuffix)
		version, _ := strconv.ParseInt(number, 10, 64)
		if last = max(last, version); isSnapshot {
			snapshot = max(snapshot, version)
		}
	}
	if err == nil && snapshot > x.version {
		err = x.replay(snapshot, snapshotSuffix)
	}
	for err == nil && x.version < last {
		err = x.replay(x.version+1, "")
	}
	return err
}

func (x *index) replay(version int64, suffix string) error {
	script, err := os.ReadFile(x.path(version, suffix))
	if err != nil {
		return err
	}
	tx, err := x.db.Begin()
	if err != nil {
		return err
	}
	if _, err := tx.Exec(string(script) + "; DELETE FROM written"); err != nil {
		return errors.Join(fmt.Errorf("%s: %w", x.path(version, suffix), err), tx.Rollback())
	}
	if err = tx.Commit(); err == nil {
		x.version = version
	}
	return err
}

// write makes a change, which it may call several times.
func (x *index) write(change func(*sql.Tx) error) error {
	for range maxAttempts {
		staged, err := os.CreateTemp(x.dir, stagedCommit)
		if err != nil {
			return err
		}
		err = x.commit(staged, change)
		if discard(staged); !errors.Is(err, errOvertaken) {
			return err
		}
	}
	return errOvertaken
}

// commit needs a file that was staged before it catches up: see [index.compact].
func (x *index) commit(staged *os.File, change func(*sql.Tx) error) error {
	x.mu.Lock()
	defer x.mu.Unlock()
	if err := x.catchUp(); err != nil {
		return err
	}
	tx, err := x.db.Begin()
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	if err := change(tx); err != nil {
		return err
	}
	script, err := scriptOf(tx, `SELECT head, tail FROM written ORDER BY rowid`)
	if err != nil || script == "" {
		return err
	}
	if _, err := tx.Exec(`DELETE FROM written`); err != nil {
		return err
	}
	if err := publish(staged, script, x.path(x.version+1, "")); err != nil {
		return err
	}
	if err := tx.Commit(); err != nil {
		return err
	}
	if x.version++; x.version%snapshotEvery == 0 {
		_ = x.compact() // the commits serve until the next one
	}
	return nil
}

// scriptOf joins the statements that a query gives in two parts. Inserts in a row become one.
func scriptOf(tx *sql.Tx, query string) (string, error) {
	rows, err := tx.Query(query)
	if err != nil {
		return "", err
	}
	defer rows.Close()
	var script strings.Builder
	for last := ""; rows.Next(); {
		var head, tail string
		if err := rows.Scan(&head, &tail); err != nil {
			return "", err
		}
		if head == last && strings.HasPrefix(head, "INSERT") {
			script.WriteString(",\n" + tail)
		} else {
			script.WriteString(";\n" + head + tail)
		}
		last = head
	}
	return strings.TrimPrefix(script.String(), ";\n"), rows.Err()
}

// publish fills a staged file and gives it a name, unless that is taken or the file has been removed.
func publish(staged *os.File, script, name string) error {
	_, err := staged.WriteString(script)
	if err = cmp.Or(err, staged.Sync()); err == nil {
		err = os.Link(staged.Name(), name)
	}
	if err != nil {
		ours, _ := staged.Stat()
		found, taken := os.Stat(name)
		if _, gone := os.Stat(staged.Name()); taken != nil && gone == nil && !errors.Is(err, fs.ErrExist) {
			return err
		} else if !os.SameFile(ours, found) { // NFS can report a link that it made as a failure
			return errOvertaken
		}
	}
	_ = foldersync.Sync(os.Open, filepath.Dir(name))
	return nil
}

func discard(staged *os.File) { _, _ = staged.Close(), os.Remove(staged.Name()) }

// stop keeps the commits that are staged with a prefix from being made.
func (x *index) stop(prefix string) error {
	entries, err := os.ReadDir(x.dir)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), prefix) {
			if failure := os.Remove(filepath.Join(x.dir, entry.Name())); !errors.Is(failure, fs.ErrNotExist) {
				err = errors.Join(err, failure)
			}
		}
	}
	return err
}

// compact replaces the commits so far with a snapshot. It first stops the writers that
// have not seen that, or one that was paused could take a freed name. The caller holds mu.
func (x *index) compact() error {
	var parts []string
	for _, table := range slices.Backward(indexTables) {
		parts = append(parts, `SELECT 'DELETE FROM `+table[0]+`', ''`)
	}
	for _, table := range indexTables {
		parts = append(parts, `SELECT 'INSERT INTO `+table[0]+` VALUES ', `+rowLiteral("t", table[1])+` FROM `+table[0]+` t`)
	}
	parts = append(parts, `SELECT 'DELETE FROM sqlite_sequence', ''`, `SELECT 'INSERT INTO sqlite_sequence VALUES ', `+rowLiteral("t", "name,seq")+` FROM sqlite_sequence t`)
	tx, err := x.db.Begin()
	if err != nil {
		return err
	}
	script, err := scriptOf(tx, strings.Join(parts, " UNION ALL "))
	if err := errors.Join(err, tx.Rollback()); err != nil {
		return err
	}
	staged, err := os.CreateTemp(x.dir, stagedCommit)
	if err != nil {
		return err
	}
	err = publish(staged, script, x.path(x.version, snapshotSuffix))
	discard(staged)
	if err := cmp.Or(err, x.stop(stagedCommit), x.stop(stagedSweep)); err != nil {
		return err
	}
	entries, err := os.ReadDir(x.dir)
	for _, entry := range entries {
		number, isSnapshot := strings.CutSuffix(entry.Name(), snapshotSuffix)
		if version, _ := strconv.ParseInt(number, 10, 64); version > 0 && (version < x.version || version == x.version && !isSnapshot) {
			_ = os.Remove(filepath.Join(x.dir, entry.Name()))
		}
	}
	return err
}
