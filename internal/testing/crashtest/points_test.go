//go:build unix

package crashtest

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/internal/failpoint"
	"github.com/rssrun/rssrun/tool"
)

// tour passes every point but those of an upgrade, a removal, an undo or a hook.
var tour = script{{effect, patch}, {}, {long, read, write}}

func TestARunSurvivesACrashAtEveryPointEachTimeItIsPassed(t *testing.T) {
	for _, point := range failpoint.Points() {
		for _, moment := range []string{"before " + string(point), "after " + string(point)} {
			t.Run(moment, func(t *testing.T) {
				t.Parallel()
				crash := crashWhileRunning
				switch point {
				case failpoint.RunRemove, failpoint.ArtifactRemove:
					crash = crashWhileRemoving
				case failpoint.FileRemove:
					crash = crashWhileUndoing
				case failpoint.StoreUpgrade:
					crash = crashWhileUpgrading
				case failpoint.Hook:
					crash = crashAmongHooks
				}
				if !crash(t, moment+":1") {
					t.Fatal("the point is never reached")
				}
				for count := 2; !testing.Short() && crash(t, fmt.Sprint(moment, ":", count)); {
					count++
				}
			})
		}
	}
}

func crashWhileRunning(t *testing.T, at string) (reached bool) {
	w := world{Script: tour}.create(t)
	if !w.live(t, life{CrashAt: at}) {
		return false
	}
	if last := w.finish(t).last(); last.Type != host.RunCompleted {
		t.Fatalf("%s: the run ended with %s", at, last.Type)
	}
	return true
}

func crashWhileRemoving(t *testing.T, at string) (reached bool) {
	w := world{Script: tour}.create(t)
	id := w.finish(t).last().RunID
	reached = w.live(t, life{CrashAt: at, Interrupt: remove})
	h := w.open()
	defer h.Close()
	if len(must(h.Runs(t.Context(), 0))) > 0 {
		w.verify(t) // it is all there, or not at all
		must(0, h.Remove(t.Context(), id))
	}
	must(h.GC(t.Context(), host.GCOptions{}))
	if left := must(os.ReadDir(filepath.Join(w.state(), "artifacts"))); len(left) > 0 {
		t.Fatalf("%s: the artifacts of %v are left", at, left)
	}
	return reached
}

func TestAStopCarriesOverACrash(t *testing.T) {
	for _, next := range []life{{}, {Interrupt: stop}} {
		for at, done := range map[string]int{"before file-rename:1": 0, "after file-rename:1": 1} {
			w := world{Script: script{{patch, effect}}}.create(t)
			if !w.live(t, life{CrashAt: at}) || !w.live(t, life{CrashAt: "after signal:1", Interrupt: stop}) {
				t.Fatal("a point is never reached")
			}
			w.live(t, next)
			if events, effects := w.verify(t), w.effects(); events.last().Type != host.RunCancelled || effects["t0c0"] != done || effects["t0c1"] != 0 {
				t.Fatalf("%s: the effects are %v\n%v", at, effects, events)
			}
		}
	}
}

func TestABackgroundProcessIsReportedAsGone(t *testing.T) {
	w := world{Script: script{{background}, {poll}}}.create(t)
	w.live(t, life{CrashAt: "before model-call:2"})
	events := w.finish(t)
	if failure := events.about("t1c0").last().Error; failure == nil || failure.Code != tool.NotFound || !strings.Contains(failure.Message, "is gone") {
		t.Fatalf("got\n%v", events)
	}
}
