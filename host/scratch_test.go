package host_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rssrun/rssrun/fsconfine/sandbox"
	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/internal/testing/need"
	"github.com/rssrun/rssrun/tool"
)

// suspendWithTemporaryFiles returns a run that will read them twice once it is approved.
func (f *fixture) suspendWithTemporaryFiles() (suspended host.Event, approve host.Resumption) {
	if report := sandbox.Probe(f.Context()); report.Tier == sandbox.TierNone {
		need.Missing(f, "no sandbox:", report.Reason)
	}
	read := use("terminal", shell(`cat "$TMPDIR/a" "$HOME/b"`))
	task := f.task(use("terminal", shell(`echo one > "$TMPDIR/a"; echo two > "$HOME/b"`)), use("write_file", writeA), read, read, say("done"))
	task.Settings.Policy.Rules = []tool.Rule{{Verdict: tool.Ask, Tool: "write_file"}}
	approve = again(task)
	approve.Decision = host.ApproveOnce
	return f.run(task).last(), approve
}

func (f *fixture) scratch(id string) string { return filepath.Join(f.options.StateDir, "scratch", id) }

func (f *fixture) scratches() int { return len(must(os.ReadDir(f.scratch("")))) }

// lastReads says of each of the last two results whether it has the files, and whether it says that they are gone.
func (s story) lastReads() (found [][2]bool) {
	outputs := s.of(host.ToolOutput)
	for _, output := range outputs[len(outputs)-2:] {
		found = append(found, [2]bool{strings.Contains(output.Result.Content, "one\ntwo"), strings.Contains(output.Result.Content, "are gone")})
	}
	return found
}

func TestTemporaryFilesLastUntilTheRunEnds(t *testing.T) {
	f := open(t)
	suspended, approve := f.suspendWithTemporaryFiles()
	equal(t, f.resume(suspended.RunID, approve).lastReads(), [][2]bool{{true, false}, {true, false}})
	equal(t, f.scratches(), 0)

	next := f.task(use("terminal", shell("true")), say("done"))
	next.Continue = suspended.RunID
	equal(t, f.run(next).of(host.ToolOutput)[0].Result.Content, "(no output)\n[exit code 0]")

	suspended, _ = f.suspendWithTemporaryFiles()
	must(f.Stop(t.Context(), suspended.RunID))
	equal(t, f.scratches(), 0)

	suspended, _ = f.suspendWithTemporaryFiles()
	must(0, f.Remove(t.Context(), suspended.RunID))
	equal(t, f.scratches(), 0)
}

func TestTheModelIsToldOnceThatTemporaryFilesAreLost(t *testing.T) {
	f := open(t)
	toldOnce := [][2]bool{{false, true}, {false, false}}
	for _, lost := range []string{"", "tmp"} {
		suspended, approve := f.suspendWithTemporaryFiles()
		must(0, os.RemoveAll(filepath.Join(f.scratch(suspended.RunID), lost)))
		equal(t, f.resume(suspended.RunID, approve).lastReads(), toldOnce)
	}
	suspended, approve := f.suspendWithTemporaryFiles()
	fork := f.follow(must(f.Fork(t.Context(), suspended.RunID, suspended.Seq, host.Resumption{Provider: approve.Provider})), nil)
	equal(t, f.resume(fork.last().RunID, approve).lastReads(), toldOnce)
}

func TestGCFreesOnlyOrphanedTemporaryFolders(t *testing.T) {
	f := open(t)
	suspended, approve := f.suspendWithTemporaryFiles()
	ended := f.task(say("done"))
	ended.ID = "ended"
	f.run(ended)
	for _, id := range []string{"ended", "removed"} {
		must(0, os.MkdirAll(f.scratch(id)+"/tmp", 0o700))
	}
	equal(t, f.collect(host.GCOptions{}, host.OrphanedScratch), []string{"ended", "removed"})
	equal(t, f.scratches(), 1)
	equal(t, f.resume(suspended.RunID, approve).lastReads()[0], [2]bool{true, false})
}
