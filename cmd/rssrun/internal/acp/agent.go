// Package acp is the front end for editors: it serves the Agent Client Protocol.
// A session is a conversation, and each of its turns is a run.
package acp

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/rssrun/rssrun/cmd/rssrun/internal/config"
	"github.com/rssrun/rssrun/cmd/rssrun/internal/conversation"
	"github.com/rssrun/rssrun/host"
)

// drainTime is how long an editor that has stopped reading may hold up the exit.
const drainTime = 2 * time.Second

// A Request describes the conversation of a session.
type Request struct {
	// Last is the run to go on from, or empty in a new session.
	Last string
	// Adjust gives the options the editor's folder and MCP servers.
	Adjust   func(*config.Options)
	Progress conversation.Progress
}

// A Server serves one editor.
type Server struct {
	Host *host.Host
	// Open returns a conversation that is not yet prepared. It is called from several goroutines.
	Open func(context.Context, Request) (*conversation.Conversation, error)
	// Program is the loop of every session.
	Program string
	// Continue, if set, names the run that each new session goes on from. "last" is that of the session's folder.
	Continue string
	Version  string
}

// Serve speaks the protocol until the editor hangs up or ctx ends. It then closes the
// Host, which leaves the runs that were going resumable. It writes nothing else to out.
func (s Server) Serve(ctx context.Context, in io.Reader, out io.Writer) {
	ctx, leave := context.WithCancel(ctx)
	defer leave()
	a := &agent{Server: s, gone: ctx.Done(), sessions: map[sdk.SessionId]*session{}}
	wire := &transport{out: out, broken: leave}
	accepted, toSDK := io.Pipe()
	a.conn = sdk.NewAgentSideConnection(a, wire, accepted)
	a.conn.SetLogger(slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn})))
	go wire.forward(in, toSDK)

	select {
	case <-ctx.Done():
	case <-a.conn.Done():
	}
	leave()
	_ = toSDK.Close()
	_ = s.Host.Close()
	drained := make(chan struct{})
	go func() { wire.drain(); close(drained) }()
	select {
	case <-drained:
	case <-time.After(drainTime):
	}
	a.closeSessions()
}

// An agent answers the editor's requests, each in a goroutine of its own.
type agent struct {
	Server
	conn                 *sdk.AgentSideConnection
	gone                 <-chan struct{}
	hasNotices, hasForms atomic.Bool

	mu       sync.Mutex
	sessions map[sdk.SessionId]*session
}

func (a *agent) Initialize(_ context.Context, request sdk.InitializeRequest) (sdk.InitializeResponse, error) {
	can := request.ClientCapabilities
	a.hasNotices.Store(can.Session != nil && can.Session.Notices != nil)
	a.hasForms.Store(can.Elicitation != nil && can.Elicitation.Form != nil)
	return sdk.InitializeResponse{
		ProtocolVersion: sdk.ProtocolVersionNumber,
		AgentInfo:       &sdk.Implementation{Name: "rssrun", Version: a.Version},
		AuthMethods:     []sdk.AuthMethod{},
		AgentCapabilities: sdk.AgentCapabilities{
			LoadSession:        true,
			PromptCapabilities: sdk.PromptCapabilities{Image: true, EmbeddedContext: true},
			McpCapabilities:    sdk.McpCapabilities{Http: true},
			SessionCapabilities: sdk.SessionCapabilities{
				List: &sdk.SessionListCapabilities{}, Resume: &sdk.SessionResumeCapabilities{}, Close: &sdk.SessionCloseCapabilities{},
			},
		},
	}, nil
}

func (a *agent) NewSession(ctx context.Context, request sdk.NewSessionRequest) (_ sdk.NewSessionResponse, err error) {
	defer explain(&err)
	id := make([]byte, 8) // its first run takes it, so it looks like any run's
	_, _ = rand.Read(id)
	last, err := a.continued(ctx, request.Cwd)
	if err != nil {
		return sdk.NewSessionResponse{}, err
	}
	s, err := a.open(ctx, sdk.SessionId(hex.EncodeToString(id)), last, request.Cwd, request.McpServers)
	if err != nil {
		return sdk.NewSessionResponse{}, err
	}
	return sdk.NewSessionResponse{SessionId: s.editor.session, Modes: s.modeState()}, nil
}

func (a *agent) LoadSession(ctx context.Context, request sdk.LoadSessionRequest) (_ sdk.LoadSessionResponse, err error) {
	defer explain(&err)
	s, runs, err := a.reopen(ctx, request.SessionId, request.Cwd, request.McpServers)
	if err == nil {
		err = s.showHistory(ctx, runs)
	}
	if err != nil {
		return sdk.LoadSessionResponse{}, err
	}
	return sdk.LoadSessionResponse{Modes: s.modeState()}, nil
}

func (a *agent) ResumeSession(ctx context.Context, request sdk.ResumeSessionRequest) (_ sdk.ResumeSessionResponse, err error) {
	defer explain(&err)
	s, _, err := a.reopen(ctx, request.SessionId, request.Cwd, request.McpServers)
	if err != nil {
		return sdk.ResumeSessionResponse{}, err
	}
	return sdk.ResumeSessionResponse{Modes: s.modeState()}, nil
}

func (a *agent) open(ctx context.Context, id sdk.SessionId, last, folder string, servers []sdk.McpServer) (*session, error) {
	if !filepath.IsAbs(folder) {
		return nil, invalidParams(fmt.Sprintf("cwd must be an absolute path, not %q", folder))
	}
	if info, err := os.Stat(folder); err != nil || !info.IsDir() {
		return nil, invalidParams(fmt.Sprintf("cwd %q is not a folder", folder))
	}
	e := &editor{conn: a.conn, session: id, hasNotices: a.hasNotices.Load(), hasForms: a.hasForms.Load(), gone: a.gone, warned: map[string]bool{}}
	c, err := a.Open(ctx, Request{Last: last, Progress: e, Adjust: func(options *config.Options) {
		options.Workspace = folder
		addServers(options, servers, folder, e.Warn)
	}})
	if err != nil {
		return nil, err
	}
	if err := c.Prepare(ctx, a.Program); err != nil {
		c.Close()
		return nil, err
	}
	s := newSession(c, e, folder)
	a.mu.Lock()
	replaced := a.sessions[id] // by a load at the same moment
	a.sessions[id] = s
	a.mu.Unlock()
	if replaced != nil {
		replaced.close()
	}
	context.AfterFunc(ctx, e.greet) // ctx ends once the answer has been sent
	return s, nil
}

func (a *agent) session(id sdk.SessionId) (*session, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if s := a.sessions[id]; s != nil {
		return s, nil
	}
	return nil, invalidParams(fmt.Sprintf("no session %q is open; start one, or load it", id))
}

func (a *agent) Prompt(ctx context.Context, request sdk.PromptRequest) (response sdk.PromptResponse, err error) {
	defer explain(&err)
	s, err := a.session(request.SessionId)
	if err == nil {
		response.StopReason, err = s.prompt(ctx, request.Prompt)
	}
	return response, err
}

// Cancel has nothing left to do: the SDK has ended the context of the session's prompt.
func (*agent) Cancel(context.Context, sdk.CancelNotification) error { return nil }

func (a *agent) SetSessionMode(_ context.Context, request sdk.SetSessionModeRequest) (_ sdk.SetSessionModeResponse, err error) {
	defer explain(&err)
	s, err := a.session(request.SessionId)
	if err == nil {
		err = s.chooseMode(request.ModeId)
	}
	return sdk.SetSessionModeResponse{}, err
}

func (a *agent) CloseSession(_ context.Context, request sdk.CloseSessionRequest) (sdk.CloseSessionResponse, error) {
	a.close(request.SessionId)
	return sdk.CloseSessionResponse{}, nil
}

func (a *agent) close(id sdk.SessionId) {
	a.mu.Lock()
	s := a.sessions[id]
	delete(a.sessions, id)
	a.mu.Unlock()
	if s != nil {
		s.close()
	}
}

// closeSessions does not wait for their turns, whose runs have ended with the host.
func (a *agent) closeSessions() {
	a.mu.Lock()
	defer a.mu.Unlock()
	var closing sync.WaitGroup
	for _, s := range a.sessions {
		closing.Go(s.Close)
	}
	clear(a.sessions)
	closing.Wait()
}

// The SDK wants these four methods, though Initialize offers none of them.

func (*agent) Authenticate(context.Context, sdk.AuthenticateRequest) (sdk.AuthenticateResponse, error) {
	return sdk.AuthenticateResponse{}, requestError(invalidParams("rssrun has no login; it takes its keys from the environment"))
}

func (*agent) Logout(context.Context, sdk.LogoutRequest) (sdk.LogoutResponse, error) {
	return sdk.LogoutResponse{}, sdk.NewMethodNotFound(sdk.AgentMethodLogout)
}

func (*agent) DeleteSession(context.Context, sdk.DeleteSessionRequest) (sdk.DeleteSessionResponse, error) {
	return sdk.DeleteSessionResponse{}, sdk.NewMethodNotFound(sdk.AgentMethodSessionDelete)
}

func (*agent) SetSessionConfigOption(context.Context, sdk.SetSessionConfigOptionRequest) (sdk.SetSessionConfigOptionResponse, error) {
	return sdk.SetSessionConfigOptionResponse{}, sdk.NewMethodNotFound(sdk.AgentMethodSessionSetConfigOption)
}
