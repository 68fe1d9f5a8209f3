package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"syscall"
	"time"

	"github.com/rssrun/rssrun/cmd/rssrun/internal/conversation"
	"github.com/rssrun/rssrun/cmd/rssrun/internal/display"
	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/provider"
)

// How long a reader of our output may hold up the exit of a run that is interrupted or past its deadline.
const drainTime = 2 * time.Second

// A watcher reports a live run on the standard streams, and gives its exit status.
type watcher struct {
	display.Watcher
	// streaming means that one terminal shows both streams, so the answer
	// appears as it arrives rather than at the end.
	streaming bool
}

func newWatcher(asJSON bool) *watcher {
	w, mode := &watcher{}, display.Progress
	if asJSON {
		w.JSON = os.Stdout
	} else if display.IsTerminal(os.Stdout) && display.IsTerminal(os.Stderr) {
		w.streaming, mode = true, display.Stream
	}
	w.Screen = display.NewScreen(os.Stderr)
	w.Transcript = display.NewTranscript(w.Screen, mode)
	if display.IsTerminal(os.Stdin) && display.IsTerminal(os.Stderr) {
		keys := &keyboard{screen: w.Screen, fed: inputWaits()}
		w.Ask, w.DropTypeahead = keys.ask, keys.forget
	}
	return w
}

func (w *watcher) user() conversation.User {
	return conversation.User{Approver: w.Approver(), NetworkApprover: w.NetworkApprover(), Prompter: w.Prompter()}
}

// start starts a conversation's next run, and watches it.
func (w *watcher) start(ctx context.Context, c *conversation.Conversation, prompt string, attachments ...provider.Part) error {
	w.Host = c.Host
	run, err := c.Start(ctx, prompt, w.user(), attachments...)
	if err != nil {
		return err
	}
	return w.watch(ctx, run)
}

// watch returns once the run has ended and cleaned up, with the exit that stands for its outcome.
func (w *watcher) watch(ctx context.Context, run *host.Run) error {
	releaseLoadedCopies()
	w.Screen.Rest()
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
	showErr := w.ShowEvents(ctx, run)
	if errors.Is(showErr, syscall.EIO) {
		run.Suspend() // the terminal is gone, and SIGHUP may be on its way
	} else if showErr != nil {
		run.Stop() // whoever asked for the run can no longer follow it
	}
	outcome, err := run.Wait()
	if err != nil {
		w.Screen.Rest()
		w.Screen.Error(err)
		w.Screen.Suggest("Once that is put right:", "rssrun resume "+run.ID())
		return &exitError{status: exitFailed}
	}
	if outcome.Type == host.RunSuspended && outcome.Error.Code == host.CodeApproval {
		if request, err := w.Host.Question(ctx, run.ID()); err == nil && request != nil {
			w.ShowRequest(*request)
		}
	}
	if errors.Is(showErr, syscall.EIO) && outcome.Type == host.RunSuspended && outcome.Error.Code == host.CodeShutdown {
		showErr = nil // the status is the same whether the write or SIGHUP came first
	}
	return w.close(outcome, showErr)
}

// recap reports a run that ended earlier as if it had just now.
func (w *watcher) recap(outcome host.Event) error { return w.close(outcome, w.Show(outcome)) }

func (w *watcher) close(outcome host.Event, showErr error) error {
	if outcome.Type == host.RunCompleted && w.JSON == nil && !w.streaming {
		showErr = errors.Join(showErr, writeAnswer(os.Stdout, outcome))
	}
	if w.JSON == nil || outcome.Error != nil || len(outcome.Unread)+len(outcome.UnreadSignals) > 0 {
		w.Transcript.Close(outcome)
		w.Transcript.ShowNext(outcome)
	}
	if showErr != nil {
		return failed(fmt.Errorf("%w; `rssrun show %s` has the whole run", showErr, outcome.RunID))
	}
	return exitFor(outcome)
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
