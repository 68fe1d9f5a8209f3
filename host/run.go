package host

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/rssrun/rssrun/artifacts"
	"github.com/rssrun/rssrun/internal/redact"
	"github.com/rssrun/rssrun/internal/schema"
	"github.com/rssrun/rssrun/programcache"
	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/tool"
	"github.com/rssrun/rssrun/vm"
)

// A Run is one loop at work. Its methods are safe for concurrent use.
type Run struct {
	id           string
	host         *Host
	feed         *feed
	inbox        *inbox
	takenUpAfter int64           // the last seq from before this process drove the run
	context      context.Context // for its values only
	cancel       context.CancelCauseFunc

	done    chan struct{}
	outcome Event
	err     error

	driver
}

// A driver is the part of a Run that belongs to the goroutine of its guest.
type driver struct {
	program   *programcache.Program
	provider  provider.Provider
	approver  Approver
	prompter  Prompter
	redactor  *redact.Redactor
	artifacts *artifacts.Scope
	tools     *toolbox

	// What children inherit, and this process's hold on them.
	extraTools []tool.Tool
	programs   map[string]*programcache.Program
	wards      map[string]*ward
	owner      string
	secrets    []string

	state      *state
	past       *past
	writer     *writer
	log        guestLog
	traffic    traffic
	lastAsked  askedBefore
	fallback   fallback
	unanswered []byte // the digest of the request being served
	recovered  map[*call]tool.Result
	schemas    map[string]*schema.Schema
}

// ID returns the run's id.
func (r *Run) ID() string { return r.id }

// Stop cancels the run, and returns without waiting for it.
func (r *Run) Stop() { r.cancel(context.Canceled) }

// Send gives the run's loop input from a person: see [Host.Send].
func (r *Run) Send(ctx context.Context, text string) error { return r.host.Send(ctx, r.id, text) }

// Wait returns the run's terminal event, or run.suspended, once its processes
// have ended. A run that failed is not an error: see the event's Error. An error
// means that the run stopped without such an event, and can be resumed.
func (r *Run) Wait() (Event, error) {
	<-r.done
	return r.outcome, r.err
}

// newRun must be followed by launch, end or leave.
func (h *Host) newRun(ctx context.Context, id string) (*Run, error) {
	if err := h.enter(); err != nil {
		return nil, err
	}
	r := &Run{id: id, host: h, context: context.WithoutCancel(ctx), feed: &feed{}, inbox: newInbox(), done: make(chan struct{}), cancel: func(error) {}}
	r.state, r.redactor = newState(), h.newRedactor(nil)
	r.writer = &writer{store: h.store, publish: r.publish, fail: r.cancel}
	return r, nil
}

// newRedactor knows the host's secrets, and those in the variables that a run's
// commands get: a command can print one without the name that gives it away.
func (h *Host) newRedactor(variables []string, secrets ...string) *redact.Redactor {
	return redact.New(slices.Concat(h.options.Secrets, secrets, redact.InVariables(variables))...)
}

// leave gives up a run that was never launched.
func (r *Run) leave() error {
	defer r.host.busy.Done()
	return errors.Join(r.tools.close(), r.host.store.Release(context.Background(), r.writer.lease))
}

func (r *Run) abandonOn(err *error) {
	if *err != nil {
		_ = r.leave()
	}
}

// launch sets up the run's one cancellation root, and starts the guest under it.
func (r *Run) launch(ctx context.Context) {
	ctx, r.cancel = context.WithCancelCause(ctx)
	r.writer.fail = r.cancel
	r.host.listen(r)
	go func() {
		defer context.AfterFunc(r.host.closing, func() {
			r.cancel(suspend(errorf(CodeShutdown, "the host was closed")))
		})()
		writer := r.writer
		defer context.AfterFunc(writer.store.Tenure(writer.lease), func() { _ = writer.checkLease() })()
		ctx := ctx
		if deadline := r.state.deadline; !deadline.IsZero() {
			var stop context.CancelFunc
			ctx, stop = context.WithDeadline(ctx, deadline)
			defer stop()
		}
		r.end(r.holdToSchema(ctx, r.conclude(ctx, r.drive(ctx))))
	}()
}

func (r *Run) drive(ctx context.Context) error {
	if r.takenUpAfter > 0 {
		// A stop may have been asked for while nothing drove the run.
		if err := errors.Join(r.writer.commit(), r.host.deliverSignals(r)); err != nil {
			return suspend(errorf(CodeInternal, "%v", err))
		}
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	guest := r.state.guest(r.serve)
	if r.host.options.Trace != nil {
		guest.Call = r.serveTraced
	}
	guest.Live, guest.Log = func() bool { return !r.past.remains() }, r.log.open(r.redactor)
	return r.program.Run(ctx, guest)
}

// guest describes the world that the run's loop sees, which is the same each time that it starts.
func (s *state) guest(call func(context.Context, []byte) (vm.Reply, error)) vm.Guest {
	limits := s.settings.Limits
	return vm.Guest{
		Call:   call,
		Seed:   [32]byte(s.setup.Seed),
		Start:  s.started,
		Limits: vm.Limits{MaxMemory: limits.MaxMemory, MaxTime: limits.MaxGuestTime},
	}
}

// end cleans up, and then writes the last event together with what must precede it.
func (r *Run) end(last Event) {
	defer r.host.busy.Done()
	r.cancel(context.Canceled)
	if r.writer.checkLease() == nil { // or else the workspace is another driver's
		r.recoverCalls()
	}
	if err := r.tools.close(); err != nil {
		last.Warnings = []string{"clean-up: " + err.Error()}
	}
	r.flushLog(true)
	_ = r.host.deliverSignals(r) // if the store fails, so will the commit
	if last.Type == RunSuspended && r.inbox.stopAsked() {
		last = cancelled()
	}
	r.releaseChildren(last.Type.Terminal() && r.writer.commitErr() == nil)
	var handled []int64
	if last.Type.Terminal() {
		r.abandonAllCalls(last.Error)
		last.Unread, handled = r.inbox.drain()
		for i, input := range last.Unread {
			last.Unread[i] = r.redactor.String(input)
		}
	}
	r.summarize(&last)
	e := r.record(&entry{Event: last, private: private{Unanswered: r.unanswered}, handled: handled})
	if r.err = r.writer.commit(); r.err == nil {
		r.outcome = e.Event
	}
	r.host.stopListening(r) // only now, so that Follow never gets ahead of an observer
	r.err = errors.Join(r.err, r.host.store.Release(context.Background(), r.writer.lease))
	r.close()
}

func (r *Run) summarize(last *Event) {
	last.Turns, last.ToolCalls, last.Usage = r.state.turns, r.state.toolCalls, new(r.state.usage)
	last.AgentTurns, last.AgentToolCalls = r.state.delegated.Turns, r.state.delegated.ToolCalls
	if last.Type != RunCompleted {
		last.Text = cmp.Or(last.Text, r.state.answer)
	}
	if last.Error != nil {
		failure := *last.Error
		failure.Message = r.redactor.String(failure.Message)
		last.Error = &failure
	}
}

func (r *Run) close() {
	r.driver = driver{} // a caller may keep the Run for long after, but should not keep the conversation
	r.feed.close()
	close(r.done)
}

// emit applies an event and queues it for the journal.
func (r *Run) emit(event Event) { r.record(&entry{Event: event}) }

func (r *Run) emitWith(event Event, hidden private) { r.record(&entry{Event: event, private: hidden}) }

func (r *Run) record(e *entry) *entry {
	r.stamp(e)
	r.state.apply(e)
	r.writer.add(e)
	return e
}

func (r *Run) stamp(e *entry) { e.Seq, e.RunID, e.Time = r.state.seq+1, r.id, now() }

func now() time.Time { return time.Now().UTC().Truncate(time.Microsecond) }
