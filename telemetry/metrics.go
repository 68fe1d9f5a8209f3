package telemetry

import (
	"bytes"
	"cmp"
	"context"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/tool"
)

// Metrics counts what the runs of this process do. Give its Observe to
// [host.Options], and serve it at /metrics. Make one with [NewMetrics]. It is safe for concurrent
// use. Each label keeps its first 64 values, and counts later ones as "other".
type Metrics struct {
	// QueueDepth, if set before the first scrape, counts the runs that wait for a worker.
	QueueDepth func(context.Context) (int, error)

	families                                             []*family
	started, stopped, runFailures                        *family
	attempts, turns, modelFailures, modelTime, cacheHits *family
	toolCalls, toolFailures, toolTime                    *family
	truncations, tokens, cost                            *family

	mu                              sync.Mutex
	open                            inFlight[*pendingCalls]
	models, tools                   labels
	runCodes, modelCodes, toolCodes labels
}

// pendingCalls are what a run has begun and not finished.
type pendingCalls struct {
	attempts map[string]attempt // by thread
	tools    map[string]time.Time
}

// An attempt is a request to a model.
type attempt struct {
	model string // its label
	began time.Time
}

// NewMetrics returns metrics that are all at zero.
func NewMetrics() *Metrics {
	m := &Metrics{}
	add := func(kind, name, help string, labels ...string) *family {
		m.families = append(m.families, newFamily(kind, name, help, labels...))
		return m.families[len(m.families)-1]
	}
	m.started = add("counter", "rssrun_runs_started_total", "Runs started, submitted or forked, children included.")
	m.stopped = add("counter", "rssrun_runs_stopped_total", "Times that a run ended or was suspended.", "status")
	m.runFailures = add("counter", "rssrun_run_failures_total", "Runs that failed, or were suspended by a fault.", "code")
	m.attempts = add("counter", "rssrun_model_attempts_total", "Requests to a model, retries included.", "model")
	m.turns = add("counter", "rssrun_turns_total", "Answers that reached a thread.", "model")
	m.modelFailures = add("counter", "rssrun_model_failures_total", "Attempts that failed, and calls refused before one.", "model", "code")
	m.modelTime = add("histogram", "rssrun_model_duration_seconds", "Time of one attempt.", "model")
	m.cacheHits = add("counter", "rssrun_cache_hits_total", "Answers for which the provider read from its prompt cache.", "model")
	m.tokens = add("counter", "rssrun_tokens_total", "Tokens. The cache types are part of input, and reasoning of output.", "model", "type")
	m.cost = add("counter", "rssrun_cost_total", "Cost of the models that have a price.", "model")
	m.toolCalls = add("counter", "rssrun_tool_calls_total", "Tool calls with a result, except those never executed.", "tool")
	m.toolFailures = add("counter", "rssrun_tool_failures_total", "Tool calls that failed or were refused.", "tool", "code")
	m.toolTime = add("histogram", "rssrun_tool_duration_seconds", "Time from a tool call's start to its result.", "tool")
	m.truncations = add("counter", "rssrun_truncations_total", "Tool outputs, answers and conversations that were cut short.", "kind")

	m.started.add(0)
	for _, status := range []string{"completed", "failed", "cancelled", "suspended"} {
		m.stopped.add(0, status)
	}
	for _, kind := range []string{"tool_output", "answer", "context"} {
		m.truncations.add(0, kind)
	}
	return m
}

// Observe counts one new event. Totals in a run's last event and in
// agent.completed are left alone: each step was counted in the run that took it.
func (m *Metrics) Observe(_ context.Context, event host.Event) {
	m.mu.Lock()
	defer m.mu.Unlock()
	run, found := m.open.get(event)
	if !found || event.Type == host.RunResumed {
		run = &pendingCalls{attempts: map[string]attempt{}, tools: map[string]time.Time{}}
		delete(m.open.runs, event.RunID)
		found = false
	}
	switch event.Type {
	case host.RunStarted:
		m.started.add(1)
	case host.RunResumed:
		if event.From != "" {
			m.started.add(1)
		}
	case host.ModelRequested:
		m.beginAttempt(run, event)
	case host.ModelRetrying:
		m.endAttempt(run, event)
		m.beginAttempt(run, event)
	case host.ModelCompleted, host.ModelFailed:
		m.endAttempt(run, event)
	case host.ToolStarted:
		run.tools[event.CallID] = event.Time
	case host.ToolOutput:
		if event.Result.Truncated {
			m.truncations.add(1, "tool_output")
		}
	case host.ToolCompleted, host.ToolFailed:
		m.endToolCall(run, event)
	case host.RunCompleted, host.RunFailed, host.RunCancelled, host.RunSuspended:
		m.stopped.add(1, strings.TrimPrefix(string(event.Type), "run."))
		if event.Type == host.RunFailed || event.Type == host.RunSuspended && !planned(event.Error.Code) {
			m.runFailures.add(1, m.runCodes.intern(event.Error.Code))
		}
	}
	switch idle := len(run.attempts) == 0 && len(run.tools) == 0; {
	case idle || stops(event):
		delete(m.open.runs, event.RunID)
	case !found:
		m.open.add(event, run)
	}
}

func (m *Metrics) beginAttempt(run *pendingCalls, event host.Event) {
	model := m.models.intern(event.Model)
	run.attempts[event.Thread] = attempt{model, event.Time.Add(time.Duration(event.WaitMS) * time.Millisecond)}
	m.attempts.add(1, model)
}

func (m *Metrics) endAttempt(run *pendingCalls, event host.Event) {
	asked, seen := run.attempts[event.Thread]
	model := cmp.Or(asked.model, unknownLabel)
	if seen && !event.Time.Before(asked.began) {
		m.modelTime.observe(event.Time.Sub(asked.began), model)
	}
	delete(run.attempts, event.Thread)
	if event.Error != nil {
		m.modelFailures.add(1, model, m.modelCodes.intern(event.Error.Code))
	} else {
		m.turns.add(1, model)
	}
	if event.StopReason == provider.StopLength {
		m.truncations.add(1, "answer")
	}
	usage := event.Usage
	if usage == nil {
		return
	}
	if event.Window > 0 || event.Error != nil && event.Error.Window > 0 {
		m.truncations.add(1, "context")
	}
	m.tokens.add(float64(usage.InputTokens), model, "input")
	m.tokens.add(float64(usage.OutputTokens), model, "output")
	m.tokens.add(float64(usage.CachedTokens), model, "cache_read")
	m.tokens.add(float64(usage.CacheWriteTokens), model, "cache_write")
	m.tokens.add(float64(usage.ReasoningTokens), model, "reasoning")
	m.cost.add(usage.Cost, model)
	m.cacheHits.add(float64(min(usage.CachedTokens, 1)), model)
}

func (m *Metrics) endToolCall(run *pendingCalls, event host.Event) {
	code := cmp.Or(event.Error, &host.Error{}).Code
	if code == tool.NotExecuted {
		delete(run.tools, event.CallID)
		return
	}
	called := unknownLabel // names that a model makes up must not use up the labels
	if code != tool.UnknownTool {
		called = m.tools.intern(event.Name)
	}
	m.toolCalls.add(1, called)
	if event.Error != nil {
		m.toolFailures.add(1, called, m.toolCodes.intern(code))
	}
	if began, started := run.tools[event.CallID]; started {
		m.toolTime.observe(event.Time.Sub(began), called)
		delete(run.tools, event.CallID)
	}
}

// ServeHTTP writes the metrics in Prometheus's text format. It checks no token.
func (m *Metrics) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var page bytes.Buffer
	for _, f := range m.families {
		f.write(&page)
	}
	if m.QueueDepth != nil {
		// The other metrics matter most while the database is down.
		ctx, cancel := context.WithTimeout(r.Context(), 2*time.Second)
		defer cancel()
		if depth, err := m.QueueDepth(ctx); err == nil {
			queue := newFamily("gauge", "rssrun_queue_depth", "Runs that wait for a worker.")
			queue.add(float64(depth))
			queue.write(&page)
		}
	}
	w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
	_, _ = page.WriteTo(w)
}
