//go:build unix

package host_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/rssrun/rssrun/fsconfine/sandbox"
	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/internal/testing/need"
	"github.com/rssrun/rssrun/journal"
	"github.com/rssrun/rssrun/provider/script"
	"github.com/rssrun/rssrun/tool"
)

const commitAll = "git add -A; git -c user.name=A -c user.email=a@example.test commit -qm work"

// userRuns runs a line as the user, and returns what it prints.
func userRuns(t *testing.T, dir, line string) string {
	t.Helper()
	cmd := exec.Command("sh", "-ec", line)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "GIT_CONFIG_GLOBAL=/dev/null", "GIT_CONFIG_NOSYSTEM=1")
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", line, err, out)
	}
	return string(out)
}

// listing describes all that is in a folder, git's files too.
func listing(t *testing.T, dir string) string {
	return userRuns(t, dir, "find . | sort; find . -type f -exec cksum {} + | sort")
}

func (f *fixture) draft(turns ...script.Turn) host.Task {
	task := f.task(append(turns, say("done"))...)
	task.Settings.Draft = true
	return task
}

func terminal(line string) script.Turn { return use("terminal", shell(line)) }

func (s story) output(i int) string { return s.of(host.ToolOutput)[i].Result.Content }

func confinedOrNot(t *testing.T, test func(t *testing.T, box host.Sandbox)) {
	t.Run("off", func(t *testing.T) { test(t, host.Sandbox{Off: true}) })
	t.Run("on", func(t *testing.T) {
		if report := sandbox.Probe(t.Context()); report.Tier == sandbox.TierNone {
			need.Missing(t, "no sandbox:", report.Reason)
		}
		test(t, host.Sandbox{})
	})
}

func TestADraftHasTheUsersWorkAndLeadsNowhereBack(t *testing.T) {
	need.Program(t, "git")
	confinedOrNot(t, func(t *testing.T, box host.Sandbox) {
		for _, layout := range []string{"main", "linked"} {
			f := open(t)
			userRuns(t, f.workspace, `git init -q main; cd main; echo .env > .gitignore; seq 9 > a; `+commitAll+`; git worktree add -q ../linked; cd ../`+layout+`
				echo staged > b; git add b; echo ignored > .env; ln -s "$PWD/a" absolute; ln -s ../`+layout+`/b roundabout; ln -s .. above`)
			before := listing(t, f.workspace)
			line, original := `cat .env; git status --short; echo 10 >> absolute; echo more >> roundabout; echo x > above/x; `, filepath.Join(f.workspace, layout)
			if !box.Off {
				line, box.AllowWrite = line+"echo x > "+original+"/x; ", []string{f.workspace}
			}
			task := f.draft(terminal(line + commitAll + `; git branch other; git worktree prune; git gc -q; git log --oneline | wc -l`))
			task.Settings.Workspace, task.Settings.Sandbox = original, box
			events := f.run(task)
			id := events.last().RunID
			contains(t, events.output(0), "ignored\nA  b\n")
			contains(t, events.output(0), "2\n")
			contains(t, events[0].Warnings[0], "above")
			equal(t, listing(t, f.workspace), before)

			var patch strings.Builder
			must(f.Diff(t.Context(), id, &patch))
			userRuns(t, task.Settings.Workspace, "git apply --check <<'END'\n"+patch.String()+"END")
			equal(t, must(f.Apply(t.Context(), id)), host.Applied{Files: []string{"a", "b"}, Git: true})
			equal(t, userRuns(t, task.Settings.Workspace, "tail -1 a; cat b; git log --oneline | grep -c ."), "10\nstaged\nmore\n1\n")
		}
	})
}

func TestADraftOfASubfolderKeepsItsRepositoryAndRules(t *testing.T) {
	need.Program(t, "git")
	confinedOrNot(t, func(t *testing.T, box host.Sandbox) {
		f := open(t)
		userRuns(t, f.workspace, `git init -q; mkdir sub; echo 'Use tabs.' > AGENTS.md; echo a > sub/a; echo northwind > sub/secret; `+commitAll)
		task := f.draft(terminal("git log --format=%s; echo b >> a"), use("read_file", `{"path":"secret"}`), use("write_file", `{"path":"x.lock","content":""}`), terminal("cat secret"))
		task.Settings.Workspace, task.Settings.Sandbox = filepath.Join(f.workspace, "sub"), box
		task.Settings.Policy.Rules = []tool.Rule{{Verdict: tool.Deny, Path: f.workspace + "/sub/secret"}, {Verdict: tool.Deny, Path: filepath.Dir(f.workspace) + "/**/*.lock"}}
		events := f.run(task)
		contains(t, events.output(0), "work")
		contains(t, requestsOf(task)[0].System, "Use tabs.")
		contains(t, requestsOf(task)[0].System, events[0].Draft)
		equal(t, []any{events.failures(), strings.Contains(events.output(1), "northwind")}, []any{"permission_denied permission_denied", box.Off})
		var patch strings.Builder
		must(f.Diff(t.Context(), events.last().RunID, &patch))
		equal(t, userRuns(t, task.Settings.Workspace, "cat a; git apply <<'END'\n"+patch.String()+"END\ncat a"), "a\na\nb\n")
	})
}

func TestNoOtherRunReachesADraft(t *testing.T) {
	if report := sandbox.Probe(t.Context()); report.Tier == sandbox.TierNone {
		need.Missing(t, "no sandbox:", report.Reason)
	}
	f := open(t)
	theirs := f.run(f.draft(terminal("echo northwind > plan"))).last().Draft
	for _, hasDraft := range []bool{false, true} {
		task := f.draft(terminal("cat "+theirs+"/plan"), use("read_file", `{"path":"`+theirs+`/plan"}`))
		task.Settings.Draft, task.Settings.Sandbox.AllowRead = hasDraft, []string{filepath.Dir(f.options.StateDir), theirs}
		events := f.run(task)
		equal(t, []bool{strings.Contains(events.output(0), "northwind"), events.failures() != ""}, []bool{false, true})
	}
}

func TestPythonInADraftImportsTheDraft(t *testing.T) {
	need.Program(t, "python3")
	confinedOrNot(t, func(t *testing.T, box host.Sandbox) {
		for _, inside := range []bool{true, false} {
			f := open(t)
			venv := filepath.Join(t.TempDir(), "venv")
			if inside {
				venv = filepath.Join(f.workspace, ".venv")
			}
			userRuns(t, f.workspace, `V=`+venv+`; python3 -m venv --without-pip $V; mkdir src; echo 'print("original")' > src/app.py
				echo "$PWD/src" > "$(echo $V/lib/python*/site-packages)/app.pth"; printf '#!%s\nimport app\n' $V/bin/python > $V/bin/run-app; chmod +x $V/bin/run-app`)
			t.Setenv("PATH", venv+"/bin:"+os.Getenv("PATH"))
			task := f.draft(terminal(`echo 'print("drafted")' > src/app.py; run-app`))
			task.Settings.Sandbox = box
			events := f.run(task)
			contains(t, events.output(0), "drafted")
			equal(t, must(f.Apply(t.Context(), events.last().RunID)), host.Applied{Files: []string{"src/app.py"}})
		}
	})
}

func TestApplyIsWholeOrNothingAndCanBeUndone(t *testing.T) {
	f, ctx := open(t), t.Context()
	userRuns(t, f.workspace, "seq 9 > a; echo b > b; echo c > c")
	first := f.run(f.draft(terminal("(echo first; seq 2 9) > a; echo drafted > b; rm c; mkdir d; echo e > d/e"))).last()
	equal(t, first.FilesChanged, 4)
	for _, c := range []struct{ user, conflict string }{{"echo 10 >> a; echo mine > b", "b"}, {"echo b > b; echo file > d", "d"}} {
		userRuns(t, f.workspace, c.user)
		before := listing(t, f.workspace)
		equal(t, must(f.Apply(ctx, first.RunID)), host.Applied{Conflicts: []string{c.conflict}})
		equal(t, listing(t, f.workspace), before)
	}
	before := userRuns(t, f.workspace, "rm d") + listing(t, f.workspace)
	equal(t, must(f.Apply(ctx, first.RunID)).Files, []string{"a", "b", "c", "d/e"})
	equal(t, f.read("a"), "first\n2\n3\n4\n5\n6\n7\n8\n9\n10\n")
	must(f.Undo(ctx, first.RunID, 0))
	equal(t, listing(t, f.workspace), before)
	must(f.Redo(ctx, first.RunID))
	must(f.Undo(ctx, first.RunID, 0))
	equal(t, len(must(f.Apply(ctx, first.RunID)).Files), 4)

	f.write("d/e", "mine\n")
	equal(t, []any{must(f.Apply(ctx, first.RunID)), must(f.Diff(ctx, first.RunID, nil)).Applied}, []any{host.Applied{}, true})
	next := f.task(terminal("echo again > b; echo c > c"), say("done"))
	next.Continue = first.RunID
	second := f.run(next).last()
	equal(t, []any{second.Draft, second.FilesChanged, f.read("b")}, []any{first.Draft, 2, "drafted\n"})
	equal(t, must(f.Apply(ctx, second.RunID)).Files, []string{"b", "c"})
	must(f.Undo(ctx, second.RunID, 0))
	equal(t, []string{f.read("b"), f.read("d/e")}, []string{"drafted\n", "mine\n"})

	_, err := f.Apply(ctx, f.run(f.task(say("done"))).last().RunID)
	equal(t, errors.Is(err, host.ErrNoDraft), true)
}

func TestApplyBringsNothingThatGitWouldObey(t *testing.T) {
	need.Program(t, "git")
	f := open(t)
	userRuns(t, f.workspace, "git init -q; git config core.hooksPath .hooks; echo .hooks > .gitignore")
	task := f.draft(terminal("git config core.pager evil; mkdir -p .hooks .git/hooks; touch .hooks/pre-commit .git/hooks/pre-commit; git init -q inner; echo a > a"))
	task.Settings.Sandbox.Off = true
	equal(t, must(f.Apply(t.Context(), f.run(task).last().RunID)).Files, []string{"a"})
	equal(t, userRuns(t, f.workspace, "find . -name pre-commit -o -path ./inner/.git; grep -c evil .git/config || true"), "0\n")
}

func TestADraftLastsAsLongAsItsRuns(t *testing.T) {
	f, ctx := open(t), t.Context()
	task := f.draft(use("write_file", writeA), terminal("echo b > b"))
	task.Settings.Policy.Rules, task.Settings.Checkpoints.Off = []tool.Rule{{Verdict: tool.Ask, Tool: "terminal"}}, true
	suspended := f.run(task).last()
	with := again(task)
	task.Settings.Draft = false
	with.Decision, with.Settings = host.ApproveOnce, &task.Settings
	f.follow(must(f.Resume(ctx, suspended.RunID, with)), nil)
	equal(t, userRuns(t, f.workspace, "ls"), "")

	greedy := f.task(terminal("echo "+strings.Repeat("x", 100)+" > x"), say("done"))
	greedy.Settings.Workspace, greedy.Settings.Checkpoints.MaxSize = t.TempDir(), 1000
	f.run(greedy)
	next := f.task(terminal("sleep 100"))
	next.Continue, next.Settings.Policy.Rules = suspended.RunID, []tool.Rule{}
	run := must(f.Start(ctx, next))
	_, err := f.Apply(ctx, suspended.RunID)
	equal(t, errors.Is(err, journal.ErrHeld), true)
	run.Stop()
	must(run.Wait())
	must(0, f.Remove(ctx, suspended.RunID))
	collector := open(t, func(options *host.Options) { options.StateDir, options.CacheDir = f.options.StateDir, t.TempDir() }) // spares the shared cache
	must(collector.GC(ctx, host.GCOptions{Before: time.Now()}))                                                                // keeps what is not applied
	equal(t, must(f.Apply(ctx, run.ID())).Files, []string{"a", "b"})
	must(collector.GC(ctx, host.GCOptions{Before: time.Now()}))
	equal(t, userRuns(t, f.options.StateDir, "ls drafts"), "")
}

func TestAForkGetsItsOwnDraft(t *testing.T) {
	f, ctx := open(t), t.Context()
	events := f.run(f.draft(terminal("echo 1 > one"), terminal("echo 2 > two")))
	source, before := events.last(), listing(t, events.last().Draft)
	with := again(f.draft(say("unused"), terminal("echo 3 > three")))
	with.Rewind = true
	fork := f.follow(must(f.Fork(ctx, source.RunID, events.of(host.ToolCompleted)[0].Seq, with)), nil).last()
	equal(t, listing(t, source.Draft), before)
	must(0, f.Remove(ctx, source.RunID))
	equal(t, must(f.Apply(ctx, fork.RunID)).Files, []string{"one", "three"})
}

func applyOf(agent string) string { return `,{"op":"agent.apply","agent":"` + agent + `"}` }

func draftChild(line string) string { return spawn(`"draft":true,`, useTool("terminal", shell(line))) }

func TestALoopAppliesItsChildrensDrafts(t *testing.T) {
	for _, inDraft := range []bool{false, true} {
		f := open(t)
		f.write("a", "old\n")
		task := f.puppet(draftChild("echo one > a") + draftChild("echo two > a; echo two > b") + spawn("", "") + applyOf("a1")[1:] + "," + wait + applyOf("a1") + applyOf("a2") + applyOf("a3") + applyOf("a1"))
		task.Settings.Draft = inDraft
		events := f.run(task)
		id, replies := events.last().RunID, events.replies()
		equal(t, codes(replies), "ok ok ok invalid_request ok ok ok not_found ok")
		equal(t, []any{replies[5]["applied"], replies[6]["applied"], replies[6]["conflicts"], events.last().FilesChanged}, []any{true, false, []any{"a"}, 1})
		if inDraft {
			equal(t, f.read("a"), "old\n")
			must(f.Apply(t.Context(), id))
		}
		equal(t, []string{f.read("a"), f.read("b")}, []string{"one\n", ""})
		must(f.Undo(t.Context(), id, 0))
		equal(t, f.read("a"), "old\n")
		unused := f.children(events)[1].last().Draft
		equal(t, userRuns(t, unused, "cat b"), "two\n")
		must(0, f.Remove(t.Context(), id))
		_, err := os.Stat(unused)
		equal(t, errors.Is(err, os.ErrNotExist), true)
	}
}

func TestALoopsApplyIsAWrite(t *testing.T) {
	for _, c := range []struct {
		change func(*host.Settings)
		want   string
	}{
		{func(*host.Settings) {}, "ok"},
		{func(s *host.Settings) { s.Policy.Mode = tool.ReadOnlyMode }, "permission_denied"},
		{func(s *host.Settings) {
			s.Policy.Rules = []tool.Rule{{Verdict: tool.Deny, Tool: "patch", Path: s.Workspace + "/sub/b"}}
		}, "permission_denied"},
		{func(s *host.Settings) { s.Paths = []string{"sub"} }, "path_denied"},
	} {
		f := open(t)
		task := f.puppet(draftChild("mkdir sub; echo a > a; echo b > sub/b") + wait + applyOf("a1"))
		task.Settings.Policy.Rules = []tool.Rule{{Verdict: tool.Ask, Path: "sub/b"}}
		events := f.run(task)
		contains(t, events.of(host.ApprovalRequested)[0].Diff, "+++ b/sub/b")
		equal(t, f.read("a"), "")
		with := again(task)
		with.Decision, with.Settings = host.ApproveOnce, &task.Settings
		c.change(with.Settings)
		id := events.last().RunID
		f.follow(must(f.Resume(t.Context(), id, with)), nil)
		equal(t, []any{codes(f.stored(id).replies()), f.read("a") != ""}, []any{"ok ok " + c.want, c.want == "ok"})
	}
}

func TestGCFreesARunWhoseDraftWasDeleted(t *testing.T) {
	f, ctx := open(t), t.Context()
	id := f.run(f.draft(use("write_file", writeA))).last().RunID
	userRuns(t, f.options.StateDir, `find drafts -mindepth 2 -maxdepth 2 -type d ! -name runs -exec rm -r {} +`)
	collector := open(t, func(options *host.Options) { options.StateDir, options.CacheDir = f.options.StateDir, t.TempDir() }) // spares the shared cache
	must(collector.GC(ctx, host.GCOptions{Before: time.Now()}))
	_, err := f.Info(ctx, id)
	equal(t, errors.Is(err, journal.ErrNotFound), true)
}
