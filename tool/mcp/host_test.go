package mcp_test

import (
	"encoding/json"
	"io"
	"strings"
	"testing"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/internal/testing/testcache"
	"github.com/rssrun/rssrun/provider/script"
	"github.com/rssrun/rssrun/tool"
)

func openHost(t *testing.T, secrets []string) *host.Host {
	h := must(host.Open(t.Context(), host.Options{StateDir: t.TempDir(), CacheDir: testcache.Dir(compileCache), Secrets: secrets}))
	t.Cleanup(func() { must(0, h.Close()) })
	return h
}

func use(name, arguments string) script.Turn {
	return script.Turn{Calls: []script.Call{{Name: "mcp__s__" + name, Arguments: arguments}}}
}

// follow returns a run's events as JSON, and the artifacts that they name.
func follow(t *testing.T, run *host.Run) (events string, artifacts []string) {
	for event, err := range run.Events(t.Context()) {
		if events += string(must(json.Marshal(must(event, err)))) + "\n"; event.Result != nil {
			artifacts = append(artifacts, event.Result.Artifacts...)
		}
	}
	_, _ = run.Wait() // the events say how it ended
	return events, artifacts
}

func TestTheHostJudgesRedactsAndCapsCalls(t *testing.T) {
	server := fake(t, "API_TOKEN", token)
	h, long := openHost(t, server.Secrets()), strings.Repeat(`a line\n`, 10_000)
	run := must(h.Start(t.Context(), host.Task{
		Prompt: "go", Tools: connect(t, server).Tools(),
		Provider: script.New(use("die", `{}`), use("env", `{}`), use("who", `[]`),
			use("reply", `{"result": {"content": [{"type": "text", "text": "`+long+`"}]}}`), script.Turn{Text: "done"}),
		Settings: host.Settings{Workspace: t.TempDir(), Model: "m", Policy: tool.Policy{Rules: []tool.Rule{{Verdict: tool.Deny, Tool: "mcp__s__d*"}}}},
	}))
	events, artifacts := follow(t, run)
	holds(t, events, "permission_denied", "API_TOKEN=", "!"+token, "invalid_arguments", "run.completed")
	holds(t, received(server), `!"die"`, `!"who"`)
	if len(artifacts) != 1 {
		t.Fatalf("got the artifacts %v", artifacts)
	}
	whole := must(h.Artifact(t.Context(), run.ID(), strings.TrimPrefix(artifacts[0], "artifact://")))
	defer whole.Close()
	if lines := strings.Count(string(must(io.ReadAll(whole))), "\n"); lines != 10_000 {
		t.Errorf("the artifact has %d lines", lines)
	}
}

func TestAResumedRunCallsANewServerOnce(t *testing.T) {
	server, h := fake(t), openHost(t, nil)
	model := script.New(use("who", `{"why": "asked"}`), script.Turn{Expect: "who in", Text: "done"})
	first := connect(t, server)
	run := must(h.Start(t.Context(), host.Task{
		Prompt: "go", Tools: first.Tools(), Provider: model,
		Settings: host.Settings{Workspace: t.TempDir(), Model: "m", Policy: tool.Policy{Mode: tool.AskMode}},
	}))
	events, _ := follow(t, run)
	holds(t, events, "approval.requested", `{\"why\": \"asked\"}`, "run.suspended")
	holds(t, received(server), "!tools/call")
	must(0, first.Close())

	events, _ = follow(t, must(h.Resume(t.Context(), run.ID(), host.Resumption{Provider: model, Tools: connect(t, server).Tools(), Decision: host.ApproveOnce})))
	holds(t, events, "run.completed")
	if count := strings.Count(received(server), `key":"`+run.ID()+"/"); count != 1 {
		t.Errorf("the server got %d calls with the run's key", count)
	}
}
