package host

import (
	"context"
	"encoding/json"

	"github.com/rssrun/rssrun/host/internal/engine"
)

// ErrBadMessage is in the error for input or a signal that is blank, too large or malformed.
var ErrBadMessage = engine.ErrBadMessage

// A SendOption adjusts [Host.Send] or [Host.Signal].
type SendOption func(*sendOptions)

type sendOptions struct{ key string }

// WithIdempotencyKey makes a message safe to send again. Of a run's inputs, or of its signals of
// one name, only the first with a key counts, whatever the later ones hold. Those succeed and
// are dropped, even after the run has ended. An empty key is none.
func WithIdempotencyKey(key string) SendOption { return func(o *sendOptions) { o.key = key } }

func keyIn(options []SendOption) string {
	var settled sendOptions
	for _, apply := range options {
		apply(&settled)
	}
	return settled.key
}

// Send leaves text from a person for a run's loop to take with input.next, one message at a time
// and in order. It is durable, and works from any process. A suspended run gets it when resumed.
// If it succeeds, the loop takes the text or the run's last event lists it in Unread.
// It fails with [journal.ErrEnded] if the run has ended.
func (h *Host) Send(ctx context.Context, id, text string, options ...SendOption) error {
	return h.engine().Send(ctx, id, text, keyIn(options))
}

// Signal is [Host.Send] for a named value, which the loop takes with signal.wait. The name is up to
// 128 bytes, and the value up to 1 MiB of JSON, where nil is null. It resumes nothing. What the loop
// never takes is listed in the last event's UnreadSignals. To signal an agent, give that child's id.
func (h *Host) Signal(ctx context.Context, id, name string, value json.RawMessage, options ...SendOption) error {
	return h.engine().Signal(ctx, id, name, value, keyIn(options))
}

// Send gives the run's loop input from a person: see [Host.Send].
func (r *Run) Send(ctx context.Context, text string, options ...SendOption) error {
	return r.run.Engine.Send(ctx, r.run.ID, text, keyIn(options))
}

// Signal gives the run's loop a named value: see [Host.Signal].
func (r *Run) Signal(ctx context.Context, name string, value json.RawMessage, options ...SendOption) error {
	return r.run.Engine.Signal(ctx, r.run.ID, name, value, keyIn(options))
}
