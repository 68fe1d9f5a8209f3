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
	"github.com/rssrun/rssrun/provider/catalog"
)

// assumedOutput stands for the longest answer of a model that has no known cap.
const assumedOutput = 8192

// mostTokens keeps sums from overflowing, whatever cap a loop gives or count a server claims.
const mostTokens = 1 << 40

// affordable drops the fallbacks that would pass the cost budget, so that an
// outage leaves the run resumable rather than ending it.
func (c *Caller) affordable(models []string, inputTokens int) (kept, dropped []string) {
	for _, model := range models {
		chosen, err := c.choose(model, inputTokens, nil)
		if err == nil {
			err = c.Log.Budget().Check(c.charge(chosen, provider.Usage{InputTokens: inputTokens}))
		}
		if err == nil || model == c.Log.State.Settings.Model || len(models) == 1 {
			kept = append(kept, model)
		} else {
			dropped = append(dropped, model)
		}
	}
	if len(kept) == 0 { // no budget is left for any, as permit will say
		return models, nil
	}
	return kept, dropped
}

// charge is what a call of this size takes from the budgets.
func (c *Caller) charge(model string, size provider.Usage) state.Allowance {
	price, _ := settings.Price(&c.Log.State.Settings, model)
	return state.Allowance{Turns: 1, Tokens: size.Total(), Cost: price.Of(size)}
}

// choose returns the model to use under the run's cost budget.
// The cheaper model does not take over if it is one of those that are down.
func (c *Caller) choose(model string, inputTokens int, down []string) (string, error) {
	s := &c.Log.State.Settings
	if s.Limits.MaxCost <= 0 {
		return model, nil
	}
	if _, priced := settings.Price(s, model); !priced {
		return "", fault.Fail(fault.New(api.CodeMaxCost, "model %s has no price, so it cannot be held to a cost budget", model))
	}
	const cheaperFrom = 0.8 // of the budget, so that some is left for the cheaper model to finish with
	cost := func(model string) float64 { return c.charge(model, provider.Usage{InputTokens: inputTokens}).Cost }
	if s.CheaperModel != "" && !slices.Contains(down, s.CheaperModel) && cost(s.CheaperModel) < cost(model) && c.Log.Budget().CostShare(cost(model)) > cheaperFrom {
		return s.CheaperModel, nil
	}
	return model, nil
}

// permit decides whether, when and with which model an attempt may go ahead, and leaves it with a
// hold on the budgets. size has the estimate of its input, and the cap on its output, if any.
func (c *call) permit(ctx context.Context, wanted string, size provider.Usage, down []string) (string, error) {
	for {
		model, err := c.choose(wanted, size.InputTokens, down)
		if err = cmp.Or(context.Cause(c.batch.halted), err); err != nil {
			return "", err
		}
		used := c.Log.State.Usage
		used.Add(c.batch.held)
		retry, err := c.hold(model, size)
		var admission api.Admission
		if err == nil && retry == nil {
			admission, err = c.askBudget(ctx, api.Estimate{RunID: c.Log.RunID, Model: model, InputTokens: size.InputTokens, Used: used})
		}
		switch {
		case err != nil:
		case retry != nil:
			err = c.holdBack(retry)
		case admission.Refuse != "" && c.batch.holding > 1: // the others may use less than was counted
			c.endHold()
			err = c.holdBack(c.batch.returned)
		case admission.Refuse != "":
			err = fault.Fail(fault.New(api.CodeBudget, "%s", admission.Refuse))
		case admission.Wait > 0:
			c.endHold()
			err = c.pause(api.Event{Type: api.ModelWaiting, Thread: c.thread}, admission.Wait)
		default:
			return cmp.Or(admission.Model, model), c.keepToRate(size.InputTokens)
		}
		if err != nil {
			return "", err
		}
	}
}

// hold counts the call at its largest until endHold, or returns a channel that says when to try again.
func (c *call) hold(model string, size provider.Usage) (retry <-chan struct{}, err error) {
	_, listed := catalog.Limits(c.Log.State.Settings.Service, model)
	size.OutputTokens = min(cmp.Or(size.OutputTokens, listed, assumedOutput), mostTokens)
	largest := c.charge(model, size)
	if retry, err = c.Log.Budget().Hold(c.charge(model, provider.Usage{InputTokens: size.InputTokens}), largest); retry != nil || err != nil {
		return retry, err
	}
	b := c.batch
	count := func(sign int) {
		b.held.Add(provider.Usage{InputTokens: sign * size.InputTokens, OutputTokens: sign * size.OutputTokens, Cost: float64(sign) * largest.Cost})
		if b.holding += sign; b.holding == 0 {
			b.held = provider.Usage{}
		}
	}
	count(1)
	c.release = func() {
		count(-1)
		c.Log.Budget().Release(largest)
	}
	return nil, nil
}

func (c *call) endHold() {
	if c.release != nil {
		c.release()
		c.release = nil
	}
}

// holdBack waits for room in a budget. The batch starts no further call meanwhile.
func (c *call) holdBack(retry <-chan struct{}) error {
	c.batch.heldBack++
	defer func() { c.batch.heldBack-- }()
	return awaitSignal(c, retry)
}

// askBudget consults the embedder's budget, if there is one.
func (c *Caller) askBudget(ctx context.Context, estimate api.Estimate) (admission api.Admission, err error) {
	if c.Budget == nil {
		return admission, nil
	}
	admission, err = fault.Contain(ctx, "it", fault.Grace, func() (api.Admission, error) { return c.Budget(ctx, estimate), nil })
	switch {
	case ctx.Err() != nil:
		err = context.Cause(ctx)
	case err != nil:
		err = fault.Suspend(fault.New(api.CodeInternal, "the budget failed: %v", err))
	}
	return admission, err
}

func (c *call) keepToRate(inputTokens int) error {
	wait, err := c.pace(1, inputTokens)
	if err != nil || wait <= 0 {
		return err
	}
	return c.pause(api.Event{Type: api.ModelWaiting, Thread: c.thread}, wait)
}

// pause announces a wait, and waits.
func (c *call) pause(announcement api.Event, wait time.Duration) error {
	announcement.WaitMS = wait.Milliseconds()
	c.Log.Emit(announcement)
	if err := c.Log.Commit(); err != nil {
		c.batch.halt(err)
		return err
	}
	return awaitSignal(c, time.After(wait))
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
	usage := bounded(response.Usage)
	if usage.Total() == 0 {
		usage = provider.Usage{InputTokens: s.Gauge.Billed(sent.Bytes), OutputTokens: state.Size(response.Message)/state.BytesPerToken + 1, Estimated: true}
	}
	price, _ := settings.Price(&s.Settings, model)
	usage.Cost = price.Of(usage)
	return usage
}

// bounded keeps a server's counts from overflowing or shrinking a budget.
func bounded(usage provider.Usage) provider.Usage {
	for _, count := range []*int{&usage.InputTokens, &usage.OutputTokens, &usage.CachedTokens, &usage.CacheWriteTokens, &usage.ReasoningTokens} {
		*count = min(max(*count, 0), mostTokens)
	}
	return usage
}
