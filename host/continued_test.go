package host_test

import (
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
