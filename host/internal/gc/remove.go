package gc

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/rssrun/rssrun/fsconfine/grants"
	"github.com/rssrun/rssrun/host/internal/checkpoint"
	"github.com/rssrun/rssrun/host/internal/workspace"
	"github.com/rssrun/rssrun/journal"
)

// Remove deletes a run, its children, and the artifacts that no kept run needs. It fails with
// [journal.ErrHeld] while the run is being driven.
func (s *Stores) Remove(ctx context.Context, id string) error {
	run, err := s.Store.Run(ctx, id)
	if err != nil {
		return fmt.Errorf("run %s: %w", id, err)
	} else if run.Parent != "" {
		return fmt.Errorf("run %s is an agent of run %s, and goes with that one", id, run.Parent)
	}
	if err := s.RemoveUnswept(ctx, run); err != nil {
		return err
	}
	return s.Checkpoints.Of(run.Owner).Sweep()
}

// RemoveUnswept is Remove for one of many runs. It leaves the content of its checkpoints to the next sweep, since that reads the whole store.
func (s *Stores) RemoveUnswept(ctx context.Context, run journal.Run) error {
	id, checkpoints := run.ID, s.Checkpoints.Of(run.Owner)
	if checkpoints.Shared() {
		settings, _ := s.runs().Settings(ctx, id) // a damaged run can be removed too
		checkpoints = checkpoints.In(cmp.Or(settings.Workspace, run.Workspace), nil)
		defer checkpoints.Release()
	}
	lease, err := s.Store.Claim(ctx, id)
	if err != nil {
		return fmt.Errorf("run %s: %w", id, err)
	}
	owners, scratch := []string{id}, id
	if first, err := s.runs().Entry(ctx, id, 1); err == nil { // a damaged run can be removed too
		owners = append(owners, first.Setup.Ancestors...)
		if shared := first.Setup.ScratchOf(id).Name; workspace.ScratchUser(s.StateDir, shared) == id {
			scratch = shared
		}
	}
	children, err := s.Store.List(ctx, journal.Filter{Parent: id})
	for i := 0; err == nil && i < len(children); i++ {
		err = s.RemoveUnswept(ctx, children[i])
	}
	if err == nil {
		checkpoints.MarkRemoving(id)
		err = s.Store.Remove(ctx, lease)
	}
	if err == nil {
		err = errors.Join(checkpoints.Forget(id), s.removeUnneededArtifacts(ctx, owners), workspace.RemoveScratch(s.StateDir, scratch),
			grants.RemoveTree(workspace.Rescued(s.StateDir, id)), s.removeDraftsOf(ctx, id))
	}
	return errors.Join(err, s.Store.Release(ctx, lease))
}

func (s *Stores) removeUnneededArtifacts(ctx context.Context, owners []string) error {
	for _, owner := range owners {
		needed, err := s.Store.Needed(ctx, owner)
		if err == nil && !needed {
			err = s.Artifacts.Remove(owner)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// forgetRemovedRuns drops the checkpoints that a crash during a removal left.
func (s *Stores) forgetRemovedRuns(ctx context.Context, store *checkpoint.Store) (err error) {
	for _, id := range store.Removing() {
		if _, missing := s.Store.Run(ctx, id); !errors.Is(missing, journal.ErrNotFound) {
			continue
		}
		if failure := store.Forget(id); !errors.Is(failure, checkpoint.ErrBusy) {
			err = errors.Join(err, failure)
		}
	}
	return err
}
