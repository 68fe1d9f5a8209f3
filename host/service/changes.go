package service

import (
	"context"

	"github.com/rssrun/rssrun/host/internal/checkpoint"
	"github.com/rssrun/rssrun/host/internal/draft"
	"github.com/rssrun/rssrun/internal/realpath"
)

// The failures of a diff or an apply that trying again does not mend. The errors that wrap them name the host's paths.
var (
	ErrDraftNotWhole = checkpoint.ErrNotWhole
	ErrDraftGone     = draft.ErrGone
)

// Undone reports whether a run has an undo that a redo would take back.
func (s Service) Undone(ctx context.Context, id string) (bool, error) {
	return s.engine.Undone(ctx, id)
}

// DropCheckpoints deletes what a shared folder still has of a workspace that no stored run names.
func (s Service) DropCheckpoints(workspace string) error {
	return s.engine.Stores().Checkpoints.Of("").Drop(workspace)
}

// PrivateIn returns the real paths in a folder that no run can reach, such as the host's own files.
func (s Service) PrivateIn(dir string) []string { return s.engine.PrivateIn(realpath.Of(dir)) }
