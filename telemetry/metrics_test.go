package telemetry_test

import (
	"context"
	"errors"
	"fmt"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/provider/script"
	"github.com/rssrun/rssrun/telemetry"
	"github.com/rssrun/rssrun/tool"
)

// scrape also checks the page's syntax, and that it has each wanted line.
func scrape(t *testing.T, metrics *telemetry.Metrics, want ...string) string {
	t.Helper()
	answer := httptest.NewRecorder()
	metrics.ServeHTTP(answer, httptest.NewRequest("GET", "/metrics", nil))
	page := answer.Body.String()
	wellFormed := regexp.MustCompile(`^(# (HELP|TYPE) \w+ .+|\w+(\{\w+="[^"\\]+"(,\w+="[^"\\]+")*\})? [0-9.e+-]+)\n$`)
	for line := range strings.Lines(page) {
		if !wellFormed.MatchString(line) {
			t.Errorf("malformed: %q", line)
		}
	}
	for _, line := range want {
		if !strings.Contains(page, "\nrssrun_"+line+"\n") {
			t.Errorf("no %s among %q", line, regexp.MustCompile(`(?m)^rssrun_`+line[:strings.IndexAny(line, "{ ")]+`.*`).FindAllString(page, 10))
		}
	}
	return page
}

func TestEachStepCountsOnceThroughAResumeAReplayAndAFork(t *testing.T) {
	metrics := telemetry.NewMetrics()
	h, last := runErrand(t.Context(), t, func(state string) *host.Host { return open(t, nil, state, metrics.Observe) })
	steps := []string{
		`model_attempts_total{model="m"} 7`,
		`model_duration_seconds_count{model="m"} 7`,
		`model_failures_total{model="m",code="` + string(provider.RateLimit) + `"} 1`,
		`turns_total{model="m"} 6`,
		`cache_hits_total{model="m"} 6`,
		fmt.Sprintf(`tokens_total{model="m",type="input"} %d`, last.Usage.InputTokens),
		`tokens_total{model="m",type="output"} 60`,
		`tool_calls_total{tool="write_file"} 1`,
		`tool_duration_seconds_count{tool="write_file"} 1`,
		`tool_failures_total{tool="unknown",code="unknown_tool"} 1`,
	}
	before := scrape(t, metrics, append(steps, `runs_started_total 2`, `runs_stopped_total{status="completed"} 2`)...)

	must(h.Replay(t.Context(), must(h.Recording(t.Context(), last.RunID)), nil))
	if after := scrape(t, metrics); after != before {
		t.Errorf("a replay moved the metrics:\n%s", after)
	}
	finish(h.Fork(t.Context(), last.RunID, last.Seq, host.Resumption{Provider: script.New()}))
	scrape(t, metrics, append(steps, `runs_started_total 3`)...)
}

func TestTruncationsAndFailuresAreCounted(t *testing.T) {
	metrics := telemetry.NewMetrics()
	long := tool.Func("long", "Says a lot", func(context.Context, struct{}) (string, error) { return strings.Repeat("word\n", 50_000), nil })
	finish(open(t, nil, t.TempDir(), metrics.Observe).Start(t.Context(), host.Task{
		Prompt: "go", Tools: []tool.Tool{long}, Settings: host.Settings{Workspace: t.TempDir(), Model: "m"},
		Provider: script.New(script.Turn{Calls: call("long", `{}`)}, script.Turn{Text: "It was", StopReason: provider.StopLength}, script.Turn{Error: provider.Auth}),
	}))
	scrape(t, metrics, `truncations_total{kind="tool_output"} 1`, `truncations_total{kind="answer"} 1`,
		`model_attempts_total{model="m"} 3`, `turns_total{model="m"} 2`, `run_failures_total{code="`+string(provider.Auth)+`"} 1`)
}

func TestChosenNamesCannotBreakOrSwellThePage(t *testing.T) {
	metrics := telemetry.NewMetrics()
	observe := func(from, to int) int {
		for i := from; i < to; i++ {
			name := fmt.Sprint(i, "\"} 1\nforged{a=\\\xff", strings.Repeat("é", 500))
			for _, kind := range []host.EventType{host.ModelRequested, host.ModelFailed, host.ToolFailed, host.RunFailed} {
				metrics.Observe(t.Context(), host.Event{RunID: "r", Time: time.Now(), Type: kind, Model: name, Name: name, Error: &host.Error{Code: name}})
			}
		}
		return strings.Count(scrape(t, metrics), "\n")
	}
	if few, many := observe(0, 100), observe(100, 1000); many != few {
		t.Errorf("the page grew from %d lines to %d", few, many)
	}
	scrape(t, metrics, `model_attempts_total{model="other"} 936`)
}

func TestAnUnknownQueueDepthIsLeftOut(t *testing.T) {
	metrics := telemetry.NewMetrics()
	var failure error
	metrics.QueueDepth = func(context.Context) (int, error) { return 3, failure }
	scrape(t, metrics, "queue_depth 3")
	failure = errors.New("the database is down")
	if page := scrape(t, metrics, "runs_started_total 0"); strings.Contains(page, "queue_depth") {
		t.Error(page)
	}
}

func TestInterleavedCallsAreTimedByThread(t *testing.T) {
	metrics, start := telemetry.NewMetrics(), time.Now()
	for i, event := range []host.Event{
		{Type: host.ModelRequested, Thread: "t1", Model: "slow"},
		{Type: host.ModelRequested, Thread: "t2", Model: "fast"},
		{Type: host.ModelCompleted, Thread: "t2"},
		{Type: host.ModelCompleted, Thread: "t1"},
	} {
		event.RunID, event.Time = "run", start.Add(time.Duration(i)*time.Second)
		metrics.Observe(t.Context(), event)
	}
	scrape(t, metrics, `model_duration_seconds_sum{model="slow"} 3`, `model_duration_seconds_sum{model="fast"} 1`)
}
