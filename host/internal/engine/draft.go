package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/rssrun/rssrun/fsconfine/gitguard"
	"github.com/rssrun/rssrun/host/api"
	"github.com/rssrun/rssrun/host/internal/checkpoint"
	"github.com/rssrun/rssrun/host/internal/draft"
	"github.com/rssrun/rssrun/host/internal/state"
	"github.com/rssrun/rssrun/internal/realpath"
	"github.com/rssrun/rssrun/journal"
)

// ErrNoDraft is host.ErrNoDraft.
var ErrNoDraft = errors.New("it did not work on a draft, so its changes are in the workspace already")

// A draftOrder says which draft a new run is to have, if its settings or a source give it one.
type draftOrder struct {
	source *draft.Draft // that of its parent, or of the run that it continues or forks
	// A run works in its source, unless it is a child that gets a copy or a fork, which inherits its changes too.
	copy, inherit bool
	isChild       bool
}

// giveDraft settles a new run's draft, and notes it in the run's first event of its own.
// Call stored, which is never nil, once the run is stored or cannot be.
func (r *Run) giveDraft(ctx context.Context, first *api.Event, setup *state.Setup, order draftOrder) (stored func(error), err error) {
	e, given, nothing := r.Engine, first.Settings, func(error) {}
	if r.draft = order.source; r.draft == nil && !given.Draft && !order.copy {
		return nothing, nil
	}
	release, err := e.drafts.Hold()
	if err != nil {
		return nothing, err
	}
	created := ""
	stored = func(err error) {
		if err != nil && created != "" {
			_ = e.Stores().RemoveDraft(created) // or else gc does
		}
		release()
	}
	if err = r.keepToDraft(given); err == nil && (r.draft == nil || order.copy) {
		var leftOut []string
		if r.draft, leftOut, err = e.copyWorkspace(ctx, r.owner, given, order); err == nil {
			created, err = r.draft.ID, r.takeBase(ctx, given, order)
		}
		if len(leftOut) > 0 {
			first.Warnings = []string{"the draft lacks what is unreadable, or would lead back to the original: " + r.redactor.String(someOf(leftOut))}
		}
	}
	if err == nil && (created != "" || !order.isChild) {
		err = r.draft.AddRun(r.ID)
	}
	if err != nil {
		stored(err)
		return nothing, fmt.Errorf("cannot work on a draft: %w", err)
	}
	given.Draft, setup.Draft, first.Draft = true, r.draft.ID, r.draft.Dir()
	return stored, nil
}

// resumeDraft finds a stored run's draft again.
func (r *Run) resumeDraft(resumed *api.Event) (err error) {
	if r.draft, err = r.Engine.draftIn(r.log.State.Setup); err != nil {
		return fmt.Errorf("run %s: %w", r.ID, err)
	} else if r.draft == nil && resumed.Settings.Draft {
		return fmt.Errorf("run %s began in the workspace itself, so it cannot move to a draft; a fork of it can", r.ID)
	}
	resumed.Draft = r.draftDir()
	return r.keepToDraft(resumed.Settings)
}

// forkDraft is giveDraft for a fork of the run source, whose last shared event was at a time.
func (r *Run) forkDraft(ctx context.Context, first *api.Event, source string, at time.Time) (stored func(error), err error) {
	setup := r.log.State.Setup
	original, err := r.Engine.draftIn(setup)
	if err != nil {
		return func(error) {}, fmt.Errorf("run %s: %w", source, err)
	}
	if stored, err = r.giveDraft(ctx, first, setup, draftOrder{source: original, copy: original != nil, inherit: true}); err != nil {
		return stored, err
	}
	if r.draft != nil {
		r.notice = fmt.Sprintf("[The workspace is now a copy at %s. Do not use its earlier path.]", r.draft.Dir())
	}
	if r.with.Rewind {
		err = r.rewindDraft(ctx, first, source, at)
	}
	return stored, err
}

// keepToDraft has a run that has a draft go on in it, whatever its new settings say.
func (r *Run) keepToDraft(given *api.Settings) error {
	if r.draft == nil {
		return nil
	}
	if given.Draft = true; given.Workspace == "" || realpath.Of(given.Workspace) != r.draft.Workspace {
		return fmt.Errorf("the conversation is in a draft of %s, so %s must name that folder", r.draft.Workspace, r.Engine.workspaces.Names.Of("Workspace"))
	}
	return nil
}

func (e *Engine) copyWorkspace(ctx context.Context, owner string, given *api.Settings, order draftOrder) (_ *draft.Draft, leftOut []string, err error) {
	switch {
	case order.source != nil && order.inherit:
		return e.drafts.Copy(ctx, order.source, order.source.Parent)
	case order.source != nil:
		return e.drafts.Copy(ctx, order.source, order.source.ID)
	}
	dir, private, err := e.workspaces.Original(given)
	if err != nil {
		return nil, nil, err
	}
	return e.drafts.Create(ctx, owner, dir, private)
}

func (r *Run) takeBase(ctx context.Context, given *api.Settings, order draftOrder) error {
	e := r.Engine
	store := e.checkpoints.Of(r.draft.Owner).In(r.draft.Workspace, nil)
	defer store.Release()
	var source *checkpoint.Draft
	if order.inherit && order.source != nil {
		source = e.changesOf(store, order.source)
	}
	err := e.changesOf(store, r.draft).TakeBase(ctx, cmp.Or(given.Checkpoints.MaxSize, api.DefaultMaxCheckpointSize), source)
	if errors.Is(err, checkpoint.ErrFull) {
		err = fmt.Errorf("%w; have git ignore its large folders, remove the runs of old drafts, or raise %s", err, e.workspaces.Names.Of("Checkpoints.MaxSize"))
	}
	return err
}

// changesOf returns a draft as the checkpoint store knows it, for the user to apply.
func (e *Engine) changesOf(store *checkpoint.Store, d *draft.Draft) *checkpoint.Draft {
	target := d.Workspace
	if d.Parent != "" {
		target = e.drafts.Sibling(d, d.Parent).Dir()
	}
	return e.changesFor(store, d, target)
}

func (e *Engine) changesFor(store *checkpoint.Store, d *draft.Draft, target string) *checkpoint.Draft {
	if !store.Shared() { // the draft may be another owner's, as after an embedder's Continue
		store = e.checkpoints.Of(d.Owner)
	}
	checkGit, private := gitguard.NewWriteGuard(target).Check, e.workspaces.PrivateIn(target)
	return &checkpoint.Draft{
		Store: store, ID: d.ID, Dir: d.Dir(), Target: target,
		Generated: func(dir string) bool { return draft.IsGenerated(filepath.Join(d.Dir(), dir)) },
		Withheld: func(name string) bool {
			return realpath.Within(filepath.Join(target, name), private...) || checkGit(name) != nil
		},
	}
}

// draftIn returns the draft in which a run works, or nil.
func (e *Engine) draftIn(setup *state.Setup) (*draft.Draft, error) {
	if setup.Draft == "" {
		return nil, nil
	}
	return e.drafts.Open(setup.Draft)
}

// draftOf returns a stored run's draft. It is nil if the run has none, or only works in its parent's.
func (e *Engine) draftOf(ctx context.Context, id string) (*draft.Draft, error) {
	first, err := e.Runs.Entry(ctx, id, 1)
	if err != nil || first.Setup == nil {
		return nil, nil // the checkpoints of a run whose journal is damaged still serve
	}
	d, err := e.draftIn(first.Setup)
	if d == nil || err != nil || !slices.Contains(e.drafts.Runs(d.ID), id) {
		return nil, err
	}
	return d, nil
}

// draftDir is "" for a run without a draft.
func (r *Run) draftDir() string {
	if r.draft == nil {
		return ""
	}
	return r.draft.Dir()
}

// rewindDraft takes back, in a fork's new draft, what its source changed after a time.
func (r *Run) rewindDraft(ctx context.Context, first *api.Event, source string, after time.Time) error {
	if r.draft == nil {
		return errors.New("only a fork that works on a draft can Rewind; call Undo before any other")
	}
	stored, err := r.Engine.Store.Run(ctx, source)
	if err != nil {
		return err
	}
	store := r.Engine.checkpoints.Of(stored.Owner).In(r.draft.Workspace, nil)
	defer store.Release()
	changes := r.Engine.changesOf(store, r.draft)
	changes.Store = store
	left, err := changes.Rewind(ctx, source, after)
	if errors.Is(err, checkpoint.ErrNoRecord) {
		if err = nil; r.Engine.hadEffects(ctx, source) {
			err = fmt.Errorf("run %s: %w", source, ErrNoCheckpoints)
		}
	}
	if len(left) > 0 {
		first.Warnings = append(first.Warnings, "the rewind left these as they were: "+r.redactor.String(someOf(left)))
	}
	return err
}

// Apply brings the changes of a run's draft to the workspace that it was copied from.
func (e *Engine) Apply(ctx context.Context, id string) (api.Applied, error) {
	return withCheckpoints(ctx, e, id, func(store *checkpoint.Store, _ []string) (api.Applied, error) {
		d, err := e.draftOf(ctx, id)
		if d == nil {
			return api.Applied{}, cmp.Or(err, ErrNoDraft)
		}
		release, err := e.claimRunsOf(ctx, d.ID)
		defer release()
		if err != nil {
			return api.Applied{}, err
		}
		return e.changesOf(store, d).Apply(ctx)
	})
}

// claimRunsOf claims a draft's runs, any of which may be half way through a change. Release is never nil.
func (e *Engine) claimRunsOf(ctx context.Context, id string) (release func(), err error) {
	var leases []journal.Lease
	release = func() {
		for _, lease := range leases {
			_ = e.Store.Release(context.WithoutCancel(ctx), lease) // it lapses by itself
		}
	}
	for _, run := range e.drafts.Runs(id) {
		if lease, err := e.Store.Claim(ctx, run); err == nil {
			leases = append(leases, lease)
		} else if !errors.Is(err, journal.ErrNotFound) {
			return release, err
		}
	}
	return release, nil
}

// appliedDraft returns a run's draft if the user has applied that since the run began, and when that was.
func (e *Engine) appliedDraft(ctx context.Context, store *checkpoint.Store, id string) (_ *checkpoint.Draft, began time.Time, err error) {
	d, err := e.draftOf(ctx, id)
	if d == nil {
		return nil, began, err
	}
	run, err := e.Store.Run(ctx, id)
	if err != nil {
		return nil, began, err
	}
	changes := e.changesOf(store, d)
	if applied, err := changes.AppliedSince(run.Created); !applied {
		return nil, began, err
	}
	return changes, run.Created, nil
}

// childDraft is the [toolcall.Runner.ChildDraft] of a run.
func (r *Run) childDraft(ctx context.Context, child string) (*checkpoint.Draft, error) {
	d, err := r.Engine.draftOf(ctx, child)
	if d == nil {
		return nil, cmp.Or(err, errors.New("the agent never started, or its draft has been freed"))
	}
	changes := r.Engine.changesFor(r.ownCheckpoints(), d, r.workspace.Dir())
	changes.Applier = r.ID
	return changes, nil
}

func (e *Engine) hasDraft(ctx context.Context, id string) bool {
	d, _ := e.draftOf(ctx, id)
	return d != nil
}

// summarizeDraft is summarizeChanges for a run with a draft. It counts what an apply would bring in.
func (r *Run) summarizeDraft(last *api.Event) {
	var changes api.Changes
	d, err := r.Engine.draftOf(context.Background(), r.ID)
	if r.tracker != nil {
		err = errors.Join(err, r.tracker.Close())
	}
	if d != nil {
		var diffErr error
		changes, diffErr = r.Engine.changesOf(r.ownCheckpoints(), d).Diff(context.Background(), nil)
		last.Draft, err = d.Dir(), errors.Join(err, diffErr)
	}
	if err != nil {
		last.Warnings = append(last.Warnings, r.redactor.String(state.ValidText("draft: "+err.Error())))
	}
	if !changes.Applied {
		last.FilesChanged = len(changes.Files)
	}
	if len(changes.LeftOut) > 0 {
		last.Warnings = append(last.Warnings, "an apply will not bring in what changed in these: "+r.redactor.String(someOf(changes.LeftOut)))
	}
}
