package checkpoint

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/rssrun/rssrun/host/api"
)

// The states of an undo. Its changes are durable before the first is made, so one
// that a crash cut short can be finished by the next undo, or taken back by a redo.
const (
	unfinished = "unfinished"
	finished   = "finished"
	redone     = "redone"
)

// ErrNothingUndone is returned for a redo with no undo to take back.
var ErrNothingUndone = errors.New("nothing of the run has been undone")

// use gives the record of a run that no tracker has, complete even after a crash.
func (s *Store) use(ctx context.Context, run string, private []string, work func(record) error) error {
	if s.unused() {
		return ErrNoRecord
	}
	if err := s.open(); err != nil {
		return err
	}
	if _, err := s.record(run); err != nil {
		return err
	}
	lock, err := s.awaitRun(ctx, run)
	if err != nil {
		return err
	}
	defer lock.Close()
	r, err := s.recover(ctx, run, private)
	if err != nil {
		return err
	}
	return work(r)
}

// Undo takes back what a run changed after a time, and has not been taken back yet. It leaves
// the user's edits, which count as dealt with until a redo. User is nil if no change can be theirs.
func (s *Store) Undo(ctx context.Context, run string, after time.Time, private []string, user *UserEdits) (report api.Restored, err error) {
	err = s.use(ctx, run, private, func(r record) error {
		if id, state, err := s.lastUndo(run); state == unfinished {
			if err := s.repeat(ctx, r, id, finished, &report); err != nil {
				return err
			}
		} else if err != nil && !errors.Is(err, ErrNothingUndone) {
			return err
		}
		unkept, err := s.finishSearch(ctx, r, after)
		if report.LeftOut = namesThatMatter(report.LeftOut, unkept); err != nil {
			return err
		}
		chosen, err := s.selectChanges(ctx, r, after, user)
		if err != nil || len(chosen.changes)+len(chosen.spared) == 0 {
			return err
		}
		return s.takeBack(ctx, r, after, chosen, &report)
	})
	return report, err
}

// takeBack stores a new undo, and carries it out.
func (s *Store) takeBack(ctx context.Context, r record, after time.Time, chosen selection, report *api.Restored) error {
	var last int64
	if err := s.db.QueryRow(`SELECT max(time) FROM changes WHERE run = ? AND author = 'run'`, r.id).Scan(&last); err != nil {
		return err
	}
	p, err := s.newPlan(ctx, r.workspace, reversed(chosen.changes), time.UnixMicro(last))
	if err != nil {
		return err
	}
	defer p.close()
	if len(p.steps)+len(chosen.spared) == 0 {
		p.describe(report)
		return nil
	}
	var id int64
	steps := append(p.sortedSteps(), p.shutFolders()...)
	err = p.batch.commit(func(tx *sql.Tx) error {
		now := time.Now()
		err := tx.QueryRow(`INSERT INTO undos (run, state, time) VALUES (?, ?, ?) RETURNING id`, r.id, unfinished, now.UnixMicro()).Scan(&id)
		if err == nil {
			_, err = tx.Exec(`UPDATE changes SET undo = ? WHERE run = ? AND `+pendingSince, id, r.id, after.UnixMicro())
		}
		return cmp.Or(err, addChanges(tx, r.id, byUndo, id, now, steps))
	})
	if err != nil {
		return err
	}
	err = s.finish(p, r.id, id, finished, report)
	report.Uncertain, report.Spared = chosen.takenBack(p), chosen.spared
	return err
}

// Redo takes back a run's last undo.
func (s *Store) Redo(ctx context.Context, run string, private []string) (report api.Restored, err error) {
	err = s.use(ctx, run, private, func(r record) error {
		id, _, err := s.lastUndo(run)
		if err != nil {
			return err
		}
		return s.repeat(ctx, r, id, redone, &report)
	})
	return report, err
}

// Undone reports whether a run has an undo that [Store.Redo] would take back.
func (s *Store) Undone(run string) (bool, error) {
	if s.unused() {
		return false, nil
	}
	if err := s.open(); err != nil {
		return false, err
	}
	_, _, err := s.lastUndo(run)
	if errors.Is(err, ErrNothingUndone) {
		return false, nil
	}
	return err == nil, err
}

func (s *Store) lastUndo(run string) (id int64, state string, err error) {
	err = s.db.QueryRow(`SELECT id, state FROM undos WHERE run = ? AND state != ? ORDER BY id DESC LIMIT 1`, run, redone).Scan(&id, &state)
	if errors.Is(err, sql.ErrNoRows) {
		err = ErrNothingUndone
	}
	return id, state, err
}

// repeat takes a stored undo to a state: forwards to finished, or backwards to redone.
func (s *Store) repeat(ctx context.Context, r record, id int64, state string, report *api.Restored) error {
	changes, err := s.changes(r.id, `author = ? AND undo = ?`, byUndo, id)
	if err != nil {
		return err
	}
	if state == redone {
		changes = reversed(changes)
	}
	var at int64
	var cutShort bool
	if err := s.db.QueryRow(`SELECT time, state = ? FROM undos WHERE id = ?`, unfinished, id).Scan(&at, &cutShort); err != nil {
		return err
	}
	if cutShort {
		if err := s.settle(ctx, r.workspace, changes); err != nil {
			return err
		}
	}
	p, err := s.newPlan(ctx, r.workspace, changes, time.UnixMicro(at))
	if err != nil {
		return err
	}
	defer p.close()
	if err := s.exec(`UPDATE undos SET state = ? WHERE id = ?`, unfinished, id); err != nil {
		return err
	}
	return s.finish(p, r.id, id, state, report)
}

// finish carries a plan out. What an undo could not take back stays pending, for the user to try again.
func (s *Store) finish(p *plan, run string, id int64, state string, report *api.Restored) error {
	err := p.carryOut()
	if p.describe(report); err != nil {
		return err
	}
	return s.write(func(tx *sql.Tx) error {
		now := time.Now().UnixMicro()
		_, err := tx.Exec(`UPDATE undos SET state = ?1, time = ?2 WHERE id = ?3; UPDATE runs SET used = ?2 WHERE id = ?4;
			UPDATE changes SET undo = 0 WHERE run = ?4 AND author = 'run' AND undo = ?3 AND ?1 = 'redone'`, state, now, id, run)
		for name := range p.conflicts {
			if err == nil && state == finished {
				_, err = tx.Exec(`DELETE FROM changes WHERE run = ?1 AND undo = ?2 AND path = ?3 AND author = 'undo';
					UPDATE changes SET undo = 0 WHERE run = ?1 AND undo = ?2 AND path = ?3`, run, id, []byte(name))
			}
		}
		return err
	})
}

// describe adds what the plan did to a report.
func (p *plan) describe(report *api.Restored) {
	for _, c := range p.sortedSteps() {
		if gitPart(c.Path) != "" {
			report.Git = report.Git || matters(c.Path)
		} else if c.Before.hasContent() || c.After.hasContent() {
			report.Files = append(report.Files, c.Path)
		}
	}
	report.Conflicts, report.LeftOut = namesThatMatter(report.Conflicts, p.conflicts), namesThatMatter(report.LeftOut, p.leftOut)
}

func namesThatMatter(names []string, more map[string]bool) []string {
	names = slices.AppendSeq(names, maps.Keys(more))
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return !matters(name) && !isGitObject(name) })
}

// A Rewrite is an undo or a redo, as a model is told of it.
type Rewrite struct {
	Run    string
	Redone bool
	Files  []string
}

// RewritesSince lists what undo and redo have done to a workspace after a time.
func (s *Store) RewritesSince(workspace string, since time.Time) ([]Rewrite, error) {
	if s.unused() {
		return nil, nil
	}
	if err := s.open(); err != nil {
		return nil, err
	}
	type undo struct {
		id int64
		Rewrite
	}
	undos, err := query(s, func(rows *sql.Rows, u *undo) error { return rows.Scan(&u.id, &u.Run, &u.Redone) },
		`SELECT undos.id, run, state = ? FROM undos JOIN runs ON runs.id = run WHERE workspace = ? AND time > ? ORDER BY time`, redone, []byte(workspace), since.UnixMicro())
	var rewrites []Rewrite
	for _, u := range undos {
		changes, readErr := s.changes(u.Run, `author = ? AND undo = ?`, byUndo, u.id)
		for _, c := range changes {
			if matters(c.Path) && (c.Before.hasContent() || c.After.hasContent()) {
				u.Files = append(u.Files, c.Path)
			}
		}
		if err = errors.Join(err, readErr); len(u.Files) > 0 {
			rewrites = append(rewrites, u.Rewrite)
		}
	}
	return rewrites, err
}
