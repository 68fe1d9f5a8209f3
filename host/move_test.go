package host_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/journal"
	"github.com/rssrun/rssrun/journal/sqlite"
	"github.com/rssrun/rssrun/programcache"
	"github.com/rssrun/rssrun/tool"
)

// secondPuppet is the puppet with a custom section, and so with another digest.
func (f *fixture) secondPuppet() *programcache.Program {
	wasm := must(os.ReadFile(filepath.Join(shared, "puppet.wasm")))
	return must(f.Add(f.Context(), "second", append(wasm, 0, 2, 1, 'x')))
}

func TestAMovedRunKeepsItsQuestionAndItsNewProgram(t *testing.T) {
	f := open(t)
	task := f.puppet(`"dice", {"op":"provider.call"}, {"op":"tool.dispatch"}`, use("write_file", writeA))
	task.Settings.Policy.Mode = tool.AskMode
	before := f.run(task)
	id, second := before[0].RunID, f.secondPuppet()

	_, diverged := errors.AsType[*host.Divergence](f.Move(t.Context(), id, must(f.Load(t.Context(), "builtin:coding"))))
	equal(t, []any{diverged, len(f.stored(id))}, []any{true, len(before)})

	must(0, f.Move(t.Context(), id, second))
	must(0, f.Move(t.Context(), id, second))
	equal(t, len(must(f.GC(t.Context(), host.GCOptions{})).Freed), 0)
	info := must(f.Info(t.Context(), id))
	equal(t, []any{info.Status, info.Program, info.LastSeq}, []any{journal.Queued, second.Digest, before.last().Seq + 1})

	with := again(task)
	with.Decision = host.ApproveOnce
	after := f.resume(id, with)
	equal(t, []any{after.ending(), len(after.of(host.ApprovalRequested)), len(requestsOf(task))}, []any{"completed", 1, 1})
	equal(t, errors.Is(f.Move(t.Context(), id, task.Program), journal.ErrEnded), true)
}

func TestAStoreThatCannotKeepANewProgramRefusesAMove(t *testing.T) {
	f := open(t, func(o *host.Options) { o.Store = struct{ journal.Store }{must(sqlite.Open(t.Context(), o.StateDir))} })
	id := f.run(f.puppet(`{"op":"input.next"}`))[0].RunID
	equal(t, errors.Is(f.Move(t.Context(), id, f.secondPuppet()), errors.ErrUnsupported), true)
}
