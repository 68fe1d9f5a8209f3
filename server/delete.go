package server

import (
	"context"
	"errors"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"syscall"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/host/service"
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
	if err := s.announceNow(r.Context(), info.Run); err != nil {
		return err
	}
	if err := s.options.Workspaces.removeRun(context.WithoutCancel(r.Context()), s.host, info.Run); err != nil {
		return err
	}
	if err := service.Of(s.host).SweepCheckpoints(info.Owner); err != nil {
		return err
	}
	w.WriteHeader(http.StatusNoContent)
	return nil
}

var errStillUsed = errors.New("another run has the workspace")

// removeRun deletes a run with what it alone holds. That includes a workspace that a server made, for it or for another.
// The caller sweeps the checkpoints.
func (w Workspaces) removeRun(ctx context.Context, h *host.Host, run journal.Run) error {
	path := run.Workspace
	if path == "" {
		settings, _ := h.Settings(ctx, run.ID) // a damaged run can be removed too
		path = settings.Workspace
	}
	note, err := w.noteIfMade(run, path)
	if err == nil {
		err = whileHeld(func() error { return service.Of(h).RemoveUnswept(ctx, run) })
	}
	if err != nil || note == "" {
		return err
	}
	err = w.remove(ctx, h, run.Owner, path, func() error {
		others, err := h.List(ctx, journal.Filter{Workspace: path, Limit: 1}) // the command line's too
		if len(others) > 0 {
			return errStillUsed
		} else if err != nil {
			return err
		}
		return service.Of(h).DropCheckpoints(path)
	})
	if errors.Is(err, errStillUsed) {
		return nil
	} else if err == nil {
		_ = os.Remove(note) // another server may have been first
	}
	return err
}

// noteIfMade returns the path of a note that a server made a run's workspace, or "" if none did. A name proves
// that only to the run whose id is in it, so that one leaves the note for any that have used the workspace since.
func (w Workspaces) noteIfMade(run journal.Run, path string) (string, error) {
	name := filepath.Base(path)
	if w.root == "" || !isMadeForRun(name) || w.recheck(run.Owner, path) != nil {
		return "", nil
	}
	note := filepath.Join(w.SharedDir(), "made", run.Owner, name)
	if name == "run-"+run.ID {
		err := errors.Join(os.MkdirAll(filepath.Dir(note), 0o700), os.WriteFile(note, nil, 0o600))
		if errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) { // a full disk must not keep room from being made
			err = nil
		}
		return note, err
	}
	if _, err := os.Stat(note); errors.Is(err, fs.ErrNotExist) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	return note, nil
}
