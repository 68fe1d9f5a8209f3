package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/rssrun/rssrun/host/api"
	"github.com/rssrun/rssrun/host/internal/bridge"
	"github.com/rssrun/rssrun/host/internal/fault"
	"github.com/rssrun/rssrun/host/internal/inbox"
	"github.com/rssrun/rssrun/host/internal/state"
	"github.com/rssrun/rssrun/host/internal/workspace"
	"github.com/rssrun/rssrun/internal/redact"
	"github.com/rssrun/rssrun/internal/waketime"
	"github.com/rssrun/rssrun/journal"
	"github.com/rssrun/rssrun/vm"
)

func cancelled() api.Event {
	return api.Event{Type: api.RunCancelled, Error: fault.New(api.CodeCancelled, "the run was cancelled")}
}

func pastDeadline() *api.Error { return fault.New(api.CodeDeadline, "the run passed its deadline") }

// conclude turns the way that the guest stopped into the run's last event.
func (r *Run) conclude(ctx context.Context, stopped error) api.Event {
	if end, ok := errors.AsType[*fault.Ending](stopped); ok {
		return end.Event
	}
	if _, diverged := errors.AsType[*api.Divergence](stopped); diverged {
		return api.Event{Type: api.RunSuspended, Error: fault.New(api.CodeDiverged, "%v", stopped)}
	}
	if r.past.Remains() && ctx.Err() == nil {
		// The journal is sound, so the run is kept for a machine or a limit on which the loop gets through.
		return api.Event{Type: api.RunSuspended, Error: fault.New(api.CodeDiverged, "the loop stopped before it had caught up with its journal: %v", stopped)}
	}
	if trap, ok := errors.AsType[*vm.Fault](stopped); ok {
		message := trap.Message
		if tail := strings.TrimSpace(trap.Log); tail != "" {
			message += "\nThe loop's log ends:\n" + tail
		}
		return api.Event{Type: api.RunFailed, Error: &api.Error{Code: string(trap.Kind), Message: state.ValidText(message)}}
	}
	switch {
	case stopped == nil && r.log.State.Failure != nil:
		// A loop that ignores errors takes the refusal for an answer with no calls.
		return api.Event{Type: api.RunFailed, Error: r.log.State.Failure}
	case stopped == nil:
		return api.Event{Type: api.RunCompleted, Text: r.log.State.Answer}
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return api.Event{Type: api.RunFailed, Error: pastDeadline()}
	case ctx.Err() != nil:
		return cancelled()
	default:
		return api.Event{Type: api.RunFailed, Error: fault.New(api.CodeInternal, "%v", stopped)}
	}
}

// enforceSchema lets a run with an output schema complete only with a value that
// meets it, whatever its loop does. The value is taken from the text if there is none.
func (r *Run) enforceSchema(ctx context.Context, last api.Event) api.Event {
	if last.Type != api.RunCompleted || r.log.State.Setup.OutputSchema == nil {
		return last
	}
	compiled, err := r.schemas.Compile(r.log.State.Setup.OutputSchema)
	if err == nil {
		last.Value, err = compiled.Extract(context.WithoutCancel(ctx), cmp.Or(string(last.Value), last.Text))
	}
	if err != nil {
		last.Type, last.Value, last.Error = api.RunFailed, nil, fault.New(api.CodeInvalidOutput, "the answer does not meet the output schema: %v", err)
	}
	return last
}

// end cleans up, and then writes the last event together with what must precede it.
func (r *Run) end(b *bridge.Bridge, last api.Event) {
	e := r.Engine
	defer e.busy.Done()
	r.Cancel(context.Canceled)
	if r.log.CheckLease() == nil { // or else the workspace is another driver's
		b.Tools.Recover()
	}
	r.leaveSession()
	if err := r.workspace.Close(); err != nil {
		last.Warnings = []string{"clean-up: " + err.Error()}
	}
	last.Hosts = r.workspace.Hosts()
	b.FlushLog(true)
	_ = e.deliverSignals(r) // if the store fails, so will the commit
	if last.Type == api.RunSuspended && r.inbox.StopAsked() {
		last = cancelled()
	}
	if deadline := r.log.State.Deadline; last.Type == api.RunSuspended && !deadline.IsZero() && !deadline.After(e.Now()) {
		last = api.Event{Type: api.RunFailed, Error: pastDeadline(), Warnings: last.Warnings, Hosts: last.Hosts}
	}
	b.Children.Release(last.Type.Terminal() && r.log.Err() == nil)
	undoable := r.summarizeChanges(&last)
	r.checkpoints.Release()
	r.checkpoints = nil
	var rescueErr error
	if last.Type.Terminal() {
		rescueErr = r.rescue(&last, undoable)
		b.Tools.AbandonAll(last.Error)
	} else {
		last.WakeAt = waketime.Earliest(last.WakeAt, r.log.State.Deadline)
		if inbox.WaitsWithChildren(&last) {
			last.WakeAt = waketime.Earliest(last.WakeAt, b.Children.WakeAt())
		}
	}
	r.summarize(&last)
	entry := r.log.Record(&state.Entry{Event: last, Private: state.Private{Unanswered: b.Unanswered, Overview: new(r.log.State.Overview())}})
	r.settleMail(entry, nil)
	if r.err = r.log.CommitLast(func(accepted []journal.Signal) { r.settleMail(entry, accepted) }); r.err == nil {
		if r.outcome = entry.Event; last.Type.Terminal() && rescueErr == nil {
			_ = workspace.RemoveScratch(e.options.StateDir, r.scratchName()) // or else gc will
		}
	}
	e.stopListening(r) // only now, so that Follow never gets ahead of an observer
	r.keepGuest()
	r.discardGuest()
	r.err = errors.Join(r.err, r.log.Release())
	r.driver = nil
	r.feed.Close()
	close(r.done)
}

func (r *Run) summarize(last *api.Event) {
	s := r.log.State
	last.Turns, last.ToolCalls, last.Usage = s.Turns, s.ToolCalls, new(s.Usage)
	last.Context = s.ContextUsage()
	last.AgentTurns, last.AgentToolCalls = s.Delegated.Turns, s.Delegated.ToolCalls
	if last.Type != api.RunCompleted {
		last.Text = cmp.Or(last.Text, s.Answer)
	}
	if last.Error != nil {
		failure := *last.Error
		failure.Message = r.redactor.String(failure.Message)
		last.Error = &failure
	}
}

// rescue saves the user's files from the removal of the commands' home and temporary folders, and says where they are.
func (r *Run) rescue(last *api.Event, undoable bool) error {
	stateDir, scratch := r.Engine.options.StateDir, r.scratchName()
	if undoable && len(r.log.State.Settings.Sandbox.AllowWrite) == 0 && !workspace.RescueIsDue(stateDir, scratch) { // the checkpoints have whatever was moved
		return nil
	}
	if workspace.ScratchIsHeld(stateDir, scratch) {
		return workspace.PutOffRescue(stateDir, scratch)
	}
	warnings, err := r.Engine.rescueScratch(scratch, r.ID)
	for _, warning := range warnings {
		last.Warnings = append(last.Warnings, r.redactor.Known(warning))
	}
	return err
}

func (e *Engine) rescueScratch(scratch, run string) (warnings []string, err error) {
	rescued, err := workspace.Rescue(e.options.StateDir, scratch, run)
	if rescued {
		warnings = append(warnings, fmt.Sprintf("commands left files that may be yours in their private folders; they are in %q until the run is removed", workspace.Rescued(e.options.StateDir, run)))
	}
	if err != nil {
		warnings = append(warnings, redact.New().String(state.ValidText("the commands' private folders stay until the next gc, as some files could not be moved out: "+err.Error())))
	}
	return warnings, err
}
