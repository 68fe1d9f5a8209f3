package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"github.com/rssrun/rssrun/cmd/rssrun/internal/display"
	"github.com/rssrun/rssrun/host"
)

// How long a reader of our output may hold up the exit of a run that is interrupted or past its deadline.
const drainTime = 2 * time.Second

// A watcher reports a live run on the standard streams.
type watcher struct {
	host       *host.Host
	screen     *display.Screen // standard error
	transcript *display.Transcript
	asJSON     bool
	// streaming means that one terminal shows both streams, so the answer
	// appears as it arrives rather than at the end.
	streaming bool
	// ask puts a question to the person at the terminal. It is nil with nobody there.
	ask func(ctx context.Context, question string) (string, error)
	// keyboard is what ask reads, unless a chat has the terminal.
	keyboard *keyboard

	mu           sync.Mutex // guards the transcript and what follows
	shown        host.Event // the last journaled one
	shownRequest requestID  // the last approval.requested in the transcript
}

func newWatcher(asJSON bool) *watcher {
	w := &watcher{screen: display.NewScreen(os.Stderr), asJSON: asJSON}
	mode := display.Progress
	if !asJSON && display.IsTerminal(os.Stdout) && display.IsTerminal(os.Stderr) {
		w.streaming, mode = true, display.Stream
	}
	w.transcript = display.NewTranscript(w.screen, mode)
	if personIsThere() {
		w.keyboard = &keyboard{screen: w.screen, fed: inputWaits()}
		w.ask = w.keyboard.ask
	}
	return w
}

// watch returns once the run has ended and cleaned up, with the exit that stands for its outcome.
func (w *watcher) watch(ctx context.Context, run *host.Run) error {
	w.screen.Rest()
	ctx, expire := context.WithCancel(ctx)
	defer expire()
	reported := make(chan error, 1)
	go func() { reported <- w.report(context.WithoutCancel(ctx), run) }()
	for first := range run.Events(ctx) {
		if !first.Deadline.IsZero() {
			timer := time.AfterFunc(time.Until(first.Deadline), expire)
			defer timer.Stop()
		}
		break
	}
	select {
	case err := <-reported:
		return err
	case <-ctx.Done():
	}

	outcome, err := run.Wait()
	select {
	case err := <-reported:
		return err
	case <-time.After(drainTime):
		if err != nil || outcome.Type == host.RunCompleted { // its answer never got out
			return &exitError{status: exitFailed}
		}
		return exitFor(outcome)
	}
}

func (w *watcher) report(ctx context.Context, run *host.Run) error {
	showErr := w.showEvents(ctx, run)
	if showErr != nil {
		run.Stop() // whoever asked for the run can no longer follow it
	}
	outcome, err := run.Wait()
	if err != nil {
		w.screen.Rest()
		w.screen.Error(err)
		w.screen.Suggest("Once that is put right:", "rssrun resume "+run.ID())
		return &exitError{status: exitFailed}
	}
	if outcome.Type == host.RunSuspended && outcome.Error.Code == host.CodeApproval {
		if request, err := w.host.Question(ctx, run.ID()); err == nil && request != nil {
			w.showRequest(*request)
		}
	}
	return w.close(outcome, showErr)
}

// recap reports a run that ended earlier as if it had just now.
func (w *watcher) recap(outcome host.Event) error { return w.close(outcome, w.show(outcome)) }

func (w *watcher) close(outcome host.Event, showErr error) error {
	if outcome.Type == host.RunCompleted && !w.asJSON && !w.streaming {
		showErr = errors.Join(showErr, writeAnswer(os.Stdout, outcome))
	}
	if !w.asJSON || outcome.Error != nil || len(outcome.Unread) > 0 {
		w.transcript.Close(outcome)
		w.transcript.ShowNext(outcome)
	}
	if showErr != nil {
		return failed(fmt.Errorf("%w; `rssrun show %s` has the whole run", showErr, outcome.RunID))
	}
	return exitFor(outcome)
}

func (w *watcher) showEvents(ctx context.Context, run *host.Run) error {
	for event, err := range run.Events(ctx) {
		if err != nil {
			return err
		}
		if err := w.show(event); err != nil {
			return err
		}
	}
	return nil
}

func (w *watcher) show(event host.Event) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if event.Seq != 0 {
		w.shown = event
	}
	if event.Type == host.ApprovalRequested {
		w.keyboard.forget()
	}
	switch {
	case w.asJSON:
		w.transcript.ShowWarnings(event)
		return writeEvent(os.Stdout, event)
	case event.Type != host.ApprovalRequested: // shown with its question, or once the run is suspended
		w.transcript.Show(event)
	}
	return nil
}

func (w *watcher) withTranscript(write func(*display.Transcript)) {
	w.mu.Lock()
	defer w.mu.Unlock()
	write(w.transcript)
}

// showRequest shows a call that waits for approval, unless it is on the screen already.
func (w *watcher) showRequest(request host.Event) {
	w.withTranscript(func(t *display.Transcript) {
		if id := identify(request); w.shownRequest != id {
			w.shownRequest = id
			t.ShowRequest(request)
		}
	})
}

// showAnswer shows a decision that was given on the command line, and what it is about.
func (w *watcher) showAnswer(request host.Event, decision host.Decision) {
	w.showRequest(request)
	w.withTranscript(func(t *display.Transcript) { t.ShowDecision(decision) })
}

// writeAnswer gives a program the exact text, and a terminal only what it can print.
func writeAnswer(out io.Writer, outcome host.Event) error {
	answer := display.Answer(outcome)
	if display.IsTerminal(out) {
		answer = display.Text(answer)
	}
	_, err := io.WriteString(out, answer+"\n")
	return err
}

func writeEvent(out io.Writer, event host.Event) error {
	encoded, err := event.MarshalJSON()
	if err == nil {
		_, err = out.Write(display.JSONLine(encoded))
	}
	return err
}
