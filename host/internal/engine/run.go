package engine

import (
	"context"
	"errors"
	"os"
	"slices"

	"github.com/rssrun/rssrun/artifacts"
	"github.com/rssrun/rssrun/host/api"
	"github.com/rssrun/rssrun/host/internal/bridge"
	"github.com/rssrun/rssrun/host/internal/checkpoint"
	"github.com/rssrun/rssrun/host/internal/children"
	"github.com/rssrun/rssrun/host/internal/draft"
	"github.com/rssrun/rssrun/host/internal/fault"
	"github.com/rssrun/rssrun/host/internal/feed"
	"github.com/rssrun/rssrun/host/internal/inbox"
	"github.com/rssrun/rssrun/host/internal/model"
	"github.com/rssrun/rssrun/host/internal/replay"
	"github.com/rssrun/rssrun/host/internal/runlog"
	"github.com/rssrun/rssrun/host/internal/schemas"
	"github.com/rssrun/rssrun/host/internal/state"
	"github.com/rssrun/rssrun/host/internal/threads"
	"github.com/rssrun/rssrun/host/internal/toolcall"
	"github.com/rssrun/rssrun/host/internal/waits"
	"github.com/rssrun/rssrun/host/internal/watch"
	"github.com/rssrun/rssrun/host/internal/workspace"
	"github.com/rssrun/rssrun/internal/redact"
	"github.com/rssrun/rssrun/programcache"
	"github.com/rssrun/rssrun/tool"
)

// A Run is one loop at work. Its exported methods are safe for concurrent use.
type Run struct {
	ID     string
	Engine *Engine

	feed         feed.Feed
	announcer    watch.Announcer
	inbox        *inbox.Inbox
	resumedAfter int64           // the last seq from before this process drove the run
	secrets      []string        // its own, which Send redacts too
	values       context.Context // for observers
	cancel       context.CancelCauseFunc

	done    chan struct{}
	outcome api.Event
	err     error

	*driver // nil once the run has stopped: a caller may keep the Run, but should not keep the conversation
}

// A driver is the part of a Run that belongs to the goroutine of its guest.
type driver struct {
	log       *runlog.Log
	past      *replay.Past
	guest     *guest // only while it is paused, and then there is no past
	program   *programcache.Program
	with      Resumption // what no journal keeps; children get it too
	owner     string
	redactor  *redact.Redactor
	schemas   schemas.Cache
	artifacts *artifacts.Scope
	workspace *workspace.Workspace
	scratch   state.Scratch // set with the workspace
	draft     *draft.Draft  // nil if the run works in the workspace itself
	// tracker is nil without checkpoints. A child in its parent's workspace shares its parent's.
	tracker       *checkpoint.Tracker
	sharesTracker bool
	checkpoints   *checkpoint.Store // nil until ownCheckpoints is called
	notice        string            // for the model, of an undo or a new draft
}

// newRun must be followed by launch, end or leave.
func (e *Engine) newRun(ctx context.Context, id string) (*Run, error) {
	if err := e.enter(); err != nil {
		return nil, err
	}
	r := &Run{ID: id, Engine: e, values: context.WithoutCancel(ctx), cancel: func(error) {}, done: make(chan struct{})}
	r.inbox = inbox.New(func() { r.Cancel(context.Canceled) })
	r.driver = &driver{log: runlog.New(e.Store, id, r.publish)}
	r.log.OnFailure, r.log.Now = r.Cancel, e.Now
	return r, nil
}

// ErrSuspend is host.ErrSuspend.
var ErrSuspend = fault.Suspend(fault.New(api.CodeShutdown, "the process that drove the run was told to end"))

// Cancel stops the run. With a [*fault.Ending] as the cause, that is how it ends.
func (r *Run) Cancel(cause error) { r.cancel(cause) }

// Done is closed once [Run.Wait] would return.
func (r *Run) Done() <-chan struct{} { return r.done }

// Wait returns the run's last event, once its processes have ended.
func (r *Run) Wait() (api.Event, error) {
	<-r.done
	return r.outcome, r.err
}

// leave gives up a run that was never launched.
func (r *Run) leave() error {
	defer r.Engine.busy.Done()
	r.discardGuest()
	r.checkpoints.Release()
	return errors.Join(r.workspace.Close(), r.log.Release())
}

func (r *Run) leaveOn(err *error) {
	if *err != nil {
		_ = r.leave()
	}
}

// openWorkspace gives the run its tools: all of them if only is nil, or else those that it names.
func (r *Run) openWorkspace(given *api.Settings, setup *state.Setup, only []string) (err error) {
	r.artifacts = r.Engine.Artifacts.Scope(r.ID, setup.Ancestors...)
	granted := slices.Concat(setup.GrantedHosts, r.log.State.GrantedHosts)
	options := workspace.Options{
		Run: r.ID, EndLock: func() *os.File { return r.tracker.EndLock() }, NetworkApprover: r.with.NetworkApprover, GrantedHosts: granted,
		MayStart: r.log.CheckLease,
		Settings: given, Draft: r.draft, Artifacts: r.artifacts, Redactor: r.redactor, Tools: r.with.Tools, Only: only, Stored: setup.Tools,
	}
	if err := r.joinSession(&options, setup); err != nil {
		return err
	}
	if r.workspace, err = workspace.Open(r.Engine.workspaces, options); err == nil {
		r.artifacts.NoReader = !slices.ContainsFunc(r.workspace.Tools.Specs(), func(s tool.Spec) bool { return s.Name == "read_file" || s.Name == "search_files" })
	}
	return err
}

// assemble connects the run's parts. A run that is only being stopped or suspended
// may have no Workspace open, and its parts then serve only to end it.
func (r *Run) assemble() *bridge.Bridge {
	e := r.Engine
	calls := &toolcall.Runner{
		Log: r.log, Workspace: r.workspace, Artifacts: r.artifacts, Redactor: r.redactor, Approver: r.with.Approver,
		Vault: e.vault, Checkpoints: r.tracker, ChildDraft: r.childDraft, Names: e.workspaces.Names, Notice: r.notice,
		Credentials: e.options.Credentials, FetchTransport: r.with.FetchTransport,
	}
	if r.with.ToolDeltas {
		calls.ShowDelta = r.show
	}
	b := &bridge.Bridge{
		Log: r.log, Past: r.past, Redactor: r.redactor, Schemas: &r.schemas, Workspace: r.workspace, Artifacts: r.artifacts, Tools: calls,
		Threads: &threads.Editor{Log: r.log, Abandon: calls.Abandon, Redactor: r.redactor, Artifacts: r.artifacts},
		Children: &children.Supervisor{
			Log: r.log, Runs: e.Runs, Driver: childDriver{r}, Workspace: r.workspace, Schemas: &r.schemas, Redactor: r.redactor,
			SuspendAfter: r.suspendAfter(), Answered: e.Answered,
		},
	}
	b.Waits = &waits.Waiter{
		Log: r.log, Inbox: r.inbox, Redactor: r.redactor, Vault: e.vault, Prompter: r.with.Prompter, SuspendAfter: r.suspendAfter(),
		Deliver: func() error { return e.deliverSignals(r) }, CommandsRun: r.workspace.Working, TendChildren: b.Children.Tend,
		Send: func(text string) error { return e.sendOnce(r.values, r.ID, inbox.Message{Input: text}) },
	}
	if r.workspace != nil {
		b.Model = &model.Caller{
			Log: r.log, Provider: r.with.Provider, Tools: r.workspace.Tools, Schemas: &r.schemas, Redactor: r.redactor,
			Artifacts: r.artifacts, Budget: e.options.Budget, Pacer: e.Store, Abandon: calls.Abandon, ShowDelta: r.show,
		}
	}
	return b
}

// launch sets up the run's one cancellation root, and starts the guest under it.
func (r *Run) launch(ctx context.Context, from parentage) {
	if from.account != nil {
		r.log.SpendFrom(from.account)
	}
	r.track(from)
	r.claimScratch()
	ctx, r.cancel = context.WithCancelCause(ctx)
	r.secrets = r.with.Secrets
	r.Engine.listen(r)
	go func() {
		defer context.AfterFunc(r.Engine.closing, func() {
			r.Cancel(fault.Suspend(fault.New(api.CodeShutdown, "the host was closed")))
		})()
		defer r.log.WatchLease()()
		ctx := ctx
		if deadline := r.log.State.Deadline; !deadline.IsZero() {
			var stop context.CancelFunc
			ctx, stop = context.WithTimeout(ctx, deadline.Sub(r.Engine.Now()))
			defer stop()
		}
		b := r.assemble()
		r.end(b, r.enforceSchema(ctx, r.conclude(ctx, r.drive(ctx, b))))
	}()
}

func (r *Run) drive(ctx context.Context, b *bridge.Bridge) error {
	if r.resumedAfter > 0 {
		// A stop may have been asked for while nothing drove the run.
		if err := errors.Join(r.log.Commit(), r.Engine.deliverSignals(r)); err != nil {
			return fault.Suspend(fault.New(api.CodeInternal, "%v", err))
		}
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if err := r.runGuest(ctx, b); err != nil || r.past.Remains() || r.log.State.Failure != nil {
		return err
	}
	return b.Tools.CheckFinish(ctx, r.log.State.Answer, nil, false) // to return is to finish
}
