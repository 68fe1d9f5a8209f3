package acp

import (
	"context"
	"errors"
	"strings"
	"sync"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/rssrun/rssrun/cmd/rssrun/internal/conversation"
	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/journal"
)

// A session is a conversation in an editor.
type session struct {
	editor *editor
	folder string // as the editor spells it
	// open ends when the editor closes the session.
	open  context.Context
	leave context.CancelFunc

	busy sync.Mutex // held for a turn, and guards the conversation and the cost
	*conversation.Conversation
	cost float64

	mu       sync.Mutex // guards the modes
	mode     sdk.SessionModeId
	turnMode sdk.SessionModeId // that of the turn under way, if there is one
}

func newSession(c *conversation.Conversation, e *editor, folder string) *session {
	s := &session{Conversation: c, editor: e, folder: folder, mode: sdk.SessionModeId(c.Mode())}
	s.open, s.leave = context.WithCancel(context.Background())
	s.KeepSession()
	return s
}

// close cancels the turn under way, and then frees what the conversation holds.
func (s *session) close() {
	s.leave()
	s.busy.Lock()
	defer s.busy.Unlock()
	s.Close()
}

// prompt is one turn. It is cancelled when ctx ends, as it does for a newer prompt too.
func (s *session) prompt(ctx context.Context, blocks []sdk.ContentBlock) (sdk.StopReason, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.open, cancel)()
	s.busy.Lock()
	defer s.busy.Unlock()
	if ctx.Err() != nil || s.open.Err() != nil {
		return sdk.StopReasonCancelled, nil
	}
	s.editor.greet()
	defer s.leaveMode()
	if err := s.enterMode(); err != nil {
		return "", err
	}
	reason, err := s.takeTurn(ctx, blocks)
	if ctx.Err() != nil || s.editor.isGone() { // the protocol wants this reason, whatever the cancel led to
		return sdk.StopReasonCancelled, nil
	}
	return reason, err
}

func (s *session) takeTurn(ctx context.Context, blocks []sdk.ContentBlock) (sdk.StopReason, error) {
	text, attachments, err := readPrompt(blocks, s.folder)
	if err != nil {
		return "", err
	}
	awaitsInput, err := s.awaitsInput(ctx)
	if err != nil {
		return "", err
	}
	if len(attachments) == 0 {
		if reason, isCommand, err := s.command(ctx, text); isCommand {
			return reason, err
		}
	}
	if awaitsInput {
		if len(attachments) > 0 {
			return "", invalidParams("the loop waits for an answer, which can only be text")
		}
		if err := s.Send(ctx, text); err != nil {
			return "", err
		}
		return s.follow(ctx, s.Retry)
	}
	unread, err := s.Abandon(ctx)
	if err != nil {
		return "", err
	}
	return s.followNew(ctx, func(ctx context.Context, user conversation.User) (*host.Run, error) {
		return s.Start(ctx, strings.Join(append(unread, text), "\n\n"), user, attachments...)
	})
}

// awaitsInput reports whether the last run is suspended for the user's next words.
// It fails if another process drives that run, which a prompt would cancel.
func (s *session) awaitsInput(ctx context.Context) (bool, error) {
	if s.Last() == "" {
		return false, nil
	}
	info, err := s.Host.Info(ctx, s.Last())
	if err != nil {
		return false, err
	}
	if info.Status == journal.Running && !info.Crashed {
		return false, conversation.ExplainHeld(s.Last(), journal.ErrHeld)
	}
	return info.Status == journal.Suspended && info.Outcome.Error.Code == host.CodeInput, nil
}

// followNew is follow for a new run. The session's first one takes its id.
func (s *session) followNew(ctx context.Context, start starter) (sdk.StopReason, error) {
	s.Task.ID = ""
	if _, err := s.Host.Info(ctx, string(s.editor.session)); errors.Is(err, journal.ErrNotFound) {
		s.Task.ID = string(s.editor.session)
	}
	return s.follow(ctx, start)
}
