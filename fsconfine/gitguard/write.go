package gitguard

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/rssrun/rssrun/internal/realpath"
)

var errProtected = errors.New("protected")

// A WriteGuard stands before the file tools. It is safe for concurrent use, and does nothing until it is called.
type WriteGuard struct {
	workspace string

	mu       sync.Mutex
	promised map[string]marks  // by writes that were allowed and may not have landed yet
	hooks    map[string][]byte // the tracked ones among those, with what they held
}

// NewWriteGuard returns the WriteGuard of a workspace.
func NewWriteGuard(workspace string) *WriteGuard {
	return &WriteGuard{workspace: workspace, promised: map[string]marks{}, hooks: map[string][]byte{}}
}

// Notes names the tracked hooks that have changed since Check allowed a write to them.
func (w *WriteGuard) Notes() (notes []string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for resolved, before := range w.hooks {
		if now, _ := readSmall(os.OpenFile, filepath.Join(w.workspace, resolved)); !bytes.Equal(now, before) {
			notes = append(notes, fmt.Sprintf("%q %s", resolved, hookChanged))
			delete(w.hooks, resolved)
		}
	}
	return notes
}

// Check takes a slash-separated path within the workspace, with symlinks resolved. It refuses
// what is in a git folder, would make one, or is an untracked hook, a script or a config
// file that the workspace's repository or one around the path would obey.
func (w *WriteGuard) Check(resolved string) error {
	refuse := func(why string) error {
		return fmt.Errorf("%s is %w: %s, and git runs outside the sandbox, as the user; use a git command, or ask the user to make this change", resolved, errProtected, why)
	}
	for name := range strings.FieldsFuncSeq(resolved, func(r rune) bool { return r == '/' || r == '\\' }) {
		if markOf(name) == hasDotGit {
			return refuse("it belongs to git")
		}
	}
	l, err := locate(w.workspace) // afresh, as a command or the user may have made a repository
	if err != nil {
		return err
	}
	path := filepath.Join(l.workspace, filepath.FromSlash(resolved))
	in := newInspection(l, newTrust(), nil)
	in.workspace()
	steps := slices.DeleteFunc(ancestors(path), func(p string) bool { return p == l.workspace || !realpath.Within(p, l.workspace) })
	for _, step := range steps {
		in.folder(step)
	}
	if in.tracked[path] || in.isProjectFile(path) {
		w.mu.Lock()
		defer w.mu.Unlock()
		if _, known := w.hooks[resolved]; !known && in.tracked[path] {
			w.hooks[resolved], _ = readSmall(os.OpenFile, path)
		}
		return nil
	}
	folded := foldPath(path)
	for obeyed := range in.obeyed {
		if realpath.Within(obeyed, l.workspace) && realpath.Within(folded, foldPath(obeyed)) {
			return refuse("git takes hooks or config from there")
		}
	}
	if w.completesGitDir(steps) {
		return refuse("it would make its folder a bare git repository")
	}
	return nil
}

// isProjectFile reports whether a path is tracked, and is only in a folder of hooks.
func (in *inspection) isProjectFile(path string) bool {
	inHooks := false
	for obeyed := range in.obeyed {
		if foldPath(obeyed) == foldPath(path) || in.gitDirs[obeyed] != nil && realpath.Within(path, obeyed) {
			return false
		}
		inHooks = inHooks || realpath.Within(path, obeyed)
	}
	return inHooks && slices.ContainsFunc(slices.Collect(maps.Values(in.gitDirs)), func(repo *repository) bool { return in.tracks(repo, path) })
}

func (w *WriteGuard) completesGitDir(steps []string) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, step := range steps {
		dir, mark := filepath.Dir(step), markOf(filepath.Base(step))
		if mark == 0 {
			continue
		}
		key := foldPath(dir)
		if (gitDirMarks(dir) | w.promised[key] | mark).isGitDir() {
			return true
		}
		w.promised[key] |= mark
	}
	return false
}

func foldPath(path string) string {
	names := strings.Split(path, separator)
	for i, name := range names {
		names[i] = fold(name)
	}
	return strings.Join(names, separator)
}
