package sandbox

import (
	"fmt"
	"iter"
	"maps"
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/rssrun/rssrun/internal/proctree"
)

// Each command is marked with a number of its own, kept in its hard limit on
// file locks. Linux ignores that limit, every descendant inherits it through
// setsid, exec and the death of its parent, and seccomp forbids changing it.
// Marks count down, since the helper can only lower its limit.
const (
	markResource    = unix.RLIMIT_LOCKS
	marksPerSandbox = 1 << 32
)

// marks is a range of marks, and so a set of processes.
type marks struct{ Lowest, Highest uint64 }

func only(mark uint64) marks { return marks{mark, mark} }

func (m marks) markOf(pid int) (mark uint64, member bool) {
	var limit unix.Rlimit
	err := unix.Prlimit(pid, markResource, nil, &limit)
	return limit.Max, pid > 0 && err == nil && m.Lowest <= limit.Max && limit.Max <= m.Highest
}

// members yields the processes, zombies too, with their marks. It leaves out
// the helper, which carries the mark of its latest command.
func (m marks) members(helper int) iter.Seq2[int, uint64] {
	return func(yield func(int, uint64) bool) {
		for _, pid := range slices.Backward(proctree.List()) {
			if mark, member := m.markOf(pid); member && pid != helper && !yield(pid, mark) {
				return
			}
		}
	}
}

// end asks the processes to stop, then kills them, until none is left.
func (m marks) end(helper int) error {
	return proctree.End(m.freeze(helper), func() bool { return m.anyAlive(helper) }, func() { m.kill(helper) })
}

// kill stops the processes before it kills them, or under a process limit each
// death would make room for a survivor's fork.
func (m marks) kill(helper int) { proctree.Signal(m.freeze(helper), unix.SIGKILL) }

// freeze stops the processes, and returns them as kill(2) names them.
func (m marks) freeze(helper int) []int {
	frozen := map[int]bool{}
	stop := func(pid int) {
		if target, found := targetFor(pid, helper); found && !frozen[target] {
			frozen[target] = true
			_ = unix.Kill(target, unix.SIGSTOP)
		}
	}
	for pass, known := 0, -1; pass < 10 && len(frozen) > known; pass++ {
		known = len(frozen)
		// A process can fork and exit faster than /proc is listed.
		newest := newestTask()
		for pid := newest; pid > newest-8; pid-- {
			if _, member := m.markOf(pid); member {
				stop(pid)
			}
		}
		for pid := range m.members(helper) {
			stop(pid)
		}
	}
	return slices.Collect(maps.Keys(frozen))
}

// targetFor names a process's whole group, since no fork outruns a signal to
// that. A group lies within one session, and so within one command.
func targetFor(pid, helper int) (target int, found bool) {
	group, err := unix.Getpgid(pid)
	if err == nil && group > 1 && group != helper {
		return -group, true
	}
	// This is a child just before its setsid, unless it is a thread of the helper.
	return pid, err == nil && pid != helper && unix.Tgkill(pid, pid, 0) == nil
}

func (m marks) anyAlive(helper int) bool {
	for pid := range m.members(helper) {
		if proctree.ReadStat(pid).Alive {
			return true
		}
	}
	return false
}

// newestTask returns the ID of the machine's newest thread.
func newestTask() (newest int) {
	load, _ := os.ReadFile("/proc/loadavg")
	_, tail, _ := strings.Cut(string(load), "/")
	_, _ = fmt.Sscan(tail, new(int), &newest)
	return newest
}
