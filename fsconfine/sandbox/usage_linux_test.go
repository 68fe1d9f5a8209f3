package sandbox

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

func (w *world) startLimited(limits Limits) (breaches chan Breach) {
	breaches = make(chan Breach, 100)
	limits.OnBreach = func(breach Breach) { breaches <- breach }
	w.start(Config{Limits: limits})
	return breaches
}

func TestTheCommandThatEatsMemoryIsKilled(t *testing.T) {
	everywhere(t, func(w *world) {
		breaches := w.startLimited(Limits{Memory: 16 << 20})
		bystander := w.spawn("sleep 60", nil)
		// tail keeps a line that never ends.
		if _, exit := w.run("(head -c 48M /dev/zero; sleep 20) | tail"); exit.Signal != syscall.SIGKILL {
			w.Fatalf("it ended with %+v", exit)
		}
		if breach := <-breaches; breach != (Breach{Memory, 16 << 20, true}) || !only(bystander.mark).anyAlive(w.helper.Pid) {
			w.Errorf("the breach is %+v, or another command died of it", breach)
		}
		w.allows(`test "$(cat /proc/self/oom_score_adj)" = 1000`)
	})
}

func TestTheCommandThatFillsTemporarySpaceIsKilled(t *testing.T) {
	everywhere(t, func(w *world) {
		breaches := w.startLimited(Limits{TempSize: 1 << 20, TempDir: w.ws})
		bystander := w.spawn("sleep 60", nil)
		if _, exit := w.run("for i in $(seq 200); do head -c 256K /dev/urandom > $i; sleep 0.1; done"); exit.Signal != syscall.SIGKILL {
			w.Fatalf("it ended with %+v", exit)
		}
		if breach := <-breaches; breach.Resource != TempSpace || !only(bystander.mark).anyAlive(w.helper.Pid) {
			w.Errorf("the breach is %+v, or another command died of it", breach)
		}
		w.allows("sleep 0.2; rm ./*")
	})
}

func TestTheLowestCgroupLimitCounts(t *testing.T) {
	w := newWorld(t)
	for name, limit := range map[string]string{"a/b/memory.max": "max\n", "a/memory.max": "300\n", "memory.max": "500\n", "memory/memory.limit_in_bytes": "200\n"} {
		w.must(os.MkdirAll(filepath.Dir(w.path(name)), 0o700))
		w.must(os.WriteFile(w.path(name), []byte(limit), 0o600))
	}
	for groups, want := range map[string]int64{"0::/a/b\n": 300, "0::/\n": 500, "4:memory:/docker/unseen\n2:cpu:/a\n": 200} {
		if got := cgroupMemory(w.root, groups); got != want {
			t.Errorf("%q gives %d, want %d", groups, got, want)
		}
	}
}
