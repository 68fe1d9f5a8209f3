package gitguard

import (
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rssrun/rssrun/internal/dirwatch"
	"github.com/rssrun/rssrun/internal/realpath"
)

// A tree knows where the repositories and symlinks are in all that commands can write.
type tree struct {
	*dirwatch.Tree
	marked   map[string]marks    // the folders that are or hold a git folder
	symlinks map[string][]string // by folder
	changed  bool
}

func newTree(roots []string) *tree {
	t := &tree{marked: map[string]marks{}, symlinks: map[string][]string{}}
	t.Tree = dirwatch.NewTree(dirwatch.NewWatcher(), roots, t.read, func(dir string) { t.note(dir, 0, nil) })
	return t
}

// refresh reports whether a repository or a symlink came or went.
func (t *tree) refresh() bool {
	t.changed = false
	t.Refresh()
	return t.changed
}

func (t *tree) read(dir string) (subfolders []string) {
	// Git adds no path below a .git to an index, and opens no object by a name that it has not hashed.
	objects := filepath.Base(dir) == "objects" && strings.Contains(dir, separator+".git"+separator)
	var found marks
	var links []string
	for _, entry := range listFolder(dir) {
		name := entry.Name()
		found |= markOf(name)
		switch {
		case entry.Type()&fs.ModeSymlink != 0:
			links = append(links, filepath.Join(dir, name))
		case entry.IsDir() && (!objects || len(name) != 2):
			subfolders = append(subfolders, name)
		}
	}
	t.note(dir, found, links)
	return subfolders
}

func (t *tree) note(dir string, found marks, links []string) {
	if found&hasDotGit == 0 && !found.isGitDir() {
		found = 0
	}
	t.changed = t.changed || found != t.marked[dir] || !slices.Equal(links, t.symlinks[dir])
	if t.marked[dir] = found; found == 0 {
		delete(t.marked, dir)
	}
	if t.symlinks[dir] = links; links == nil {
		delete(t.symlinks, dir)
	}
}

// repositories returns the folders that are or hold a git folder, outer ones first.
func (t *tree) repositories() []string { return slices.Sorted(maps.Keys(t.marked)) }

// symlinksBelow returns the symlinks at any depth in dir.
func (t *tree) symlinksBelow(dir string) (paths []string) {
	for folder, links := range t.symlinks {
		if realpath.Within(folder, dir) {
			paths = append(paths, links...)
		}
	}
	slices.Sort(paths)
	return paths
}
