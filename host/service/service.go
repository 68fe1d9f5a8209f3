// Package service is what a server needs of a host beyond embedding it: runs that wait
// in a queue, following a run that another process drives, and uploaded programs.
// It serves package server, and may change.
package service

import (
	"context"
	"iter"
	"time"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/host/api"
	"github.com/rssrun/rssrun/host/internal/engine"
	"github.com/rssrun/rssrun/host/internal/inbox"
	"github.com/rssrun/rssrun/host/internal/watch"
	"github.com/rssrun/rssrun/journal"
)

// A Service is a server's view of a host.
type Service struct {
	host   *host.Host
	engine *engine.Engine
}

// Of returns that view. It costs nothing, and lasts as long as the host.
func Of(h *host.Host) Service { return Service{h, (*engine.Handle)(h).Engine()} }

// A StoreError means that a task or a program was sound, but could not be stored.
type StoreError = engine.StoreError

// Submit checks and stores a task as [host.Host.Start] does, but leaves it queued
// for [host.Host.Resume] in any process. It needs no Provider yet. The deadline counts from now.
func (s Service) Submit(ctx context.Context, task host.Task) (id string, err error) {
	return s.SubmitAt(ctx, task, time.Time{})
}

// Requeue marks a suspended run as queued again. With a decision, it first
// answers the approval that the run waits for, if that is for callID or callID is
// empty. It fails with [journal.ErrHeld] while the run is being driven.
func (s Service) Requeue(ctx context.Context, id string, decision host.Decision, callID string) error {
	return s.engine.Requeue(ctx, id, decision, callID)
}

// Suspend sets aside a run that nothing drives, with the reason why it cannot
// go on, which is required. It fails with [journal.ErrHeld] while the run is being driven.
func (s Service) Suspend(ctx context.Context, id string, reason *host.Error) error {
	return s.engine.Suspend(ctx, id, reason)
}

// Backlog counts an owner's queued runs, or everyone's if owner is empty.
func (s Service) Backlog(ctx context.Context, owner string) (queued int, err error) {
	runs, err := s.engine.Runs.Select(ctx, journal.Filter{Owner: owner, Unended: true, Status: journal.Queued})
	return len(runs), err
}

// Mail is what has been sent to a run, and is not in its journal yet.
type Mail struct {
	Stop    bool // whether it has been asked to stop
	Inputs  int  // how many texts wait for its loop
	Signals int  // how many signals do
	// SignalBytes is the size of those signals' values.
	SignalBytes int
}

// Mail returns what [host.Host.Stop], [host.Host.Send] and [host.Host.Signal] have left for a run.
func (s Service) Mail(ctx context.Context, id string) (mail Mail, err error) {
	messages, err := inbox.Pending(ctx, s.engine.Store, id)
	for _, message := range messages {
		switch {
		case message.Stop:
			mail.Stop = true
		case message.Name != "":
			mail.Signals++
			mail.SignalBytes += len(message.Value)
		default:
			mail.Inputs++
		}
	}
	return mail, err
}

// Answered reports whether a suspended run has got something to go on with: its wake time,
// a stop, the input or signal that it waits for, or the same for one of its agents.
func (s Service) Answered(ctx context.Context, info host.Info) (bool, error) {
	return s.engine.Answered(ctx, info)
}

// Follow yields a run's events after seq after as they happen, whichever process
// drives it, with deltas while that is this one or the store is a [journal.Notifier].
// It ends once the run has ended
// or is suspended, other than by a shutdown or for a wait of up to a minute, and all
// has been yielded. The error, if any, comes last.
func (s Service) Follow(ctx context.Context, id string, after int64) iter.Seq2[host.Event, error] {
	local := func(after int64) iter.Seq2[host.Event, error] {
		if live := s.engine.Live(id); live != nil {
			return live.EventsAfter(ctx, after)
		}
		return nil
	}
	return s.engine.Hub.Follow(ctx, watch.Following{RunID: id, After: after, Local: local, GoesOn: goesOnSoon, Closed: host.ErrClosed})
}

// goesOnSoon reports whether a suspension is one that a server makes, and the command line would not show.
func goesOnSoon(suspension *host.Event) bool {
	if wait := suspension.Wait; wait != nil && !wait.Until.IsZero() && suspension.Error.IsWait() {
		return wait.Until.Sub(suspension.Time) <= api.DefaultSuspendAfter
	}
	return suspension.Error != nil && suspension.Error.Code == host.CodeShutdown
}

// RemoveUnswept is [host.Host.Remove] for one of many top runs. Call SweepCheckpoints after the last.
func (s Service) RemoveUnswept(ctx context.Context, run journal.Run) error {
	_, err := engine.WhileOpen(s.engine, func() (any, error) { return nil, s.engine.Stores().RemoveUnswept(ctx, run) })
	return err
}

// SweepCheckpoints frees the content that none of an owner's runs and drafts needs.
func (s Service) SweepCheckpoints(owner string) error {
	_, err := engine.WhileOpen(s.engine, func() (any, error) { return nil, s.engine.Stores().Checkpoints.Of(owner).Sweep() })
	return err
}

// RemoveBuildCache frees what commands have cached for a workspace that is not
// coming back. It fails with [journal.ErrHeld] while a run works there.
func (s Service) RemoveBuildCache(ctx context.Context, workspace string) error {
	_, err := engine.WhileOpen(s.engine, func() (any, error) { return nil, s.engine.Stores().RemoveBuildCache(ctx, workspace) })
	return err
}
