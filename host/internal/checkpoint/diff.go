package checkpoint

import (
	"context"
	"errors"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rssrun/rssrun/host/api"
	"github.com/rssrun/rssrun/internal/gitignore"
)

// netChanges returns, for each path, the run's own change: from what the path would hold without it to what
// the run left there. If someone else's change in between cannot be told apart, that is part of it.
func netChanges(b *batch, changes []Change) (net []Change, err error) {
	for name, history := range histories(changes) {
		c := Change{name, history[0].Before, history[len(history)-1].After}
		if len(history) > 1 && gitPart(name) == "" {
			without, clean, err := b.carryAll(reversed(history), c.After)
			if err != nil {
				return nil, err
			} else if clean {
				c.Before = without
			}
		}
		if c.Before != c.After {
			net = append(net, c)
		}
	}
	slices.SortFunc(net, func(a, b Change) int { return strings.Compare(a.Path, b.Path) })
	return net, nil
}

// Diff returns what a run has changed, whether or not that has been undone. Unless patch is nil, it
// also writes the files' changes there, as git would. Of a live run, it gives what is recorded so far.
func (s *Store) Diff(ctx context.Context, run string, patch io.Writer, private []string) (summary api.Changes, err error) {
	if s.unused() {
		return summary, ErrNoRecord
	}
	if err := s.open(); err != nil {
		return summary, err
	}
	r, err := s.record(run)
	if err != nil {
		return summary, err
	}
	if r.open {
		lock, err := s.lockRun(run)
		if errors.Is(err, ErrBusy) && s.shared != nil && s.shared.checkLease != nil { // a driver sums up what an earlier one left
			lock, err = s.awaitRun(ctx, run)
		}
		if err == nil {
			defer lock.Close()
			if _, err := s.recover(ctx, run, private); err != nil {
				return summary, err
			}
		}
	}
	return s.describe(r, patch)
}

func (s *Store) describe(r record, patch io.Writer) (summary api.Changes, err error) {
	b := s.newBatch()
	defer b.close()
	changes, err := s.changes(r.id, `author = ?`, byRun)
	if err == nil {
		changes, err = netChanges(b, changes)
	}
	if err == nil {
		err = describeChanges(b, changes, r.workspace, patch, &summary)
	}
	outer, forbidden := s.restorableGit(r.workspace, changes)
	if outer.close(); err == nil && forbidden {
		var beyond api.Changes
		changes = slices.DeleteFunc(changes, func(c Change) bool { return !isOuter(c.Path) })
		if err = describeChanges(b, changes, r.workspace, nil, &beyond); beyond.Git {
			gitDir, _, _ := splitGit(changes[0].Path)
			summary.LeftOut = append(summary.LeftOut, gitDir)
		}
	}
	return summary, err
}

// describeChanges adds changes to a summary, and to a patch unless that is nil.
func describeChanges(b *batch, changes []Change, workspace string, patch io.Writer, summary *api.Changes) (err error) {
	prefix := prefixInRepository(workspace)
	for i := 0; err == nil && i < len(changes); i++ {
		switch c := changes[i]; {
		case c.leftOut():
			summary.LeftOut = append(summary.LeftOut, c.Path)
		case !c.Before.hasContent() && !c.After.hasContent():
		case gitPart(c.Path) == "index" && c.Before.isFile() && c.After.isFile():
			var same bool
			same, err = b.stagesTheSame(c.Before, c.After)
			summary.Git = summary.Git || !same
		case gitPart(c.Path) != "":
			summary.Git = summary.Git || matters(c.Path)
		default:
			file := api.ChangedFile{Path: c.Path, Created: !c.Before.hasContent(), Deleted: !c.After.hasContent()}
			if patch != nil {
				err = writePatch(patch, b, prefix, c, &file)
			}
			summary.Files = append(summary.Files, file)
		}
	}
	return err
}

// prefixInRepository is the way down to a workspace from its repository's top, where git applies a patch.
func prefixInRepository(workspace string) string {
	_, top := gitignore.Outer(workspace, func(string, string) string { return "" })
	if way, err := filepath.Rel(top, workspace); top != "" && err == nil && way != "." {
		return filepath.ToSlash(way) + "/"
	}
	return ""
}
