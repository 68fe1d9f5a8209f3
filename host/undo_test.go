package host_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/journal"
	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/tool"
)

func TestUndoCoversToolsCommandsAndChildren(t *testing.T) {
	f := open(t)
	f.write("thesis", "three years\n")
	task := f.puppet(useTool("terminal", shell("rm thesis")) + "," + spawn("", useTool("write_file", writeA)) + wait)
	events := f.run(task)
	id := events.last().RunID
	var patch strings.Builder
	equal(t, []any{events.last().FilesChanged, len(must(f.Diff(t.Context(), id, &patch)).Files)}, []any{2, 2})
	contains(t, patch.String(), "-three years")
	_, err := f.Undo(t.Context(), events.of(host.AgentSpawned)[0].Child, 0)
	contains(t, err.Error(), "an agent of run "+id)

	equal(t, must(f.Undo(t.Context(), id, events.of(host.AgentSpawned)[0].Seq)).Files, []string{"a"})
	equal(t, must(f.Undo(t.Context(), id, 0)).Files, []string{"thesis"})
	equal(t, []string{f.read("thesis"), f.read("a")}, []string{"three years\n", ""})
	must(f.Redo(t.Context(), id))
	equal(t, f.read("thesis"), "")
}

func TestAConversationThatGoesOnIsToldOfAnUndo(t *testing.T) {
	f := open(t)
	task := f.task(use("write_file", writeA), use("terminal", shell("true")), say("done"))
	task.Settings.Policy.Rules = []tool.Rule{{Verdict: tool.Ask, Tool: "terminal"}}
	id := f.run(task).last().RunID
	must(f.Undo(t.Context(), id, 0))
	with := again(task)
	with.Decision = host.ApproveOnce
	contains(t, f.follow(must(f.Resume(t.Context(), id, with)), nil).of(host.ToolOutput)[1].Result.Content, `used undo to take back an earlier run's changes to: "a"`)

	must(f.Redo(t.Context(), id))
	next := f.task(say("I see"))
	next.Continue = id
	f.run(next)
	messages := requestsOf(next)[0].Messages
	contains(t, messages[len(messages)-2].Text(), "used redo")
}

func TestAnEffectIsRefusedIfTheOldContentCannotBeKept(t *testing.T) {
	f := open(t)
	f.write("a", "precious")
	task := f.task(use("terminal", shell("rm a")), say("done"))
	task.Settings.Checkpoints.MaxSize = 1
	events := f.run(task)
	equal(t, []any{f.read("a"), len(events.of(host.ToolStarted))}, []any{"precious", 0})
	contains(t, events.of(host.GuestCheckpoint)[0].Warnings[0], "Settings.Checkpoints.MaxSize")
	equal(t, must(f.Undo(t.Context(), events.last().RunID, 0)), host.Restored{})

	task.Settings.Checkpoints.Off = true
	_, err := f.Undo(t.Context(), f.run(task).last().RunID, 0)
	equal(t, []any{f.read("a"), errors.Is(err, host.ErrNoCheckpoints)}, []any{"", true})
}

func TestALiveRunCannotBeUndone(t *testing.T) {
	f := open(t)
	run := must(f.Start(t.Context(), f.task(use("write_file", writeA), use("terminal", shell("sleep 100")))))
	f.follow(run, func(event host.Event) {
		if event.Type == host.ToolStarted && event.Name == "terminal" {
			_, err := f.Undo(t.Context(), run.ID(), 0)
			equal(t, []any{errors.Is(err, journal.ErrHeld), len(must(f.Diff(t.Context(), run.ID(), nil)).Files)}, []any{true, 1})
			run.Stop()
		}
	})
}

func TestWhatACommandLeavesRunningChangesFilesAsTheRun(t *testing.T) {
	for _, off := range []bool{false, true} {
		f := open(t)
		task := f.task(use("terminal", shell("true")), use("terminal", shell("(until [ -e go ]; do sleep 0.01; done; echo x >late) >/dev/null 2>&1 &")), say("done"))
		played := task.Provider
		task.Settings.Sandbox.Off = off
		task.Provider = providerFunc(func(ctx context.Context, request *provider.Request) (*provider.Response, error) {
			f.write([]string{"before", "between", "go"}[request.Turn], "mine")
			for request.Turn == 2 && f.read("late") == "" && ctx.Err() == nil {
				time.Sleep(time.Millisecond)
			}
			return played.Complete(ctx, request, func(provider.Delta) {})
		})
		task.Settings.Limits.Timeout = time.Minute
		equal(t, must(f.Undo(t.Context(), f.run(task).last().RunID, 0)).Files, []string{"go", "late"})
	}
}
