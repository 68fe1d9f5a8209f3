package host_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/provider"
)

// busy is a model that always calls a tool, and reports the given usage.
func busy(usage func(*provider.Request) provider.Usage) *model {
	return &model{Provider: providerFunc(func(_ context.Context, request *provider.Request) (*provider.Response, error) {
		call := provider.Part{Kind: provider.ToolCall, Name: "read_file", Arguments: fmt.Sprintf(`{"path":"a","offset":%d}`, request.Turn+1)}
		return &provider.Response{Message: &provider.Message{Parts: []provider.Part{call}}, Usage: usage(request)}, nil
	})}
}

func costing(input int) *model {
	return busy(func(*provider.Request) provider.Usage { return provider.Usage{InputTokens: input, OutputTokens: 10} })
}

func modelsOf(events story) string {
	var models []string
	for _, event := range events.of(host.ModelCompleted) {
		models = append(models, event.Model)
	}
	return strings.Join(models, " ")
}

func TestATokenBudgetStopsTheCallThatWouldPassIt(t *testing.T) {
	f := open(t)
	task := f.task()
	task.Provider, task.Settings.Limits.MaxTokens = costing(40_000), 100_000
	events := f.run(task)
	equal(t, []any{events.ending(), events.last().Usage.Total()}, []any{"max_tokens", 80_020})
}

func TestACostBudgetMovesToTheCheaperModelAndThenRefuses(t *testing.T) {
	f := open(t)
	task := f.task()
	task.Provider, task.Settings.Limits.MaxCost, task.Settings.CheaperModel = costing(1e6), 10, "small"
	_, err := f.Start(t.Context(), task)
	contains(t, err.Error(), "needs a price")

	task.Settings.Prices = map[string]provider.Price{"m": {Input: 3}, "small": {Input: 1.5}}
	events := f.run(task)
	equal(t, []any{events.ending(), modelsOf(events), events.last().Usage.Cost}, []any{"max_cost", "m m small small", 9.0})
}

func TestAnEmbeddersBudgetHasTheLastWord(t *testing.T) {
	answers := []host.Admission{{Wait: time.Millisecond}, {}, {Model: "small"}, {Refuse: "enough"}}
	var last host.Estimate
	f := open(t, func(options *host.Options) {
		options.Budget = func(_ context.Context, estimate host.Estimate) (answer host.Admission) {
			last, answer, answers = estimate, answers[0], answers[1:]
			return answer
		}
	})
	task := f.task()
	task.Provider = costing(5000)
	events := f.run(task)
	equal(t, []any{events.ending(), modelsOf(events), len(events.of(host.ModelWaiting)), last.Used.Total()}, []any{"budget", "m small", 1, 10_020})
	equal(t, last.InputTokens > 5000 && last.InputTokens < 5500, true)
}

func TestARateIsSharedBetweenHosts(t *testing.T) {
	f := open(t)
	other := open(t, func(options *host.Options) { *options = f.options })
	task := f.task(say("done"))
	task.Settings.Rate = host.Rate{Key: "shared", RequestsPerMinute: 1}
	equal(t, len(f.run(task).of(host.ModelWaiting)), 0)
	run := must(other.Start(t.Context(), task))
	events := other.follow(run, func(event host.Event) {
		if event.Type == host.ModelWaiting {
			run.Stop()
		}
	})
	equal(t, []any{events.ending(), len(requestsOf(task))}, []any{"cancelled", 1})
}

func TestFallbacksServeWhileAModelIsUnavailable(t *testing.T) {
	f := open(t)
	task := f.task(use("nope", "{}"), say("done"))
	asked := ""
	task.Settings.Fallbacks = []string{"broke", "spare"}
	task.Provider = failing(task.Provider, &asked, map[string]provider.ErrorKind{"m": provider.Overloaded, "broke": provider.Quota})
	equal(t, []string{modelsOf(f.run(task)), asked}, []string{"spare spare", " m m broke spare spare"})
}

func TestAServerThatDropsTheFrontGivesAwayItsWindow(t *testing.T) {
	f := open(t)
	f.write("a", strings.Repeat("some words on a line\n", 400))
	task := f.puppet(strings.Repeat(`{"op":"provider.call"},{"op":"tool.dispatch"},`, 4) + `{"op":"thread.measure"}`)
	for limit, want := range map[int]float64{4096: 4096, 1 << 30: 0} {
		task.Provider = busy(func(request *provider.Request) provider.Usage {
			return provider.Usage{InputTokens: min(1000+2500*request.Turn, limit)}
		})
		measured := f.run(task).replies()[8]
		equal(t, []any{measured["window"], measured["tokens"].(float64) > 9000}, []any{want, true})
	}
}

func TestUsageThatNobodyCountedIsMarkedAsEstimated(t *testing.T) {
	f := open(t)
	task := f.task()
	task.Provider, task.Settings.Limits.MaxTurns = busy(func(*provider.Request) provider.Usage { return provider.Usage{} }), 1
	usage := f.run(task).last().Usage
	equal(t, usage.Estimated && usage.InputTokens > 500, true)
}

// failing is a model that refuses some names, and notes each that it is asked for.
func failing(played provider.Provider, asked *string, kinds map[string]provider.ErrorKind) provider.Provider {
	return providerFunc(func(ctx context.Context, request *provider.Request) (*provider.Response, error) {
		*asked += " " + request.Model
		if kind := kinds[request.Model]; kind != "" {
			return nil, &provider.Error{Kind: kind}
		}
		return played.Complete(ctx, request, func(provider.Delta) {})
	})
}

func TestAFallbackThatWouldPassTheCostBudgetIsSkipped(t *testing.T) {
	f := open(t)
	for fallbacks, want := range map[string][]string{"dear spare": {"completed", " m spare"}, "dear": {"quota", " m"}} {
		task, asked := f.task(say("done")), ""
		task.Provider = failing(task.Provider, &asked, map[string]provider.ErrorKind{"m": provider.Quota})
		task.Settings.Fallbacks, task.Settings.Limits.MaxCost = strings.Fields(fallbacks), 0.01
		task.Settings.Prices = map[string]provider.Price{"": {Input: 0.1}, "dear": {Input: 900}}
		events := f.run(task)
		equal(t, []string{events.ending(), asked}, want)
		if last := events.last(); last.Error != nil {
			equal(t, last.Type, host.RunSuspended)
			contains(t, last.Error.Message, "dear would pass the cost budget")
		}
	}
}

func TestAnEmbeddersBudgetIsAskedBeforeEachAttempt(t *testing.T) {
	var admitted, asked string
	f := open(t, func(options *host.Options) {
		options.Budget = func(_ context.Context, estimate host.Estimate) host.Admission {
			admitted += " " + estimate.Model
			return host.Admission{Refuse: map[string]string{"dear": "too dear"}[estimate.Model]}
		}
	})
	task := f.task(say("done"))
	task.Provider, task.Settings.Fallbacks = failing(task.Provider, &asked, map[string]provider.ErrorKind{"m": provider.Overloaded}), []string{"dear"}
	events := f.run(task)
	equal(t, []any{events.ending(), admitted, asked, len(events.of(host.ModelFailed))}, []any{"budget", " m m dear", " m m", 1})
}

func TestARetryWaitsForTheSharedRate(t *testing.T) {
	f := open(t)
	task, asked := f.task(), ""
	task.Provider = failing(nil, &asked, map[string]provider.ErrorKind{"m": provider.Overloaded})
	task.Settings.Rate = host.Rate{Key: "shared", RequestsPerMinute: 1}
	run := must(f.Start(t.Context(), task))
	events := f.follow(run, func(event host.Event) {
		if event.Type == host.ModelWaiting {
			run.Stop()
		}
	})
	equal(t, []string{events.ending(), asked}, []string{"cancelled", " m"})
}
