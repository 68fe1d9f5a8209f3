//go:build unix

package crashtest

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rssrun/rssrun/fsconfine/sandbox"
	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/internal/testing/need"
)

// A tree has a line for each path in a workspace, with its kind, mode and content.
type tree []string

func (w world) tree() (lines tree) {
	must(0, filepath.WalkDir(w.workspace(), func(path string, entry fs.DirEntry, err error) error {
		info := must(must(entry, err).Info())
		content, _ := os.Readlink(path) // empty for anything else
		if info.Mode().IsRegular() {
			content = string(must(os.ReadFile(path)))
		}
		lines = append(lines, fmt.Sprintf("%s %v %q", strings.TrimPrefix(path, w.workspace()), info.Mode(), content))
		return nil
	}))
	return lines
}

func (lines tree) without(others tree) tree {
	return slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return slices.Contains(others, line) })
}

// restore does an undo or a redo, which must leave exactly the wanted tree.
func (w world) restore(t tester, h *host.Host, id string, how interruption, want tree, when string) {
	t.Helper()
	report, err := rewrite(context.Background(), h, id, how)
	if got := w.tree(); err != nil || len(report.Conflicts)+len(report.LeftOut) > 0 || !slices.Equal(got, want) {
		t.Fatalf("%s %s: %+v, %v\nit lacks %v\nand has %v", how, when, report, err, want.without(got), got.without(want))
	}
}

func rewrite(ctx context.Context, h *host.Host, id string, how interruption) (host.Restored, error) {
	switch how {
	case undo:
		return h.Undo(ctx, id, 0)
	case apply:
		applied, err := h.Apply(ctx, id)
		return host.Restored{Files: applied.Files, Conflicts: applied.Conflicts, LeftOut: applied.LeftOut}, err
	}
	report, err := h.Redo(ctx, id)
	if errors.Is(err, host.ErrNothingUndone) {
		err = nil // the tree shows whether that is so
	}
	return report, err
}

func (w world) checkUndo(t tester, h *host.Host, id string) {
	t.Helper()
	after := w.tree()
	w.restore(t, h, id, undo, w.before, "after the run")
	w.restore(t, h, id, redo, after, "after the run")
}

func TestAnUndoOrRedoThatCrashesIsCompletedByEither(t *testing.T) {
	for _, crashed := range []interruption{undo, redo} {
		for _, next := range []interruption{undo, redo} {
			t.Run(fmt.Sprint(crashed, " then ", next), func(t *testing.T) {
				t.Parallel()
				w := world{Script: script{{patch, churn, write}}}.create(t)
				id := w.finish(t).last().RunID
				h, wanted := w.open(), map[interruption]tree{undo: w.before, redo: w.tree()}
				defer h.Close()
				start := map[interruption]interruption{undo: redo, redo: undo}[crashed]
				for count := 1; ; count++ {
					at := fmt.Sprint("any:", count)
					w.restore(t, h, id, start, wanted[start], "before "+at)
					if !w.live(t, life{Interrupt: crashed, CrashAt: at}) {
						t.Log("moments:", count-1)
						return
					}
					w.restore(t, h, id, next, wanted[next], "after a crash at "+at)
				}
			})
		}
	}
}

func TestACrashedRunCanBeUndoneWithoutAResume(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	t.Parallel()
	for count := 1; ; count++ {
		at, w := fmt.Sprint("any:", count), world{Script: script{{patch, churn, write}}}.create(t)
		if !w.live(t, life{CrashAt: at}) {
			t.Log("moments:", count-1)
			return
		}
		h := w.open()
		for _, run := range must(h.Runs(t.Context(), 0)) {
			w.restore(t, h, run.ID, undo, w.before, "of a run that crashed at "+at)
		}
		must(0, h.Close())
	}
}

func TestWhatACommandDoesWhileItIsEndedAfterACrashIsTheRuns(t *testing.T) {
	if testing.Short() {
		t.Skip("it kills processes")
	}
	for _, confined := range []bool{false, true} {
		for _, pause := range []time.Duration{0, time.Second} { // the undo comes before the command's end, or after
			t.Run(fmt.Sprint(confined, pause), func(t *testing.T) {
				t.Parallel()
				if confined && sandbox.Probe(t.Context()).Tier == sandbox.TierNone {
					need.Missing(t, "there is no sandbox")
				}
				w := world{Script: script{{hang}}, Confined: confined}.create(t)
				driver := w.command(life{})
				must(0, driver.Start())
				for giveUp := time.Now().Add(time.Minute); w.effects()["t0c0"] == 0 && time.Now().Before(giveUp); {
					time.Sleep(5 * time.Millisecond)
				}
				must(0, driver.Process.Kill())
				wasKilled(t, driver, driver.Wait())
				time.Sleep(pause)
				h := w.open()
				defer h.Close()
				id := must(h.Find(t.Context(), "last"))
				w.restore(t, h, id, undo, w.before, "after the crash")
				time.Sleep(time.Second - pause)
				w.restore(t, h, id, undo, w.before, "once more")
			})
		}
	}
}

// crashWhileUndoing serves the points that only an undo passes.
func crashWhileUndoing(t *testing.T, at string) (reached bool) {
	w := world{Script: tour}.create(t)
	id := w.finish(t).last().RunID
	reached = w.live(t, life{CrashAt: at, Interrupt: undo})
	h := w.open()
	defer h.Close()
	w.restore(t, h, id, undo, w.before, "after a crash at "+at)
	return reached
}
