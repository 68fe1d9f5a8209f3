package server

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/host/service"
	"github.com/rssrun/rssrun/journal"
)

// A changesView sums up a run's diff.
type changesView struct {
	Files   []changedFileView `json:"files"`
	Undone  bool              `json:"undone"`
	Applied bool              `json:"applied"`
	Git     bool              `json:"git,omitempty"`
	LeftOut []string          `json:"left_out,omitempty"`
}

type changedFileView struct {
	Path    string `json:"path"`
	Change  string `json:"change"`
	Added   int    `json:"added"`
	Removed int    `json:"removed"`
	Binary  bool   `json:"binary,omitempty"`
}

func (s *Server) diff(w http.ResponseWriter, r *http.Request, who *owner, info host.Info) error {
	stat, err := onlyFlag(r, "stat")
	if err != nil {
		return err
	}
	if err := who.downloads.acquire(r.Context()); err != nil {
		return err
	}
	defer who.downloads.release()
	if stat {
		return s.diffStat(r.Context(), w, info)
	}
	// A slow reader must not keep the checkpoints from being freed.
	patch, err := os.CreateTemp("", "rssrun-patch-")
	if err != nil {
		return err
	}
	if os.Remove(patch.Name()) != nil { // Windows wants it closed first
		defer os.Remove(patch.Name())
	}
	defer patch.Close()
	if _, err := s.host.Diff(r.Context(), info.ID, patch); err != nil {
		return explainChanges(info, err)
	}
	return s.download(w, r, "text/plain; charset=utf-8", func(to io.Writer) error {
		_, err := io.Copy(to, io.NewSectionReader(patch, 0, 1<<62))
		return err
	})
}

func (s *Server) diffStat(ctx context.Context, w http.ResponseWriter, info host.Info) error {
	changes, err := s.host.Diff(ctx, info.ID, io.Discard) // lines are counted only for a patch
	if err != nil {
		return explainChanges(info, err)
	}
	view := changesView{Files: make([]changedFileView, len(changes.Files)), Applied: changes.Applied, Git: changes.Git, LeftOut: changes.LeftOut}
	for i, file := range changes.Files {
		view.Files[i] = changedFileView{file.Path, "modified", file.Added, file.Removed, file.Binary}
		if file.Created {
			view.Files[i].Change = "created"
		} else if file.Deleted {
			view.Files[i].Change = "deleted"
		}
	}
	if !changes.Applied {
		if view.Undone, err = service.Of(s.host).Undone(ctx, info.ID); err != nil {
			return err
		}
	}
	return writeJSON(w, http.StatusOK, view)
}

// explainChanges picks out the failures that trying again would not mend.
func explainChanges(info host.Info, err error) error {
	for _, known := range []error{host.ErrNoCheckpoints, host.ErrNoDraft, host.ErrNothingUndone} {
		if errors.Is(err, known) {
			return conflict("run %s: %v", info.ID, known)
		}
	}
	switch {
	case errors.Is(err, service.ErrDraftGone):
		return conflict("the draft of run %s is no longer on the server", info.ID)
	case errors.Is(err, service.ErrDraftNotWhole):
		return conflict("the draft has a file that is unreadable or too large, so it cannot be applied whole; see left_out in the diff's stat, and have a follow-up remove it")
	case info.Parent != "" && !errors.Is(err, journal.ErrHeld):
		return conflict("run %s is an agent of run %s, and its changes count as that one's", info.ID, info.Parent)
	}
	return err
}

func (s *Server) undo(w http.ResponseWriter, r *http.Request, who *owner, info host.Info) error {
	return s.rewrite(w, r, who, info, "these were left as they are", func(ctx context.Context) (host.Restored, error) { return s.host.Undo(ctx, info.ID, 0) })
}

func (s *Server) redo(w http.ResponseWriter, r *http.Request, who *owner, info host.Info) error {
	return s.rewrite(w, r, who, info, "these were left as they are", func(ctx context.Context) (host.Restored, error) { return s.host.Redo(ctx, info.ID) })
}

func (s *Server) applyDraft(w http.ResponseWriter, r *http.Request, who *owner, info host.Info) error {
	return s.rewrite(w, r, who, info, "nothing was applied", func(ctx context.Context) (host.Restored, error) {
		applied, err := s.host.Apply(ctx, info.ID)
		return host.Restored{Files: applied.Files, Git: applied.Git, Conflicts: applied.Conflicts, LeftOut: applied.LeftOut}, err
	})
}

// rewrite changes the files of a run's workspace, and answers with what became of them. Outcome says what a conflict leads to.
func (s *Server) rewrite(w http.ResponseWriter, r *http.Request, who *owner, info host.Info, outcome string, change func(context.Context) (host.Restored, error)) error {
	if info.Status == journal.Queued || info.Status == journal.Running {
		return conflict("run %s is %s; wait for it, or stop it", info.ID, info.Status)
	}
	unlock, err := s.options.Workspaces.lock(r.Context(), who.name, false)
	if err != nil {
		return err
	}
	defer unlock()
	ctx := context.WithoutCancel(r.Context()) // what has begun is finished, even if its client leaves
	settings, err := s.host.Settings(ctx, info.ID)
	if err != nil {
		return err
	}
	if err := s.options.Workspaces.recheck(who.name, settings.Workspace); err != nil && info.Parent == "" {
		return conflict("%v", err)
	}
	var answer struct {
		host.Restored
		Error *host.Error `json:"error,omitempty"`
	}
	// A client can see the last event before the run's driver has let go.
	if err := whileHeld(func() (err error) { answer.Restored, err = change(ctx); return err }); err != nil {
		return explainChanges(info, err)
	}
	if answer.Files = append([]string{}, answer.Files...); len(answer.Conflicts) == 0 {
		return writeJSON(w, http.StatusOK, answer)
	}
	names := strings.Trim(fmt.Sprintf("%.200q", answer.Conflicts[:min(len(answer.Conflicts), 10)]), "[]")
	answer.Error = &host.Error{Code: "conflict", Message: fmt.Sprintf("others' changes do not merge with the run's, so %s: %s", outcome, names)}
	return writeJSON(w, http.StatusConflict, answer)
}
