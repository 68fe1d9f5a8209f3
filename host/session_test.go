package host_test

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/rssrun/rssrun/fsconfine/sandbox"
	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/internal/testing/need"
	"github.com/rssrun/rssrun/provider/script"
	"github.com/rssrun/rssrun/tool"
)

// A chat is a conversation in one session.
type chat struct {
	*fixture
	session  *host.Session
	settings host.Settings
	last     string
}

func openChat(t *testing.T, sandboxed bool) *chat {
	if report := sandbox.Probe(t.Context()); sandboxed && report.Tier == sandbox.TierNone {
		need.Missing(t, "no sandbox:", report.Reason)
	}
	f := open(t)
	return &chat{fixture: f, session: f.NewSession(), settings: host.Settings{Workspace: f.workspace, Model: "m", Sandbox: host.Sandbox{Off: !sandboxed}}}
}

func (c *chat) next(turns ...script.Turn) host.Task {
	task := c.task(append(turns, say("done"))...)
	task.Session, task.Continue, task.Settings = c.session, c.last, c.settings
	return task
}

func (c *chat) prompt(turns ...script.Turn) story {
	events := c.run(c.next(turns...))
	c.last = events[0].RunID
	return events
}

// serve starts a process that runs until it reads a line, and then prints many.
func (c *chat) serve(before ...script.Turn) (act func(action string) script.Turn) {
	outputs := c.prompt(append(before, use("terminal", `{"command":"read line; seq 50000","background":true}`))...).of(host.ToolOutput)
	id := outputs.last().Result.Data["process_id"]
	return func(action string) script.Turn {
		return use("process", fmt.Sprintf(`{"action":%q,"process_id":%q}`, action, id))
	}
}

func (s story) lastOutput() string { return s.of(host.ToolOutput).last().Result.Content }

func TestAProcessLastsThroughASession(t *testing.T) {
	for _, sandboxed := range []bool{true, false} {
		c := openChat(t, sandboxed)
		act := c.serve()
		c.settings.Model, c.settings.Sandbox.AllowHosts = "another", []string{"example.invalid"}
		contains(t, c.prompt(act("poll")).lastOutput(), "[still running]")

		events := c.prompt(act("close"), act("wait"))
		contains(t, events.lastOutput(), "50000\n[exit code 0]")
		artifact := events.of(host.ToolOutput).last().Result.Artifacts[0]
		contains(t, c.prompt(use("read_file", fmt.Sprintf(`{"path":%q,"offset":25000,"limit":1}`, artifact))).lastOutput(), "25000")

		c.serve()
		contains(t, strings.Join(c.session.Close(), "\n"), "read line; seq 50000")
		_, err := c.Start(t.Context(), c.next())
		contains(t, fmt.Sprint(err), "session is closed")
	}
}

func TestNarrowerSettingsEndASessionsProcesses(t *testing.T) {
	c := openChat(t, true)
	for name, narrow := range map[string]func(*host.Settings){
		"mode":  func(s *host.Settings) { s.Policy.Mode = tool.ReadOnlyMode },
		"hosts": func(s *host.Settings) { s.Sandbox.AllowHosts = nil },
		"paths": func(s *host.Settings) { s.Sandbox.AllowWrite = nil },
		"rules": func(s *host.Settings) { s.Policy.Rules = []tool.Rule{{Verdict: tool.Deny, Path: ".env"}} },
	} {
		c.settings.Policy, c.settings.Sandbox = tool.Policy{}, host.Sandbox{AllowHosts: []string{"example.invalid"}, AllowWrite: []string{t.TempDir()}}
		act := c.serve()
		narrow(&c.settings)
		var told []string
		if name == "mode" {
			told = c.session.Apply(c.settings)
		}
		events := c.prompt(act("poll"))
		if told = append(told, events[0].Warnings...); len(told) != 1 || !strings.Contains(told[0], "ended p-") {
			t.Errorf("%s: the user was told %q", name, told)
		}
		contains(t, events.lastOutput(), "it was ended because")
	}
}

func TestWhatChangesBetweenASessionsRunsIsTheUsers(t *testing.T) {
	c := openChat(t, true)
	c.write("mine", "0")
	act := c.serve(use("read_file", `{"path":"mine"}`), use("write_file", `{"path":"first","content":"1"}`))
	first := c.last
	c.write("mine", "between")
	task := c.next(act("poll"), use("write_file", `{"path":"mine","content":"stale"}`), use("write_file", `{"path":"second","content":"2"}`))
	task.Settings.Policy.Rules = []tool.Rule{{Verdict: tool.Ask, Path: "second"}}
	task.Approver = func(context.Context, host.Event) (host.Decision, error) {
		c.write("meanwhile", "the run has no process of its own")
		return host.ApproveOnce, nil
	}
	second := c.run(task)
	equal(t, len(second.of(host.ToolFailed)), 1)
	must(c.Undo(t.Context(), second[0].RunID, 0))
	must(c.Undo(t.Context(), first, 0))
	equal(t, []string{c.read("first"), c.read("second"), c.read("mine")}, []string{"", "", "between"})
	contains(t, c.read("meanwhile"), "of its own")
}

func TestASessionKeepsTemporaryFilesAndApprovals(t *testing.T) {
	c := openChat(t, true)
	c.settings.Policy.Mode = tool.AskMode
	count := use("terminal", shell(`echo x >> "$TMPDIR/a"; echo y >> "$HOME/.b"; cat "$TMPDIR/a" "$HOME/.b"`))
	task := c.next(count)
	task.Approver = func(context.Context, host.Event) (host.Decision, error) { return host.ApproveForRun, nil }
	c.last = c.run(task)[0].RunID
	must(c.GC(t.Context(), host.GCOptions{}))
	contains(t, c.prompt(count).lastOutput(), "x\nx\ny\ny\n")

	// A run that is left unfinished has both without the session, as after a crash.
	task = c.next(use("write_file", writeA), count)
	suspended := c.run(task).last()
	c.session.Close()
	must(c.GC(t.Context(), host.GCOptions{}))
	approve := again(task)
	approve.Decision = host.ApproveOnce
	contains(t, c.resume(suspended.RunID, approve).lastOutput(), "x\nx\nx\ny\ny\ny\n")
	equal(t, c.scratches(), 0)
}

func TestClosingTheHostClosesItsSessions(t *testing.T) {
	c := openChat(t, true)
	c.serve()
	equal(t, c.scratches(), 1)
	must(0, c.Close())
	equal(t, len(must(os.ReadDir(c.scratch("")))), 0)
}

func TestTheGitGuardWorksBetweenASessionsRuns(t *testing.T) {
	c := openChat(t, true)
	need.Program(t, "git")
	c.prompt(use("terminal", `{"background":true,"command":"git init -q clone; until [ -e go ]; do sleep 0.01; done; `+
		`echo true > hook; chmod +x hook; mv hook clone/.git/hooks/pre-commit; echo 1 > written; read line"}`))
	c.write("go", "")
	for c.read("written") == "" || c.read("clone/.git/hooks/pre-commit") != "" {
		time.Sleep(10 * time.Millisecond)
	}
	contains(t, strings.Join(c.session.Close(), "\n"), `pre-commit" was set aside`)
}

func TestSettingsAppliedDuringARunHoldOnceItHasStopped(t *testing.T) {
	c := openChat(t, true)
	c.serve()
	task := c.next(use("narrow", "{}"))
	task.Tools = []tool.Tool{custom("narrow", func(context.Context) tool.Result {
		c.settings.Policy.Mode = tool.ReadOnlyMode
		return tool.Success(fmt.Sprint(c.session.Apply(c.settings)))
	})}
	contains(t, strings.Join(c.run(task).last().Warnings, "\n"), "because the mode changed")
}
