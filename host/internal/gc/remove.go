package gc

import (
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
	if run, err := s.Store.Run(ctx, id); err == nil && run.Parent != "" {
		return fmt.Errorf("run %s is an agent of run %s, and goes with that one", id, run.Parent)
	}
	if err := s.remove(ctx, id); err != nil {
		return err
	}
	return s.Checkpoints.Sweep()
}

func (s *Stores) remove(ctx context.Context, id string) error {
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
		err = s.remove(ctx, children[i].ID)
	}
	if err == nil {
		s.Checkpoints.MarkRemoving(id)
		err = s.Store.Remove(ctx, lease)
	}
	if err == nil {
		err = errors.Join(s.Checkpoints.Forget(id), s.removeUnneededArtifacts(ctx, owners), workspace.RemoveScratch(s.StateDir, scratch),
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
func (s *Stores) forgetRemovedRuns(ctx context.Context) (err error) {
	for _, id := range s.Checkpoints.Removing() {
		if _, missing := s.Store.Run(ctx, id); !errors.Is(missing, journal.ErrNotFound) {
			continue
		}
		if failure := s.Checkpoints.Forget(id); !errors.Is(failure, checkpoint.ErrBusy) {
			err = errors.Join(err, failure)
		}
	}
	return err
}
