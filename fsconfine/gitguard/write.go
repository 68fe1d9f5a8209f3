package gitguard

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/rssrun/rssrun/internal/realpath"
)

var errProtected = errors.New("protected")

// CheckWrite returns a guard for the file tools, which is safe for concurrent use
// and does nothing until it is called. It takes a slash-separated path within the
// workspace, with symlinks resolved, and refuses what is in a git folder, would
// make one, or is a hook, script or config file that the workspace's repository
// or one around the path would obey.
func CheckWrite(workspace string) func(resolved string) error {
	w := &writeGuard{workspace: workspace, promised: map[string]marks{}}
	return w.check
}

type writeGuard struct {
	workspace string

	mu       sync.Mutex
	promised map[string]marks // by writes that were allowed and may not have landed yet
}

func (w *writeGuard) check(resolved string) error {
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

func (w *writeGuard) completesGitDir(steps []string) bool {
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
