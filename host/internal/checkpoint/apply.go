package checkpoint

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"time"

	"github.com/rssrun/rssrun/host/api"
)

// An apply's steps are durable before the first is made. Once all are, they become the changes of a run
// with the id of [Draft.applyID], which an undo takes back as it would any other's.
const (
	applying author = "applying"
	applied  author = "applied" // the same changes as the draft has them, before any merge

	// standing selects the applied changes that have not been undone.
	standing = `author = 'applied' AND (path, time) NOT IN (SELECT path, time FROM changes WHERE run = ?1 AND author = 'run' AND undo != 0)`
)

// ErrNotWhole refuses to apply a draft that has a file which cannot be kept.
var ErrNotWhole = errors.New("the draft cannot be applied whole")

func (d *Draft) applyID() string { return d.baseID() + ".by" + d.Applier }

// Pending returns the paths that an apply would change, folders too, and writes their patch.
func (d *Draft) Pending(ctx context.Context, patch io.Writer) (paths []string, err error) {
	b := d.Store.newBatch()
	defer b.close()
	found, err := d.compare(ctx, b)
	if err != nil {
		return nil, err
	}
	for _, c := range found.pending {
		paths = append(paths, c.Path)
	}
	return paths, describeChanges(b, found.pending, d.Dir, patch, new(api.Changes))
}

// Apply brings the draft's unapplied changes to its target: all of them, or else none.
func (d *Draft) Apply(ctx context.Context) (report api.Applied, err error) {
	s := d.Store
	if err := s.open(); err != nil {
		return report, err
	}
	lock, err := s.awaitRun(ctx, d.applyID())
	if err != nil {
		return report, err
	}
	defer lock.Close()
	if err := d.rollBack(ctx, new(api.Restored)); err != nil {
		return report, err
	}
	b := s.newBatch()
	defer b.close()
	found, err := d.compare(ctx, b)
	if err != nil {
		return report, err
	} else if len(found.tooLarge) > 0 {
		return report, fmt.Errorf("%q is unreadable or over %d MiB, so %w; move it out of %s, and apply again", found.tooLarge[0], maxFileBytes>>20, ErrNotWhole, d.Dir)
	}
	var git api.Changes
	if err := cmp.Or(describeChanges(b, found.git, d.Dir, nil, &git), b.commit(func(*sql.Tx) error { return nil })); err != nil {
		return report, err
	}
	p, err := s.newPlan(ctx, d.Target, found.pending, time.Now())
	if err != nil {
		return report, err
	}
	defer p.close()
	report.Git, report.LeftOut = git.Git, found.leftOut
	for name := range p.conflicts {
		if found.byproducts[name] {
			report.LeftOut = append(report.LeftOut, name)
			delete(p.conflicts, name)
		}
	}
	if slices.Sort(report.LeftOut); len(p.conflicts) == 0 && len(found.pending) > 0 {
		err = d.carryOut(ctx, p, found.pending)
	}
	if report.Conflicts = slices.Sorted(maps.Keys(p.conflicts)); err == nil && len(p.conflicts) == 0 {
		var written api.Restored
		p.describe(&written)
		report.Files = written.Files
	}
	return report, err
}

// carryOut takes all of a plan back if one step fails, or meets a conflict that planning could not see.
func (d *Draft) carryOut(ctx context.Context, p *plan, pending []Change) error {
	id, now := d.applyID(), time.Now()
	err := p.batch.commit(func(tx *sql.Tx) error {
		_, err := tx.Exec(`INSERT OR IGNORE INTO runs VALUES (?, ?, NULL, 0, 0, ?)`, id, []byte(d.Target), now.UnixMicro())
		return cmp.Or(err, addChanges(tx, id, applying, 0, now, append(p.sortedSteps(), p.shutFolders()...)))
	})
	if err != nil {
		return err
	}
	if err = p.carryOut(); err == nil && len(p.conflicts) == 0 {
		err = d.Store.write(func(tx *sql.Tx) error {
			_, err := tx.Exec(`UPDATE changes SET author = ? WHERE run = ? AND author = ?`, byRun, id, applying)
			return cmp.Or(err, addChanges(tx, id, applied, 0, now, pending))
		})
	}
	return errors.Join(err, d.rollBack(context.WithoutCancel(ctx), new(api.Restored)))
}

// rollBack takes back an apply that was not finished. The caller holds the record's lock.
func (d *Draft) rollBack(ctx context.Context, report *api.Restored) error {
	steps, err := d.Store.changes(d.applyID(), `author = ?`, applying)
	if err != nil || len(steps) == 0 {
		return err
	}
	if err := d.Store.settle(ctx, d.Target, steps); err != nil {
		return err
	}
	p, err := d.Store.newPlan(ctx, d.Target, reversed(steps), time.Now())
	if err != nil {
		return err
	}
	defer p.close()
	err = p.carryOut()
	if p.describe(report); err != nil {
		return err
	}
	return d.Store.exec(`DELETE FROM changes WHERE run = ? AND author = ?`, d.applyID(), applying)
}

// AppliedSince reports whether an apply has changed the target after a time, or has begun to.
func (d *Draft) AppliedSince(since time.Time) (bool, error) {
	if err := d.Store.open(); err != nil {
		return false, err
	}
	changes, err := d.Store.changes(d.applyID(), `time > ?`, since.UnixMicro())
	return len(changes) > 0, err
}

// Undo takes back the applies since a time, as [Store.Undo] does a run's changes.
func (d *Draft) Undo(ctx context.Context, since time.Time) (report api.Restored, err error) {
	if err := d.Store.use(ctx, d.applyID(), nil, func(record) error { return d.rollBack(ctx, &report) }); err != nil || len(report.Files) > 0 {
		return report, err
	}
	return d.Store.Undo(ctx, d.applyID(), since, nil, nil)
}

// Redo takes back the last [Draft.Undo].
func (d *Draft) Redo(ctx context.Context) (api.Restored, error) {
	return d.Store.Redo(ctx, d.applyID(), nil)
}

// Undone reports whether there is a [Draft.Undo] to take back.
func (d *Draft) Undone() (bool, error) { return d.Store.Undone(d.applyID()) }
