package cli

import (
	"cmp"
	"context"
	"os"
	"strings"
	"time"

	"github.com/rssrun/rssrun/cmd/rssrun/internal/display"
	"github.com/rssrun/rssrun/host"
)

func personIsThere() bool { return display.IsTerminal(os.Stdin) && display.IsTerminal(os.Stderr) }

// approver asks the person at the terminal. With nobody there it is nil, and the run suspends.
func (w *watcher) approver() host.Approver {
	if w.ask == nil {
		return nil
	}
	turn := make(chan struct{}, 1) // a run's children ask too, and at the same time
	return func(ctx context.Context, request host.Event) (host.Decision, error) {
		select {
		case turn <- struct{}{}:
			defer func() { <-turn }()
		case <-ctx.Done():
			return "", ctx.Err()
		}
		if err := w.catchUp(ctx); err != nil {
			return "", err
		}
		request.Agent = agentPath(ctx, w.host, request.RunID)

		w.mu.Lock() // nothing comes between a request and its question
		defer w.mu.Unlock()
		if request.RunID != w.shown.RunID { // a child's request is not among the events that we show
			w.keyboard.forget()
		}
		w.shownRequest = identify(request)
		w.transcript.ShowRequest(request)
		if !w.asJSON {
			defer w.screen.Wait("working")
		}
		return w.decide(ctx)
	}
}

func (w *watcher) decide(ctx context.Context) (host.Decision, error) {
	for {
		answer, err := w.ask(ctx, "Allow? [y] once, [a] this again for the whole run, [n] no:")
		if err != nil {
			return "", err
		}
		switch strings.ToLower(strings.TrimSpace(answer)) {
		case "y", "yes", "o", "once":
			return host.ApproveOnce, nil
		case "a", "always", "r", "run":
			return host.ApproveForRun, nil
		case "n", "no":
			return host.Refuse, nil
		}
	}
}

// agentPath names a child run as its ancestors do, as in "review/tests". Any other run has no name.
func agentPath(ctx context.Context, h *host.Host, id string) string {
	info, err := h.Info(ctx, id)
	if err != nil || info.Parent == "" {
		return ""
	}
	for event := range h.Events(ctx, info.Parent, 0) {
		if event.Type == host.AgentSpawned && event.Child == id {
			return strings.TrimPrefix(agentPath(ctx, h, info.Parent)+"/"+event.Agent, "/")
		}
	}
	return id
}

// A requestID is the same for a child's request and for its parent's copy.
type requestID struct{ run, call, summary, diff string }

func identify(request host.Event) requestID {
	return requestID{cmp.Or(request.Child, request.RunID), request.CallID, request.Summary, request.Diff}
}

// prompter reads a line for a loop that waits for input. Like approver, it is nil with nobody there.
func (w *watcher) prompter() host.Prompter {
	if w.ask == nil {
		return nil
	}
	return func(ctx context.Context) (string, error) {
		if err := w.catchUp(ctx); err != nil {
			return "", err
		}
		w.withTranscript((*display.Transcript).AwaitInput)
		line, err := w.ask(ctx, ">")
		if err != nil {
			return "", err
		}
		if strings.TrimSpace(line) != "" {
			w.transcript.Typed()
		}
		return line, nil
	}
}

// catchUp returns once all that led to a question is on the screen.
func (w *watcher) catchUp(ctx context.Context) error {
	var target int64
	for ; ctx.Err() == nil; time.Sleep(2 * time.Millisecond) {
		w.mu.Lock()
		shown := w.shown
		w.mu.Unlock()
		if shown.Seq == 0 {
			continue // the run's id comes with its first event
		}
		if target == 0 {
			info, err := w.host.Info(ctx, shown.RunID)
			if err != nil {
				return err
			}
			target = info.LastSeq
		}
		if shown.Seq >= target {
			return nil
		}
	}
	return ctx.Err()
}
