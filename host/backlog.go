package host

import (
	"context"
	"encoding/json"

	"github.com/rssrun/rssrun/journal"
)

// Backlog counts an owner's queued runs, or everyone's if owner is empty.
func (h *Host) Backlog(ctx context.Context, owner string) (queued int, err error) {
	runs, err := h.store.List(ctx, journal.Filter{Owner: owner, Unended: true})
	for _, run := range runs {
		if run.Status == journal.Queued {
			queued++
		}
	}
	return queued, err
}

// Mail is what has been sent to a run, and is not in its journal yet.
type Mail struct {
	Stop   bool
	Inputs int
}

// Mail returns what [Host.Stop] and [Host.Send] have left for a run.
func (h *Host) Mail(ctx context.Context, id string) (mail Mail, err error) {
	signals, err := h.store.Signals(ctx, id)
	for _, stored := range signals {
		var message signal
		if json.Unmarshal(stored.Body, &message) == nil && message.Stop {
			mail.Stop = true
		} else if message.Input != "" {
			mail.Inputs++
		}
	}
	return mail, err
}

// Suspend sets aside a run that nothing drives, with the reason why it cannot
// go on. It fails with [journal.ErrHeld] while the run is being driven.
func (h *Host) Suspend(ctx context.Context, id string, reason *Error) error {
	r, err := h.claim(ctx, id)
	if err != nil {
		return err
	}
	r.end(Event{Type: RunSuspended, Error: reason})
	_, err = r.Wait()
	return err
}

// A StoreError means that a task or a program was sound, but could not be stored.
type StoreError struct{ Err error }

func (e *StoreError) Error() string { return e.Err.Error() }
func (e *StoreError) Unwrap() error { return e.Err }
