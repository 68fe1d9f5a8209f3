package checkpoint

import (
	"cmp"
	"database/sql"
	"slices"
	"time"
)

// recordOwn stores what changed since a time while the run was at work, but for
// what other runs' file tools, or git in other worktrees, did meanwhile. File is the path that its call named, if any.
func (t *Tracker) recordOwn(b *batch, changes []Change, since time.Time, file string) error {
	if err := t.store.refresh(); err != nil {
		return err
	}
	edits, err := query(t.store, scanChange, `SELECT path, before, after FROM changes CROSS JOIN runs ON runs.id = run
		WHERE author = 'edit' AND time > ? AND workspace = ? AND run != ? ORDER BY time`, since.UnixMicro(), []byte(t.dir), t.run)
	if err != nil {
		return err
	}
	changes, siblings, err := t.tree.outer.withoutSiblings(b, changes)
	if err != nil {
		return err
	}
	own, shared := without(changes, histories(edits))
	shared = append(shared, siblings...)
	named := slices.DeleteFunc(slices.Clone(own), func(c Change) bool { return c.Path != file })
	long := t.tree.began.Sub(since) >= longWork && len(named) < len(own)
	return b.commit(func(tx *sql.Tx) error {
		now := time.Now()
		// The shared ones come last, since a crash takes each path's last change for what it holds.
		return cmp.Or(addOwnChanges(tx, t.run, now, long, own), addChanges(tx, t.run, byEdit, 0, now, named), addChanges(tx, t.run, byOther, 0, now, shared))
	})
}

// without cuts others' edits out of some changes. Shared are the changes that had such a part.
func without(changes []Change, edits map[string][]Change) (own, shared []Change) {
	for _, c := range changes {
		from := c.Before
		for _, edit := range edits[c.Path] {
			if edit.After != from { // or else an earlier look has seen it
				own, from = appendIfChanged(own, Change{c.Path, from, edit.Before}), edit.After
			}
		}
		if own = appendIfChanged(own, Change{c.Path, from, c.After}); len(edits[c.Path]) > 0 {
			shared = append(shared, c)
		}
	}
	return own, shared
}
