// Package waits is a loop's waiting: for a time, a signal or input. Every wait is journaled with
// its end, so time that has passed stays passed. A short one stays in the process, and a long
// one suspends the run.
package waits

import (
	"context"
	"time"

	"github.com/rssrun/rssrun/host/api"
	"github.com/rssrun/rssrun/host/internal/fault"
	"github.com/rssrun/rssrun/host/internal/inbox"
	"github.com/rssrun/rssrun/host/internal/runlog"
	"github.com/rssrun/rssrun/host/internal/state"
	"github.com/rssrun/rssrun/host/internal/vault"
	"github.com/rssrun/rssrun/internal/redact"
)

const (
	// withCommands is how long a wait stays for the sake of background commands, which a
	// suspension would end. It is as long as the built-in loop lets a model sleep.
	withCommands = 5 * time.Minute
	// recheckInterval bounds one pause, since a timer stands still while the machine sleeps.
	recheckInterval = time.Second
)

// A Waiter serves one run's waits.
type Waiter struct {
	Log      *runlog.Log
	Inbox    *inbox.Inbox
	Redactor *redact.Redactor
	Vault    *vault.Vault
	Prompter api.Prompter // may be nil
	// SuspendAfter is host.Task.SuspendAfter, with its default filled in.
	SuspendAfter time.Duration
	// Deliver brings the inbox up to date with the store.
	Deliver func() error
	// Send stores input that the prompter got.
	Send func(text string) error
	// CommandsRun reports whether any of the run's commands is still running.
	CommandsRun func() bool
	// TendChildren keeps the run's children going. Busy says that one is at work, or soon will be.
	TendChildren func(context.Context) (busy bool, err error)
}

// await returns the message that ends a wait, or nil if its time comes first. The key tells
// this wait from another, so that one which a crash or a suspension cut short keeps its end.
func (w *Waiter) await(ctx context.Context, key string, wait api.Wait) (*inbox.Message, error) {
	if begun := w.Log.State.Waiting; begun != nil && begun.Key == key {
		return w.hold(ctx, begun.Wait)
	}
	if message, err := w.look(api.Wait{Signals: wait.Signals, Input: wait.Input}); message != nil || err != nil || w.isOver(wait) {
		return message, err
	}
	w.Log.EmitWith(api.Event{Type: api.WaitStarted, CallID: w.Log.State.ServedCall(""), Wait: &wait}, state.Private{WaitKey: key})
	return w.hold(ctx, wait)
}

// hold waits out a wait that has started, or suspends the run.
func (w *Waiter) hold(ctx context.Context, wait api.Wait) (*inbox.Message, error) {
	if err := w.Log.Commit(); err != nil {
		return nil, err
	}
	var prompting <-chan struct{} // nil unless a person is being asked
	if wait.Input && w.Prompter != nil {
		if message, err := w.look(wait); message != nil || err != nil || w.isOver(wait) {
			return message, err
		}
		var stop func()
		prompting, stop = w.prompt(ctx)
		defer stop()
	}
	for quiet := false; ; {
		over := w.isOver(wait) // first, so that the look misses nothing that was sent in time
		if !quiet || over {
			if message, err := w.look(wait); message != nil || err != nil || over {
				return message, err
			}
		}
		busy, err := w.TendChildren(ctx)
		if err != nil {
			return nil, err
		}
		if prompting == nil && !busy && !w.isShort(wait) {
			if quiet { // after one last look
				quiet = false
				continue
			}
			return nil, suspension(wait)
		}
		select {
		case <-prompting:
			prompting, quiet = nil, false
		case <-w.Inbox.Arrived():
			quiet = false
		case <-time.After(w.pause(wait, busy)):
			quiet = true // the inbox would have been told of a message, so the store is not asked
		case <-ctx.Done():
		}
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
	}
}

// look returns the oldest stored message that ends the wait, or nil.
func (w *Waiter) look(wait api.Wait) (*inbox.Message, error) {
	if wait.Code() == api.CodeTimer {
		return nil, nil
	}
	message, found := w.Inbox.Find(wait)
	if !found {
		if err := w.Deliver(); err != nil {
			return nil, fault.Suspend(fault.New(api.CodeInternal, "read the run's signals: %v", err))
		}
		if message, found = w.Inbox.Find(wait); !found {
			return nil, nil
		}
	}
	return &message, nil
}

func (w *Waiter) isOver(wait api.Wait) bool {
	return !wait.Until.IsZero() && !wait.Until.After(w.Log.Now())
}

func (w *Waiter) isShort(wait api.Wait) bool {
	left := wait.Until.Sub(w.Log.Now())
	return !wait.Until.IsZero() && (left <= w.SuspendAfter || left <= withCommands && w.CommandsRun())
}

func (w *Waiter) pause(wait api.Wait, childrenBusy bool) time.Duration {
	pause := recheckInterval
	if childrenBusy {
		pause = runlog.PollInterval
	}
	if wait.Until.IsZero() {
		return pause
	}
	return min(pause, wait.Until.Sub(w.Log.Now()))
}

// end closes a wait that took no message, if its start is in the journal.
func (w *Waiter) end(key string) {
	if begun := w.Log.State.Waiting; begun != nil && begun.Key == key {
		w.Log.Emit(api.Event{Type: api.WaitEnded, Wait: &begun.Wait})
	}
}

func suspension(wait api.Wait) error {
	return &fault.Ending{Event: api.Event{
		Type: api.RunSuspended, Error: fault.New(wait.Code(), "the loop waits for %s", wait), Wait: &wait, WakeAt: wait.Until,
	}}
}
