package sandbox

import (
	"fmt"
	"os"
	"strconv"
	"time"

	"golang.org/x/sys/unix"

	"github.com/rssrun/rssrun/internal/proctree"
)

// limitProcesses has the kernel fail forks past the plan's limit, and reports
// whether it could.
func limitProcesses(p plan) bool {
	if os.Getuid() == 0 { // whom RLIMIT_NPROC spares
		// Before Linux 6.14, pid_max belongs to the whole machine.
		return p.Tier == TierNamespaces && os.Getpid() == 1 && p.Kernel.atLeast(6, 14) && limitProcessIDs(p.MaxProcesses)
	}
	if p.Tier == TierNamespaces && !p.Kernel.atLeast(5, 14) {
		return false // the user's processes outside count too, and cannot be seen from here
	}
	var limit unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_NPROC, &limit) != nil {
		return false
	}
	most := min(limit.Cur, uint64(ownThreads()+p.MaxProcesses))
	return unix.Setrlimit(unix.RLIMIT_NPROC, &unix.Rlimit{Cur: most, Max: most}) == nil
}

func limitProcessIDs(count int) bool {
	// The kernel uses the IDs below this only once, so skip them where it lets us.
	const reserved = 300
	_ = os.WriteFile("/proc/sys/kernel/ns_last_pid", []byte(strconv.Itoa(reserved-1)), 0)
	return os.WriteFile("/proc/sys/kernel/pid_max", []byte(strconv.Itoa(reserved+count)), 0) == nil
}

// ownThreads counts this user's threads, which RLIMIT_NPROC counts as well.
func ownThreads() (count int) {
	for _, pid := range proctree.List() {
		var stat unix.Stat_t
		if unix.Stat("/proc/"+strconv.Itoa(pid), &stat) == nil && int(stat.Uid) == os.Getuid() {
			count += proctree.ReadStat(pid).Threads
		}
	}
	return count
}

// watchProcessCount serves where the kernel will not: when the sandbox has too
// many threads, it kills the command with the most. Asking the referee about
// each fork would be exact, but any signal would then fail a fork with EINTR.
func (h *helper) watchProcessCount() {
	self, counted := os.Getpid(), 0
	for pause := time.Duration(0); ; time.Sleep(pause) {
		if pause = 10 * time.Millisecond; !hasChildren() {
			<-h.occupied
		}
		newest := newestTask()
		if newest == counted {
			continue
		}
		counted = newest
		began := time.Now()
		total, byMark, largest := 0, map[uint64]int{}, uint64(0)
		for pid, mark := range h.plan.Marks.members(self) {
			threads := proctree.ReadStat(pid).Threads
			total += threads
			if byMark[mark] += threads; byMark[mark] > byMark[largest] {
				largest = mark
			}
		}
		pause = min(max(pause, 10*time.Since(began)), 100*time.Millisecond)
		h.mu.Lock()
		if total > h.plan.MaxProcesses {
			h.verdicts[largest] = fmt.Errorf("killed, because the sandbox had more than %d processes and threads", h.plan.MaxProcesses)
			only(largest).kill(self)
			counted = 0
		}
		h.collectGarbage()
		h.mu.Unlock()
	}
}
