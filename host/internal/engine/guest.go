package engine

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/rssrun/rssrun/host/internal/bridge"
	"github.com/rssrun/rssrun/host/internal/fault"
	"github.com/rssrun/rssrun/host/internal/replay"
	"github.com/rssrun/rssrun/vm"
)

// A guest is a program at work, on a goroutine of its own, so that it can outlast a suspension. It then pauses
// in the request that waits, and makes that request again of its next driver, as it would after a replay.
type guest struct {
	drives chan *drive // closing it ends a paused guest
	rested chan error  // how each drive ended
	cancel context.CancelCauseFunc

	// The driver may use these while the guest rests.
	drive   *drive // nil while it is paused
	memory  int64
	traffic bridge.Traffic
}

// A drive is what serves a guest from a start or a resume until the run next comes to rest.
type drive struct {
	ctx    context.Context
	bridge *bridge.Bridge
	log    io.Writer
	trace  func(request, reply []byte) // may be nil
}

// runGuest starts the run's guest, or lets a paused one go on. If it pauses again, it stays in r.guest.
func (r *Run) runGuest(ctx context.Context, b *bridge.Bridge) error {
	d := &drive{ctx: ctx, bridge: b, log: b.OpenLog()}
	if trace := r.Engine.options.Trace; trace != nil {
		d.trace = func(request, reply []byte) { trace(r.ID, []byte(r.redactor.Known(string(request))), reply) }
	}
	g := r.guest
	if g == nil {
		g = r.startGuest(d)
	} else {
		b.TakeOver(g.traffic)
		g.drives <- d
	}
	r.guest = nil
	stop := context.AfterFunc(ctx, func() { g.cancel(context.Cause(ctx)) })
	err := <-g.rested
	if stop() && g.drive == nil {
		r.guest, g.traffic = g, b.Traffic()
	} else {
		g.discard()
	}
	return err
}

func (r *Run) startGuest(d *drive) *guest {
	g := &guest{drives: make(chan *drive), rested: make(chan error, 1), drive: d}
	ctx, cancel := context.WithCancelCause(context.Background())
	g.cancel = cancel
	world, program := replay.Guest(r.log.State, g.call), r.program
	world.Sleep, world.Log, world.Measure = g.sleep, g, func(memory int64) { g.memory = memory }
	r.Engine.guests.Go(func() { g.rested <- program.Run(ctx, world) })
	return g
}

// discard ends a guest that rests. It does nothing for nil.
func (g *guest) discard() {
	if g != nil {
		close(g.drives)
		g.cancel(context.Canceled)
	}
}

func (g *guest) call(_ context.Context, request []byte) (vm.Reply, error) {
	for {
		reply, err := g.drive.bridge.Serve(g.drive.ctx, request)
		if g.drive.trace != nil {
			g.drive.trace(request, reply.Bytes())
		}
		if answered := g.drive.bridge.Unanswered == nil; answered || !g.pause(err) {
			return reply, err
		}
	}
}

func (g *guest) sleep(_ context.Context, until time.Time) error {
	for {
		if err := g.drive.bridge.Sleep(g.drive.ctx, until); !g.pause(err) {
			return err
		}
	}
}

// pause rests the guest if err suspends a long run for a wait. It reports whether another drive has then begun.
func (g *guest) pause(err error) bool {
	end, ok := errors.AsType[*fault.Ending](err)
	if !ok || !end.Event.Error.IsWait() || g.drive.bridge.Log.State.Seq < minKeptEvents {
		return false
	}
	g.drive = nil
	g.rested <- err
	next, goesOn := <-g.drives
	if goesOn {
		g.drive = next
	}
	return goesOn
}

// Write takes what the guest prints.
func (g *guest) Write(text []byte) (int, error) {
	if g.drive == nil {
		return len(text), nil
	}
	return g.drive.log.Write(text)
}
