package sandbox

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

// needCgroup skips even in the gate: a machine cannot install a delegated cgroup. On one with systemd, build the
// tests with go test -c, and run them under systemd-run --user --scope -p Delegate=yes.
func (w *world) needCgroup() (dir string) {
	if dir = claimCgroup(); dir == "" {
		w.Skip("no cgroup v2 with the memory and pids controllers is delegated to this process")
	}
	return dir
}

func TestACgroupHoldsTheLimits(t *testing.T) {
	w := newWorld(t)
	w.needCgroup()
	breaches := make(chan Breach, 100)
	w.must(w.tryStart(Config{MaxProcesses: 40, Limits: Limits{Memory: 32 << 20, OnBreach: func(b Breach) { breaches <- b }}}))
	t.Log("the tier is", w.Tier())
	dir := w.cgroup.dir
	w.allows("grep -q " + filepath.Base(dir) + " /proc/self/cgroup")
	if left, most := cgroupWords(dir, "cgroup.procs"), cgroupWords(dir, "pids.max"); len(left) > 0 || most[0] != "40" {
		t.Errorf("between commands the cgroup holds %v, and has room for %v", left, most)
	}
	// The watcher does not count a file that is only in memory.
	if _, exit := w.run("exec $trick hoard"); exit.Signal != syscall.SIGKILL || len(breaches) != 1 || <-breaches != (Breach{Memory, 32 << 20, true}) {
		t.Errorf("it ended with %+v, or the breach was not reported once", exit)
	}
	output, err := os.Create(w.path("output"))
	w.must(err)
	defer output.Close()
	crowd := w.spawn("until test -e begin; do :; done; $trick crowd 100", output)
	w.create("ws/begin") // now that the helper has left, and its threads with it
	_, err = crowd.Wait()
	if text, _ := os.ReadFile(output.Name()); err != nil || !strings.Contains(string(text), syscall.EAGAIN.Error()) {
		t.Errorf("a crowd gave %q (%v)", text, err)
	}
	if w.must(w.Close()); exists(dir) {
		t.Error("the cgroup outlived its run")
	}
}

func TestOnlyAnAbandonedCgroupIsRemoved(t *testing.T) {
	parent := t.TempDir()
	for _, name := range []string{runCgroupPrefix + "idle", runCgroupPrefix + "abandoned", "anothers"} {
		if err := os.Mkdir(filepath.Join(parent, name), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	defer lockCgroup(filepath.Join(parent, runCgroupPrefix+"idle")).remove()
	removeAbandonedCgroups(parent)
	if left, _ := os.ReadDir(parent); len(left) != 2 || exists(filepath.Join(parent, runCgroupPrefix+"abandoned")) {
		t.Errorf("what is left is %v", left)
	}
}

func TestACgroupThatOthersUseIsLeftAlone(t *testing.T) {
	w := newWorld(t)
	child := exec.Command("sleep", "60")
	w.must(child.Start())
	defer child.Wait()         //nolint:errcheck // it is killed
	defer child.Process.Kill() //nolint:errcheck // cannot fail for a child
	ours := strconv.Itoa(os.Getpid()) + "\n" + strconv.Itoa(child.Process.Pid) + "\n"
	w.create("shared/cgroup.procs", "managed/theirs/cgroup.procs", "ours/cgroup.procs")
	for name, processes := range map[string]string{"shared": ours + strconv.Itoa(os.Getppid()), "managed": ours, "ours": ours} {
		w.must(setCgroup(w.path(name), "cgroup.procs", processes))
		if got := enableControllers(w.path(name)); got != (name == "ours") || got != exists(w.path(name+"/"+hostCgroup)) {
			t.Errorf("%s: enabled is %v", name, got)
		}
	}
	if delegated(w.path("ours")) {
		t.Error("a folder counts as delegated because it can be written")
	}
}
