package host

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/rssrun/rssrun/provider"
)

// A Budget is asked before each attempt at a model call that the run's own limits
// allow, retries and fallbacks included. It is called from many runs at once.
type Budget func(ctx context.Context, estimate Estimate) Admission

// An Estimate describes a model call that is about to be made.
type Estimate struct {
	RunID string
	Model string
	// InputTokens is corrected by what the server counted for the call before.
	InputTokens int
	// Used is what the run has used so far.
	Used provider.Usage
}

// An Admission is a budget's answer. The zero value means go.
type Admission struct {
	// Refuse ends the run with [CodeBudget], for this reason.
	Refuse string
	// Wait holds the call back, after which the budget is asked again.
	Wait time.Duration
	// Model is a cheaper one to use for this call.
	Model string
}

// affordable drops the fallbacks that would pass the cost budget, so that an
// outage leaves the run resumable rather than ending it.
func (r *Run) affordable(models []string, inputTokens int) (kept, dropped []string) {
	settings := &r.state.settings
	for _, model := range models {
		_, err := settings.afford(Estimate{Model: model, InputTokens: inputTokens}, r.state.committed(), nil)
		if err == nil || model == settings.Model || len(models) == 1 {
			kept = append(kept, model)
		} else {
			dropped = append(dropped, model)
		}
	}
	return kept, dropped
}

// admit decides whether, when and with which model an attempt may go ahead.
func (r *Run) admit(ctx context.Context, thread, model string, inputTokens int, down []string) (string, error) {
	estimate := Estimate{RunID: r.id, Model: model, InputTokens: inputTokens, Used: r.state.usage}
	var err error
	if estimate.Model, err = r.state.settings.afford(estimate, r.state.committed(), down); err != nil {
		return "", err
	}
	if estimate.Model, err = r.askBudget(ctx, thread, estimate); err != nil {
		return "", err
	}
	wait, err := r.pace(1, inputTokens)
	if err == nil && wait > 0 {
		err = r.pause(ctx, Event{Type: ModelWaiting, Thread: thread}, wait)
	}
	return estimate.Model, err
}

// askBudget waits for as long as [Options.Budget] says, and returns the model to use.
func (r *Run) askBudget(ctx context.Context, thread string, estimate Estimate) (string, error) {
	budget := r.host.options.Budget
	if budget == nil {
		return estimate.Model, nil
	}
	for {
		admission, err := contain(ctx, func() (Admission, error) { return budget(ctx, estimate), nil })
		switch {
		case ctx.Err() != nil:
			return "", context.Cause(ctx)
		case err != nil:
			return "", suspend(errorf(CodeInternal, "the budget failed: %v", err))
		case admission.Refuse != "":
			return "", fail(errorf(CodeBudget, "%s", admission.Refuse))
		case admission.Wait <= 0:
			return cmp.Or(admission.Model, estimate.Model), nil
		}
		if err := r.pause(ctx, Event{Type: ModelWaiting, Thread: thread}, admission.Wait); err != nil {
			return "", err
		}
	}
}

// afford holds a call to the run's token and cost budgets, and returns the model to use.
// The cheaper model does not take over if it is one of those that are down.
func (s *Settings) afford(call Estimate, used allowance, down []string) (string, error) {
	if most := s.Limits.MaxTokens; most > 0 && used.Tokens+call.InputTokens > most {
		return "", fail(errorf(CodeMaxTokens, "the run has used %d of its %d tokens, and the next call needs about %d",
			used.Tokens, most, call.InputTokens))
	}
	most := s.Limits.MaxCost
	if most <= 0 {
		return call.Model, nil
	}
	if _, priced := s.price(call.Model); !priced {
		return "", fail(errorf(CodeMaxCost, "model %s has no price, so it cannot be held to a cost budget", call.Model))
	}
	const cheaperFrom = 0.8 // of the budget, so that some is left for the cheaper model to finish with
	total := func(model string) float64 {
		price, _ := s.price(model)
		return used.Cost + price.Of(provider.Usage{InputTokens: call.InputTokens})
	}
	model := call.Model
	if s.CheaperModel != "" && !slices.Contains(down, s.CheaperModel) && total(model) > cheaperFrom*most && total(s.CheaperModel) < total(model) {
		model = s.CheaperModel
	}
	if total(model) > most {
		return "", fail(errorf(CodeMaxCost, "the run has cost %.4g of its %.4g, and the next call would pass that", used.Cost, most))
	}
	return model, nil
}

// pause announces a wait, and waits.
func (r *Run) pause(ctx context.Context, announcement Event, wait time.Duration) error {
	announcement.WaitMS = wait.Milliseconds()
	r.emit(announcement)
	if err := r.writer.commit(); err != nil {
		return err
	}
	select {
	case <-time.After(wait):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
