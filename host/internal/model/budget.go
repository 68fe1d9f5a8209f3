package model

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/rssrun/rssrun/host/api"
	"github.com/rssrun/rssrun/host/internal/fault"
	"github.com/rssrun/rssrun/host/internal/settings"
	"github.com/rssrun/rssrun/host/internal/state"
	"github.com/rssrun/rssrun/provider"
)

// affordable drops the fallbacks that would pass the cost budget, so that an
// outage leaves the run resumable rather than ending it.
func (c *Caller) affordable(models []string, inputTokens int) (kept, dropped []string) {
	given := &c.Log.State.Settings
	for _, model := range models {
		_, err := afford(given, api.Estimate{Model: model, InputTokens: inputTokens}, c.Log.State.Committed(), nil)
		if err == nil || model == given.Model || len(models) == 1 {
			kept = append(kept, model)
		} else {
			dropped = append(dropped, model)
		}
	}
	return kept, dropped
}

// permit decides whether, when and with which model an attempt may go ahead.
func (c *Caller) permit(ctx context.Context, thread, model string, inputTokens int, down []string) (string, error) {
	estimate := api.Estimate{RunID: c.Log.RunID, Model: model, InputTokens: inputTokens, Used: c.Log.State.Usage}
	var err error
	if estimate.Model, err = afford(&c.Log.State.Settings, estimate, c.Log.State.Committed(), down); err != nil {
		return "", err
	}
	if estimate.Model, err = c.askBudget(ctx, thread, estimate); err != nil {
		return "", err
	}
	wait, err := c.pace(1, inputTokens)
	if err == nil && wait > 0 {
		err = c.pause(ctx, api.Event{Type: api.ModelWaiting, Thread: thread}, wait)
	}
	return estimate.Model, err
}

// askBudget waits for as long as the embedder's budget says, and returns the model to use.
func (c *Caller) askBudget(ctx context.Context, thread string, estimate api.Estimate) (string, error) {
	if c.Budget == nil {
		return estimate.Model, nil
	}
	for {
		admission, err := fault.Contain(ctx, "it", fault.Grace, func() (api.Admission, error) { return c.Budget(ctx, estimate), nil })
		switch {
		case ctx.Err() != nil:
			return "", context.Cause(ctx)
		case err != nil:
			return "", fault.Suspend(fault.New(api.CodeInternal, "the budget failed: %v", err))
		case admission.Refuse != "":
			return "", fault.Fail(fault.New(api.CodeBudget, "%s", admission.Refuse))
		case admission.Wait <= 0:
			return cmp.Or(admission.Model, estimate.Model), nil
		}
		if err := c.pause(ctx, api.Event{Type: api.ModelWaiting, Thread: thread}, admission.Wait); err != nil {
			return "", err
		}
	}
}

// afford holds a call to the run's token and cost budgets, and returns the model to use.
// The cheaper model does not take over if it is one of those that are down.
func afford(s *api.Settings, call api.Estimate, used state.Allowance, down []string) (string, error) {
	if most := s.Limits.MaxTokens; most > 0 && used.Tokens+call.InputTokens > most {
		return "", fault.Fail(fault.New(api.CodeMaxTokens, "the run has used %d of its %d tokens, and the next call needs about %d",
			used.Tokens, most, call.InputTokens))
	}
	most := s.Limits.MaxCost
	if most <= 0 {
		return call.Model, nil
	}
	if _, priced := settings.Price(s, call.Model); !priced {
		return "", fault.Fail(fault.New(api.CodeMaxCost, "model %s has no price, so it cannot be held to a cost budget", call.Model))
	}
	const cheaperFrom = 0.8 // of the budget, so that some is left for the cheaper model to finish with
	total := func(model string) float64 {
		price, _ := settings.Price(s, model)
		return used.Cost + price.Of(provider.Usage{InputTokens: call.InputTokens})
	}
	model := call.Model
	if s.CheaperModel != "" && !slices.Contains(down, s.CheaperModel) && total(model) > cheaperFrom*most && total(s.CheaperModel) < total(model) {
		model = s.CheaperModel
	}
	if total(model) > most {
		return "", fault.Fail(fault.New(api.CodeMaxCost, "the run has cost %.4g of its %.4g, and the next call would pass that", used.Cost, most))
	}
	return model, nil
}

// pause announces a wait, and waits.
func (c *Caller) pause(ctx context.Context, announcement api.Event, wait time.Duration) error {
	announcement.WaitMS = wait.Milliseconds()
	c.Log.Emit(announcement)
	if err := c.Log.Commit(); err != nil {
		return err
	}
	select {
	case <-time.After(wait):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// pace books requests and tokens against the shared rate, and returns how long
// to wait before using them. Negative tokens give back what was overestimated.
func (c *Caller) pace(requests, tokens int) (wait time.Duration, err error) {
	rate := c.Log.State.Settings.Rate
	book := func(what string, amount, perMinute int) {
		if perMinute <= 0 || amount == 0 || err != nil {
			return
		}
		var backlog time.Duration
		share := min(float64(amount)/float64(perMinute), 1) // one call cannot hold up everyone for long
		backlog, err = c.Pacer.Pace(context.Background(), what+" "+rate.Key, time.Duration(share*float64(time.Minute)))
		wait = max(wait, backlog-time.Minute)
	}
	book("requests", requests, rate.RequestsPerMinute)
	book("tokens", tokens, rate.TokensPerMinute)
	if err != nil {
		return 0, fault.Suspend(fault.New(api.CodeInternal, "the shared rate cannot be read: %v", err))
	}
	return wait, nil
}

// usageOf prices an answer, and falls back on an estimate when the server counted nothing.
func usageOf(s *state.State, model string, sent state.Gauge, response *provider.Response) provider.Usage {
	const most = 1 << 40 // whatever a server claims, sums cannot overflow or shrink a budget
	usage := response.Usage
	for _, count := range []*int{&usage.InputTokens, &usage.OutputTokens, &usage.CachedTokens, &usage.CacheWriteTokens, &usage.ReasoningTokens} {
		*count = min(max(*count, 0), most)
	}
	if usage.Total() == 0 {
		usage = provider.Usage{InputTokens: s.Gauge.Billed(sent.Bytes), OutputTokens: state.Size(response.Message)/state.BytesPerToken + 1, Estimated: true}
	}
	price, _ := settings.Price(&s.Settings, model)
	usage.Cost = price.Of(usage)
	return usage
}
