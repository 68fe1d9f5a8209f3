package acp

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/rssrun/rssrun/cmd/rssrun/internal/conversation"
	"github.com/rssrun/rssrun/cmd/rssrun/internal/display"
	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/internal/realpath"
	"github.com/rssrun/rssrun/journal"
)

// A session's id is that of its first run, so nothing more is stored, and an editor can load a conversation
// that began in a terminal. Any run's id stands for the newest conversation that has that run in it.

const pageSize = 100

func (a *agent) ListSessions(ctx context.Context, request sdk.ListSessionsRequest) (response sdk.ListSessionsResponse, err error) {
	defer explain(&err)
	var filter conversation.Filter
	if request.Cwd != nil {
		filter.Workspace = *request.Cwd
	}
	all, err := conversation.List(ctx, a.Host, filter)
	if err != nil {
		return response, err
	}
	sessions, taken := []sdk.SessionInfo{}, map[string]bool{}
	for _, newest := range all {
		id := newest.ID
		for run := newest; run != nil && !taken[run.ID]; run = run.Earlier { // an older branch is known by where it parts
			id, taken[run.ID] = run.ID, true
		}
		folder := newest.Workspace
		if filter.Workspace != "" {
			folder = filter.Workspace // as the editor spells it
		}
		if folder != "" && !newest.Damaged {
			sessions = append(sessions, sdk.SessionInfo{
				SessionId: sdk.SessionId(id), Cwd: folder, Title: new(display.Line(newest.Topic, titleWidth)), UpdatedAt: new(newest.Updated.UTC().Format(time.RFC3339)),
			})
		}
	}
	if request.Cursor != nil {
		next := slices.IndexFunc(sessions, func(s sdk.SessionInfo) bool { return string(s.SessionId) == *request.Cursor })
		if next < 0 {
			return response, invalidParams("the cursor is not one of this list's")
		}
		sessions = sessions[next:]
	}
	if len(sessions) > pageSize {
		sessions, response.NextCursor = sessions[:pageSize], new(string(sessions[pageSize].SessionId))
	}
	response.Sessions = sessions
	return response, nil
}

// reopen opens a stored session in place of the one that is open under its id, and returns its runs, oldest first.
func (a *agent) reopen(ctx context.Context, id sdk.SessionId, folder string, servers []sdk.McpServer) (*session, []string, error) {
	runs, err := a.runsOf(ctx, string(id), folder)
	if _, notOpen := a.session(id); notOpen == nil && errors.Is(err, journal.ErrNotFound) {
		err = nil // it has had no prompt yet
	}
	if err != nil {
		return nil, nil, err
	}
	a.close(id)
	if len(runs) == 0 {
		s, err := a.open(ctx, id, "", folder, servers)
		return s, nil, err
	}
	last := runs[len(runs)-1]
	stored, err := a.Host.Settings(ctx, last)
	if err != nil {
		return nil, nil, err
	}
	s, err := a.open(ctx, id, last, folder, servers)
	if err != nil {
		return nil, nil, err
	}
	// --mode is in the editor's settings for every session, so it must not undo a stricter choice in this one.
	if mode := sdk.SessionModeId(stored.Policy.Mode); rank(mode) >= 0 && rank(mode) < rank(s.modeState().CurrentModeId) {
		err = s.chooseMode(mode)
	}
	return s, runs, err
}

func (a *agent) runsOf(ctx context.Context, id, folder string) ([]string, error) {
	if err := a.checkFolder(ctx, id, folder); err != nil {
		return nil, err
	}
	all, err := conversation.List(ctx, a.Host, conversation.Filter{Workspace: folder})
	if err != nil {
		return nil, err
	}
	for _, newest := range all {
		var runs []string
		for run := newest; run != nil; run = run.Earlier {
			runs = append(runs, run.ID)
		}
		if slices.Reverse(runs); slices.Contains(runs, id) {
			return runs, nil
		}
	}
	return nil, invalidParams(fmt.Sprintf("session %s does not go on in %s; `rssrun runs` lists the conversations", id, folder))
}

// checkFolder keeps one project's conversation out of another.
func (a *agent) checkFolder(ctx context.Context, runID, folder string) error {
	run, err := a.Host.Summary(ctx, runID)
	if err != nil {
		return fmt.Errorf("conversation %q: %w", runID, err)
	}
	if run.Workspace == "" || realpath.Of(run.Workspace) != realpath.Of(folder) {
		return invalidParams(fmt.Sprintf("conversation %s belongs to %q, not to %q", runID, run.Workspace, folder))
	}
	return nil
}

// continued returns the run that a new session in a folder goes on from, if any.
func (a *agent) continued(ctx context.Context, folder string) (string, error) {
	switch a.Continue {
	case "":
		return "", nil
	case "last":
		newest, err := conversation.List(ctx, a.Host, conversation.Filter{Workspace: folder, Limit: 1})
		if err != nil {
			return "", err
		}
		if len(newest) == 0 {
			return "", invalidParams("no run has worked in " + folder + ", so there is nothing for --continue last")
		}
		return newest[0].ID, nil
	}
	id, err := a.Host.Find(ctx, a.Continue)
	if err != nil {
		return "", err
	}
	return id, a.checkFolder(ctx, id, folder)
}

// showHistory plays stored runs to the editor.
func (s *session) showHistory(ctx context.Context, runs []string) error {
	s.busy.Lock()
	defer s.busy.Unlock()
	for i, id := range runs {
		t, ended := s.newTranscript(), false
		t.stored = true
		for event, err := range s.Host.Events(ctx, id, 0) {
			if err != nil {
				return err
			}
			t.show(event)
			ended = event.Type.Terminal() || event.Error != nil && event.Error.Code == host.CodeInput
		}
		if t.close(); !ended && i == len(runs)-1 {
			s.editor.Warn("the last run did not finish; " + unfinishedAdvice)
		}
	}
	return nil
}
