package waits

import (
	"context"
	"strings"

	"github.com/rssrun/rssrun/host/internal/fault"
	"github.com/rssrun/rssrun/host/internal/state"
)

// prompt asks a person until they type something, and sends that to the run like any other
// input. Done closes then, or if nobody is there. Stop returns once the prompter has.
func (w *Waiter) prompt(ctx context.Context) (done <-chan struct{}, stop func()) {
	asking, cancel := context.WithCancel(ctx)
	finished := make(chan struct{})
	go func() {
		defer close(finished)
		for asking.Err() == nil {
			text, err := fault.Contain(asking, "the prompter", fault.Grace, func() (string, error) { return w.Prompter(asking) })
			if err != nil {
				return
			}
			if strings.TrimSpace(text) != "" {
				_ = w.Send(w.Redactor.Known(state.ValidText(text))) // or else the run suspends, and still wants input
				return
			}
		}
	}()
	return finished, func() { cancel(); <-finished }
}
