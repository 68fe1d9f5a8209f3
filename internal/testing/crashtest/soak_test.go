//go:build unix

package crashtest

import (
	"bufio"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/tool"
)

var (
	soakKills = flag.Int("soak", 0, "how many times TestSoak kills a driver")
	// The brief ones come more often, since each has room for few kills.
	soakKinds = flag.String("soak.kinds", "go,waits,fetches,fan-out,hooks,conversation,fetches,undo,python,waits,fetches,draft,fan-out,js,fetches,unconfined",
		"the kinds of run that take turns in TestSoak")
)

// A soak counts what its workers do.
type soak struct {
	mu      sync.Mutex
	figures map[string]int
}

func (s *soak) add(figure string, count int) (total int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.figures[figure] += count
	return s.figures[figure]
}

func (s *soak) wantsKills() bool { return s.add("kills", 0) < *soakKills }

func TestSoak(t *testing.T) {
	if *soakKills == 0 {
		t.Skip("ask for it with -soak=1000")
	}
	buildPuppet()
	build(nil, "run", "./testdata/build", shared(""), "testdata/loop.py", "testdata/loop.js")
	for _, program := range []string{"puppet.wasm", "loop.py.wasm", "loop.js.wasm"} {
		must(replayer.Load(t.Context(), shared(program))) // or every driver would be killed compiling it
	}
	kinds := strings.Split(*soakKinds, ",")
	s, began := &soak{figures: map[string]int{}}, time.Now()
	var workers sync.WaitGroup
	for range runtime.GOMAXPROCS(0) + 1 { // one is usually waiting for the disk
		workers.Go(func() {
			for s.wantsKills() && s.add("worlds that failed", 0) < 10 {
				number := s.add("worlds", 1)
				kind := kinds[(number-1)%len(kinds)]
				random := rand.New(rand.NewPCG(1, uint64(number)))
				if !t.Run(fmt.Sprint(number, " ", kind), func(t *testing.T) { s.try(t, kind, random) }) {
					s.add("worlds that failed", 1)
				}
			}
		})
	}
	workers.Wait()
	for _, figure := range slices.Sorted(maps.Keys(s.figures)) {
		t.Logf("%6d %s", s.figures[figure], figure)
	}
	t.Logf("%6.1f kills a second", float64(s.figures["kills"])/time.Since(began).Seconds())
}

// try kills the drivers of one world until its work is done, and audits it.
func (s *soak) try(t *testing.T, kind string, random *rand.Rand) {
	switch kind {
	case "waits":
		w := world{Waiting: true}.create(t)
		w.finishWaits(t, s.harass(t, w, kind, random))
	case "fan-out":
		w := world{FanOut: true}.create(t)
		w.finishFanOut(t, s.harass(t, w, kind, random))
	case "conversation":
		w := world{Prompts: 15}.create(t)
		s.harass(t, w, kind, random)
		w.finishConversation(t)
	case "fetches":
		w, posts := fetchingWorld(t)
		w.finishFetches(t, posts, s.harass(t, w, kind, random))
	case "hooks":
		w := world{Script: randomScript(6, random), Confined: true, Hooked: true}.create(t)
		places := s.harass(t, w, kind, random)
		audit{t, w, w.finish(t)}.checkHooks(fmt.Sprint(places))
	case "undo":
		w := world{Script: script{{patch, churn, write, churn}}}.create(t)
		w.finish(t)
		s.harassRewrites(t, w, kind, random, w.tree())
	case "draft":
		w := world{Script: append(randomScript(4, random), []move{churn}), Confined: true, Draft: true}.create(t)
		s.harass(t, w, kind, random)
		s.harassRewrites(t, w, "apply", random, w.finishDraft(t))
	default:
		// Without the sandbox, a watchdog ends the commands of a driver that has died.
		w := world{Script: randomScript(15, random), Confined: kind != "unconfined", Ask: random.IntN(4) == 0}
		w.Program = map[string]string{"python": "loop.py.wasm", "js": "loop.js.wasm"}[kind]
		w = w.create(t)
		s.harass(t, w, kind, random)
		s.finishScript(t, w)
	}
}

func randomScript(turns int, random *rand.Rand) script {
	moves, drawn := []move{command, linger, churn, patch, write, read, long}, make(script, turns)
	for turn := range drawn {
		for range random.IntN(5) {
			drawn[turn] = append(drawn[turn], moves[random.IntN(len(moves))])
		}
	}
	return drawn
}

func (s *soak) harassRewrites(t *testing.T, w world, kind string, random *rand.Rand, changed tree) {
	w.Rewriting = true
	s.harass(t, w, kind, random)
	w.finishRewrites(t, changed)
}

// harass returns where each kill landed. One that comes after the run's end does not count.
func (s *soak) harass(t *testing.T, w world, kind string, random *rand.Rand) (places []string) {
	for s.wantsKills() {
		place, killed := w.liveBriefly(t, random)
		if !killed || w.Prompts == 0 && host.EventType(place).Terminal() {
			break
		}
		places = append(places, place)
		s.add("kills", 1)
		s.add("kills in "+kind, 1)
		s.add("kills after "+place, 1)
	}
	return places
}

func (s *soak) finishScript(t *testing.T, w world) {
	events := w.finish(t)
	if events.last().Type != host.RunCompleted {
		t.Fatalf("got\n%v", events)
	}
	done := w.effects()
	for _, requested := range events.of(host.ToolRequested) {
		s.add("scripts' effects", done[requested.CallID])
	}
	s.add("scripts' resumes", len(events.of(host.RunResumed)))
	s.add("scripts' model calls cut off", len(events.of(host.ModelFailed)))
	for _, failed := range events.of(host.ToolFailed) {
		if failed.Error.Code != tool.Interrupted {
			t.Fatalf("%s failed: %v", failed.CallID, failed.Error)
		}
		s.add("scripts' calls interrupted", 1)
		s.add("scripts' calls interrupted after their effect", done[failed.CallID])
	}
}

// liveBriefly kills a driver at a random moment, unless its work ends first. The place is the last that it announced.
func (w world) liveBriefly(t *testing.T, random *rand.Rand) (place string, killed bool) {
	driver := w.command(life{Present: random.IntN(2) == 0})
	announced := bufio.NewScanner(must(driver.StdoutPipe()))
	must(0, driver.Start())
	// Following its progress keeps most kills out of start-up, however busy the machine is.
	place = "launch"
	for left := random.IntN(10); left > 0 && announced.Scan(); left-- {
		place = announced.Text()
	}
	longest := 500 * time.Microsecond << random.IntN(7) // a commit is brief, and a command is not
	if place == string(host.ToolStarted) && random.IntN(2) == 0 {
		w.awaitEffect() // or most kills in a command would come while its sandbox is made
		longest /= 16
	}
	time.Sleep(time.Duration(random.Int64N(int64(longest))))
	_ = driver.Process.Kill() // it may have ended
	for announced.Scan() {
		place = announced.Text()
	}
	return place, wasKilled(t, driver, driver.Wait())
}

// awaitEffect returns when a command leaves its line. It gives up soon, as the call may be of another tool.
func (w world) awaitEffect() {
	size := func() int {
		lines, _ := os.ReadFile(filepath.Join(w.workspace(), "effects")) // there may be none yet
		return len(lines)
	}
	for before, tries := size(), 0; size() == before && tries < 60; tries++ {
		time.Sleep(time.Millisecond)
	}
}
