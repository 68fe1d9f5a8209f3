package server

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/rssrun/rssrun/artifacts"
	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/journal"
	"github.com/rssrun/rssrun/provider"
)

const maxPage = 500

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

	Turns     *int            `json:"turns,omitempty"`
	ToolCalls *int            `json:"tool_calls,omitempty"`
	Usage     *provider.Usage `json:"usage,omitempty"`
	Error     *host.Error     `json:"error,omitempty"`
	Wait      *host.Wait      `json:"wait,omitempty"`
	WakeAt    time.Time       `json:"wake_at,omitzero"`

	// Lists leave these out.
	Workspace string          `json:"workspace,omitempty"`
	Text      *string         `json:"text,omitempty"`
	Value     json.RawMessage `json:"value,omitempty"`
	Approval  *host.Event     `json:"approval,omitempty"`
}

func viewOf(info host.Info) runView {
	view := runView{
		ID: info.ID, Status: info.Status, Title: info.Title, Program: info.Program, Parent: info.Parent,
		Created: info.Created.UTC(), Updated: info.Updated.UTC(), LastSeq: info.LastSeq,
	}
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
		if info.ID == id && info.Owner == who.name {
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

// listFilter refuses what it does not understand, or a misspelt filter would select everything.
func listFilter(rawQuery string) (filter journal.Filter, err error) {
	query, err := url.ParseQuery(rawQuery)
	if err != nil {
		return filter, refuse(http.StatusBadRequest, "cannot read the query: %.200s", err.Error())
	}
	for name, values := range query {
		if !slices.Contains([]string{"status", "parent", "after", "limit"}, name) {
			return filter, refuse(http.StatusBadRequest, "there is no parameter %.40q; the list takes status, parent, after and limit", name)
		} else if len(values) > 1 {
			return filter, refuse(http.StatusBadRequest, "%s can be given only once", name)
		}
	}
	filter = journal.Filter{Status: journal.Status(query.Get("status")), Parent: query.Get("parent"), After: query.Get("after")}
	if !filter.Status.Ended() && !slices.Contains([]journal.Status{"", journal.Queued, journal.Running, journal.Suspended}, filter.Status) {
		return filter, refuse(http.StatusBadRequest, "status is queued, running, suspended, completed, failed or cancelled; a run that waits is suspended")
	}
	if filter.Limit, err = strconv.Atoi(cmp.Or(query.Get("limit"), "50")); err != nil || filter.Limit < 1 || filter.Limit > maxPage {
		return filter, refuse(http.StatusBadRequest, "limit is a number from 1 to %d", maxPage)
	}
	return filter, nil
}

func (s *Server) list(w http.ResponseWriter, r *http.Request, who *owner) error {
	filter, err := listFilter(r.URL.RawQuery)
	if err != nil {
		return err
	}
	limit := filter.Limit
	filter.Owner, filter.Limit = who.name, limit+1
	for _, id := range []string{filter.Parent, filter.After} {
		if _, err := s.own(r.Context(), who, id); id != "" && err != nil {
			return err
		}
	}
	infos, err := s.host.List(r.Context(), filter)
	if err != nil {
		return err
	}
	page := map[string]any{}
	if len(infos) > limit {
		infos, page["next"] = infos[:limit], infos[limit-1].ID
	}
	views := make([]runView, len(infos))
	for i, info := range infos {
		views[i] = viewOf(info)
	}
	page["runs"] = views
	return writeJSON(w, http.StatusOK, page)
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
	settings, err := s.firstSettings(ctx, id)
	if err != nil {
		return err
	}
	view := viewOf(info)
	view.Workspace = filepath.Base(settings.Workspace)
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
	for first, err := range s.host.Events(ctx, id, 0) {
		return first.Settings, err
	}
	return nil, journal.ErrNotFound
}

// suspension returns the code with which a run is suspended, or "" if it is not.
func suspension(info host.Info) string {
	if info.Status != journal.Suspended || info.Outcome == nil || info.Outcome.Error == nil {
		return ""
	}
	return info.Outcome.Error.Code
}

// artifact serves bytes that a model or a command chose, so no browser may render them.
func (s *Server) artifact(w http.ResponseWriter, r *http.Request, _ *owner, info host.Info) error {
	content, err := s.host.Artifact(r.Context(), info.ID, r.PathValue("artifact_id"))
	if errors.Is(err, artifacts.ErrNotFound) {
		return refuse(http.StatusNotFound, "the run has no such artifact")
	} else if err != nil {
		return err
	}
	defer content.Close()
	w.Header().Set("Content-Type", "application/octet-stream")
	w.Header().Set("Content-Disposition", "attachment")
	w.Header().Set("Content-Security-Policy", "default-src 'none'; sandbox")
	if _, err := io.Copy(deadlineWriter{w, s.writeTimeout}, content); err != nil {
		panic(http.ErrAbortHandler) // or else a part would pass for the whole
	}
	return nil
}
