package display

import (
	"context"
	"io"
	"sync"

	"github.com/rssrun/rssrun/host"
)

// A Watcher shows a live run, and puts its questions to the user in step with what is shown.
type Watcher struct {
	Host       *host.Host
	Screen     *Screen
	Transcript *Transcript
	// JSON, if set, gets the events as JSON Lines, and the transcript only their warnings.
	JSON io.Writer
	// Ask puts a question to the user. It is nil with nobody there.
	Ask func(ctx context.Context, question string) (string, error)
	// DropTypeahead, if set, is called before a request is shown, which earlier typing must not answer.
	DropTypeahead func()
	// Observe, if set, gets each event before it is shown.
	Observe func(host.Event)

	turn     chan struct{}
	makeTurn sync.Once

	mu           sync.Mutex // guards the transcript and what follows
	shown        host.Event // the last journaled one
	shownRequest requestID  // the last approval.requested in the transcript
}

// ShowEvents shows a run until it ends or is suspended, or the output fails.
func (w *Watcher) ShowEvents(ctx context.Context, run *host.Run) error {
	for event, err := range run.Events(ctx) {
		if err != nil {
			return err
		}
		if err := w.Show(event); err != nil {
			return err
		}
	}
	return nil
}

// Show shows one event.
func (w *Watcher) Show(event host.Event) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.Observe != nil {
		w.Observe(event)
	}
	if event.Seq != 0 {
		w.shown = event
	}
	if event.Type == host.ApprovalRequested && w.DropTypeahead != nil {
		w.DropTypeahead()
	}
	switch {
	case w.JSON != nil && event.Type == host.ToolDelta: // readers are promised a seq on all but model.delta
	case w.JSON != nil:
		w.Transcript.ShowWarnings(event)
		return WriteEvent(w.JSON, event)
	case event.Type != host.ApprovalRequested: // shown with its question, or once the run is suspended
		w.Transcript.Show(event)
	}
	return nil
}

func (w *Watcher) withTranscript(write func(*Transcript)) {
	w.mu.Lock()
	defer w.mu.Unlock()
	write(w.Transcript)
}

// ShowRequest shows a call that waits for approval, unless it is on the screen already.
func (w *Watcher) ShowRequest(request host.Event) {
	w.withTranscript(func(t *Transcript) {
		if id := identify(request); w.shownRequest != id {
			w.shownRequest = id
			t.ShowRequest(request)
		}
	})
}

// ShowAnswer shows a decision that was given on the command line, and what it is about.
func (w *Watcher) ShowAnswer(request host.Event, decision host.Decision) {
	w.ShowRequest(request)
	w.withTranscript(func(t *Transcript) { t.ShowDecision(decision) })
}

// WriteEvent writes an event as a line of JSON.
func WriteEvent(out io.Writer, event host.Event) error {
	encoded, err := event.MarshalJSON()
	if err == nil {
		_, err = out.Write(JSONLine(encoded))
	}
	return err
}
