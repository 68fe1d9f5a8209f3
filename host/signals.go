package host

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/rssrun/rssrun/journal"
)

// pollInterval is how soon a run notices a signal from another process.
const pollInterval = 50 * time.Millisecond

// A signal asks a run's driver to stop, or brings it input.
type signal struct {
	Stop  bool   `json:"stop,omitempty"`
	Input string `json:"input,omitempty"`
}

// Stop cancels a run, whichever process drives it or if none does, and returns
// its terminal event: run.cancelled, unless it ended otherwise first. If ctx
// ends before the run does, the request stands, across a crash too.
func (h *Host) Stop(ctx context.Context, id string) (Event, error) {
	err := h.signal(ctx, id, signal{Stop: true})
	for err == nil || errors.Is(err, journal.ErrHeld) {
		var r *Run
		if r, err = h.claim(ctx, id); err == nil {
			if len(r.state.open) > 0 {
				// To settle an edit that was cut off. A run whose workspace is gone can be stopped too.
				_ = r.openToolbox(new(r.state.settings), r.state.setup, nil, nil)
			}
			r.closeModelCall()
			r.end(cancelled())
			return r.Wait()
		}
	}
	if !errors.Is(err, journal.ErrEnded) {
		return Event{}, err
	}
	info, err := h.Info(ctx, id)
	if err != nil {
		return Event{}, err
	}
	return *info.Outcome, nil
}

// Send leaves text from a person for a run's loop to take with input.next. It
// is durable, and works from any process. A suspended run gets it when resumed.
func (h *Host) Send(ctx context.Context, id, text string) error {
	if strings.TrimSpace(text) == "" || len(text) > maxPromptBytes {
		return fmt.Errorf("input cannot be blank, or over %d MiB", maxPromptBytes>>20)
	}
	settings, err := h.Settings(ctx, id)
	if err != nil {
		return err
	}
	return h.signal(ctx, id, signal{Input: h.newRedactor(settings.Env).String(validText(text))})
}

func (h *Host) signal(ctx context.Context, id string, message signal) error {
	body, _ := json.Marshal(message)
	if err := h.store.Signal(ctx, id, body); err != nil {
		return fmt.Errorf("run %s: %w", id, err)
	}
	h.mu.Lock()
	r := h.live[id]
	h.mu.Unlock()
	if r != nil {
		_ = h.deliverSignals(r) // or else the poll will
	}
	return nil
}

// listen has the run's signals delivered. One poll serves all of the host's runs.
func (h *Host) listen(r *Run) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.live[r.id] = r
	if !h.polling {
		h.polling = true
		h.busy.Go(h.poll)
	}
}

func (h *Host) stopListening(r *Run) {
	h.mu.Lock()
	defer h.mu.Unlock()
	delete(h.live, r.id)
}

func (h *Host) poll() {
	for {
		select {
		case <-h.closing.Done():
			return
		case <-time.After(pollInterval):
		}
		h.mu.Lock()
		runs := slices.Collect(maps.Values(h.live))
		h.polling = len(runs) > 0
		h.mu.Unlock()
		if len(runs) == 0 {
			return
		}
		_ = h.deliverSignals(runs...) // the next poll tries again
	}
}

func (h *Host) deliverSignals(runs ...*Run) error {
	byID := make(map[string]*Run, len(runs))
	for _, r := range runs {
		byID[r.id] = r
	}
	signals, err := h.store.Signals(context.Background(), slices.Collect(maps.Keys(byID))...)
	for _, stored := range signals {
		var message signal
		if json.Unmarshal(stored.Body, &message) != nil {
			continue
		}
		r := byID[stored.RunID]
		if r.inbox.put(stored.ID, message); message.Stop {
			r.Stop()
		}
	}
	return err
}
