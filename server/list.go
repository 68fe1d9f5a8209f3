package server

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/host/service"
	"github.com/rssrun/rssrun/journal"
)

const (
	maxPage        = 500
	maxSearchBytes = 256
)

// listFilter refuses what it does not understand, or a misspelt filter would select everything.
func (s *Server) listFilter(who *owner, rawQuery string) (filter journal.Filter, err error) {
	query, err := url.ParseQuery(rawQuery)
	if err != nil {
		return filter, refuse(http.StatusBadRequest, "cannot read the query: %.200s", err.Error())
	}
	known := []string{"q", "status", "workspace", "label", "parent", "after", "limit"}
	for name, values := range query {
		if !slices.Contains(known, name) {
			return filter, refuse(http.StatusBadRequest, "there is no parameter %.40q; the list takes %s", name, strings.Join(known, ", "))
		} else if len(values) > 1 && name != "label" {
			return filter, refuse(http.StatusBadRequest, "%s can be given only once", name)
		}
	}
	filter = journal.Filter{Owner: who.name, Status: journal.Status(query.Get("status")), Parent: query.Get("parent"), After: query.Get("after"), Search: query.Get("q")}
	if !filter.Status.Ended() && !slices.Contains([]journal.Status{"", journal.Queued, journal.Running, journal.Suspended}, filter.Status) {
		return filter, refuse(http.StatusBadRequest, "status is queued, running, suspended, completed, failed or cancelled; a run that waits is suspended")
	}
	if filter.Limit, err = strconv.Atoi(cmp.Or(query.Get("limit"), "50")); err != nil || filter.Limit < 1 || filter.Limit > maxPage {
		return filter, refuse(http.StatusBadRequest, "limit is a number from 1 to %d", maxPage)
	}
	if len(filter.Search) > maxSearchBytes {
		return filter, refuse(http.StatusBadRequest, "q may be %d bytes at most", maxSearchBytes)
	}
	if name := query.Get("workspace"); name != "" {
		if filter.Workspace, err = s.workspacePath(who, name); err != nil {
			return filter, refuse(http.StatusBadRequest, "%v", err)
		}
	}
	filter.Labels, err = labelFilter(query["label"])
	return filter, err
}

func labelFilter(pairs []string) (string, error) {
	labels := url.Values{}
	for _, pair := range pairs {
		key, value, ok := strings.Cut(pair, "=")
		if pair == "" { // a form's empty field
			continue
		} else if !ok || len(pairs) > maxLabels {
			return "", refuse(http.StatusBadRequest, "label is KEY=VALUE, and can be given up to %d times", maxLabels)
		}
		labels.Add(labelPrefix+key, value)
	}
	return labels.Encode(), nil
}

func (s *Server) list(w http.ResponseWriter, r *http.Request, who *owner) error {
	ctx := r.Context()
	filter, err := s.listFilter(who, r.URL.RawQuery)
	if err != nil {
		return err
	}
	for _, id := range []string{filter.Parent, filter.After} {
		if _, err := s.own(ctx, who, id); id != "" && err != nil {
			return err
		}
	}
	limit := filter.Limit
	filter.Limit++
	infos, err := service.Of(s.host).List(ctx, filter)
	if err != nil {
		return err
	}
	page := map[string]any{}
	if len(infos) > limit {
		infos, page["next"] = infos[:limit], infos[limit-1].ID
	}
	views := make([]runView, len(infos))
	for i, info := range infos {
		views[i] = s.viewOf(info)
		if views[i].Approval, err = s.briefApproval(ctx, info); err != nil {
			return err
		}
	}
	page["runs"] = views
	return writeJSON(w, http.StatusOK, page)
}

// briefApproval returns the question that a run is suspended for, if any, less the parts that can be large.
func (s *Server) briefApproval(ctx context.Context, info host.Info) (*host.Event, error) {
	if suspension(info) != host.CodeApproval {
		return nil, nil
	}
	question, err := service.Of(s.host).LastQuestion(ctx, info.Run)
	if question == nil || errors.Is(err, journal.ErrNotFound) || errors.Is(err, journal.ErrDamaged) {
		return nil, ctx.Err()
	}
	return &host.Event{
		Seq: question.Seq, RunID: question.RunID, Type: question.Type, Time: question.Time,
		CallID: question.CallID, Name: question.Name, Summary: question.Summary, Agent: question.Agent, Child: question.Child,
	}, err
}
