package server

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/rssrun/rssrun/artifacts"
	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/journal"
	"github.com/rssrun/rssrun/provider"
)

// A runView is a run as clients see it.
type runView struct {
	ID      string         `json:"id"`
	Status  journal.Status `json:"status"`
	Title   string         `json:"title"`
	Program string         `json:"program"`
	Parent  string         `json:"parent,omitempty"`
	Created time.Time      `json:"created"`
	Updated time.Time      `json:"updated"`
	LastSeq int64          `json:"last_seq"`
	// Crashed is only for a local server. Any other takes such a run up by itself.
	Crashed bool `json:"crashed,omitempty"`

	Turns     *int            `json:"turns,omitempty"`
	ToolCalls *int            `json:"tool_calls,omitempty"`
	Usage     *provider.Usage `json:"usage,omitempty"`
	Error     *host.Error     `json:"error,omitempty"`
	Wait      *host.Wait      `json:"wait,omitempty"`
	WakeAt    time.Time       `json:"wake_at,omitzero"`

	Workspace string            `json:"workspace,omitempty"`
	Labels    map[string]string `json:"labels,omitempty"`
	Approval  *host.Event       `json:"approval,omitempty"`

	// Lists leave these out.
	Continues string          `json:"continues,omitempty"`
	Draft     bool            `json:"draft,omitempty"`
	Text      *string         `json:"text,omitempty"`
	Value     json.RawMessage `json:"value,omitempty"`
}

func (s *Server) viewOf(info host.Info) runView {
	view := runView{
		ID: info.ID, Status: info.Status, Title: info.Title, Program: info.Program, Parent: info.Parent,
		Created: info.Created.UTC(), Updated: info.Updated.UTC(), LastSeq: info.LastSeq,
	}
	view.Workspace, view.Labels = s.workspaceName(info.Workspace), clientLabels(info.Labels)
	view.Crashed = s.local != nil && info.Crashed
	if last := info.Outcome; last != nil {
		view.Turns, view.ToolCalls, view.Usage, view.Error = new(last.Turns), new(last.ToolCalls), last.Usage, last.Error
		view.Wait, view.WakeAt = last.Wait, last.WakeAt
	}
	return view
}

// own is the one way to a run that a client names. Someone else's looks like none at all.
func (s *Server) own(ctx context.Context, who *owner, id string) (host.Info, error) {
	info, err := s.host.Info(ctx, id)
	candidates := []host.Info{info}
	if errors.Is(err, journal.ErrDamaged) { // only a list says whose a damaged run is
		candidates, err = s.host.List(ctx, journal.Filter{Prefix: id, Owner: who.name})
	}
	for _, info := range candidates {
		if info.ID == id && (info.Owner == who.name || s.local != nil) {
			return info, err
		}
	}
	return host.Info{}, cmp.Or(err, journal.ErrNotFound)
}

// onRun makes a handler of one that needs the run in the request's path.
func (s *Server) onRun(handle func(http.ResponseWriter, *http.Request, *owner, host.Info) error) handler {
	return func(w http.ResponseWriter, r *http.Request, who *owner) error {
		info, err := s.own(r.Context(), who, r.PathValue("id"))
		if err != nil {
			return err
		}
		return handle(w, r, who, info)
	}
}

func (s *Server) show(w http.ResponseWriter, r *http.Request, _ *owner, info host.Info) error {
	return s.writeRun(r.Context(), w, http.StatusOK, info.ID)
}

// writeRun answers with all about a run, as it stands now.
func (s *Server) writeRun(ctx context.Context, w http.ResponseWriter, status int, id string) error {
	info, err := s.host.Info(ctx, id)
	if err != nil {
		return err
	}
	first, err := s.firstEvent(ctx, id)
	if err != nil {
		return err
	}
	view := s.viewOf(info)
	view.Workspace, view.Labels = s.workspaceName(first.Settings.Workspace), clientLabels(first.Settings.Labels)
	view.Continues, view.Draft = first.From, first.Settings.Draft
	if info.Status.Ended() {
		view.Text, view.Value = &info.Outcome.Text, info.Outcome.Value
	}
	if suspension(info) == host.CodeApproval {
		if view.Approval, err = s.host.Question(ctx, id); err != nil {
			return err
		}
	}
	return writeJSON(w, status, view)
}

func (s *Server) firstSettings(ctx context.Context, id string) (*host.Settings, error) {
	first, err := s.firstEvent(ctx, id)
	return first.Settings, err
}

func (s *Server) firstEvent(ctx context.Context, id string) (host.Event, error) {
	for first, err := range s.host.Events(ctx, id, 0) {
		return first, err
	}
	return host.Event{}, journal.ErrNotFound
}

// suspension returns the code with which a run is suspended, or "" if it is not.
func suspension(info host.Info) string {
	if info.Status != journal.Suspended || info.Outcome == nil || info.Outcome.Error == nil {
		return ""
	}
	return info.Outcome.Error.Code
}

func (s *Server) artifact(w http.ResponseWriter, r *http.Request, _ *owner, info host.Info) error {
	content, err := s.host.Artifact(r.Context(), info.ID, r.PathValue("artifact_id"))
	if errors.Is(err, artifacts.ErrNotFound) {
		return refuse(http.StatusNotFound, "the run has no such artifact")
	} else if err != nil {
		return err
	}
	defer content.Close()
	return s.download(w, r, "application/octet-stream", func(to io.Writer) error {
		_, err := io.Copy(to, content)
		return err
	})
}
