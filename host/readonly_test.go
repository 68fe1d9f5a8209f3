package host_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rssrun/rssrun/fsconfine/sandbox"
	"github.com/rssrun/rssrun/fsconfine/sandbox/sandboxtest"
	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/internal/testing/need"
	"github.com/rssrun/rssrun/tool"
)

// readOnlyCommands is what this machine adds to the tools that read-only mode offers.
func readOnlyCommands(t *testing.T) string {
	if sandbox.Probe(t.Context()).Tier != sandbox.TierNone {
		return " terminal process"
	}
	return ""
}

func needReadOnlyCommands(t *testing.T) {
	if readOnlyCommands(t) == "" {
		need.Missing(t, "no sandbox that can keep a workspace read-only")
	}
}

func TestReadOnlyCommandsReviewAndChangeNothing(t *testing.T) {
	for name, machine := range map[string]sandboxtest.Machine{"this": {}, "no_namespaces": {NoNamespaces: true}} {
		t.Run(name, func(t *testing.T) { machine.Run(t, reviewReadOnly) })
	}
}

func reviewReadOnly(t *testing.T) {
	f, opened := open(t), plant(t)
	userRuns(t, f.workspace, "git init -q --template= && echo old > a && git add a && echo new > a")
	const snapshot = "ls -lAR --time-style=full-iso . && cat a"
	before := userRuns(t, f.workspace, snapshot)
	task := f.task(use("terminal", shell(`git diff; git status --short; echo fine > "$TMPDIR/t" && rev "$TMPDIR/t"`),
		"terminal", shell("chmod 777 a . .git; touch a; truncate -s 0 a; ln a c; rm a; git add a; touch "+opened+"/b; touch ./b")), say("done"))
	task.Settings.Policy.Mode, task.Settings.Sandbox = tool.ReadOnlyMode, host.Sandbox{Network: true, AllowWrite: []string{opened}}
	task.Settings.Checkpoints.MaxSize = 1 // which would refuse an effect
	events := f.run(task)
	equal(t, []any{userRuns(t, f.workspace, snapshot), len(must(os.ReadDir(opened)))}, []any{before, 0})
	if readOnlyCommands(t) == "" {
		equal(t, events.failures(), "permission_denied permission_denied")
		lacks(t, offered(requestsOf(task)[0]), "terminal")
		return
	}
	outputs := events.of(host.ToolOutput)
	contains(t, outputs[0].Result.Content, "-old\n+new\nAM a\nenif")
	contains(t, outputs[1].Result.Content, "the run is read-only")
	contains(t, requestsOf(task)[0].System, "no network")
	contains(t, requestsOf(task)[0].System, "a read-only workspace")
}

func TestReadOnlyCommandsSeeNoLoginOfANestedRepository(t *testing.T) {
	for name, machine := range map[string]sandboxtest.Machine{"this": {}, "no_namespaces": {NoNamespaces: true}} {
		t.Run(name, func(t *testing.T) {
			machine.Run(t, func(t *testing.T) {
				needReadOnlyCommands(t)
				f := open(t)
				userRuns(t, f.workspace, `git init -q --template= vendor/lib && git init -q --bare --template= mirror &&
					for r in vendor/lib mirror; do git -C $r remote add origin https://ci:sesame1234@example.test/lib; done`)
				task := f.task(terminal("cat vendor/lib/.git/config mirror/config | tr a-z:@ A-Z__"), say("done")) // which gets past redaction
				task.Settings.Policy.Mode = tool.ReadOnlyMode
				output := f.run(task).of(host.ToolOutput)[0].Result.Content
				equal(t, strings.Count(output, "EXAMPLE.TEST/LIB"), 2)
				lacks(t, output, "SESAME")
			})
		})
	}
}

func TestAReadOnlyRunLeavesNothingInTheBuildCache(t *testing.T) {
	needReadOnlyCommands(t)
	f := open(t)
	for _, c := range []struct {
		mode       tool.Mode
		line, want string
	}{
		{tool.ReadOnlyMode, `mkdir -p "$XDG_CACHE_HOME" && touch "$XDG_CACHE_HOME/left"`, "exit code 0"},
		{tool.WorkspaceMode, `test -e "$XDG_CACHE_HOME/left"`, "exit code 1"},
	} {
		task := f.task(use("terminal", shell(c.line)), say("done"))
		task.Settings.Policy.Mode = c.mode
		contains(t, f.run(task).of(host.ToolOutput)[0].Result.Content, c.want)
	}
}

func TestFileToolsReadWhatACommandUnpackedInTheBuildCache(t *testing.T) {
	needReadOnlyCommands(t)
	f := open(t)
	f.run(f.task(use("terminal", shell(`mkdir -p "$GOMODCACHE" && echo package dep > "$GOMODCACHE/dep.go" && ln -s "$GOMODCACHE" deps`)), say("done")))
	task := f.task(use("read_file", pathArgument("deps/dep.go"), "read_file", pathArgument(filepath.Join(f.options.CacheDir, "workspaces"))), say("done"))
	equal(t, f.run(task).failures(), "path_denied")
	contains(t, shown(task), "package dep")
}

func TestAReadOnlyChildRunsCommandsWithNoMoreFreedomThanItsParent(t *testing.T) {
	needReadOnlyCommands(t)
	for mode, questions := range map[tool.Mode]int{tool.WorkspaceMode: 0, tool.AskMode: 1} {
		f := open(t)
		touch, submit := use("terminal", shell("touch ./a")), use("submit", `{"summary":"ok"}`)
		touch.Agent, submit.Agent = "a1", "a1"
		task := f.puppet(`{"op":"agent.spawn","prompt":"go","read_only":true}, {"op":"agent.wait"}`, touch, submit)
		task.Settings.Policy.Mode = mode
		child := f.stored(f.run(task).of(host.AgentSpawned)[0].Child)
		equal(t, []int{len(child.of(host.ApprovalRequested)), len(must(os.ReadDir(f.workspace)))}, []int{questions, 0})
		if questions == 0 {
			contains(t, child.of(host.ToolOutput)[0].Result.Content, "the run is read-only")
		}
	}
}

func TestAResumeInReadOnlyModeBindsCommands(t *testing.T) {
	needReadOnlyCommands(t)
	f := open(t)
	task := f.task(use("terminal", shell("touch ./a")), say("done"))
	task.Settings.Policy.Mode = tool.AskMode
	id, with := f.run(task).last().RunID, again(task)
	with.Decision, with.Settings, task.Settings.Policy.Mode = host.ApproveOnce, &task.Settings, tool.ReadOnlyMode
	contains(t, f.resume(id, with).of(host.ToolOutput)[0].Result.Content, "the run is read-only")
	equal(t, len(must(os.ReadDir(f.workspace))), 0)
}
