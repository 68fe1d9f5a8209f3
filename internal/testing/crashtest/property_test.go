//go:build unix

package crashtest

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/provider"
)

// Try more with -rapid.checks=1000 -rapid.seed=0.
func TestNoScheduleOfCrashesStopsAndFaultsBreaksARun(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		moves := rapid.SliceOfN(rapid.SampledFrom([]move{effect, patch, write, read, long}), 0, 3)
		w := world{
			Script:  rapid.SliceOfN(moves, 2, 6).Draw(t, "script"),
			Ask:     rapid.Bool().Draw(t, "ask"),
			Refused: []string{callID(rapid.IntRange(0, 5).Draw(t, "refused"), 0)},
		}.create(t)
		stopped := false
		for _, l := range rapid.SliceOfN(lives(), 2, 6).Draw(t, "lives") {
			w.live(t, l)
			stopped = stopped || l.Interrupt == stop || l.Interrupt == cancel
		}
		if events := w.finish(t); !stopped && events.last().Type != host.RunCompleted {
			t.Fatalf("nothing stopped the run:\n%v", events)
		}
	})
}

func TestNoScheduleOfCrashesBreaksAWorkflow(t *testing.T) {
	if testing.Short() {
		t.Skip("it kills many processes")
	}
	t.Parallel()
	workflows := map[string]func(tester, ...string) bool{"waits": crashAmongWaits, "fan-out": crashInFanOut, "fetches": crashAmongFetches}
	points := rapid.Map(rapid.IntRange(2, 24), func(count int) string { return fmt.Sprint("any:", count) })
	rapid.Check(t, func(t *rapid.T) {
		name := rapid.SampledFrom(slices.Sorted(maps.Keys(workflows))).Draw(t, "workflow")
		workflows[name](t, rapid.SliceOfN(points, 2, 4).Draw(t, "crashes")...)
	})
}

// crashAt kills one driver at each point in turn, until one outlives its point. It reports whether any was killed.
func (w world) crashAt(t tester, points []string) (killed bool) {
	for _, at := range points {
		if !w.live(t, life{CrashAt: at}) {
			break
		}
		killed = true
	}
	return killed
}

func lives() *rapid.Generator[life] {
	// Only an overload is retried, after a real wait, so it is the rarest.
	faults := rapid.SampledFrom([]provider.ErrorKind{provider.Auth, provider.Quota, provider.BadRequest, provider.Overloaded})
	return rapid.Custom(func(t *rapid.T) life {
		return life{
			CrashAt:   fmt.Sprint("any:", 4*rapid.IntRange(1, 10).Draw(t, "fours")+rapid.IntRange(0, 3).Draw(t, "more")),
			Faults:    rapid.MapOfN(rapid.IntRange(0, 6), faults, 0, 1).Draw(t, "faults"),
			Present:   rapid.Bool().Draw(t, "present"),
			Interrupt: rapid.SampledFrom([]interruption{"", "", "", shutDown, stop, cancel}).Draw(t, "interrupt"),
			After:     rapid.IntRange(0, 15).Draw(t, "after"),
		}
	})
}

func TestStopAndCompletionRaceToOneEnding(t *testing.T) {
	const events = 5 // of a run that only answers
	for after := 1; after <= events; after++ {
		for _, at := range []string{"", "after signal:1"} {
			w := world{}.create(t)
			w.live(t, life{Interrupt: stop, After: after, CrashAt: at})
			w.finish(t)
		}
	}
}
