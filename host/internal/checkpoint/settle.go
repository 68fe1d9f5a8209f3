package checkpoint

import (
	"context"
	"errors"
	"maps"
	"path"
	"slices"
	"strings"
	"time"
)

// shutFolders lists the folders that the plan only opens to get at its steps. They are
// stored with the steps, as changes that change nothing, so that their modes outlast a crash.
func (p *plan) shutFolders() (folders []Change) {
	above := map[string]bool{}
	for name := range p.steps {
		for dir := path.Dir(name); !p.isTop(dir) && !above[dir]; dir = path.Dir(dir) {
			above[dir] = true
		}
	}
	for _, dir := range slices.Sorted(maps.Keys(above)) {
		if _, planned := p.steps[dir]; planned {
			continue
		}
		if current, err := p.current(dir); err == nil && current.isDir() && current.mode&0o700 != 0o700 {
			folders = append(folders, Change{dir, current, current})
		}
	}
	return folders
}

// settle brings each path that a crashed undo, redo or apply left half way to one side of its
// change. Otherwise a new plan would take what it finds there for the user's work.
func (s *Store) settle(ctx context.Context, workspace string, changes []Change) error {
	p, err := s.newPlan(ctx, workspace, nil, time.Time{})
	if err != nil {
		return err
	}
	defer p.close()
	p.outer, _ = s.restorableGit(workspace, changes)
	// A folder comes after its contents, as its mode may shut them in.
	for _, c := range slices.SortedFunc(slices.Values(changes), func(a, b Change) int { return strings.Compare(b.Path, a.Path) }) {
		if !p.covers(c.Path) {
			continue
		}
		_ = p.unlink(stagedName(c.Path))
		if c.Before.isDir() || c.After.isDir() {
			err = errors.Join(err, p.settleFolder(c))
		}
	}
	return err
}

func (p *plan) settleFolder(c Change) error {
	parent, err := openFolder(p.at(path.Dir(c.Path)))
	if err != nil {
		return nil // the plan finds out why
	}
	defer parent.Close()
	name := path.Base(c.Path)
	info, err := parent.Lstat(name)
	if isGone(err) && c.Before.exists && c.After.exists && c.Before.isDir() != c.After.isDir() {
		// A file and a folder trade places in two steps.
		if err := parent.Mkdir(name, 0o700); err != nil {
			return err
		}
		info, err = parent.Lstat(name)
	}
	if err != nil || !info.IsDir() || modeOf(info) == c.Before.mode || modeOf(info) == c.After.mode {
		return nil
	}
	for _, side := range []Version{c.After, c.Before} {
		// Until its mode is set, a folder is open to its owner, and the umask may have closed it to others.
		if mode := info.Mode().Perm(); side.isDir() && mode&0o700 == 0o700 && mode&^(side.mode|0o700) == 0 {
			return parent.Chmod(name, side.mode)
		}
	}
	return nil
}
