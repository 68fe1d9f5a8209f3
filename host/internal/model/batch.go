package model

import (
	"cmp"
	"context"
	"errors"
	"iter"

	"github.com/rssrun/rssrun/host/api"
	"github.com/rssrun/rssrun/host/internal/fault"
	"github.com/rssrun/rssrun/host/internal/runlog"
	"github.com/rssrun/rssrun/host/internal/state"
	"github.com/rssrun/rssrun/host/internal/wire"
	"github.com/rssrun/rssrun/provider"
)

const (
	defaultConcurrency = 8
	maxConcurrency     = 100
)

// Batch is provider.batch.
func (c *Caller) Batch(ctx context.Context, request *wire.BatchRequest) (reply wire.BatchReply, err error) {
	if request.Concurrency < 0 {
		return reply, fault.New(wire.BadRequest, "concurrency cannot be negative")
	}
	calls, first := make([]*call, len(request.Calls)), map[string]int{}
	for i := range request.Calls {
		asked := &request.Calls[i].ModelRequest
		thread := cmp.Or(asked.Thread, state.MainThread)
		if other, taken := first[thread]; taken {
			return reply, fault.New(wire.BadRequest, "calls[%d] and calls[%d] are both on thread %.80q: give each its own, from thread.new", other, i, thread)
		}
		calls[i], first[thread] = &call{asked: asked, thread: thread}, i
	}
	if err := c.runAll(ctx, calls, min(cmp.Or(request.Concurrency, defaultConcurrency), maxConcurrency)); err != nil {
		return reply, err
	}
	reply.Results = make([]wire.BatchResult, len(calls))
	for i, done := range calls {
		refusal, _ := errors.AsType[*api.Error](done.err)
		if reply.Results[i] = (wire.BatchResult{Answer: done.answer, OK: refusal == nil, Error: (*wire.Error)(refusal)}); refusal != nil {
			reply.Results[i].ToolCalls = []wire.Call{}
		}
	}
	return reply, nil
}

// A batch is the calls of one request. Each is a coroutine of the guest's goroutine, so only one at
// a time touches the Log, the State and the Caller. What runs side by side is their waiting: see [call.await].
type batch struct {
	// halted ends once the run is to stop or be suspended. No further attempt is then
	// made, but unless the run's own context ends, answers that are on their way are kept.
	halted context.Context
	halt   context.CancelCauseFunc

	ready    chan *call     // those whose wait is over
	active   int            // have begun, and not finished
	heldBack int            // of those, the ones that wait for others to leave room in a budget
	holding  int            // the ones that have a hold on the budgets
	held     provider.Usage // the most that these can use
	returned chan struct{}  // closes when the next attempt returns
}

// A call is one model call, with all its attempts.
type call struct {
	*Caller
	batch  *batch
	asked  *wire.ModelRequest
	thread string
	turn   int // see [provider.Request]

	yield   func(wait func()) bool
	resume  func() (wait func(), waits bool)
	release func() // ends its hold on the budgets

	shown  *shownText // by the latest attempt
	answer wire.Answer
	err    error
}

// runAll takes each call to an answer or a refusal, or returns why the run cannot go on.
func (c *Caller) runAll(ctx context.Context, calls []*call, concurrency int) error {
	b := &batch{ready: make(chan *call, len(calls)), returned: make(chan struct{})}
	b.halted, b.halt = context.WithCancelCause(ctx)
	defer b.halt(nil)
	defer func() {
		for _, each := range calls {
			each.endHold() // after a panic, other runs must not wait for it
		}
	}()
	turn := c.Log.State.Turns
	for _, settled := range c.Log.State.Settled {
		if settled.Type == api.ModelCompleted {
			turn-- // so that a resume numbers the calls as before
		}
	}
	for i, each := range calls {
		each.Caller, each.batch, each.turn = c, b, turn+i
	}

	var ending error
	for queue := calls; ; {
		var next *call
		switch {
		case len(queue) > 0 && b.active < concurrency && b.heldBack == 0 && len(b.ready) == 0 && b.halted.Err() == nil:
			next, queue = queue[0], queue[1:]
			next.begin(ctx, len(calls) == 1)
		case b.active > 0:
			// An answer is durable as soon as it is in. The last one shares its commit with the step.
			b.commit(c.Log)
			next = <-b.ready
		case ending == nil && len(queue) > 0:
			return context.Cause(b.halted)
		default:
			return ending
		}
		if wait, waits := next.resume(); waits {
			go func() {
				wait()
				b.ready <- next
			}()
			continue
		}
		b.active--
		if _, refused := errors.AsType[*api.Error](next.err); next.err != nil && !refused && ending == nil {
			ending = next.err
			b.halt(ending)
		}
	}
}

func (b *batch) commit(log *runlog.Log) {
	if err := log.Commit(); err != nil {
		b.halt(err)
	}
}

func (c *call) begin(ctx context.Context, alone bool) {
	c.batch.active++
	perform := func(yield func(wait func()) bool) {
		defer c.endHold()
		c.yield = yield
		c.answer, c.err = c.perform(ctx)
	}
	if !alone {
		c.resume, _ = iter.Pull(perform) // it always runs to its end, so it needs no stopping
		return
	}
	// With no other call to give way to, it spares each turn two new stacks and their hand-overs.
	c.resume = func() (func(), bool) {
		perform(func(wait func()) bool {
			c.batch.commit(c.Log)
			wait()
			return true
		})
		return nil, false
	}
}

// await lets the other calls go on until wait returns. It may run on a goroutine of
// its own, so it must touch neither the Log nor the State.
func (c *call) await(wait func()) { c.yield(wait) }

// awaitSignal waits for a channel, unless the batch is halted.
func awaitSignal[T any](c *call, signal <-chan T) error {
	c.await(func() {
		select {
		case <-signal:
		case <-c.batch.halted.Done():
		}
	})
	return context.Cause(c.batch.halted)
}
