package acp

import (
	"context"
	"crypto/rand"
	"sync"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/rssrun/rssrun/cmd/rssrun/internal/display"
)

// An editor is the other end of one session. It is safe for concurrent use.
type editor struct {
	conn       *sdk.AgentSideConnection
	session    sdk.SessionId
	hasNotices bool
	hasForms   bool
	// gone is closed once nobody is there to answer.
	gone <-chan struct{}

	mu     sync.Mutex
	knows  bool            // has been told the session's id, and so can take updates
	held   []string        // warnings from before that
	warned map[string]bool // each run repeats the same ones
}

// send ignores a failure, which the transport reports by ending the connection.
func (e *editor) send(update sdk.SessionUpdate) {
	_ = e.conn.SessionUpdate(context.Background(), sdk.SessionNotification{SessionId: e.session, Update: update})
}

// notify tells the user something that is not the model's. An editor without notices shows a finished call.
func (e *editor) notify(severity sdk.NoticeSeverity, text string) {
	text = display.Text(text)
	if e.hasNotices {
		e.send(sdk.SessionUpdate{Notice: &sdk.SessionUpdateNotice{SessionUpdate: "notice", Severity: severity, Title: text}})
		return
	}
	e.send(sdk.StartToolCall(sdk.ToolCallId("notice/"+rand.Text()), display.Line("rssrun: "+text, titleWidth), sdk.WithStartKind(sdk.ToolKindOther),
		sdk.WithStartStatus(sdk.ToolCallStatusCompleted), sdk.WithStartContent([]sdk.ToolCallContent{verbatim(text)})))
}

// Warn shows a warning, once in a session.
func (e *editor) Warn(warning string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	switch {
	case e.warned[warning]:
	case e.knows:
		e.notify(sdk.NoticeSeverityWarning, warning)
	default:
		e.held = append(e.held, warning)
	}
	e.warned[warning] = true
}

// Wait does nothing: an editor shows by itself that a request is under way.
func (*editor) Wait(string) {}

// Rest does nothing, like Wait.
func (*editor) Rest() {}

// greet sends what had to wait until the editor knew the session.
func (e *editor) greet() {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.knows {
		return
	}
	e.knows = true
	e.send(sdk.SessionUpdate{AvailableCommandsUpdate: &sdk.SessionAvailableCommandsUpdate{SessionUpdate: "available_commands_update", AvailableCommands: commands()}})
	for _, warning := range e.held {
		e.notify(sdk.NoticeSeverityWarning, warning)
	}
}

func (e *editor) isGone() bool {
	select {
	case <-e.gone:
		return true
	case <-e.conn.Done():
		return true
	default:
		return false
	}
}
