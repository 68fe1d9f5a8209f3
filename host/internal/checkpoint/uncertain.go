package checkpoint

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/rssrun/rssrun/internal/realpath"
)

// longWork is the length of work from which a person may well have saved a file during it.
const longWork = 2 * time.Second

// UserEdits says which of a run's uncertain changes are the user's. A change is uncertain unless a
// file tool made it, since no kernel tells an ordinary process who else has written a file.
type UserEdits struct {
	// Paths are files or folders, absolute or relative to the workspace.
	Paths []string
	// Ask, if set, returns more of them. It is called only if an uncertain change came during long work.
	Ask func(ctx context.Context, uncertain []string) ([]string, error)
}

const pendingSince = `author = 'run' AND undo = 0 AND time > ?`

// A selection is what an undo is to take back.
type selection struct {
	changes []Change
	// uncertain has the name by which the user knows each path with an uncertain change, spared or not.
	uncertain map[string]string
	spared    []string
}

// selectChanges returns what a run changed after a time and is not undone, less the user's edits.
// With no UserEdits, each change is known to be the run's.
func (s *Store) selectChanges(ctx context.Context, r record, after time.Time, user *UserEdits) (chosen selection, err error) {
	if chosen.changes, err = s.changes(r.id, pendingSince, after.UnixMicro()); err != nil || user == nil {
		return chosen, err
	}
	edits, err := s.changes(r.id, `author = ?`, byEdit)
	if err != nil {
		return chosen, err
	}
	certain := map[Change]bool{}
	for _, c := range edits {
		certain[c] = true
	}
	chosen.uncertain, err = s.nameChanges(r.workspace, slices.DeleteFunc(slices.Clone(chosen.changes), func(c Change) bool { return certain[c] }))
	if err != nil {
		return chosen, err
	}
	paths, err := s.withAnswer(ctx, r, after, user, slices.Compact(slices.Sorted(maps.Values(chosen.uncertain))))
	if err == nil {
		paths, err = s.checkUserPaths(r, paths, certain)
	}
	chosen.changes = slices.DeleteFunc(chosen.changes, func(c Change) bool {
		spare := !certain[c] && slices.ContainsFunc(paths, func(dir string) bool { return c.isAt(dir) })
		if name := chosen.uncertain[c.Path]; spare && name != "" {
			chosen.spared = append(chosen.spared, name)
		}
		return spare
	})
	slices.Sort(chosen.spared)
	chosen.spared = slices.Compact(chosen.spared)
	return chosen, err
}

func (s *Store) withAnswer(ctx context.Context, r record, after time.Time, user *UserEdits, uncertain []string) ([]string, error) {
	if user.Ask == nil || len(uncertain) == 0 {
		return user.Paths, nil
	}
	long, err := s.changes(r.id, `author = ? AND time IN (SELECT time FROM changes WHERE run = ? AND `+pendingSince+`)`, duringLongWork, r.id, after.UnixMicro())
	if err != nil || len(long) == 0 {
		return user.Paths, err
	}
	answer, err := user.Ask(ctx, uncertain)
	return slices.Concat(user.Paths, answer), err
}

// checkUserPaths makes paths relative. It refuses one that spares nothing, since a slip would cost the edit that was meant.
func (s *Store) checkUserPaths(r record, given []string, certain map[Change]bool) (paths []string, err error) {
	if len(given) == 0 {
		return nil, nil
	}
	all, err := s.changes(r.id, `author = ?`, byRun)
	if err != nil {
		return nil, err
	}
	for _, original := range given {
		name := filepath.Clean(original)
		if filepath.IsAbs(name) {
			name, _ = filepath.Rel(r.workspace, filepath.Join(realpath.Of(filepath.Dir(name)), filepath.Base(name)))
		}
		name = filepath.ToSlash(name)
		if !slices.ContainsFunc(all, func(c Change) bool { return !certain[c] && c.isAt(name) }) {
			return nil, fmt.Errorf("nothing changed at %q, in the workspace %s, while one of its commands was running", original, r.workspace)
		}
		paths = append(paths, name)
	}
	return paths, nil
}

// isAt reports whether a change is to a file or folder, or to the reflog that goes with it.
func (c Change) isAt(name string) bool { return within(c.Path, name) || within(refOf(c.Path), name) }

func within(name, dir string) bool {
	return dir == "." || name == dir || strings.HasPrefix(name, dir+"/")
}

// nameChanges names the paths whose change is worth a word. So that build output
// does not bury an edit, git's folder or an ignored one stands for all that is in it.
func (s *Store) nameChanges(workspace string, changes []Change) (map[string]string, error) {
	root, err := os.OpenRoot(workspace)
	if err != nil {
		return nil, nil // the plan says why
	}
	defer root.Close()
	b := s.newBatch()
	defer b.close()
	names, ignored := map[string]string{}, newIgnores(root)
	for name, history := range histories(changes) {
		c := Change{name, history[0].Before, history[len(history)-1].After}
		if !matters(name) || c.leftOut() || !c.Before.hasContent() && !c.After.hasContent() {
			continue
		}
		if gitPart(name) == "index" && c.Before.isFile() && c.After.isFile() {
			if same, err := b.stagesTheSame(c.Before, c.After); err != nil {
				return nil, err
			} else if same {
				continue
			}
		}
		shown, inside, inGit := splitGit(name)
		if isOuter(name) && !within(inside, "refs/remotes") { // others use it too, so each branch is named
			names[name] = refOf(name)
			continue
		} else if isOuter(name) {
			names[name] = shown + "/refs/remotes/"
			continue
		} else if !inGit {
			shown = name
		}
		for dir := path.Dir(shown); dir != "." && ignored.has(dir, true); dir = path.Dir(dir) {
			shown = dir
		}
		if names[name] = shown; shown != name {
			names[name] += "/"
		}
	}
	return names, nil
}

// takenBack returns the uncertain names whose changes a plan has taken back.
func (chosen selection) takenBack(p *plan) (names []string) {
	for name := range p.steps {
		if shown := chosen.uncertain[name]; shown != "" && !slices.Contains(chosen.spared, shown) {
			names = append(names, shown)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
