package host_test

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/provider"
)

// batchOf is the moves that ask n questions, "q1" on thread t1 and so on, in one batch.
func batchOf(n, concurrency int, options string) string {
	var moves, calls []string
	for i := 1; i <= n; i++ {
		moves = append(moves, fmt.Sprintf(`{"op":"thread.new","messages":[{"role":"user","text":"q%d"}]}`, i))
		calls = append(calls, fmt.Sprintf(`{%s"thread":"t%d"}`, options, i))
	}
	return fmt.Sprintf(`%s,{"op":"provider.batch","concurrency":%d,"calls":[%s]}`, strings.Join(moves, ","), concurrency, strings.Join(calls, ","))
}

// echo repeats each question, for 10 tokens in and 90 out, unless hear fails.
func echo(hear func(ctx context.Context, question string) error) *model {
	return &model{Provider: providerFunc(func(ctx context.Context, request *provider.Request) (*provider.Response, error) {
		question := request.Messages[0].Text()
		if err := hear(ctx, question); err != nil {
			return nil, err
		}
		return &provider.Response{Message: provider.NewText(provider.Assistant, question), Usage: provider.Usage{InputTokens: 10, OutputTokens: 90}}, nil
	})}
}

// results lists the text or the error's code of each result in the puppet's last reply.
func (s story) results() string {
	replies := s.replies()
	var told []string
	for _, each := range replies[len(replies)-1]["results"].([]any) {
		if result := each.(map[string]any); result["ok"] == true {
			told = append(told, result["text"].(string))
		} else {
			told = append(told, result["error"].(map[string]any)["code"].(string))
		}
	}
	return strings.Join(told, " ")
}

// mostAtOnce is the most model calls that were under way together.
func (s story) mostAtOnce() (most int) {
	open := 0
	for _, event := range s {
		switch event.Type {
		case host.ModelRequested:
			open++
		case host.ModelCompleted, host.ModelFailed:
			open--
		}
		most = max(most, open)
	}
	return most
}

func TestABatchKeepsItsOrderAndItsBound(t *testing.T) {
	f := open(t)
	task, lastAsked := f.puppet(batchOf(6, 2, `"handle":["bad_request"],`)), make(chan struct{})
	task.Provider = echo(func(_ context.Context, question string) error {
		switch question {
		case "q1":
			<-lastAsked
		case "q3":
			return &provider.Error{Kind: provider.BadRequest, Message: "no"}
		case "q6":
			close(lastAsked)
		}
		return nil
	})
	events := f.run(task)
	equal(t, []any{events.results(), events.mostAtOnce(), events.last().Turns}, []any{"q1 q2 bad_request q4 q5 q6", 2, 5})
}

func TestABatchRefusesOnlyWhatIsWrong(t *testing.T) {
	f := open(t)
	events := f.run(f.puppet(`{"op":"provider.batch","calls":[{},{"thread":"main"}]},{"op":"provider.batch","calls":[{}],"concurrency":-1},
		{"op":"provider.batch","calls":[]},{"op":"provider.batch","calls":[{},{"thread":"t9"}]}`, say("hi")))
	equal(t, []string{codes(events.replies()), events.results()}, []string{"invalid_request invalid_request ok ok", "hi not_found"})
}

func TestAScriptAnswersABatchInOrder(t *testing.T) {
	f := open(t)
	equal(t, f.run(f.puppet(ask+","+batchOf(3, 0, ""), say("first"), say("a"), say("b"), say("c"))).results(), "a b c")
}

func TestASuspendedBatchAsksOnlyForWhatIsMissing(t *testing.T) {
	f := open(t)
	task, failed := f.puppet(batchOf(5, 3, `"handle":["bad_request"],`)), make(chan struct{})
	var mended atomic.Bool
	task.Provider = echo(func(_ context.Context, question string) error {
		switch {
		case question == "q1":
			return &provider.Error{Kind: provider.BadRequest, Message: "no"}
		case question == "q4" && !mended.Swap(true):
			return &provider.Error{Kind: provider.Auth, Message: "the key has expired"}
		}
		<-failed
		return nil
	})
	suspended := f.follow(must(f.Start(t.Context(), task)), func(event host.Event) {
		if event.Type == host.ModelFailed && event.Thread == "t4" {
			close(failed)
		}
	})
	equal(t, []any{suspended.ending(), suspended.last().Turns, len(requestsOf(task))}, []any{"auth", 2, 4})
	events := f.resume(suspended[0].RunID, again(task))
	equal(t, []any{events.results(), len(requestsOf(task))}, []any{"bad_request q2 q3 q4 q5", 6})

	// A fork from the middle keeps the answers so far, and closes the calls that were under way.
	fork := f.follow(must(f.Fork(t.Context(), events[0].RunID, events.of(host.ModelCompleted)[0].Seq, again(task))), nil)
	equal(t, []any{fork.results(), len(requestsOf(task)), fork.last().Turns}, []any{"bad_request q2 q3 q4 q5", 9, 4})
}

func TestBudgetsHoldWithCallsUnderWay(t *testing.T) {
	for ending, limits := range map[string]host.Limits{"max_turns": {MaxTurns: 3}, "max_tokens": {MaxTokens: 300}, "max_cost": {MaxCost: 300}, host.CodeBudget: {}} {
		f := open(t, func(options *host.Options) {
			options.Budget = func(_ context.Context, call host.Estimate) (admission host.Admission) {
				if ending == host.CodeBudget && call.Used.Total()+call.InputTokens > 300 {
					admission.Refuse = "enough"
				}
				return admission
			}
		})
		task := f.puppet(batchOf(10, 10, `"tools":[],"max_output_tokens":200,`))
		task.Provider, task.Settings.Limits = echo(func(context.Context, string) error { return nil }), limits
		task.Settings.Prices = map[string]provider.Price{"m": {Input: 1e6, Output: 1e6}}
		events := f.run(task)
		equal(t, []any{events.ending(), len(requestsOf(task)), events.last().Usage.Total()}, []any{ending, 3, 300})
	}
}

func TestAStopEndsEveryCallOfABatch(t *testing.T) {
	f := open(t)
	var asked sync.WaitGroup
	asked.Add(3)
	task := f.puppet(batchOf(9, 3, ""))
	task.Provider = echo(func(ctx context.Context, _ string) error {
		asked.Done()
		<-ctx.Done()
		return ctx.Err()
	})
	run := must(f.Start(t.Context(), task))
	asked.Wait()
	run.Stop()
	events := f.follow(run, nil)
	equal(t, []any{events.ending(), len(events.of(host.ModelFailed)), len(requestsOf(task))}, []any{"cancelled", 3, 3})
}
