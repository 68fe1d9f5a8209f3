// Package bridge answers a guest's requests. It finds each one's operation in a table,
// and stores the reply as a step, so that a resume can give it again.
package bridge

import (
	"bytes"
	"context"
	"fmt"
	"runtime/debug"

	"github.com/rssrun/rssrun/artifacts"
	"github.com/rssrun/rssrun/host/api"
	"github.com/rssrun/rssrun/host/internal/children"
	"github.com/rssrun/rssrun/host/internal/fault"
	"github.com/rssrun/rssrun/host/internal/model"
	"github.com/rssrun/rssrun/host/internal/replay"
	"github.com/rssrun/rssrun/host/internal/runlog"
	"github.com/rssrun/rssrun/host/internal/schemas"
	"github.com/rssrun/rssrun/host/internal/state"
	"github.com/rssrun/rssrun/host/internal/threads"
	"github.com/rssrun/rssrun/host/internal/toolcall"
	"github.com/rssrun/rssrun/host/internal/waits"
	"github.com/rssrun/rssrun/host/internal/wire"
	"github.com/rssrun/rssrun/host/internal/workspace"
	"github.com/rssrun/rssrun/internal/redact"
	"github.com/rssrun/rssrun/journal"
	"github.com/rssrun/rssrun/vm"
)

// A Bridge answers the requests of one run's guest.
type Bridge struct {
	Log      *runlog.Log
	Past     *replay.Past
	Redactor *redact.Redactor

	Model     *model.Caller
	Tools     *toolcall.Runner
	Threads   *threads.Editor
	Children  *children.Supervisor
	Waits     *waits.Waiter
	Schemas   *schemas.Cache
	Workspace *workspace.Workspace
	Artifacts *artifacts.Scope

	// Unanswered is the digest of the request being served, if any.
	Unanswered []byte

	table    map[string]operation
	guestLog guestLog
	traffic  Traffic
	repeat   repeat
}

// Serve answers one request: from the past while any remains, and then live.
func (b *Bridge) Serve(ctx context.Context, request []byte) (vm.Reply, error) {
	if ctx.Err() != nil {
		return vm.Reply{}, context.Cause(ctx)
	}
	b.FlushLog(false)
	if b.Past.Remains() {
		replayed, err := b.Past.Answer(request)
		b.traffic.calls, b.traffic.bytes = b.traffic.calls+1, b.traffic.bytes+len(request)+replayed.Len()
		return replayed, err
	}
	b.Unanswered = state.Digest(request)
	if err := b.traffic.count(b.Log.State, len(request)); err != nil {
		return vm.Reply{}, err
	}
	if err := b.Children.StartOpen(ctx); err != nil { // those from before a resume
		return vm.Reply{}, err
	}
	done, op, err := b.perform(ctx, request)
	if err != nil {
		return vm.Reply{}, err
	}

	reply := vm.Reply{Body: done.Reply, Pieces: done.Pieces(b.Log.State.Prompt), Time: b.Log.Now()}
	done.Digest, done.After, done.Time = b.Unanswered, b.Log.State.Seq, reply.Time.UnixMicro()
	if b.Unanswered = nil; op.view != nil {
		done.Reply = nil
	}
	b.traffic.bytes += reply.Len()
	b.Log.State.Stepped()
	if full := b.Log.AddStep(done); full {
		b.Log.Emit(api.Event{Type: api.GuestCheckpoint})
		if err := b.Log.Commit(); err != nil {
			return vm.Reply{}, err
		}
	}
	b.Log.CommitSoon()
	return reply, b.Children.StartOpen(ctx)
}

// A repeat saves decoding the same system prompt and tools on every turn.
type repeat struct {
	digest  []byte
	perform prepared
}

// perform returns a step with the reply, and the operation unless the request is a repeat or names none.
func (b *Bridge) perform(ctx context.Context, request []byte) (done state.Step, op operation, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fault.Fail(fault.New(api.CodeInternal, "panic: %v\n%s", cause, debug.Stack()))
		}
	}()
	if bytes.Equal(b.Unanswered, b.repeat.digest) {
		done, err = stepFor(b.repeat.perform(ctx))
		return done, op, err
	}
	var reply any
	op, err = b.route(request)
	switch {
	case err != nil:
	case op.view != nil:
		reply, err = op.view(b.Log.State, request)
	default:
		var perform prepared
		perform, err = op.prepare([]byte(b.Redactor.Known(string(request))))
		if op.name == wire.ProviderCall.Name {
			if err = b.Model.Refuse(state.MainThread, err); err == nil {
				b.repeat = repeat{b.Unanswered, perform}
			}
		}
		if err == nil {
			reply, err = perform(ctx)
		}
	}
	done, err = stepFor(reply, err)
	return done, op, err
}

// View is the [replay.View] of the operations.
func View(s *state.State, request []byte) ([]byte, error) {
	op, err := new(Bridge).route(request)
	if err != nil || op.view == nil {
		return nil, fmt.Errorf("%w: a reply is missing", journal.ErrDamaged)
	}
	return encodeReply(op.view(s, request))
}
