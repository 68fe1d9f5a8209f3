package host_test

import (
	"context"
	"strings"
	"sync"
	"testing"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/tool"
)

const askForEver = `"repeat {\"op\":\"provider.call\"}"`

func TestChildrenQueueWhileTheirParentIsBusy(t *testing.T) {
	const count = 20
	f := open(t)
	var asked sync.WaitGroup
	asked.Add(count)
	spawned := make(chan struct{})
	task := f.puppet(strings.Repeat(spawn("", ask), count) + useTool("idle", "{}") + "," + wait)
	task.Provider = echo(func(context.Context, string) error {
		<-spawned
		asked.Done()
		return nil
	})
	task.Tools = []tool.Tool{custom("idle", func(context.Context) tool.Result {
		close(spawned)
		asked.Wait()
		return tool.Success("all have asked")
	})}
	task.Tools[0].ReadOnly = true
	events := f.run(task)
	equal(t, []any{events.results(), events.last().AgentTurns}, []any{strings.TrimSpace(strings.Repeat("puppet ", count)), count})
}

func TestAQueuedChildNeverStartsAfterItsParentEnds(t *testing.T) {
	f := open(t)
	task := f.puppet(strings.Repeat(spawn("", ask), 17) + `"exit 0"`)
	task.Provider = echo(func(ctx context.Context, _ string) error {
		<-ctx.Done()
		return ctx.Err()
	})
	ends := f.run(task).of(host.AgentCompleted)
	equal(t, []any{len(ends), ends.ending()}, []any{17, "cancelled"})
	_, err := f.Info(t.Context(), ends.last().Child)
	contains(t, err.Error(), "not found")
}

func TestAChildsOwnLimitBindsAndTheRestIsShared(t *testing.T) {
	f := open(t)
	task := f.puppet(spawn(`"max_turns":2,`, askForEver) + wait + "," + spawn("", askForEver) + wait)
	task.Provider, task.Settings.Limits.MaxTurns = talker(), 10
	ends := f.run(task).of(host.AgentCompleted)
	equal(t, []any{ends[0].Turns, ends[1].Turns, ends[1].Error.Message}, []any{2, 8, "the run's parent used all 10 of its turns"})
}

func TestAPartIsKeptFromTheOtherChildren(t *testing.T) {
	f := open(t)
	task := f.puppet(spawn(`"parts":2,`, "") + spawn("", askForEver) + `{"op":"agent.wait","agents":["a2"]}`)
	task.Provider, task.Settings.Limits.MaxTurns = talker(), 10
	equal(t, f.run(task).of(host.AgentCompleted)[0].Turns, 5)
}

func TestWhatOpenChildrenUsedStillCountsAfterAResume(t *testing.T) {
	f := open(t)
	look := useTool("read_file", `{"path":"."}`)
	for ending, use := range map[string]string{"max_turns": ask, "max_tool_calls": look} {
		// The child and the grandchild are suspended uncollected, having used two each.
		twice := use + "," + use + ","
		task := f.puppet(spawn("", twice+spawn("", twice+useTool("write_file", writeA)+","+twice+use)+wait) + wait)
		task.Provider, task.Settings.Limits = talker(), host.Limits{MaxTurns: 6, MaxToolCalls: 6}
		task.Settings.Policy.Mode = tool.AskMode
		with := again(task)
		with.Decision = host.Refuse
		events := f.resume(f.run(task)[0].RunID, with)
		last := events.last()
		equal(t, []any{max(last.AgentTurns, last.AgentToolCalls), f.children(f.children(events)[0])[0].ending()}, []any{6, ending})
	}
}
