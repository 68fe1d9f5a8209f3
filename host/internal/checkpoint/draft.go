package checkpoint

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"io"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/rssrun/rssrun/host/api"
)

// draftPrefix starts the ids of drafts' records, which are never freed to make room. No run's id has a dot.
const draftPrefix = "draft."

// inherited changes were in a draft before its base was taken, since it is a copy of another.
const inherited author = "inherited"

// A Draft is a copy of a workspace, whose changes are what sets it apart from its base: a
// picture that was taken when it was made. So they do not depend on any run's checkpoints.
type Draft struct {
	Store *Store
	ID    string
	// Dir is the copy, and Target the workspace that its changes are for.
	Dir, Target string
	// Applier is the run that applies it, or "" for the user. Each has a record of its own.
	Applier string
	// Generated reports whether a folder, by its path in Dir, is of use only where it is.
	Generated func(dir string) bool
	// Withheld reports whether a path must not be written in Target.
	Withheld func(name string) bool
}

func (d *Draft) baseID() string { return draftPrefix + d.ID }

// TakeBase stores the draft as it is. If it is a copy of another, it inherits that one's unapplied changes.
func (d *Draft) TakeBase(ctx context.Context, maxSize int64, source *Draft) error {
	s := d.Store
	if err := s.open(); err != nil {
		return err
	}
	b := s.newBatch()
	b.limit = maxSize
	defer b.close()
	var earlier comparison
	t, err := openTree(d.Dir, nil, nil, nil)
	if err != nil {
		return err
	}
	defer t.close()
	if source != nil {
		if earlier, err = source.compare(ctx, b); err != nil {
			return err
		}
	}
	t.baseline = true
	var manifest Digest
	if _, err = t.look(ctx, b); err == nil {
		manifest, err = b.put(encodeManifest(t.nodes))
	}
	if err == nil {
		err = b.commit(func(tx *sql.Tx) error {
			// It stays open, which keeps its manifest.
			_, err := tx.Exec(`INSERT INTO runs VALUES (?, ?, ?, 0, 1, ?)`, d.baseID(), []byte(d.Dir), manifest[:], time.Now().UnixMicro())
			return cmp.Or(err, addChanges(tx, d.baseID(), inherited, 0, time.Now(), earlier.pending))
		})
	}
	b.close()
	return cmp.Or(err, s.makeRoom(maxSize, err != nil))
}

// A comparison is how a draft stands. Its lists are sorted by path.
type comparison struct {
	// all are the changes since the base, and pending those since each path was last applied.
	all, pending []Change
	git          []Change
	// leftOut are changes that stay in the draft, and tooLarge those of them without which it is not whole.
	leftOut, tooLarge []string
	// byproducts are ignored files that look like a build's. A conflict in one stops nothing.
	byproducts map[string]bool
}

// compare reads the draft. The content of its changes is in the batch.
func (d *Draft) compare(ctx context.Context, b *batch) (found comparison, err error) {
	s := d.Store
	if err := cmp.Or(s.open(), b.protect()); err != nil {
		return found, err
	}
	base, err := s.record(d.baseID())
	if errors.Is(err, ErrNoRecord) {
		return found, errors.New("the checkpoint store has lost what its draft started from; the files are in " + d.Dir)
	} else if err != nil {
		return found, err
	}
	var taken int64
	nodes, nodesErr := s.readManifest(base.manifest)
	earlier, earlierErr := s.changes(base.id, `author = ?`, inherited)
	applied, appliedErr := s.changes(d.applyID(), standing)
	if err := errors.Join(nodesErr, earlierErr, appliedErr, s.db.QueryRow(`SELECT used FROM runs WHERE id = ?`, base.id).Scan(&taken)); err != nil {
		return found, err
	}
	t, err := openTree(d.Dir, nil, nil, nodes)
	if err != nil {
		return found, err
	}
	defer t.close()
	seen, err := t.look(ctx, b)
	if err != nil {
		return found, err
	}
	first, last := map[string]Version{}, map[string]Version{}
	for _, c := range slices.Backward(slices.Concat(earlier, seen, applied)) {
		first[c.Path] = c.Before
	}
	for _, c := range applied {
		last[c.Path] = c.After
	}
	leftOut := map[string]bool{}
	unseen, _ := t.changedInside(time.UnixMicro(taken).Before, maxSearched)
	for _, c := range unseen {
		leftOut[c.Path] = true
	}
	found.byproducts = map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(first)) {
		c := Change{name, first[name], cmp.Or(t.nodes[name], &node{}).Version}
		unapplied := c
		if version, ok := last[name]; ok {
			unapplied.Before = version
		}
		ignored := t.ignores.has(name, c.Before.isDir() || c.After.isDir())
		switch generated := d.generatedAbove(t, name); {
		case c.Before == c.After && unapplied.Before == c.After, strings.Contains("/"+name+"/", "/__pycache__/"):
		case gitPart(name) != "":
			found.git = append(found.git, c)
		case generated != "":
			leftOut[generated] = true
		case c.leftOut() && !ignored:
			leftOut[name], found.tooLarge = true, append(found.tooLarge, name)
		case c.leftOut(), d.Withheld(name):
			leftOut[name] = true
		default:
			found.all, found.pending = appendIfChanged(found.all, c), appendIfChanged(found.pending, unapplied)
			found.byproducts[name] = ignored && (path.Dir(name) != "." && t.ignores.has(path.Dir(name), true) || b.holdsBinary(c.After))
		}
	}
	found.leftOut = slices.DeleteFunc(slices.Sorted(maps.Keys(leftOut)), func(name string) bool { return gitPart(name) != "" || path.Base(name) == "__pycache__" })
	return found, nil
}

func appendIfChanged(changes []Change, c Change) []Change {
	if c.Before == c.After {
		return changes
	}
	return append(changes, c)
}

func (b *batch) holdsBinary(v Version) bool {
	if !v.isFile() {
		return false
	}
	content, _ := b.get(v.digest) // if it cannot be read, an apply says so
	return isBinary(content)
}

// generatedAbove returns the outermost generated folder that is or holds a path, unless git would track that.
func (d *Draft) generatedAbove(t *tree, name string) (outermost string) {
	for dir := name; dir != "."; dir = path.Dir(dir) {
		if d.Generated(dir) && (t.ignores.has(dir, true) || t.ignores.has(dir+"/pyvenv.cfg", false)) { // some ignore all that is in them
			outermost = dir
		}
	}
	return outermost
}

// Unapplied reports whether the draft has changes that have not reached its target.
func (d *Draft) Unapplied(ctx context.Context) (bool, error) {
	b := d.Store.newBatch()
	defer b.close()
	found, err := d.compare(ctx, b)
	return len(found.pending)+len(found.tooLarge) > 0, err
}

// Diff is [Store.Diff] for the draft's changes that have not been applied, or for all of them if there are none such.
func (d *Draft) Diff(ctx context.Context, patch io.Writer) (summary api.Changes, err error) {
	b := d.Store.newBatch()
	defer b.close()
	found, err := d.compare(ctx, b)
	if err != nil {
		return summary, err
	}
	if summary.Applied = len(found.pending) == 0 && len(found.all) > 0; summary.Applied {
		found.pending = found.all
	}
	err = describeChanges(b, slices.Concat(found.pending, found.git), d.Dir, patch, &summary)
	summary.Draft, summary.LeftOut = d.Dir, found.leftOut
	return summary, err
}

// Rewind takes back, in the draft, what a run changed after a time in the tree that the draft was copied from.
func (d *Draft) Rewind(ctx context.Context, run string, after time.Time) (conflicts []string, err error) {
	if _, err := d.Store.record(run); err != nil {
		return nil, err
	}
	changes, err := d.Store.changes(run, `author = ? AND undo = 0 AND time > ?`, byRun, after.UnixMicro())
	if err != nil {
		return nil, err
	}
	p, err := d.Store.newPlan(ctx, d.Dir, reversed(changes), time.Now())
	if err != nil {
		return nil, err
	}
	defer p.close()
	err = p.carryOut()
	return namesThatMatter(namesThatMatter(nil, p.conflicts), p.leftOut), err
}

// ForgetDraft drops a draft's records. Their content goes at the next [Store.Sweep].
func (s *Store) ForgetDraft(id string) error {
	if s.unused() {
		return nil
	}
	if err := s.open(); err != nil {
		return err
	}
	records, err := s.records(`WHERE id GLOB ?`, draftPrefix+id+"*")
	for _, r := range records {
		err = errors.Join(err, s.forget(r.id))
	}
	return err
}
