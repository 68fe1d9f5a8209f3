package telemetry_test

import (
	"context"
	"sync"
	"testing"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/internal/testing/testcache"
	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/provider/script"
	"github.com/rssrun/rssrun/telemetry"
	"github.com/rssrun/rssrun/tool"
)

var compileCache string

func TestMain(m *testing.M) { testcache.Main(m, &compileCache) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func open(t *testing.T, tracer *telemetry.Tracer, state string, observe func(context.Context, host.Event)) *host.Host {
	h := must(tracer.Open(t.Context(), host.Options{StateDir: state, CacheDir: compileCache, Observe: observe}))
	t.Cleanup(func() { h.Close() })
	return h
}

func finish(run *host.Run, err error) host.Event { return must(must(run, err).Wait()) }

// A model fails its very first attempt, and bills 100 tokens in, 40 of them cached, and 10 out for each answer.
type model struct {
	script *script.Provider
	failed sync.Once
}

func (m *model) Complete(ctx context.Context, request *provider.Request, stream func(provider.Delta)) (_ *provider.Response, err error) {
	m.failed.Do(func() { err = &provider.Error{Kind: provider.RateLimit, Message: "PRIVATE"} })
	if err != nil {
		return nil, err
	}
	response, err := m.script.Complete(ctx, request, stream)
	if err == nil {
		response.Usage = provider.Usage{InputTokens: 100, CachedTokens: 40, OutputTokens: 10}
	}
	return response, err
}

func call(name, arguments string) []script.Call {
	return []script.Call{{Name: name, Arguments: arguments}}
}

// errand has 4 answers in its top run and 2 in a child, which waits for an approval.
func errand(t *testing.T) host.Task {
	return host.Task{
		Prompt: "PRIVATE prompt",
		Provider: &model{script: script.New(
			script.Turn{Calls: call("PRIVATE_tool", `{}`)},
			script.Turn{Calls: call("read_file", `{"path":"PRIVATE"}`)},
			script.Turn{Calls: call("agent", `{"prompt":"PRIVATE job"}`)},
			script.Turn{Agent: "a1", Calls: call("write_file", `{"path":"note","content":"PRIVATE"}`)},
			script.Turn{Agent: "a1", Calls: call("submit", `{"summary":"PRIVATE report"}`)},
			script.Turn{Text: "PRIVATE answer"},
		)},
		Settings: host.Settings{
			Workspace: t.TempDir(), Model: "m", Policy: tool.Policy{Mode: tool.AskMode}, Labels: map[string]string{"provider": "openai-responses"},
		},
	}
}

// runErrand starts the errand on one host, and approves it on a second, as another process would.
func runErrand(ctx context.Context, t *testing.T, newHost func(state string) *host.Host) (*host.Host, host.Event) {
	t.Helper()
	state, task := t.TempDir(), errand(t)
	last := finish(newHost(state).Start(ctx, task))
	if last.Type != host.RunSuspended || last.Error.Code != host.CodeApproval {
		t.Fatalf("the run stopped with %s: %v", last.Type, last.Error)
	}
	h := newHost(state)
	if last = finish(h.Resume(ctx, last.RunID, host.Resumption{Provider: task.Provider, Decision: host.ApproveOnce})); last.Type != host.RunCompleted {
		t.Fatalf("the run ended with %s: %v", last.Type, last.Error)
	}
	return h, last
}
