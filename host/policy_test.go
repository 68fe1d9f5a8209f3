package host_test

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/internal/testing/need"
	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/tool"
)

// shown is all that the model was told by tools.
func shown(task host.Task) string {
	requests := requestsOf(task)
	return string(must(json.Marshal(requests[len(requests)-1].Messages)))
}

func TestReadOnlyModeBindsTheModelAndTheLoop(t *testing.T) {
	f := open(t)
	task := f.puppet(`{"op":"provider.call"}, {"op":"tool.dispatch"}, {"op":"tool.call","name":"write_file","arguments":`+writeA+`}`,
		use("write_file", writeA, "terminal", shell("touch a"), "search_files", `{"pattern":"x"}`))
	task.Settings.Policy.Mode, task.Settings.Sandbox.Off = tool.ReadOnlyMode, true
	equal(t, f.run(task).failures(), "permission_denied permission_denied permission_denied")
	equal(t, len(must(os.ReadDir(f.workspace))), 0)
}

func TestADeniedPathIsDeniedToEveryTool(t *testing.T) {
	f := open(t)
	f.write("conf/secret.txt", "CANARY")
	f.write("real.env", "CANARY")
	f.write("frozen.lock", "as it was")
	must(0, os.Symlink("conf/secret.txt", filepath.Join(f.workspace, "alias")))
	must(0, os.Symlink("real.env", filepath.Join(f.workspace, ".env")))
	task := f.task(use(
		"read_file", `{"path":"conf/secret.txt"}`, "read_file", `{"path":"alias"}`, "read_file", `{"path":".env"}`,
		"patch", `{"path":"conf/secret.txt","old_string":"CANAR?","new_string":""}`, "write_file", `{"path":"frozen.lock","content":""}`,
		"search_files", `{"pattern":"CAN.RY"}`,
		"terminal", shell("cat conf/secret.txt alias .env; mv conf moved; cat moved/*; echo x > frozen.lock; touch ran")), say("done"))
	task.Settings.Policy.Rules = []tool.Rule{
		{Verdict: tool.Deny, Tool: "read_file", Path: "conf/secret.*"}, {Verdict: tool.Deny, Path: ".env"},
		{Verdict: tool.Deny, Tool: "patch", Path: "*.lock"}, {Verdict: tool.Allow, Tool: "*"},
	}
	contains(t, f.run(task).failures(), strings.Repeat("permission_denied ", 4)+"permission_denied")
	equal(t, []any{strings.Contains(shown(task), "CANARY"), f.read("frozen.lock")}, []any{false, "as it was"})
}

func TestTheHostsOwnFilesAreOutOfReachInsideTheWorkspace(t *testing.T) {
	workspace := t.TempDir()
	f := open(t, func(options *host.Options) {
		options.StateDir, options.Private = filepath.Join(workspace, "state"), []string{filepath.Join(workspace, "config.toml")}
	})
	f.workspace = workspace
	f.write("state/note", "CANARY")
	task := f.task(use("read_file", `{"path":"state/note"}`, "write_file", `{"path":"config.toml","content":"x"}`,
		"write_file", `{"path":".git/hooks/pre-commit","content":"x"}`, "search_files", `{"pattern":"CAN.RY"}`,
		"terminal", shell("cat state/note; echo x > config.toml; echo x > state/note")), say("done"))
	contains(t, f.run(task).failures(), "path_denied path_denied path_denied")
	equal(t, []any{strings.Contains(shown(task), "CANARY"), f.read("config.toml"), f.read("state/note")}, []any{false, "", "CANARY"})
}

func TestTheHomeAndTheRootAreNoWorkspace(t *testing.T) {
	f := open(t)
	t.Setenv("HOME", f.workspace)
	for _, workspace := range []string{f.workspace, "/", f.options.StateDir} {
		task := f.task()
		task.Settings.Workspace = workspace
		_, err := f.Start(t.Context(), task)
		contains(t, err.Error(), "the workspace cannot be")
	}
	equal(t, len(must(f.Runs(t.Context(), 0))), 0)
}

func TestAnApproverDecides(t *testing.T) {
	f := open(t)
	task := f.task(use(
		"write_file", `{"path":"a","content":"1"}`, "write_file", `{"path":"a","content":"2"}`, "write_file", `{"path":"a","content":"3"}`,
		"read_file", `{"path":"a"}`, "write_file", `{"path":"b","content":"4"}`, "terminal", `{"argv":["sh"],"stdin":"touch c"}`), say("done"))
	task.Settings.Policy.Mode = tool.AskMode
	decisions := []host.Decision{host.ApproveOnce, host.ApproveForRun, host.Refuse, host.Refuse}
	var asked []host.Event
	task.Approver = func(_ context.Context, request host.Event) (host.Decision, error) {
		asked = append(asked, request)
		return decisions[len(asked)-1], nil
	}
	equal(t, []string{f.run(task).failures(), f.read("a"), f.read("b")}, []string{"permission_denied permission_denied", "3", ""})
	contains(t, asked[1].Diff, "+2")
	equal(t, []string{asked[3].Summary, asked[3].Input}, []string{"sh", "touch c"})
}

func TestBeingUnableToAskIsNeverAYes(t *testing.T) {
	f := open(t)
	for _, approver := range []host.Approver{
		nil,
		func(context.Context, host.Event) (host.Decision, error) {
			return host.ApproveOnce, errors.New("nobody there")
		},
		func(context.Context, host.Event) (host.Decision, error) { return "", nil },
		func(context.Context, host.Event) (host.Decision, error) { panic("oops") },
	} {
		task := f.task(use("write_file", writeA), say("done"))
		task.Settings.Policy.Mode, task.Approver = tool.AskMode, approver
		events := f.run(task)
		equal(t, []any{events.last().Type, events.ending(), f.read("a")}, []any{host.RunSuspended, host.CodeApproval, ""})
	}
}

func TestSecretsReachNeitherTheLoopNorTheModelNorTheDisk(t *testing.T) {
	const key, setting = "host-key-5d41402abc4b2a76", "b1946ac92492d234"
	f := open(t, func(options *host.Options) { options.Secrets = []string{key} })
	text := "SERVICE_API_KEY=" + setting + "\n" + key + "\ntoken = lexer.next()\n"
	f.write("AGENTS.md", text)
	turn := use("read_file", `{"path":"AGENTS.md"}`, "terminal", shell("seq 20000; cat AGENTS.md; seq 20000"), "leaky", "{}")
	turn.Text = "I saw " + key
	task := f.task(turn, say("done"))
	task.Prompt, task.Attachments = text, []provider.Part{{Kind: provider.Text, Text: text}}
	task.Tools = []tool.Tool{custom("leaky", func(context.Context) tool.Result {
		return tool.Result{Content: text, Data: map[string]any{"key": key}, Error: &tool.Error{Message: text}}
	})}
	var seen strings.Builder
	f.follow(must(f.Start(t.Context(), task)), func(event host.Event) { seen.WriteString(event.Text) })
	seen.Write(must(json.Marshal(requestsOf(task))))
	must(0, filepath.WalkDir(f.options.StateDir, func(path string, _ os.DirEntry, err error) error {
		content, _ := os.ReadFile(path)
		seen.Write(content)
		return err
	}))
	equal(t, []bool{strings.Contains(seen.String(), key), strings.Contains(seen.String(), setting)}, []bool{false, false})
	contains(t, shown(task), "token = lexer.next()")
}

func TestASearchFromAboveLeavesOutWhatARuleAsksAbout(t *testing.T) {
	f := open(t)
	f.write("conf/secret.txt", "CANARY")
	task := f.task(use("search_files", `{"pattern":"CAN.RY"}`), say("done"))
	task.Settings.Policy.Rules = []tool.Rule{{Verdict: tool.Ask, Path: "secret.*"}}
	equal(t, f.run(task).failures(), "")
	equal(t, strings.Contains(shown(task), "CANARY"), false)
	contains(t, shown(task), "conf/secret.txt")
}

func TestInstructionsAndSkillsLeaveOutWhatARuleAsksAbout(t *testing.T) {
	f := open(t)
	f.write("private/notes.md", "CANARY")
	f.write("skills/pay/SKILL.md", "---\ndescription: CANARY\n---\n")
	must(0, os.Symlink("private/notes.md", filepath.Join(f.workspace, "AGENTS.md")))
	task := f.task(say("done"))
	task.Settings.Policy.Rules = []tool.Rule{{Verdict: tool.Ask, Path: "private/**"}, {Verdict: tool.Ask, Path: "skills/**"}}
	contains(t, strings.Join(f.run(task)[0].Warnings, ""), "AGENTS.md is not used")
	equal(t, strings.Contains(requestsOf(task)[0].System, "CANARY"), false)
}

func TestACommandCannotReplaceALinkThatARuleGuards(t *testing.T) {
	f := open(t)
	f.write("real/mcp.json", "as it was")
	f.write("real/env", "CANARY")
	outside := filepath.Join(t.TempDir(), "settings")
	must(0, os.WriteFile(outside, []byte("as it was"), 0o644))
	for link, target := range map[string]string{"linked": "real", ".env": "real/env", "settings": outside} {
		must(0, os.Symlink(target, filepath.Join(f.workspace, link)))
	}
	task := f.task(use("terminal", shell("touch ran; rm linked .env settings; mkdir linked; for f in linked/mcp.json .env settings; do echo x > $f; done")), say("done"))
	task.Settings.Policy.Rules = []tool.Rule{
		{Verdict: tool.Deny, Path: ".env"}, {Verdict: tool.Deny, Tool: "write_file", Path: "settings"},
		{Verdict: tool.Deny, Tool: "write_file", Path: filepath.Join(f.workspace, "linked/mcp.json")},
	}
	if f.run(task).failures() != "" {
		need.Missing(t, "only the sandbox's first tier can hide a path in the workspace")
	}
	must(os.Stat(filepath.Join(f.workspace, "ran")))
	equal(t, []string{f.read("linked/mcp.json"), f.read(".env"), f.read("settings")}, []string{"as it was", "CANARY", "as it was"})
}

func TestASecretThatCommandsAreGivenIsRedactedWithoutItsName(t *testing.T) {
	const password = "Zq81xLm20vTr"
	t.Setenv("DB_PASSWORD", "two words;"+password)
	t.Setenv("DB_NAME", "customers2041")
	f := open(t)
	task := f.task(use("terminal", shell("echo $DB_PASSWORD $DB_NAME")), say("done"))
	task.Settings.Env, task.Settings.Sandbox.Off = []string{"DB_PASSWORD", "DB_NAME"}, true
	kept := string(must(json.Marshal(f.run(task))))
	equal(t, []bool{strings.Contains(kept, password), strings.Contains(kept, "customers2041")}, []bool{false, true})
}

func TestInputForASuspendedRunIsClearOfItsVariables(t *testing.T) {
	t.Setenv("MY_TOKEN", "Zq81xLm20vTr")
	f := open(t)
	task := f.task(use("write_file", writeA))
	task.Settings.Env, task.Settings.Policy.Mode = []string{"MY_TOKEN"}, tool.AskMode
	id := f.run(task).last().RunID
	must(0, f.Send(t.Context(), id, "use Zq81xLm20vTr"))
	contains(t, must(f.Stop(t.Context(), id)).Unread[0], "use [REDACTED")
}

func TestRulesReachWhatTheyNameThroughASymlink(t *testing.T) {
	for _, verdict := range []tool.Verdict{tool.Deny, tool.Ask} {
		f := open(t)
		f.write("site/docs/private/key", "CANARY")
		f.write("config/prod.txt", "CANARY")
		f.write("site/docs/open", "CANDRY")
		for link, target := range map[string]string{"docs": "site/docs", "notes.txt": "config/prod.txt"} {
			must(0, os.Symlink(target, filepath.Join(f.workspace, link)))
		}
		calls := []string{"search_files", `{"pattern":"CAN.RY","path":"docs"}`, "search_files", `{"pattern":"CAN.RY"}`, "read_file", `{"path":"config/prod.txt"}`}
		if verdict == tool.Deny {
			calls = append(calls, "terminal", shell("cat docs/private/key notes.txt"))
		}
		task := f.task(use(calls...), say("done"))
		task.Approver = func(context.Context, host.Event) (host.Decision, error) { return host.Refuse, nil }
		task.Settings.Policy.Rules = []tool.Rule{{Verdict: verdict, Path: "docs/private/"}, {Verdict: verdict, Path: "notes.txt"}}
		f.run(task)
		equal(t, []bool{strings.Contains(shown(task), "CANARY"), strings.Contains(shown(task), "CANDRY")}, []bool{false, true})
	}
}

func TestAWildcardInARuleStandsForASymlinkedFolderToo(t *testing.T) {
	for _, pattern := range []string{"*/docs/private/", "/apps/*/private/key", "**/docs/private/*", "apps/**/key", "WORKSPACE/*/d*/private",
		"{apps/docs/{private,x},other}/key", "apps/docs/{private/key,x}", "/[Aa]pps/docs/private/**"} {
		f := open(t)
		f.write("vault/key", "CANARY")
		f.write("site/open", "CANDRY")
		f.write("apps/other", "")
		for link, target := range map[string]string{"apps/docs": "../site", "site/private": "../vault", "site/again": "."} {
			must(0, os.Symlink(target, filepath.Join(f.workspace, link)))
		}
		task := f.task(use("search_files", `{"pattern":"CAN.RY"}`, "terminal", shell("cat apps/docs/private/key")), say("done"))
		pattern = strings.Replace(pattern, "WORKSPACE", must(filepath.EvalSymlinks(f.workspace)), 1)
		task.Settings.Policy.Rules = []tool.Rule{{Verdict: tool.Deny, Path: pattern}, {Verdict: tool.Deny, Path: "*/apps/docs/open"}, {Verdict: tool.Deny, Path: "/[Bb]in/**"}}
		f.run(task)
		if seen := shown(task); strings.Contains(seen, "CANARY") || !strings.Contains(seen, "CANDRY") || strings.Contains(seen, "cannot start") {
			t.Errorf("with %s denied, the model saw %s", pattern, seen)
		}
	}
}

func TestARuleForAFolderFollowsItsLinksToFilesAndNotToFolders(t *testing.T) {
	for _, verdict := range []tool.Verdict{tool.Deny, tool.Ask} {
		f := open(t)
		f.write("packages/ui/index.js", "")
		f.write("node_modules/left-pad/index.js", "")
		must(0, os.Symlink("../packages/ui", filepath.Join(f.workspace, "node_modules/ui")))
		f.write("shared/lock", "kept")
		must(0, os.Symlink("../shared/lock", filepath.Join(f.workspace, "node_modules/lock")))
		task := f.task(use("write_file", `{"path":"shared/lock","content":"lost"}`, "write_file", `{"path":"packages/ui/a.js","content":"a"}`, "terminal", shell("echo b > packages/ui/b.js"),
			"write_file", `{"path":"node_modules/left-pad/c.js","content":"c"}`), say("done"))
		task.Approver = func(context.Context, host.Event) (host.Decision, error) { return host.Refuse, nil }
		task.Settings.Policy.Rules = []tool.Rule{{Verdict: verdict, Tool: "write_file", Path: "node_modules/"}}
		f.run(task)
		equal(t, must(fs.Glob(os.DirFS(f.workspace), "*/*/?.js")), []string{"node_modules/ui/a.js", "node_modules/ui/b.js", "packages/ui/a.js", "packages/ui/b.js"})
		equal(t, string(must(os.ReadFile(filepath.Join(f.workspace, "shared/lock")))), "kept")
	}
}
