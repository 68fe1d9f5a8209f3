package sandbox

import (
	"cmp"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// fastestGrowth, in bytes a second, says how soon a limit could be reached.
	fastestGrowth               = 8 << 30
	shortestPause, longestPause = 20 * time.Millisecond, time.Second
	// A watcher rests this many times as long as it has worked.
	restFactor = 20
	// quickCount is how long the count of the temporary files may delay a command's result.
	quickCount = 5 * time.Millisecond
)

// A usageWatcher holds a sandbox to its [Limits], from the host. No resource limit of the kernel's
// would do: they bind one process at a time, and count the address space that runtimes only reserve.
type usageWatcher struct {
	Limits
	sandbox *Sandbox
	wakers  [2]chan struct{} // by Resource
	killing sync.Mutex
	memory  func() int64 // the limit

	mu        sync.Mutex
	tempUsed  int64
	countedAt time.Time
	countTook time.Duration
	written   map[uint64]int64 // by mark, at the last count
}

func watchUsage(s *Sandbox, limits Limits) *usageWatcher {
	w := &usageWatcher{Limits: limits, sandbox: s, wakers: [2]chan struct{}{make(chan struct{}, 1), make(chan struct{}, 1)}}
	w.memory = sync.OnceValue(func() int64 { return memoryLimit(limits.Memory) })
	go w.whileBusy(Memory, w.checkMemory)
	if w.TempDir != "" {
		w.countTemp()
		w.TempSize = cmp.Or(w.TempSize, min(DefaultMaxTempSize, w.tempUsed+freeSpace(w.TempDir)/2))
		go w.whileBusy(TempSpace, w.checkTemp)
	}
	return w
}

// wake says that a command has started.
func (w *usageWatcher) wake() {
	for _, waker := range w.wakers {
		select {
		case waker <- struct{}{}:
		default:
		}
	}
}

// whileBusy calls check for as long as a process is alive, and more often as the room that it returns runs out.
func (w *usageWatcher) whileBusy(resource Resource, check func() (room int64)) {
	var due <-chan time.Time
	for {
		select {
		case <-w.sandbox.ended:
			return
		case <-w.wakers[resource]:
			if due == nil {
				due = time.After(shortestPause)
			}
		case <-due:
			if due = nil; w.sandbox.Busy() {
				began := time.Now()
				pause := time.Duration(min(float64(check())/fastestGrowth, longestPause.Seconds()) * float64(time.Second))
				rest := restFactor * time.Since(began)
				if resource == Memory { // which cannot wait, however slow the machine has become
					rest = min(rest, longestPause/4)
				}
				due = time.After(max(pause, shortestPause, rest))
			}
		}
	}
}

func (w *usageWatcher) checkMemory() (room int64) {
	w.reportOOMKill()
	limit := w.memory()
	_, total := w.measure(residentBytes)
	if total > limit {
		// That counts what forks share once for each of them. This does not, and is slower.
		var byMark map[uint64]int64
		if byMark, total = w.measure(proportionalBytes); total > limit {
			w.kill(largest(byMark), Breach{Memory, limit, true})
		}
	}
	return limit - total
}

func (w *usageWatcher) reportOOMKill() {
	w.sandbox.cgroup.onOOMKill(func() { w.report(Breach{Memory, w.memory(), true}) })
}

func memoryLimit(setting int64) int64 {
	if setting == 0 {
		return availableMemory() / 4 * 3
	}
	return setting
}

// checkTemp kills the command that has written most since the last count. One that only removes files is safe.
func (w *usageWatcher) checkTemp() (room int64) {
	w.mu.Lock()
	defer w.mu.Unlock()
	over, before := w.countTemp(), w.written
	w.written, _ = w.measure(writtenBytes)
	if over {
		growth := map[uint64]int64{}
		for mark, written := range w.written {
			growth[mark] = written - before[mark]
		}
		// Less than a block is a log line: the writer has already ended.
		if mark := largest(growth); growth[mark] >= 4096 {
			w.kill(mark, Breach{TempSpace, w.TempSize, true})
			w.countTemp()
		} else {
			w.report(Breach{TempSpace, w.TempSize, false})
		}
	}
	return w.TempSize - w.tempUsed
}

// afterCommand waits until all of a command that is being killed has gone. It also
// notices one that passed the limit on temporary space between two counts.
func (w *usageWatcher) afterCommand() {
	w.killing.Lock()
	w.killing.Unlock() //nolint:staticcheck // only to wait
	w.reportOOMKill()
	if w.TempDir == "" || !w.mu.TryLock() {
		return
	}
	defer w.mu.Unlock()
	couldBeOver := time.Since(w.countedAt).Seconds()*fastestGrowth >= float64(w.TempSize-w.tempUsed)
	// While others run, the breach may be theirs, and is left for checkTemp.
	if couldBeOver && w.countTook < quickCount && !w.sandbox.Busy() && w.countTemp() {
		w.report(Breach{TempSpace, w.TempSize, false})
	}
}

// countTemp reports whether the temporary files have grown, and are past their limit.
func (w *usageWatcher) countTemp() (over bool) {
	before := w.tempUsed
	w.countedAt = time.Now()
	w.tempUsed = diskUsage(w.TempDir)
	w.countTook = time.Since(w.countedAt)
	return w.tempUsed > max(before, w.TempSize)
}

func (w *usageWatcher) measure(of func(pid int) int64) (byMark map[uint64]int64, total int64) {
	byMark = map[uint64]int64{}
	for pid, mark := range w.sandbox.plan.Marks.members(w.sandbox.helper.Pid) {
		amount := of(pid)
		byMark[mark] += amount
		total += amount
	}
	return byMark, total
}

// kill stops the command first, so that it neither grows nor ends before the breach is known.
func (w *usageWatcher) kill(mark uint64, breach Breach) {
	w.killing.Lock()
	defer w.killing.Unlock()
	only(mark).freeze(w.sandbox.helper.Pid)
	w.report(breach)
	only(mark).kill(w.sandbox.helper.Pid)
	// Until they are gone their memory still counts, and would cost another command its life.
	for began := time.Now(); only(mark).anyAlive(w.sandbox.helper.Pid) && time.Since(began) < longestPause; {
		time.Sleep(time.Millisecond)
	}
}

func (w *usageWatcher) report(breach Breach) {
	if w.OnBreach != nil {
		w.OnBreach(breach)
	}
}

func largest(byMark map[uint64]int64) (mark uint64) {
	for candidate, amount := range byMark {
		if mark == 0 || amount > byMark[mark] {
			mark = candidate
		}
	}
	return mark
}

func residentBytes(pid int) int64 {
	kilobytes, _ := sumFields(pid, "status", "RssAnon", "RssShmem", "VmSwap")
	return kilobytes << 10
}

func proportionalBytes(pid int) int64 {
	if kilobytes, found := sumFields(pid, "smaps_rollup", "Pss_Anon", "Pss_Shmem", "SwapPss"); found {
		return kilobytes << 10
	}
	return residentBytes(pid)
}

// writtenBytes includes what the children that a process has waited for wrote.
func writtenBytes(pid int) int64 {
	written, _ := sumFields(pid, "io", "wchar", "write_bytes")
	return written
}

// sumFields adds up the "name: number" lines of a process's file in /proc, and reports whether it had all the names.
func sumFields(pid int, file string, names ...string) (sum int64, found bool) {
	text, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/" + file) // it may have just ended
	count := 0
	for line := range strings.Lines(string(text)) {
		if name, value, _ := strings.Cut(line, ":"); slices.Contains(names, name) {
			number, _ := strconv.ParseInt(strings.TrimSuffix(strings.TrimSpace(value), " kB"), 10, 64)
			sum, count = sum+number, count+1
		}
	}
	return sum, count == len(names)
}

// diskUsage shares a file's blocks among its hard links, and follows no symlink.
func diskUsage(dir string) (bytes int64) {
	_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, _ error) error { // files come and go meanwhile
		if entry == nil {
			return nil
		}
		if info, err := entry.Info(); err == nil {
			stat := info.Sys().(*syscall.Stat_t)
			if entry.IsDir() {
				stat.Nlink = 1
			}
			bytes += stat.Blocks * 512 / max(int64(stat.Nlink), 1)
		}
		return nil
	})
	return bytes
}

func freeSpace(dir string) int64 {
	var disk unix.Statfs_t
	if unix.Statfs(dir, &disk) != nil || disk.Blocks == 0 {
		return math.MaxInt64
	}
	return int64(disk.Bavail) * disk.Bsize
}

// availableMemory is the machine's, or less if a cgroup bounds this process, as in a container.
func availableMemory() int64 {
	var machine unix.Sysinfo_t
	if unix.Sysinfo(&machine) != nil {
		return math.MaxInt64
	}
	groups, _ := os.ReadFile("/proc/self/cgroup")
	return min(int64(machine.Totalram)*int64(machine.Unit), cgroupMemory(cgroupMount, string(groups)))
}

// cgroupMemory returns the lowest limit on the groups of a /proc/PID/cgroup file and those above them, in either version.
func cgroupMemory(mount, groups string) int64 {
	lowest := int64(math.MaxInt64)
	for line := range strings.Lines(groups) {
		_, line, _ = strings.Cut(strings.TrimSpace(line), ":")
		controllers, group, _ := strings.Cut(line, ":")
		file := "memory.max"
		if controllers == "memory" {
			file = "memory.limit_in_bytes"
		} else if controllers != "" {
			continue
		}
		for group, last := filepath.Join("/", group), ""; group != last; group, last = filepath.Dir(group), group {
			text, _ := os.ReadFile(filepath.Join(mount, controllers, group, file))
			if limit, err := strconv.ParseInt(strings.TrimSpace(string(text)), 10, 64); err == nil && limit > 0 {
				lowest = min(lowest, limit)
			}
		}
	}
	return lowest
}

// volunteerForOOM has the kernel, when memory runs out, kill the largest of the helper's
// descendants before any process outside a sandbox. Where it is refused, the limit still holds.
func volunteerForOOM() { _ = os.WriteFile("/proc/self/oom_score_adj", []byte("1000"), 0) }
