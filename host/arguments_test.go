package host_test

import (
	"context"
	"encoding/json"
	"testing"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/tool"
)

func TestToolsGetWhatWasMeantAndTheJournalWhatWasSent(t *testing.T) {
	type order struct {
		Count int64    `json:"count"`
		Tags  []string `json:"tags,omitempty"`
		Rush  bool     `json:"rush,omitempty"`
	}
	const sent = `{"count":9007199254740993.0,"tags":"[\"a\"]","rush":null}`
	f := open(t)
	f.write("f", "alpha\nbravo\n")
	task := f.task(use("buy", sent, "read_file", `{"path":"f","offset":"2","limit":null,"column":0}`,
		"patch", `{"path":"f","old_string":"alpha","new_string":null}`), say("done"))
	var got order
	task.Tools = []tool.Tool{tool.Func("buy", "", func(_ context.Context, in order) (string, error) { got = in; return "bought", nil })}
	task.Settings.Policy.Mode = tool.AskMode
	task.Approver = func(context.Context, host.Event) (host.Decision, error) { return host.ApproveOnce, nil }
	events := f.run(task)
	equal(t, got, order{Count: 9007199254740993, Tags: []string{"a"}})
	equal(t, events.of(host.ToolRequested)[0].Arguments, sent)
	equal(t, events.of(host.ApprovalRequested)[0].Arguments, `{"count":9007199254740993,"tags":["a"]}`)
	contains(t, events.of(host.ToolOutput)[1].Result.Content, "bravo")
	equal(t, []string{events.failures(), f.read("f")}, []string{"invalid_arguments", "alpha\nbravo\n"})
}

func TestALoopGetsWhatWasMeantForItsOwnTools(t *testing.T) {
	f := open(t)
	events := f.run(f.puppet(`{"op":"provider.call","define":[{"name":"count","schema":{"type":"object","properties":{"n":{"type":"integer"}}}}]}`,
		use("count", `{"n":"2"}`, "count", `{"n":"two"}`, "read_file", `"{\"path\":\"sub/a\"}"`)))
	calls := events.replies()[0]["tool_calls"].([]any)
	field := func(i int, name string) string { return string(must(json.Marshal(calls[i].(map[string]any)[name]))) }
	equal(t, []string{field(0, "arguments"), field(1, "arguments"), field(2, "has_path")}, []string{`{"n":2}`, "null", "true"})
}

func TestRulesJudgeWhatReallyRuns(t *testing.T) {
	f := open(t)
	task := f.task(use("terminal", `{"command":"cd . && touch a"}`, "terminal", `{"argv":"true; touch a"}`, "terminal", `{"argv":["true; touch a"]}`,
		"terminal", `{"command":["touch","a"]}`, "write_file", `"{\"path\":[\"a\"],\"content\":\"x\"}"`), say("done"))
	task.Settings.Policy.Rules = []tool.Rule{{Verdict: tool.Deny, Argv: []string{"touch"}}, {Verdict: tool.Deny, Path: "a"}}
	equal(t, f.run(task).failures(), "permission_denied permission_denied permission_denied permission_denied permission_denied")
}

func TestTheErrorOfASuspendedRunKeepsACommandOnOneLine(t *testing.T) {
	f := open(t)
	task := f.task(use("terminal", `{"command":"ls\nrm a"}`))
	task.Settings.Policy.Mode = tool.AskMode
	equal(t, f.run(task).last().Error.Message, `terminal waits for approval: ls\nrm a`)
}

func TestApprovingALineForTheRunCoversOnlyThatLine(t *testing.T) {
	f := open(t)
	task := f.task(use("terminal", `{"command":"echo 1 >> a"}`, "terminal", `{"command":"echo 1 >> a"}`, "terminal", `{"command":"echo 2 >> a"}`), say("done"))
	task.Settings.Policy.Mode = tool.AskMode
	var asked []string
	task.Approver = func(_ context.Context, request host.Event) (host.Decision, error) {
		asked = append(asked, request.Summary)
		return host.ApproveForRun, nil
	}
	f.run(task)
	equal(t, []any{asked, f.read("a")}, []any{[]string{"echo 1 >> a", "echo 2 >> a"}, "1\n1\n2\n"})
}

func TestAFoldersRulesAreFoundForThePathThatWasMeant(t *testing.T) {
	f := open(t)
	f.write("sub/AGENTS.md", "Use tabs.")
	task := f.task(use("write_file", `"{\"path\":\"sub/a\",\"content\":\"x\"}"`), say("done"))
	equal(t, []string{f.run(task).failures(), f.read("sub/a")}, []string{"not_executed", ""})
	contains(t, shown(task), "Use tabs.")
}
