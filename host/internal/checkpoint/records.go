package checkpoint

import (
	"cmp"
	"database/sql"
	"errors"
	"time"
)

// An author is who made a change.
type author string

const (
	byRun   author = "run"
	byOther author = "other" // kept only until the tracker closes, for a crash
	byUndo  author = "undo"
	// byEdit repeats a run's change to the one file that its call named, which is surely its own.
	byEdit author = "edit"
	// duringLongWork repeats the first of the changes that one look found after [longWork] or more.
	duringLongWork author = "long"
)

// ErrNoRecord means that a run has no checkpoints: it had no effect, took none, or they have been freed.
var ErrNoRecord = errors.New("the run has no checkpoints")

// A record is a run's row.
type record struct {
	id, workspace string
	manifest      []byte
	since         int64
	open          bool
}

func (s *Store) records(where string, args ...any) ([]record, error) {
	return query(s, func(rows *sql.Rows, r *record) error {
		return rows.Scan(&r.id, &r.workspace, &r.manifest, &r.since, &r.open)
	}, `SELECT id, workspace, manifest, since, open FROM runs `+where, args...)
}

func (s *Store) record(id string) (record, error) {
	found, err := s.records(`WHERE id = ?`, id)
	if err != nil || len(found) == 0 {
		return record{}, cmp.Or(err, ErrNoRecord)
	}
	return found[0], nil
}

// changes returns some of a run's changes, oldest first.
func (s *Store) changes(run, where string, args ...any) ([]Change, error) {
	return query(s, scanChange, `SELECT path, before, after FROM changes WHERE run = ? AND `+where+` ORDER BY id`, append([]any{run}, args...)...)
}

func scanChange(rows *sql.Rows, c *Change) error {
	var before, after []byte
	err := rows.Scan(&c.Path, &before, &after)
	c.Before, c.After = decodeVersion(before), decodeVersion(after)
	return err
}

func addChanges(tx *sql.Tx, run string, by author, undo int64, at time.Time, changes []Change) error {
	if len(changes) == 0 {
		return nil
	}
	insert, err := tx.Prepare(`INSERT INTO changes (run, author, undo, time, path, before, after) VALUES (?, ?, ?, ?, ?, ?, ?)`)
	if err != nil {
		return err
	}
	defer insert.Close()
	for _, c := range changes {
		if _, err := insert.Exec(run, by, undo, at.UnixMicro(), []byte(c.Path), c.Before.append(nil), c.After.append(nil)); err != nil {
			return err
		}
	}
	return nil
}

// addOwnChanges adds what one look found of a run's work.
func addOwnChanges(tx *sql.Tx, run string, at time.Time, long bool, changes []Change) error {
	if long {
		if err := addChanges(tx, run, duringLongWork, 0, at, changes[:min(len(changes), 1)]); err != nil {
			return err
		}
	}
	return addChanges(tx, run, byRun, 0, at, changes)
}

// closeRecord drops what only a crash needed. The workspace's newest manifest stays, as the next run's stat cache.
func closeRecord(tx *sql.Tx, run string) error {
	_, err := tx.Exec(`UPDATE runs SET open = 0 WHERE id = ?1; DELETE FROM changes WHERE run = ?1 AND author = ?2`, run, byOther)
	return err
}

// histories groups changes by path. It joins those that follow on from each other,
// so a path has more than one only if someone else changed it in between.
func histories(changes []Change) map[string][]Change {
	byPath := map[string][]Change{}
	for _, c := range changes {
		history := byPath[c.Path]
		if last := len(history) - 1; last >= 0 && history[last].After == c.Before {
			c.Before, history = history[last].Before, history[:last]
		}
		if c.Before != c.After {
			history = append(history, c)
		}
		if byPath[c.Path] = history; len(history) == 0 {
			delete(byPath, c.Path)
		}
	}
	return byPath
}
