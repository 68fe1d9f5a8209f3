package host_test

import (
	"context"
	"testing"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/tool"
)

func TestAContinuationKeepsWhatItsTaskLeavesUnset(t *testing.T) {
	f := open(t)
	first := f.task(say("done"))
	first.Settings.Policy = tool.Policy{Mode: tool.ReadOnlyMode, Rules: []tool.Rule{{Verdict: tool.Deny, Path: "x"}}}
	started := f.run(first)[0]
	next := f.task(say("done"))
	next.Continue, next.Settings.Workspace = started.RunID, ""
	continued := f.run(next)[0]
	equal(t, continued.Settings.Policy, first.Settings.Policy)
	equal(t, must(f.Summary(t.Context(), continued.RunID)).Overview, host.Overview{Workspace: started.Settings.Workspace, Model: started.Settings.Model, Continues: started.RunID})
}

func TestAForkHasTheLatestSettings(t *testing.T) {
	f := open(t)
	task := f.task(use("write_file", writeA), say("done"))
	task.Settings.Policy.Mode = tool.AskMode
	id := f.run(task)[0].RunID
	with := again(task)
	with.Settings, with.Decision = new(task.Settings), host.Refuse
	with.Settings.Policy.Mode = tool.ReadOnlyMode
	f.follow(must(f.Resume(t.Context(), id, with)), nil)
	fork := must(f.Fork(t.Context(), id, 1, again(task)))
	equal(t, must(fork.Wait()).Type, host.RunCompleted)
	equal(t, must(f.Settings(t.Context(), fork.ID())).Policy.Mode, tool.ReadOnlyMode)
	equal(t, must(f.Summary(t.Context(), fork.ID())).ForkOf, id)
}

func TestASuspendingCauseLeavesARunAndItsChildrenResumable(t *testing.T) {
	f := open(t)
	ctx, cancel := context.WithCancelCause(t.Context())
	defer cancel(nil)
	task := f.puppet(spawn("", useTool("block", "{}")) + wait)
	task.Tools = []tool.Tool{custom("block", func(ctx context.Context) tool.Result {
		cancel(host.ErrSuspend)
		<-ctx.Done()
		return tool.Success("cut short")
	})}
	last := must(must(f.Start(ctx, task)).Wait())
	equal(t, []string{string(last.Type), last.Error.Code}, []string{"run.suspended", host.CodeShutdown})

	task.Tools = []tool.Tool{custom("block", func(context.Context) tool.Result { return tool.Success("done") })}
	with := again(task)
	with.Tools = task.Tools
	equal(t, must(must(f.Resume(t.Context(), last.RunID, with)).Wait()).Type, host.RunCompleted)
	child := f.children(f.stored(last.RunID))[0]
	equal(t, []any{len(child.of(host.RunSuspended)), child.ending()}, []any{1, "completed"})
}
