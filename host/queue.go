package host

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/rssrun/rssrun/journal"
)

// Submit admits and stores a task as [Host.Start] does, but leaves it queued
// for [Host.Resume] in any process. It needs no Provider yet. The deadline counts from now.
func (h *Host) Submit(ctx context.Context, task Task) (id string, err error) {
	r, err := h.admitTask(ctx, task, &kinship{id: task.ID}, journal.Queued)
	if err != nil {
		return "", err
	}
	return r.id, r.leave()
}

// Requeue marks a suspended run as queued again. With a decision, it first
// answers the approval that the run waits for, if that is for callID or callID is
// empty. It fails with [journal.ErrHeld] while the run is being driven.
func (h *Host) Requeue(ctx context.Context, id string, decision Decision, callID string) error {
	r, err := h.claim(ctx, id)
	if err != nil {
		return err
	}
	question, err := r.checkDecision(decision, callID)
	if err == nil {
		if question != nil {
			r.decide(question, decision)
		}
		r.emit(Event{Type: RunQueued})
		err = r.writer.commit()
	}
	return errors.Join(err, r.leave())
}

// Answered reports whether a suspended run has got something to go on with: a
// stop, the input that it waits for, or the same for one of the agents that it waits for.
func (h *Host) Answered(ctx context.Context, info Info) (bool, error) {
	if info.Status != journal.Suspended || info.Outcome == nil {
		return false, nil
	}
	mail, err := h.Mail(ctx, info.ID)
	if err != nil || mail.Stop {
		return mail.Stop, err
	}
	reason := info.Outcome.Error
	if reason.Code != CodeInput && reason.Code != CodeApproval {
		return false, nil
	}
	awaited := info.Outcome.Child
	if awaited == "" {
		return reason.Code == CodeInput && mail.Inputs > 0, nil
	}
	children, err := h.List(ctx, journal.Filter{Parent: info.ID})
	if err != nil {
		return false, err
	}
	at := slices.IndexFunc(children, func(child Info) bool { return child.ID == awaited })
	if at < 0 || children[at].Status.Ended() {
		return at >= 0, nil
	}
	for _, child := range children { // a run lets all of them come to rest before it suspends for one
		if answered, err := h.Answered(ctx, child); answered || err != nil {
			return answered, err
		}
	}
	return false, nil
}

// ErrNotWaiting is returned for a decision on a call that is not waiting for one.
var ErrNotWaiting = errors.New("not waiting for an approval")

// checkDecision returns the question that a decision answers, or nil if there is no decision.
func (r *Run) checkDecision(decision Decision, callID string) (*Event, error) {
	question := r.state.question()
	switch {
	case decision == "":
		return nil, nil
	case !decision.valid():
		return nil, fmt.Errorf("%q is not a decision", decision)
	case question == nil:
		return nil, fmt.Errorf("run %s is %w", r.id, ErrNotWaiting)
	case callID != "" && callID != question.CallID:
		return nil, fmt.Errorf("run %s asks about call %s, not %s, which is %w", r.id, question.CallID, callID, ErrNotWaiting)
	}
	return question, nil
}

// Follow yields a run's events after seq after as they happen, whichever process
// drives it, with deltas while that is this one. It ends once the run has ended
// or waits for a person, and all has been yielded. The error, if any, comes last.
func (h *Host) Follow(ctx context.Context, id string, after int64) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		for seen := after; ; {
			info, err := h.Info(ctx, id)
			if err != nil {
				yield(Event{}, err)
				return
			}
			h.mu.Lock()
			live := h.live[id]
			h.mu.Unlock()
			events := h.Events(ctx, id, seen)
			if live != nil {
				events = live.eventsAfter(ctx, seen)
			}
			for event, err := range events {
				if !yield(event, err) || err != nil {
					return
				}
				seen = max(seen, event.Seq)
			}
			if last := info.Outcome; last != nil && seen >= last.Seq && (last.Type.Terminal() || seen == last.Seq && last.Error.Code != CodeShutdown) {
				return
			}
			if live != nil {
				continue
			}
			select {
			case <-time.After(pollInterval):
			case <-ctx.Done():
				yield(Event{}, context.Cause(ctx))
				return
			}
		}
	}
}
