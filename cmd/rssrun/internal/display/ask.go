package display

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/rssrun/rssrun/host"
)

// Approver asks the person at the terminal. With nobody there it is nil, and the run suspends.
func (w *Watcher) Approver() host.Approver {
	if w.Ask == nil {
		return nil
	}
	return func(ctx context.Context, request host.Event) (host.Decision, error) {
		return w.inTurn(ctx, request.RunID, func(agent string) (host.Decision, error) {
			request.Agent = agent
			if request.Question != nil {
				return w.answer(ctx, request)
			}
			if request.RunID != w.shown.RunID && w.DropTypeahead != nil { // a child's request is not among the events that we show
				w.DropTypeahead()
			}
			w.shownRequest = identify(request)
			w.Transcript.ShowRequest(request)
			again := "for the whole run"
			if w.Transcript.mode == Chat {
				again = "in this conversation"
			}
			return w.decide(ctx, "Allow? [y] once, [a] this again "+again+", [n] no, or n REASON:", map[host.Decision]string{
				host.ApproveOnce: "y yes o once", host.ApproveForRun: "a always r run",
			})
		})
	}
}

// inTurn gives the screen to one question of a run at a time, since its children ask too.
func (w *Watcher) inTurn(ctx context.Context, runID string, ask func(agent string) (host.Decision, error)) (host.Decision, error) {
	w.makeTurn.Do(func() { w.turn = make(chan struct{}, 1) })
	select {
	case w.turn <- struct{}{}:
		defer func() { <-w.turn }()
	case <-ctx.Done():
		return "", ctx.Err()
	}
	if err := w.catchUp(ctx); err != nil {
		return "", err
	}
	agent := agentPath(ctx, w.Host, runID)

	w.mu.Lock() // nothing comes between a request and its question
	defer w.mu.Unlock()
	if w.JSON == nil {
		defer w.Screen.Wait("working")
	}
	return ask(agent)
}

// decide asks until the answer is a refusal, or one of the words of another decision.
func (w *Watcher) decide(ctx context.Context, question string, answers map[host.Decision]string) (host.Decision, error) {
	for {
		answer, err := w.Ask(ctx, question)
		if err != nil {
			return "", err
		}
		if reason, refused := refusalIn(answer); refused {
			return host.RefuseBecause(reason), nil
		}
		for decision, words := range answers {
			if slices.Contains(strings.Fields(words), strings.ToLower(strings.TrimSpace(answer))) {
				return decision, nil
			}
		}
	}
}

// refusalIn reads an answer such as "n use pnpm", or "No, use pnpm".
func refusalIn(answer string) (reason string, refused bool) {
	word, reason, _ := strings.Cut(strings.TrimSpace(answer), " ")
	word = strings.ToLower(strings.TrimRight(word, ",.:;"))
	return reason, word == "n" || word == "no"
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

// Prompter reads a line for a loop that waits for input. Like Approver, it is nil with nobody there.
func (w *Watcher) Prompter() host.Prompter {
	if w.Ask == nil {
		return nil
	}
	return func(ctx context.Context) (string, error) {
		if err := w.ShowAwaitingInput(ctx); err != nil {
			return "", err
		}
		line, err := w.Ask(ctx, ">")
		if err != nil {
			return "", err
		}
		if strings.TrimSpace(line) != "" {
			w.Transcript.Typed()
		}
		return line, nil
	}
}

// ShowAwaitingInput says that the loop waits for input, after all that led to it.
func (w *Watcher) ShowAwaitingInput(ctx context.Context) error {
	err := w.catchUp(ctx)
	if err == nil {
		w.withTranscript((*Transcript).AwaitInput)
	}
	return err
}

// catchUp returns once all that led to a question is on the screen.
func (w *Watcher) catchUp(ctx context.Context) error {
	var target int64
	for ; ctx.Err() == nil; time.Sleep(2 * time.Millisecond) {
		w.mu.Lock()
		shown := w.shown
		w.mu.Unlock()
		if shown.Seq == 0 {
			continue // the run's id comes with its first event
		}
		if target == 0 {
			info, err := w.Host.Info(ctx, shown.RunID)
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
