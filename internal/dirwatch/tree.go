package dirwatch

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
)

// A Tree keeps its owner's knowledge of some folders, and of all below them, up to date.
// A folder that the kernel watches costs nothing until it changes, and any other costs one lstat.
type Tree struct {
	watcher   *Watcher
	read      func(dir string) (subfolders []string)
	forget    func(dir string)
	folders   map[string]*folder
	unwatched map[string]bool
}

type folder struct {
	stamp    Stamp
	children []string // sorted names
}

// NewTree reads the roots and all below them, and takes over the watcher. It calls read for each folder
// that is new or whose names have changed, and goes on to those that read names. It calls forget for one that has gone.
func NewTree(watcher *Watcher, roots []string, read func(dir string) (subfolders []string), forget func(dir string)) *Tree {
	t := &Tree{watcher: watcher, read: read, forget: forget, folders: map[string]*folder{}, unwatched: map[string]bool{}}
	for _, root := range roots {
		t.visit(root)
	}
	return t
}

// Refresh reads what has changed, and reports whether anything had.
func (t *Tree) Refresh() bool {
	events, complete := t.watcher.Events()
	due := map[string]bool{}
	for _, event := range events {
		switch {
		case event.Op == ModeChanged: // a folder may have been closed, or opened
			due[event.Path] = true
		case t.folders[event.Path] != nil && t.folders[filepath.Dir(event.Path)] != nil:
			t.drop(event.Path) // another folder may have taken its name
			fallthrough
		default:
			due[filepath.Dir(event.Path)] = true
		}
	}
	if !complete {
		for dir := range t.folders {
			t.unwatched[dir] = true
		}
	}
	for dir := range t.unwatched {
		if info, err := os.Lstat(dir); err != nil || !t.folders[dir].stamp.Matches(info) || !complete {
			due[dir] = true
		}
	}
	changed := false
	for _, dir := range slices.Sorted(maps.Keys(due)) {
		if t.folders[dir] != nil {
			t.visit(dir)
			changed = true
		}
	}
	return changed
}

func (t *Tree) visit(dir string) {
	was, now := t.folders[dir], &folder{}
	t.folders[dir] = now
	delete(t.unwatched, dir)
	if !t.watcher.Add(dir) { // before it is read, so that nothing falls between
		t.unwatched[dir] = true
		if info, err := os.Lstat(dir); err == nil {
			now.stamp = StampOf(info)
		}
	}
	now.children = t.read(dir)
	slices.Sort(now.children)
	if was != nil {
		for _, name := range was.children {
			if _, kept := slices.BinarySearch(now.children, name); !kept {
				t.drop(filepath.Join(dir, name))
			}
		}
	}
	for _, name := range now.children {
		if child := filepath.Join(dir, name); t.folders[child] == nil {
			t.visit(child)
		}
	}
}

func (t *Tree) drop(dir string) {
	if f := t.folders[dir]; f != nil {
		delete(t.folders, dir)
		delete(t.unwatched, dir)
		t.forget(dir)
		for _, name := range f.children {
			t.drop(filepath.Join(dir, name))
		}
	}
}

// Unwatched returns how many folders each Refresh has to look at.
func (t *Tree) Unwatched() int { return len(t.unwatched) }

// Close frees the watcher.
func (t *Tree) Close() { t.watcher.Close() }
