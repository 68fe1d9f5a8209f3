package mcp

import (
	"cmp"
	"context"
	"errors"
	"runtime/debug"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	// handshakeVersion is the last protocol that opens with "initialize".
	handshakeVersion = "2025-11-25"
	pingTimeout      = 2 * time.Second
	closeTimeout     = time.Second
	// idleSeconds is how long an HTTP server is trusted to remember a session.
	idleSeconds     = 60
	maxMessageBytes = 32 << 20
)

// A session is one connection to a server, and one life of its process if it has one.
type session struct {
	*sdk.ClientSession
	process *process
	tasks   taskTools

	users    atomic.Int64
	lastUsed atomic.Int64 // in Unix seconds
	suspect  atomic.Bool  // a call has failed since it was last seen to work
}

// dial opens a session. With an error comes the closed session, if any, for its log.
func (c *client) dial(ctx context.Context) (*session, error) {
	// The handshake goes first: some older servers crash or go silent on the newer opening.
	s, err := c.dialVersion(ctx, handshakeVersion)
	if _, refused := errors.AsType[*jsonrpc.Error](err); refused {
		if newer, err := c.dialVersion(ctx, ""); err == nil || errors.Is(err, ErrNeedsLogin) {
			return newer, err
		}
	}
	return s, err
}

func (c *client) dialVersion(ctx context.Context, version string) (s *session, err error) {
	server := c.server
	s = &session{}
	var transport sdk.Transport
	if server.URL != "" {
		transport = httpTransport(server)
	} else if s.process, err = startProcess(server); err != nil {
		return nil, err
	} else {
		transport, s.process.tasks = s.process, &s.tasks
	}
	self := &sdk.Implementation{Name: "rssrun", Version: "unknown"}
	if build, ok := debug.ReadBuildInfo(); ok {
		self.Version = cmp.Or(build.Main.Version, self.Version)
	}
	client := sdk.NewClient(self, &sdk.ClientOptions{
		Capabilities: &sdk.ClientCapabilities{ // no roots or sampling
			Elicitation: &sdk.ElicitationCapabilities{Form: &sdk.FormElicitationCapabilities{}, URL: &sdk.URLElicitationCapabilities{}},
		},
		ElicitationHandler: c.elicit,
	})
	if s.ClientSession, err = client.Connect(ctx, transport, &sdk.ClientSessionOptions{ProtocolVersion: version}); err != nil {
		err = cmp.Or(context.Cause(ctx), err)
		_ = s.close() // why it did not start matters more
	}
	return s, err
}

// works reports whether a call may be sent. When in doubt it asks, because a
// call that is lost on the way cannot be sent again.
func (s *session) works(ctx context.Context) bool {
	if s.process != nil && s.process.ended.Load() {
		return false
	}
	idle := s.process == nil && time.Now().Unix()-s.lastUsed.Load() > idleSeconds
	if !s.suspect.Swap(false) && !idle {
		return true
	}
	patience, cancel := context.WithTimeout(ctx, pingTimeout)
	defer cancel()
	err := s.Ping(patience, nil)
	if ctx.Err() != nil { // the caller left, which says nothing of the server
		s.suspect.Store(true)
		return true
	}
	return err == nil || isUnknownMethod(err)
}

func (s *session) close() (err error) {
	if s.process != nil {
		err = s.process.stop()
	}
	if s.ClientSession != nil {
		// The SDK's goodbye to an HTTP server that hangs takes ten seconds, and need not be awaited.
		closed := make(chan struct{})
		go func() { _ = s.Close(); close(closed) }()
		closesWithin(closed, closeTimeout)
	}
	return err
}

func isUnknownMethod(err error) bool {
	refusal, ok := errors.AsType[*jsonrpc.Error](err)
	return ok && refusal.Code == jsonrpc.CodeMethodNotFound
}
