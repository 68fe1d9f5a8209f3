//go:build unix

package crashtest

import (
	"flag"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/tool"
)

var soakKills = flag.Int("soak", 0, "how many times TestSoak kills a driver")

func TestSoak(t *testing.T) {
	if *soakKills == 0 {
		t.Skip("ask for it with -soak=1000")
	}
	random, figures := rand.New(rand.NewPCG(1, 1)), map[string]int{}
	for ; figures["kills"] < *soakKills; figures["runs"]++ {
		w := world{Script: make(script, 30), Confined: true, Ask: random.IntN(4) == 0}
		for turn := range w.Script {
			for range random.IntN(5) {
				w.Script[turn] = append(w.Script[turn], []move{command, command, churn, patch, write, read, long}[random.IntN(7)])
			}
		}
		w = w.create(t)
		for figures["kills"] < *soakKills && w.liveBriefly(t, random) {
			figures["kills"]++
		}
		events := w.finish(t)
		if events.last().Type != host.RunCompleted {
			t.Fatalf("got\n%v", events)
		}
		done := w.effects()
		for _, requested := range events.of(host.ToolRequested) {
			figures["effects"] += done[requested.CallID]
		}
		figures["events"] += len(events)
		figures["resumes"] += len(events.of(host.RunResumed))
		figures["model calls cut off"] += len(events.of(host.ModelFailed))
		for _, failed := range events.of(host.ToolFailed) {
			if failed.Error.Code != tool.Interrupted {
				t.Fatalf("%s failed: %v", failed.CallID, failed.Error)
			}
			figures["commands interrupted"]++
			figures["commands interrupted after their effect"] += done[failed.CallID]
		}
	}
	t.Log(figures)
}

// liveBriefly kills a driver at a random moment, unless the run ends first.
func (w world) liveBriefly(t *testing.T, random *rand.Rand) (killed bool) {
	driver := w.command(life{Present: random.IntN(2) == 0})
	output := must(driver.StdoutPipe())
	must(0, driver.Start())
	// Or else nearly every kill would land in start-up.
	if random.IntN(10) > 0 {
		_, _ = output.Read(make([]byte, 1))
	}
	time.Sleep(time.Duration(random.Int64N(int64(150 * time.Millisecond))))
	_ = driver.Process.Kill() // it may have ended
	return wasKilled(t, driver, driver.Wait())
}
