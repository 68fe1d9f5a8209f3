package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"sync"
	"time"
	"unicode"

	"golang.org/x/time/rate"

	"github.com/rssrun/rssrun/internal/redact"
	"github.com/rssrun/rssrun/tool/mcp/internal/oauth"
)

var errClosed = errors.New("rssrun is shutting it down")

// A client keeps a working session with one server, for any number of callers.
type client struct {
	name     string
	server   Server
	redactor *redact.Redactor
	pace     *rate.Limiter

	life context.Context // ends with close
	end  context.CancelCauseFunc

	turn    chan struct{} // held to use current
	current *session

	exchanges exchanges

	mu   sync.Mutex
	open sync.WaitGroup // counts sessions
	err  error          // of closing them
}

func newClient(name string, server Server) *client {
	c := &client{name: name, server: server, redactor: redact.New(server.Secrets()...), pace: rate.NewLimiter(rate.Inf, 1), turn: make(chan struct{}, 1)}
	if server.CallsPerMinute > 0 {
		c.pace.SetLimit(rate.Limit(server.CallsPerMinute) / 60)
	}
	c.life, c.end = context.WithCancelCause(context.Background())
	return c
}

// whileOpen returns a context that ends with the client too.
func (c *client) whileOpen(ctx context.Context) (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	stop := context.AfterFunc(c.life, func() { cancel(errClosed) })
	return ctx, func() { stop(); cancel(nil) }
}

func (c *client) whileStarting(ctx context.Context) (context.Context, context.CancelFunc) {
	limit := cmp.Or(c.server.StartTimeout.Duration, defaultStartTimeout)
	return context.WithTimeoutCause(ctx, limit, fmt.Errorf("no answer within %s; start_timeout can allow more", limit))
}

// acquire returns a session to release after use, and starts the server again if it must.
func (c *client) acquire(ctx context.Context) (*session, error) {
	select {
	case c.turn <- struct{}{}:
		defer func() { <-c.turn }()
	case <-ctx.Done():
		return nil, c.failure("did not start", nil, context.Cause(ctx))
	}
	if c.life.Err() != nil {
		return nil, c.failure("did not start", nil, errClosed)
	}
	if c.current != nil && !c.current.works(ctx) {
		c.retire()
	}
	if c.current == nil {
		ctx, cancel := c.whileStarting(ctx)
		defer cancel()
		s, err := c.dial(ctx)
		if err != nil {
			return nil, errors.Join(c.failure("did not start", s, err), relativeArgument(c.server))
		}
		c.open.Add(1)
		c.current = s
		s.users.Add(1) // the client's own use, until retire
	}
	c.current.users.Add(1)
	return c.current, nil
}

// retire gives up the current session. Calls under way in it, which may be
// other runs', are left to finish.
func (c *client) retire() {
	c.release(c.current)
	c.current = nil
}

func (c *client) release(s *session) {
	s.lastUsed.Store(time.Now().Unix())
	if s.users.Add(-1) > 0 {
		return
	}
	defer c.open.Done()
	if err := s.close(); err != nil {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.err = fmt.Errorf("stop MCP server %q: %w", c.name, err)
	}
}

func (c *client) close() error {
	c.end(errClosed)
	c.turn <- struct{}{}
	defer func() { <-c.turn }()
	if c.current != nil {
		c.retire()
	}
	c.open.Wait()
	oauth.AwaitRefreshes()
	return c.err
}

// failure says what the server failed to do, and how its process ended if it has.
func (c *client) failure(what string, s *session, cause error) error {
	const maxTailBytes = 1500
	if failed, ok := errors.AsType[*url.Error](cause); ok {
		cause = failed.Err // a key can be anywhere in the address
	}
	reason, tail := cause.Error(), ""
	if s != nil && s.process != nil {
		reason, tail = s.process.explain(cause), strings.TrimSpace(c.printable(s.process.log.String()))
	}
	message := fmt.Sprintf("MCP server %q %s: %.1000s", c.name, what, c.printable(reason))
	if tail != "" {
		message += "\nThe end of its log:\n" + strings.ToValidUTF8(tail[max(0, len(tail)-maxTailBytes):], "")
	}
	if errors.Is(cause, ErrNeedsLogin) {
		return &rejectedError{message, true}
	}
	return errors.New(message)
}

// printable makes a server's words safe for a terminal.
func (c *client) printable(text string) string {
	return strings.Map(func(r rune) rune {
		if r == '\n' || r == '\t' || unicode.IsPrint(r) {
			return r
		}
		return -1
	}, c.redactor.String(text))
}
