// Package threads is the operations on conversations, which keep each one well formed.
package threads

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/rssrun/rssrun/artifacts"
	"github.com/rssrun/rssrun/host/api"
	"github.com/rssrun/rssrun/host/internal/fault"
	"github.com/rssrun/rssrun/host/internal/runlog"
	"github.com/rssrun/rssrun/host/internal/state"
	"github.com/rssrun/rssrun/host/internal/wire"
	"github.com/rssrun/rssrun/internal/redact"
)

const maxThreads = 1000

// An Editor changes a run's threads as its loop asks.
type Editor struct {
	Log *runlog.Log
	// Abandon answers calls that the loop has gone on without.
	Abandon func(calls []*state.Call)
	// Redactor checks the images and PDFs that a loop gives, and Artifacts hold them.
	Redactor  *redact.Redactor
	Artifacts *artifacts.Scope
}

// New is thread.new.
func (e *Editor) New(_ context.Context, request *wire.MessagesRequest) (reply wire.ThreadReply, err error) {
	s := e.Log.State
	source, err := s.Thread(request.Thread)
	if err != nil {
		return reply, err
	}
	if len(s.Threads) >= maxThreads {
		return reply, fault.New(wire.TooLarge, "a run has %d threads at most", maxThreads)
	}
	splice := &api.Splice{From: source.Name}
	if err := e.fill(splice, request.Messages, &state.Thread{}, source); err != nil {
		return reply, err
	}
	reply.Thread = fmt.Sprintf("t%d", len(s.Threads))
	e.Log.Emit(api.Event{Type: api.ThreadCreated, Thread: reply.Thread, Splice: splice})
	return reply, nil
}

// Append is thread.append.
func (e *Editor) Append(_ context.Context, request *wire.MessagesRequest) (reply wire.LengthReply, err error) {
	t, err := e.Log.State.Thread(request.Thread)
	switch {
	case err != nil:
		return reply, err
	case slices.ContainsFunc(request.Messages, func(draft wire.Draft) bool { return draft.Copy != nil }):
		return reply, fault.New(wire.BadRequest, "thread.append takes new messages; thread.splice can copy")
	case len(request.Messages) == 0:
		return reply, fault.New(wire.BadRequest, "there are no messages to append")
	case len(t.Messages) >= maxThreadMessages:
		return reply, fault.New(wire.TooLarge, "a thread has %d messages at most", maxThreadMessages)
	}
	splice := &api.Splice{}
	if err := e.fill(splice, request.Messages, &state.Thread{}, t); err != nil {
		return reply, err
	}
	if err := checkCallsAreNew(e.Log.State, splice.Messages, t.Messages); err != nil {
		return reply, err
	}
	e.Abandon(t.Open)
	splice.Start, splice.End = len(t.Messages), len(t.Messages)
	e.Log.Emit(api.Event{Type: api.ThreadAppended, Thread: t.Name, Splice: splice})
	return wire.LengthReply{Length: len(t.Messages)}, nil
}

// Splice is thread.splice.
func (e *Editor) Splice(_ context.Context, request *wire.SpliceRequest) (reply wire.LengthReply, err error) {
	t, err := e.Log.State.Thread(request.Thread)
	if err != nil {
		return reply, err
	}
	splice := &api.Splice{Start: request.Start, End: *cmp.Or(request.End, new(len(t.Messages)))}
	if err := e.fill(splice, request.Messages, t, t); err != nil {
		return reply, err
	}
	e.Log.Emit(api.Event{Type: api.ThreadSpliced, Thread: t.Name, Splice: splice})
	return wire.LengthReply{Length: len(t.Messages)}, nil
}

// Measure is thread.measure.
func (e *Editor) Measure(_ context.Context, request *wire.MeasureRequest) (wire.Size, error) {
	s := e.Log.State
	t, err := s.Thread(request.Thread)
	if err != nil {
		return wire.Size{}, err
	}
	bytes := s.Gauge.Fixed + t.Bytes
	return wire.Size{Tokens: s.Gauge.Filled(bytes), Bytes: bytes, FixedBytes: s.Gauge.Fixed, Window: s.Window()}, nil
}
