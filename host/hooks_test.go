//go:build unix

package host_test

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rssrun/rssrun/fsconfine/sandbox"
	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/internal/testing/need"
	"github.com/rssrun/rssrun/provider/script"
	"github.com/rssrun/rssrun/tool"
)

func hook(on host.HookPoint, name, line string) host.Hook {
	return host.Hook{On: on, Tool: name, Argv: []string{"sh", "-c", line}}
}

// hooked needs no sandbox, so that it works on any machine.
func hooked(task host.Task, hooks ...host.Hook) host.Task {
	task.Settings.Hooks, task.Settings.Sandbox.Off = hooks, true
	return task
}

// lastRead is the newest message of the model's request with that index.
func lastRead(task host.Task, index int) string {
	messages := requestsOf(task)[index].Messages
	return messages[len(messages)-1].Text()
}

func TestAHookBeforeACallComesBetweenThePolicyAndTheApproval(t *testing.T) {
	f := open(t)
	task := hooked(f.task(
		use("terminal", `{"command":"touch deploy"}`), use("terminal", `{"argv":["rm","log"]}`), use("terminal", `{"argv":["touch","fine"]}`), say("done"),
	), hook(host.BeforeTool, "term*", `! tee -a log | grep -q deploy || { echo not on Fridays; exit 1; }`))
	task.Settings.Policy = tool.Policy{Mode: tool.AskMode, Rules: []tool.Rule{{Verdict: tool.Deny, Argv: []string{"rm"}}}}
	waiting := f.run(task)
	equal(t, waiting.ending(), host.CodeApproval)
	contains(t, lastRead(task, 1), "not on Fridays")

	events := f.follow(must(f.Resume(t.Context(), waiting.last().RunID, host.Resumption{Provider: task.Provider, Decision: host.ApproveOnce})), nil)
	equal(t, events.ending(), "completed")
	equal(t, len(events.of(host.ApprovalRequested)), 1)
	must(f.Replay(t.Context(), must(f.Recording(t.Context(), events.last().RunID)), nil))
	var commands []string
	for line := range strings.Lines(f.read("log")) {
		var call struct{ Tool, Command string }
		must(0, json.Unmarshal([]byte(line), &call))
		commands = append(commands, call.Tool+": "+call.Command)
	}
	equal(t, commands, []string{"terminal: touch deploy", "terminal: touch fine"})
	equal(t, must(filepath.Glob(filepath.Join(f.workspace, "[df]*"))), []string{filepath.Join(f.workspace, "fine")})
}

func TestAHookThatCannotPassRefusesAndSaysWhy(t *testing.T) {
	for why, broken := range map[string]host.Hook{
		"no such file":  {Argv: []string{"./missing.sh"}},
		"not on PATH":   {Argv: []string{"no-such-program"}},
		"timed out":     {Argv: []string{"sleep", "60"}, Timeout: time.Millisecond},
		"SIGKILL":       {Argv: []string{"sh", "-c", "kill -9 $$"}},
		"the last line": {Argv: []string{"sh", "-c", "seq 200000; echo the last line; exit 1"}},
	} {
		f, ran := open(t), false
		broken.On = host.BeforeTool
		task := hooked(f.task(use("mine", "{}"), say("done")), broken)
		task.Tools = []tool.Tool{custom("mine", func(context.Context) tool.Result { ran = true; return tool.Success("ran") })}
		result := f.run(task).of(host.ToolFailed)[0].Result
		contains(t, result.Content[len(result.Content)/3:], why)
		if ran || len(result.Content) > host.DefaultLimits().MaxToolOutputBytes {
			t.Errorf("%s: ran is %v, with %d bytes", why, ran, len(result.Content))
		}
	}
}

func TestAFormattersChangeIsTheRunsOwn(t *testing.T) {
	f := open(t)
	f.write("other", "before\n")
	task := hooked(f.task(
		use("write_file", `{"path":"f","content":"a\nb\n"}`), use("patch", `{"path":"f","old_string":"b","new_string":"c"}`), say("done"),
	), hook(host.AfterTool, "write_file", `printf 'A\nb\n' > f; echo formatted | tee other`), hook(host.AfterTool, "", "true"))
	events := f.run(task)
	equal(t, events.failures()+f.read("f"), "A\nc\n")
	contains(t, lastRead(task, 1), "passed]\nformatted")
	equal(t, strings.Contains(lastRead(task, 2), "hook"), false)
	must(f.Undo(t.Context(), events.last().RunID, 0))
	equal(t, f.read("f")+f.read("other"), "before\n")
}

func TestAHooksOutputIsRedacted(t *testing.T) {
	const secret = "a-very-private-word-1234"
	f := open(t)
	f.write("key", secret)
	task := hooked(f.task(use("search_files", `{"pattern":"x"}`), say("done")), hook(host.AfterTool, "", "echo key is; cat key"), hook(host.AtFinish, "", "cat key"))
	task.Secrets = []string{secret}
	journal := string(must(json.Marshal(f.run(task))))
	contains(t, lastRead(task, 1), "key is")
	equal(t, strings.Contains(journal+lastRead(task, 1), secret), false)
}

func TestAFinishHookSendsTheModelBackToWork(t *testing.T) {
	f := open(t)
	check := hook(host.AtFinish, "", "test -s ok || { echo there is no ok; exit 1; }")
	task := hooked(f.task(say("early"), use("finish", `{"text":"early"}`), use("write_file", `{"path":"ok","content":"x"}`), say("done")), check)
	events := f.run(task)
	equal(t, events.ending()+" "+events.last().Text, "completed done")
	contains(t, lastRead(task, 1), "there is no ok")
	contains(t, lastRead(task, 2), "there is no ok")
	must(f.Replay(t.Context(), must(f.Recording(t.Context(), events.last().RunID)), nil))
}

func TestNoLoopCompletesPastAFailingFinishHook(t *testing.T) {
	f := open(t)
	failing := hook(host.AtFinish, "", "echo red; exit 1")
	stubborn := f.run(hooked(f.task(slices.Repeat([]script.Turn{say("done")}, 9)...), failing))
	equal(t, stubborn.last().Turns, 5)
	missing := f.run(hooked(f.task(say("done")), host.Hook{On: host.AtFinish, Argv: []string{"./missing.sh"}}))
	contains(t, missing.last().Error.Message, "no such file")
	for _, events := range []story{stubborn, missing, f.run(hooked(f.puppet(`{"op":"run.finish"}`), failing))} {
		equal(t, events.ending(), host.CodeHookFailed)
		must(f.Replay(t.Context(), must(f.Recording(t.Context(), events.last().RunID)), nil))
	}

	compact := hooked(f.task(), failing)
	compact.Prompt, compact.Input, compact.Continue = "", json.RawMessage(`{"command":"compact"}`), missing.last().RunID
	equal(t, f.run(compact).ending(), "completed")
}

func TestAChildHasItsParentsHooksButForTheFinish(t *testing.T) {
	f := open(t)
	write, submit := use("write_file", `{"path":"made","content":"x"}`), use("submit", `{"summary":"refused"}`)
	write.Agent, submit.Agent = "a1", "a1"
	task := f.puppet(`{"op":"agent.spawn","prompt":"job","paths":["."]},{"op":"agent.wait"}`, write, submit)
	events := f.run(hooked(task, hook(host.BeforeTool, "write_file", "exit 1"), hook(host.AtFinish, "", "echo checked >> log")))
	equal(t, f.stored(events.of(host.AgentSpawned)[0].Child).failures(), tool.PermissionDenied)
	equal(t, f.read("made")+f.read("log"), "checked\n")
}

func TestARunCannotRewriteAHooksScriptToPass(t *testing.T) {
	f := open(t)
	f.write("check.sh", "exit 1\n")
	events := f.run(hooked(f.task(
		use("write_file", `{"path":"check.sh","content":"exit 0\n"}`), use("terminal", shell("echo exit 0 > check.sh")), say("done"),
	), host.Hook{On: host.AtFinish, Argv: []string{"sh", "check.sh"}}))
	equal(t, events.failures()+" "+events.ending(), "permission_denied hook_failed")
	contains(t, events.last().Error.Message, "check.sh has changed")
}

func TestTheSandboxOpensAHooksScriptAndNothingBesideIt(t *testing.T) {
	if report := sandbox.Probe(t.Context()); report.Tier == sandbox.TierNone {
		need.Missing(t, "no sandbox:", report.Reason)
	}
	private := t.TempDir()
	must(0, os.WriteFile(filepath.Join(private, "keys"), []byte("beside it"), 0o600))
	must(0, os.WriteFile(filepath.Join(private, "check.sh"), []byte("#!/bin/sh\necho it ran; cat "+private+"/keys\n"), 0o700))
	f := open(t, func(o *host.Options) { o.Private = []string{private} })
	task := f.task(use("search_files", `{"pattern":"x"}`), say("done"))
	task.Settings.Hooks = []host.Hook{{On: host.AfterTool, Argv: []string{filepath.Join(private, "check.sh")}}}
	output := f.run(task).of(host.HookCompleted)[0].Result.Content
	contains(t, output, "it ran")
	equal(t, strings.Contains(output, "beside it"), false)
}

func TestAHookThatCannotMeanAnythingStopsTheStart(t *testing.T) {
	f := open(t)
	for want, bad := range map[string]host.Hook{
		`on is "pre"`:      {On: "pre", Argv: []string{"true"}},
		"needs an argv":    {On: host.BeforeTool},
		"one item a word":  {On: host.BeforeTool, Argv: []string{"make test"}},
		"is for no tool":   {On: host.AtFinish, Tool: "patch", Argv: []string{"true"}},
		"write several as": {On: host.AfterTool, Tool: "write_file|patch", Argv: []string{"true"}},
	} {
		if _, err := f.Start(t.Context(), hooked(f.task(), bad)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	contains(t, strings.Join(f.run(hooked(f.task(say("done")), hook(host.BeforeTool, "Bash", "true")))[0].Warnings, " "), "names no tool")
}
