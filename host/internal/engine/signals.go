package engine

import (
	"context"
	"errors"

	"github.com/rssrun/rssrun/host/api"
	"github.com/rssrun/rssrun/host/internal/inbox"
	"github.com/rssrun/rssrun/host/internal/runlog"
	"github.com/rssrun/rssrun/host/internal/state"
	"github.com/rssrun/rssrun/journal"
)

// Stop cancels a run, whichever process drives it or if none does, and returns its terminal event.
func (e *Engine) Stop(ctx context.Context, id string) (api.Event, error) {
	var r *Run
	err := e.signal(ctx, id, inbox.Message{Stop: true})
	if err == nil {
		err = runlog.WhileHeld(ctx, func() (err error) {
			r, err = e.claim(ctx, id)
			return err
		})
	}
	if errors.Is(err, journal.ErrEnded) {
		r, err = e.ended(ctx, id)
	} else if err == nil {
		if s := r.log.State; len(s.Open) > 0 {
			// To settle an edit that was cut off. A run whose workspace is gone can be stopped too.
			_ = r.openWorkspace(new(s.Settings), s.Setup, nil)
		}
		r.closeModelCalls()
		r.end(r.assemble(), cancelled())
	}
	if err != nil {
		return api.Event{}, err
	}
	return r.Wait()
}

// Suspend sets aside a run that nothing drives.
func (e *Engine) Suspend(ctx context.Context, id string, reason *api.Error) error {
	if reason == nil {
		return errors.New("a suspension needs a reason")
	}
	r, err := e.claim(ctx, id)
	if err != nil {
		return err
	}
	r.end(r.assemble(), api.Event{Type: api.RunSuspended, Error: reason})
	_, err = r.Wait()
	return err
}

// Requeue marks a run that nothing drives as queued, after any decision.
func (e *Engine) Requeue(ctx context.Context, id string, decision api.Decision, callID string) error {
	r, err := e.claim(ctx, id)
	if err != nil {
		return err
	}
	question, err := r.checkDecision(decision, callID)
	if err == nil {
		if question != nil {
			r.log.Emit(state.Decided(question, decision, r.redactor))
		}
		r.log.Emit(api.Event{Type: api.RunQueued})
		err = r.log.Commit()
		r.keepGuest()
	}
	return errors.Join(err, r.leave())
}

func (e *Engine) signal(ctx context.Context, id string, message inbox.Message) error {
	if err := inbox.Send(ctx, e.Store, id, message); err != nil {
		return err
	}
	if r := e.Live(id); r == nil || e.deliverSignals(r) != nil {
		e.Hub.Signalled(id)
	}
	return nil
}

// Live returns the run if this engine drives it, or nil.
func (e *Engine) Live(id string) *Run {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.live[id]
}

// listen has the run's signals delivered.
func (e *Engine) listen(r *Run) {
	e.Hub.AddInbox(r.ID, r.inbox)
	e.mu.Lock()
	defer e.mu.Unlock()
	e.live[r.ID] = r
}

func (e *Engine) stopListening(r *Run) {
	e.Hub.RemoveInbox(r.ID, r.inbox)
	e.mu.Lock()
	defer e.mu.Unlock()
	delete(e.live, r.ID)
}

func (e *Engine) deliverSignals(r *Run) error {
	return inbox.Deliver(e.Store, map[string]*inbox.Inbox{r.ID: r.inbox})
}
