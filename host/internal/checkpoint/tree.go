package checkpoint

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/rssrun/rssrun/internal/realpath"
)

// A node is a path as it was last seen.
type node struct {
	Version
	stamp    stamp
	children map[string]*node // of a folder, by path
	listed   bool             // during a scan of its folder
}

// A tree is the picture of a workspace. Looking at the disk brings it up to date,
// stores any new content, and notes each difference.
type tree struct {
	roots
	private []string
	nodes   map[string]*node // by path
	// pinned paths are kept although their folder is left out, or they are ignored and large.
	pinned  map[string]bool
	ignores *ignores
	watcher *watcher // nil if every look is a scan
	// baseline is set while a folder that was kept may come to be left out, and the reverse.
	baseline bool
	// moved is set if the nodes that it was opened with had another outer git folder.
	moved bool

	// These belong to one look.
	ctx       context.Context
	batch     *batch
	began     time.Time
	changes   []Change
	restamped int // paths whose stamp has changed
}

// openTree starts from nodes, which may be out of date or nil. Private lists absolute paths to pass over.
// The tree includes outer, if that is not nil, and closes it.
func openTree(dir string, outer *outerGit, private []string, nodes map[string]*node) (*tree, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		outer.close()
		return nil, err
	}
	if nodes == nil {
		nodes = map[string]*node{}
	}
	t := &tree{roots: roots{root, outer}, nodes: nodes, pinned: map[string]bool{}, ignores: newIgnores(root)}
	for _, name := range private {
		if name, err := filepath.Rel(dir, name); err == nil && filepath.IsLocal(name) {
			t.private = append(t.private, filepath.ToSlash(name))
		}
	}
	nodes["."] = &node{Version: Version{exists: true, mode: fs.ModeDir}}
	if outer != nil {
		nodes[outer.name] = &node{Version: nodes["."].Version}
	}
	for name := range nodes {
		if t.isTop(name) || t.covers(name) {
			t.link(name)
		} else {
			delete(nodes, name)
			t.moved = true
		}
	}
	return t, nil
}

func (t *tree) close() {
	t.watcher.close()
	t.outer.close()
	_ = t.root.Close()
}

// link enters a path in its folder, or else pins it.
func (t *tree) link(name string) {
	switch parent := t.nodes[path.Dir(name)]; {
	case t.isTop(name):
	case parent == nil || parent.keeping == leftOut:
		t.pinned[name] = true
	case parent.children == nil:
		parent.children = map[string]*node{name: t.nodes[name]}
	default:
		parent.children[name] = t.nodes[name]
	}
}

// look brings the tree up to date, and returns what has changed, with an error too.
func (t *tree) look(ctx context.Context, b *batch) ([]Change, error) {
	t.ctx, t.batch, t.began, t.changes, t.restamped = ctx, b, time.Now(), nil, 0
	t.followReplacement()
	t.ignores.forget()
	dirty, known := t.watcher.dirty()
	if !known {
		dirty = t.compare()
	}
	err := context.Cause(ctx)
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(dirty)), slices.Sorted(maps.Keys(t.pinned))) {
		if err == nil {
			err = t.lookAt(name, dirty[name])
		}
	}
	if err != nil {
		t.watcher.lose()
	}
	return t.changes, err
}

// followReplacement moves to a folder that has taken the workspace's place, as a fresh clone does.
func (t *tree) followReplacement() {
	dir := t.root.Name()
	now, err := os.Lstat(dir)
	if was, _ := t.root.Stat("."); err != nil || !now.IsDir() || os.SameFile(now, was) || realpath.Of(dir) != dir {
		return
	}
	if root, err := os.OpenRoot(dir); err == nil {
		t.watcher.close()
		_ = t.root.Close()
		t.root, t.ignores, t.watcher = root, newIgnores(root), nil
	}
}

// lookAt looks at one path, and if deep, at all that is below it.
func (t *tree) lookAt(name string, deep bool) error {
	if t.isTop(name) {
		root, _ := t.at(name)
		return t.scan(root, name)
	} else if t.ctx.Err() != nil {
		return context.Cause(t.ctx)
	}
	if parent := t.nodes[path.Dir(name)]; !t.pinned[name] && (parent == nil || !parent.isDir()) {
		return nil // it has gone with its folder
	} else if !t.pinned[name] && parent.keeping == leftOut {
		name, deep = path.Dir(name), false
	}
	folder, err := openFolder(t.at(path.Dir(name)))
	var info fs.FileInfo
	if err == nil {
		defer folder.Close()
		info, err = folder.Lstat(path.Base(name))
	}
	if isGone(err) {
		t.remove(name)
	}
	if err != nil {
		return unlessUnreadable(err)
	}
	return t.visit(folder, name, info, deep)
}

// scan looks at everything in a folder, and below it.
func (t *tree) scan(folder *os.Root, dir string) error {
	if t.ctx.Err() != nil {
		return context.Cause(t.ctx)
	}
	file, err := folder.Open(".")
	if err != nil {
		return unlessUnreadable(err)
	}
	t.watcher.add(file, dir)
	infos, err := file.Readdir(-1)
	if _ = file.Close(); err != nil {
		return unlessUnreadable(err)
	}
	prefix := strings.TrimPrefix(dir+"/", "./")
	for _, info := range infos {
		name := prefix + info.Name()
		if err := t.visit(folder, name, info, true); err != nil {
			return err
		}
		if n := t.nodes[name]; n != nil {
			n.listed = true
		}
	}
	for name, n := range t.nodes[dir].children {
		if !n.listed {
			t.remove(name)
		}
		n.listed = false
	}
	return nil
}

// visit takes in one entry of a folder.
func (t *tree) visit(folder *os.Root, name string, info fs.FileInfo, deep bool) error {
	old, now := t.nodes[name], stampOf(info)
	switch {
	case slices.Contains(t.private, name), info.Mode().Type()&^(fs.ModeDir|fs.ModeSymlink) != 0, isGitLock(name), !t.covers(name):
		t.remove(name)
		return nil
	case info.IsDir():
		return t.visitFolder(folder, name, info, deep)
	case old != nil && old.stamp == now && (old.keeping != leftOut || !t.pinned[name] && !t.baseline):
		return nil
	}
	limit := int64(maxFileBytes)
	if info.Size() > maxIgnoredFileBytes && !t.pinned[name] && (old == nil || old.keeping == leftOut || t.baseline) && t.ignores.has(name, false) {
		limit = maxIgnoredFileBytes
	}
	if old != nil && old.keeping != leftOut {
		defer allowReading(folder, info, 0o400)()
	}
	version, err := t.batch.keep(folder, name, info, limit)
	if errors.Is(err, errReplaced) {
		return t.lookAt(name, true)
	} else if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	t.set(name, version, now)
	return nil
}

func (t *tree) visitFolder(parent *os.Root, name string, info fs.FileInfo, deep bool) error {
	old, now := t.nodes[name], stampOf(info)
	if !t.baseline && (old == nil || old.mode&openToRead == openToRead) { // it may have been changed, and then shut
		defer allowReading(parent, info, openToRead)()
	}
	folder, err := enter(parent, path.Base(name), info)
	if errors.Is(err, errReplaced) {
		return t.lookAt(name, true)
	} else if err == nil {
		defer folder.Close()
	}
	known := old != nil && old.isDir()
	omit := known && old.keeping == leftOut
	if err == nil && (!known || t.baseline && (omit || old.stamp != now)) {
		// A reftable holds every worktree's branches in the same files, so the run's cannot be taken back alone.
		omit = t.ignores.has(name, true) && isLarge(folder) || isOuter(name) && gitPart(name) == "reftable"
	}
	if omit {
		t.set(name, Version{true, modeOf(info), leftOut, stampDigest(info)}, now)
		if err != nil || t.watcher == nil {
			return nil
		}
		if file, err := folder.Open("."); err == nil {
			t.watcher.add(file, name)
			_ = file.Close()
		}
		return nil
	}
	t.set(name, Version{exists: true, mode: modeOf(info)}, now)
	if err != nil || !deep && known && old.Version == t.nodes[name].Version {
		return unlessUnreadable(err)
	}
	return t.scan(folder, name)
}

func (t *tree) set(name string, version Version, at stamp) {
	old, n := cmp.Or(t.nodes[name], &node{}), &node{Version: version, stamp: at.settled(t.began)}
	if version.isDir() && version.keeping != leftOut {
		n.children = old.children
	} else {
		for child := range old.children {
			t.remove(child)
		}
	}
	if old.Version != version {
		t.changes = append(t.changes, Change{name, old.Version, version})
	}
	if t.nodes[name] = n; old.stamp != n.stamp {
		t.restamped++
	}
	t.link(name)
}

func (t *tree) remove(name string) {
	old := t.nodes[name]
	if old == nil {
		return
	}
	for child := range old.children {
		t.remove(child)
	}
	t.changes = append(t.changes, Change{name, old.Version, Version{}})
	if delete(t.nodes, name); t.nodes[path.Dir(name)] != nil {
		delete(t.nodes[path.Dir(name)].children, name)
	}
}

// pin has the next look keep a file that would be left out, since a call is about to change it.
func (t *tree) pin(name string) {
	for at := name; at != "."; at = path.Dir(at) {
		if n := t.nodes[at]; n != nil && n.keeping == leftOut && (at != name || n.isFile()) {
			t.pinned[name] = true
		}
	}
}
