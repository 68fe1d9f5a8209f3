//go:build unix

package crashtest

import (
	"fmt"
	"slices"
	"testing"

	"github.com/rssrun/rssrun/host"
)

// hooks leave a word in the workspace each time that they run. The one before a call refuses t0c1.
func (w world) hooks() []host.Hook {
	if !w.Hooked {
		return nil
	}
	const callID = `id=$(sed 's/.*"call_id":"\([^"]*\)".*/\1/'); `
	return []host.Hook{
		{On: host.BeforeTool, Argv: []string{"sh", "-c", callID + `echo before-$id >> hooked; test $id != t0c1`}},
		{On: host.AfterTool, Argv: []string{"sh", "-c", callID + `echo after-$id | tee -a hooked`}},
		{On: host.AtFinish, Argv: []string{"sh", "-c", `echo finish >> hooked`}},
	}
}

func crashAmongHooks(t *testing.T, at string) (reached bool) {
	w := world{Script: script{{effect, effect}}, Hooked: true}.create(t)
	if !w.live(t, life{CrashAt: at}) {
		return false
	}
	audit{t, w, w.finish(t)}.checkHooks(at)
	return true
}

func (a audit) checkHooks(at string) {
	done := a.effects()
	passed := func(id string, on host.HookPoint) int {
		return len(slices.DeleteFunc(a.about(id).of(host.HookCompleted), func(e host.Event) bool { return e.Hook != on || !e.Result.OK }))
	}
	for _, requested := range a.of(host.ToolRequested) {
		id, call := requested.CallID, a.about(requested.CallID)
		a.require(done["before-"+id] <= 1 && done["after-"+id] <= 1, "%s: a hook of %s was repeated: %v", at, id, done)
		a.require(done[id] <= passed(id, host.BeforeTool), "%s: %s was done unchecked", at, id)
		if done[id] == 1 {
			a.require(len(call.of(host.HookStarted)) == 2 && call.last().Result != nil, "%s: the result of %s does not tell of the hook after it", at, id)
		}
	}
	a.require(done["t0c1"] == 0, "%s: the refused call was done", at)
	a.require(a.last().Type == host.RunCompleted && passed("", host.AtFinish) == 1, "%s: the finish must pass its hook once", at)
}

func TestNoCrashAtACommitRepeatsOrSkipsAHook(t *testing.T) {
	if testing.Short() {
		t.Skip("it kills many processes")
	}
	t.Parallel()
	for count := 1; crashAmongHooks(t, fmt.Sprint("after append:", count)); {
		count++
	}
}
