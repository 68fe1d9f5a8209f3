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
	"slices"
	"strings"
	"time"

	"github.com/rssrun/rssrun/internal/realpath"
)

// A plan is how to bring some changes to a workspace as it is now.
type plan struct {
	roots
	batch *batch
	since time.Time // when the first of the changes was made
	// steps go from what each path holds now. All their content is in the batch.
	steps     map[string]Change
	conflicts map[string]bool // paths that someone else has changed too
	leftOut   map[string]bool // paths whose content was not kept
}

// newPlan reads the workspace, and changes nothing in it. The caller closes the plan.
func (s *Store) newPlan(ctx context.Context, workspace string, changes []Change, since time.Time) (_ *plan, err error) {
	// A link in the workspace's place would lead an undo elsewhere.
	if target := realpath.Of(workspace); target != workspace {
		return nil, fmt.Errorf("the workspace %s now leads to %s", workspace, target)
	}
	root, err := os.OpenRoot(workspace)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("the workspace %s is gone; move it back, or make an empty folder there, and try again", workspace)
	} else if err != nil {
		return nil, fmt.Errorf("the workspace: %w", err)
	}
	p := &plan{roots: roots{root: root}, batch: s.newBatch(), since: since, steps: map[string]Change{}, conflicts: map[string]bool{}, leftOut: map[string]bool{}}
	var forbidden bool
	p.outer, forbidden = s.restorableGit(workspace, changes)
	byPath := histories(changes)
	for name, history := range byPath {
		if forbidden && isOuter(name) {
			if gitDir, _, _ := splitGit(name); matters(name) {
				p.leftOut[gitDir] = true
			}
		} else if err = cmp.Or(context.Cause(ctx), p.add(name, history)); err != nil {
			p.close()
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	for name, history := range byPath {
		if strings.HasSuffix(name, "/.git"+stashLog) || name == ".git"+stashLog {
			err = errors.Join(err, p.mergeStash(name, history))
		}
	}
	if err = cmp.Or(err, p.spareSiblings()); err != nil {
		p.close()
		return nil, err
	}
	p.spareGit()
	return p, nil
}

func (p *plan) close() {
	p.batch.close()
	p.outer.close()
	_ = p.root.Close()
}

func (p *plan) add(name string, history []Change) error {
	if slices.ContainsFunc(history, Change.leftOut) {
		p.leftOut[name] = true
		return nil
	} else if !p.covers(name) { // the workspace has another repository now, which this very plan may take away
		p.conflicts[name] = true
		return nil
	}
	current, err := p.current(name)
	if errors.Is(err, fs.ErrPermission) {
		// A folder above it is shut, perhaps by a change that this plan takes back. The step checks again.
		current, err = history[0].Before, nil
	}
	if err != nil {
		return err
	}
	wanted, clean, err := p.batch.carryAll(history, current)
	if !clean {
		p.conflicts[name] = true
	} else if wanted != current {
		p.steps[name] = Change{name, current, wanted}
	}
	return err
}

// current returns what a path holds, and keeps its content. Nothing is there if the way to it has a link.
func (p *plan) current(name string) (Version, error) {
	folder, err := openFolder(p.at(path.Dir(name)))
	var info fs.FileInfo
	if err == nil {
		defer folder.Close()
		info, err = folder.Lstat(path.Base(name))
	}
	switch {
	case isGone(err):
		return Version{}, nil
	case err != nil:
		return Version{}, err
	case info.IsDir():
		return Version{exists: true, mode: modeOf(info)}, nil
	case info.Mode().Type()&^fs.ModeSymlink != 0:
		return Version{true, info.Mode(), leftOut, stampDigest(info)}, nil
	}
	defer allowReading(folder, info, 0o400)()
	return p.batch.keep(folder, name, info, maxFileBytes)
}

func (p *plan) sortedSteps() []Change {
	return slices.SortedFunc(maps.Values(p.steps), func(a, b Change) int { return strings.Compare(a.Path, b.Path) })
}
