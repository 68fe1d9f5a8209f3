package host_test

import (
	"archive/zip"
	"bytes"
	"context"
	"encoding/json"
	"io/fs"
	"regexp"
	"strings"
	"testing"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/internal/redact"
	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/provider/script"
	"github.com/rssrun/rssrun/tool"
)

const fileSecret = "q7Zk2mVw9XbT4rLp8NdC"

func markersIn(value any) []string {
	return regexp.MustCompile(redact.MarkerPattern).FindAllString(string(must(json.Marshal(value))), -1)
}

// copying is a model that puts the first marker that it has seen where a call says MARKER.
func copying(task host.Task) host.Task {
	scripted := task.Provider.(*model)
	turns := scripted.Provider
	scripted.Provider = providerFunc(func(ctx context.Context, request *provider.Request) (*provider.Response, error) {
		response, err := turns.Complete(ctx, request, func(provider.Delta) {})
		if seen := markersIn(request.Messages); err == nil && seen != nil {
			for i, part := range response.Message.Parts {
				response.Message.Parts[i].Arguments = strings.ReplaceAll(part.Arguments, "MARKER", seen[0])
			}
		}
		return response, err
	})
	return task
}

func (f *fixture) approve(task host.Task, id string) story {
	return f.follow(must(f.Resume(f.Context(), id, host.Resumption{Provider: task.Provider, Decision: host.ApproveOnce})), nil)
}

func TestNoToolWithAnEffectIsGivenAMarker(t *testing.T) {
	const marker = "[REDACTED:rss-0123abcd]"
	f, calls := open(t), 0
	escaped := `\u005b\u0052EDACTED:rss-0123abcd]`
	task := f.puppet(`{"op":"provider.call"}, {"op":"tool.dispatch"}, {"op":"tool.call","name":"save","arguments":{"a":"`+marker+`"}}`, use(
		"save", `{"a":[{"b":"x`+escaped+`"}]}`, "save", `{"`+marker+`":1}`, "save", `{"json":`+string(must(json.Marshal(`"`+escaped+`"`)))+`}`,
		"terminal", shell(`sed -i 's/x/\[REDACTED:rss-0123abcd\]/' a`), "terminal", `{"argv":["tee","a"],"stdin":"`+marker+`"}`,
		"process", `{"action":"write","process_id":"p1","data":"`+marker+`"}`, "write_file", `{"path":"`+marker+`","content":""}`,
		"search_files", `{"pattern":"`+marker[1:22]+`"}`, "save", `{"a":"[REDACTED]"}`))
	task.Tools = []tool.Tool{custom("save", func(context.Context) tool.Result { calls++; return tool.Success("saved") })}
	failed := f.run(task).of(host.ToolFailed)
	equal(t, []int{len(failed), calls}, []int{8, 1})
	for _, event := range failed {
		contains(t, event.Error.Message, "the redaction marker "+marker)
	}
}

func TestMarkersLastForAConversation(t *testing.T) {
	f := open(t)
	f.write("app.env", "DEBUG=1\nPASSWORD="+fileSecret+"\n")
	read := use("read_file", `{"path":"app.env"}`)
	task := copying(f.task(read, use("patch", `{"path":"app.env","old_string":"1\nPASSWORD=MARKER","new_string":"0\nPASSWORD=MARKER"}`), say("done")))
	task.Settings.Policy.Mode = tool.AskMode
	id := f.run(task).last().RunID
	events := f.approve(task, id)
	equal(t, f.read("app.env"), "DEBUG=0\nPASSWORD="+fileSecret+"\n")
	marker := markersIn(events)[0]

	reader := func() host.Task {
		return f.puppet(`{"op":"tool.call","name":"read_file","arguments":{"path":"app.env"}}`)
	}
	next := reader()
	next.Continue = id
	equal(t, markersIn(f.run(next).of(host.ToolOutput)), []string{marker})
	parent := f.puppet(spawn("", `{"op":"tool.call","name":"read_file","arguments":{"path":"app.env"}}`) + `{"op":"agent.wait"}`)
	parent.Continue = id
	equal(t, markersIn(f.stored(f.run(parent).of(host.AgentSpawned)[0].Child).of(host.ToolOutput)), []string{marker})
	fork := must(f.Fork(t.Context(), id, 1, host.Resumption{Provider: script.New(read, say("done"))}))
	equal(t, markersIn(f.follow(fork, nil).of(host.ToolOutput)), []string{marker})
	if markersIn(f.run(reader()))[0] == marker {
		t.Error("another conversation has the same marker")
	}
}

func TestASecretInThePromptReachesToolsAndNothingElse(t *testing.T) {
	const line = "DATABASE_URL=postgres://app:devpass@db/app"
	f := open(t)
	task := copying(f.task(
		use("write_file", `{"path":".env","content":"DATABASE_URL=postgres://app:MARKER@db/app\n"}`),
		use("terminal", shell("echo MARKER | tee plain")), say("done")))
	task.Prompt, task.Settings.Policy.Mode, task.Settings.Sandbox.Off = "add "+line+" to .env", tool.AskMode, true
	id := f.run(task).last().RunID
	f.approve(task, id)
	events := f.approve(task, id)
	equal(t, []string{f.read(".env"), f.read("plain")}, []string{line + "\n", "devpass\n"})

	var export bytes.Buffer
	must(0, must(f.Recording(t.Context(), id)).Export(&export))
	exported := string(must(fs.ReadFile(must(zip.NewReader(bytes.NewReader(export.Bytes()), int64(export.Len()))), "journal.jsonl")))
	lacks(t, exported+shown(task)+string(must(json.Marshal(events))), "devpass")
	for _, field := range []string{"marker_key", "prompt_secrets", "remember", "intent", "scope"} {
		lacks(t, exported, `"`+field+`":`)
	}
}

func TestASecretInSentInputReachesTools(t *testing.T) {
	f := open(t)
	task := f.puppet(`{"op":"input.next"}`)
	id := f.run(task).last().RunID
	must(0, f.Send(t.Context(), id, "use PASSWORD=hunter2"))
	events := f.follow(must(f.Resume(t.Context(), id, host.Resumption{Provider: script.New(say("done"))})), nil)
	next := f.puppet(`{"op":"tool.call","name":"write_file","arguments":{"path":"a","content":"` + markersIn(events.of(host.InputReceived))[0] + `"}}`)
	next.Continue = id
	f.run(next)
	equal(t, f.read("a"), "hunter2")
}

func TestSomeSecretsInThePromptAreNotPassedOn(t *testing.T) {
	const key = "host-key-5d41402abc4b2a76"
	f := open(t, func(options *host.Options) { options.Secrets = []string{key} })
	for prompt, turn := range map[string]script.Turn{
		"API_KEY=" + key:        use("write_file", `{"path":"a","content":"MARKER"}`),
		"PASSWORD='pa;ss$w0rd'": use("terminal", shell("echo MARKER > a")),
	} {
		task := copying(f.task(turn, say("done")))
		task.Prompt = prompt
		equal(t, []string{f.run(task).failures(), f.read("a")}, []string{"invalid_arguments", ""})
	}
}
