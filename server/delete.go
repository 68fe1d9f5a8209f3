package server

import (
	"context"
	"errors"
	"net/http"
	"path/filepath"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/journal"
)

func (s *Server) deleteRun(w http.ResponseWriter, r *http.Request, who *owner) error {
	info, err := s.own(r.Context(), who, r.PathValue("id"))
	damaged := errors.Is(err, journal.ErrDamaged) && info.ID != "" // it cannot be stopped
	switch {
	case err != nil && !damaged:
		return err
	case info.Parent != "":
		return conflict("run %s is an agent of run %s, and goes with that one", info.ID, info.Parent)
	case !info.Status.Ended() && !damaged:
		return conflict("run %s has not ended; stop it first", info.ID)
	}
	if err := s.options.Workspaces.removeRun(context.WithoutCancel(r.Context()), s.host, info.Run); err != nil {
		return err
	}
	w.WriteHeader(http.StatusNoContent)
	return nil
}

var errStillUsed = errors.New("another run has the workspace")

// removeRun deletes a run with what it alone holds. That includes a workspace that a server made, for it or for another.
func (w Workspaces) removeRun(ctx context.Context, h *host.Host, run journal.Run) error {
	path := run.Workspace
	if path == "" {
		settings, _ := h.Settings(ctx, run.ID) // a damaged run can be removed too
		path = settings.Workspace
	}
	if err := whileHeld(func() error { return h.Remove(ctx, run.ID) }); err != nil {
		return err
	}
	if w.root == "" || !isMadeForRun(filepath.Base(path)) || w.recheck(run.Owner, path) != nil {
		return nil
	}
	err := w.remove(ctx, h, run.Owner, path, func() error {
		others, err := h.List(ctx, journal.Filter{Owner: run.Owner, Workspace: path, Limit: 1})
		if len(others) > 0 {
			return errStillUsed
		}
		return err
	})
	if errors.Is(err, errStillUsed) {
		return nil
	}
	return err
}
