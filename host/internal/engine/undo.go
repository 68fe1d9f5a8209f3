package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/rssrun/rssrun/host/api"
	"github.com/rssrun/rssrun/host/internal/checkpoint"
	"github.com/rssrun/rssrun/host/internal/state"
	"github.com/rssrun/rssrun/host/internal/wire"
	"github.com/rssrun/rssrun/internal/realpath"
	"github.com/rssrun/rssrun/journal"
	"github.com/rssrun/rssrun/tool"
)

// ErrNoCheckpoints is host.ErrNoCheckpoints.
var ErrNoCheckpoints = errors.New("it has no checkpoints: they were off, or have been freed, or are on another machine")

// ownCheckpoints returns the store for the run's workspace, as its driver uses it.
func (r *Run) ownCheckpoints() *checkpoint.Store {
	if r.checkpoints == nil {
		r.checkpoints = r.Engine.checkpoints.Of(r.owner).In(r.log.State.Settings.Workspace, r.log.CheckLease)
	}
	return r.checkpoints
}

// mayRestoreGit keeps an undo in a draft from any repository but the draft's own.
func (e *Engine) mayRestoreGit(workspace, gitDir string) bool {
	drafts := realpath.Of(e.drafts.Dir)
	return realpath.Within(workspace, drafts) == realpath.Within(gitDir, drafts)
}

// track gives the run its tracker, which does nothing before the first effect.
func (r *Run) track(from parentage) {
	e, given := r.Engine, &r.log.State.Settings
	if r.tracker, r.sharesTracker = from.tracker, true; from.parent != "" && !from.ownDraft {
		return
	}
	if r.tracker, r.sharesTracker = nil, false; given.Workspace == "" || given.Checkpoints.Off {
		return
	}
	r.tracker = r.ownCheckpoints().Track(r.ID, r.workspace.Dir(), e.workspaces.PrivateIn(r.workspace.Dir()), cmp.Or(given.Checkpoints.MaxSize, api.DefaultMaxCheckpointSize))
}

// summarizeChanges closes the run's tracker, once its processes and children have stopped, and says what it found.
func (r *Run) summarizeChanges(last *api.Event) (undoable bool) {
	if !r.sharesTracker && r.log.State.Setup.Draft != "" {
		r.summarizeDraft(last)
		return true // the original is untouched
	}
	if r.sharesTracker || r.resumedAfter == 0 && (r.tracker == nil || !r.tracker.Used()) {
		return !r.sharesTracker
	}
	var err error
	if r.tracker != nil {
		err = r.tracker.Close()
	}
	changes, diffErr := r.ownCheckpoints().Diff(context.Background(), r.ID, nil, r.Engine.workspaces.PrivateIn(r.log.State.Settings.Workspace))
	if err = errors.Join(err, diffErr); err != nil && !errors.Is(err, checkpoint.ErrNoRecord) {
		last.Warnings = append(last.Warnings, r.redactor.String(state.ValidText("checkpoints: "+err.Error())))
	}
	if last.FilesChanged, last.GitChanged = len(changes.Files), changes.Git; len(changes.LeftOut) > 0 {
		last.Warnings = append(last.Warnings, "an undo cannot take back what the run changed in these, which are too large to keep or outside the workspace: "+r.redactor.String(someOf(changes.LeftOut)))
	}
	return err == nil && len(changes.LeftOut) == 0
}

// someOf names the first few paths, in quotes.
func someOf(paths []string) string {
	const most = 20
	text := strings.Trim(fmt.Sprintf("%q", paths[:min(len(paths), most)]), "[]")
	if len(paths) > most {
		text += fmt.Sprintf(" and %d more", len(paths)-most)
	}
	return text
}

// noticeOfUndo tells a model what undo and redo have done to its workspace since a run's last event.
func (e *Engine) noticeOfUndo(owner string, s *state.State) string {
	store := e.checkpoints.Of(owner).In(s.Settings.Workspace, nil)
	defer store.Release()
	rewrites, _ := store.RewritesSince(s.Settings.Workspace, s.Last.Time) // if the store is broken, the next effect says so
	if d, _ := e.draftIn(s.Setup); d != nil {
		rewrites, _ = store.RewritesSince(d.Dir(), s.Last.Time)
	}
	var lines []string
	for _, rewrite := range rewrites {
		what := "used undo to take back an earlier run's changes to"
		if rewrite.Redone {
			what = "used redo to bring back an earlier run's changes, once undone, to"
		}
		lines = append(lines, fmt.Sprintf("[The user has %s: %s. Read those files again before you rely on them.]", what, someOf(rewrite.Files)))
	}
	return e.newRedactor(&s.Settings, nil).String(strings.Join(lines, "\n"))
}

// Diff says what a run changed, and writes it as a patch unless that is nil.
func (e *Engine) Diff(ctx context.Context, id string, patch io.Writer) (api.Changes, error) {
	return withCheckpoints(ctx, e, id, func(store *checkpoint.Store, private []string) (api.Changes, error) {
		if d, err := e.draftOf(ctx, id); err != nil {
			return api.Changes{}, err
		} else if d != nil {
			changes := e.changesOf(store, d)
			if !realpath.Exists(changes.Target) { // where the guard would refuse every path, and so empty the patch
				changes.Withheld = func(string) bool { return false }
			}
			return changes.Diff(ctx, patch)
		}
		return store.Diff(ctx, id, patch, private)
	})
}

// Undo takes back what a run changed after an event, or all of it for 0.
func (e *Engine) Undo(ctx context.Context, id string, seq int64, user checkpoint.UserEdits) (api.Restored, error) {
	return withCheckpoints(ctx, e, id, func(store *checkpoint.Store, private []string) (api.Restored, error) {
		if applied, began, err := e.appliedDraft(ctx, store, id); err != nil {
			return api.Restored{}, err
		} else if applied != nil && seq == 0 {
			if len(user.Paths) > 0 {
				return api.Restored{}, errors.New("an undo of it takes back the apply of its draft, which has none of your edits to spare")
			}
			return whileDraftClaimed(ctx, e, applied.ID, func() (api.Restored, error) { return applied.Undo(ctx, began) })
		}
		var after time.Time
		if seq != 0 {
			event, err := e.Runs.Entry(ctx, id, max(seq, 1))
			if seq < 0 || errors.Is(err, journal.ErrNotFound) {
				return api.Restored{}, fmt.Errorf("it has no event %d", seq)
			} else if err != nil {
				return api.Restored{}, err
			}
			after = event.Time
		}
		return e.whileClaimed(ctx, id, func() (api.Restored, error) { return store.Undo(ctx, id, after, private, &user) })
	})
}

// Redo takes back a run's last undo.
func (e *Engine) Redo(ctx context.Context, id string) (api.Restored, error) {
	return withCheckpoints(ctx, e, id, func(store *checkpoint.Store, private []string) (api.Restored, error) {
		if applied, _, err := e.appliedDraft(ctx, store, id); err != nil {
			return api.Restored{}, err
		} else if applied != nil {
			restored, err := whileDraftClaimed(ctx, e, applied.ID, func() (api.Restored, error) { return applied.Redo(ctx) })
			if !errors.Is(err, checkpoint.ErrNothingUndone) {
				return restored, err
			}
		}
		restored, err := e.whileClaimed(ctx, id, func() (api.Restored, error) { return store.Redo(ctx, id, private) })
		if errors.Is(err, checkpoint.ErrNoRecord) {
			err = checkpoint.ErrNothingUndone
		}
		return restored, err
	})
}

// Undone reports whether Redo has anything to take back.
func (e *Engine) Undone(ctx context.Context, id string) (bool, error) {
	return withCheckpoints(ctx, e, id, func(store *checkpoint.Store, _ []string) (bool, error) {
		if applied, _, err := e.appliedDraft(ctx, store, id); err != nil {
			return false, err
		} else if applied != nil {
			if undone, err := applied.Undone(); undone || err != nil {
				return undone, err
			}
		}
		return store.Undone(id)
	})
}

// PrivateIn returns the real paths inside a workspace that are no run's business.
func (e *Engine) PrivateIn(dir string) []string { return e.workspaces.PrivateIn(dir) }

// whileClaimed keeps a run from being driven during some work on its files.
func (e *Engine) whileClaimed(ctx context.Context, id string, work func() (api.Restored, error)) (api.Restored, error) {
	lease, err := e.Store.Claim(ctx, id)
	if err != nil {
		return api.Restored{}, err
	}
	restored, err := work()
	return restored, errors.Join(err, e.Store.Release(context.WithoutCancel(ctx), lease))
}

// whileDraftClaimed keeps a draft's runs from being driven during an undo or a redo of its apply. Only
// hosts that share checkpoints need that, since among them a lease is the right to take a lock over.
func whileDraftClaimed(ctx context.Context, e *Engine, draft string, work func() (api.Restored, error)) (api.Restored, error) {
	if !e.checkpoints.Shared {
		return work()
	}
	release, err := e.claimRunsOf(ctx, draft)
	defer release()
	if err != nil {
		return api.Restored{}, err
	}
	return work()
}

// withCheckpoints does some work on a run's checkpoints, and tells a run that needed none from one that lacks them.
func withCheckpoints[T any](ctx context.Context, e *Engine, id string, work func(store *checkpoint.Store, private []string) (T, error)) (T, error) {
	return WhileOpen(e, func() (result T, err error) {
		run, err := e.Store.Run(ctx, id)
		if err != nil {
			return result, fmt.Errorf("run %s: %w", id, err)
		}
		stored, _ := e.Runs.Settings(ctx, id) // the files of a run whose journal is damaged can be restored too
		store := e.checkpoints.Of(run.Owner).In(cmp.Or(stored.Workspace, run.Workspace), nil)
		defer store.Release()
		if result, err = work(store, e.workspaces.PrivateIn(stored.Workspace)); errors.Is(err, checkpoint.ErrNoRecord) {
			switch err = nil; {
			case run.Parent != "" && !e.hasDraft(ctx, id):
				err = fmt.Errorf("it is an agent of run %s, and its changes count as that one's", run.Parent)
			case stored.Workspace != "" && e.hadEffects(ctx, id):
				err = ErrNoCheckpoints
			}
		}
		if err != nil {
			err = fmt.Errorf("run %s: %w", id, err)
		}
		return result, err
	})
}

// hadEffects reports whether a run or its children started a call that may have changed files.
func (e *Engine) hadEffects(ctx context.Context, id string) bool {
	entries, err := e.Runs.Entries(ctx, id)
	had := err != nil && !errors.Is(err, journal.ErrNotFound)
	readOnly := false
	for _, entry := range entries {
		if entry.Settings != nil {
			readOnly = entry.Settings.Policy.Mode == tool.ReadOnlyMode
		}
		switch entry.Type {
		case api.RunResumed:
			had = had && entry.From == "" // a fork's changes begin here
		case api.AgentSpawned:
			had = had || !entry.Spawn.Draft && e.hadEffects(ctx, entry.Child)
		case api.ToolStarted:
			had = had || entry.Name == wire.AgentApply.Name || !readOnly && slices.ContainsFunc(entries[0].Setup.Tools, func(spec tool.Spec) bool { return spec.Name == entry.Name && !spec.ReadOnly })
		}
	}
	return had
}
