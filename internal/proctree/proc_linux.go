package proctree

import (
	"bytes"
	"iter"
	"os"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// maxListings ends a search on a machine that never stops starting processes.
	maxListings = 16
	execTimeout = time.Second
)

// processClock returns the time in the unit of a process's start time in /proc:
// hundredths of a second since boot.
func processClock() uint64 {
	var now unix.Timespec
	if unix.ClockGettime(unix.CLOCK_BOOTTIME, &now) != nil {
		return 0
	}
	return uint64(now.Nano() / 1e7)
}

// livingProcesses lists /proc until that shows nothing new, since a process can
// fork and exit between being listed and being read, as a daemon's parent does.
func livingProcesses() iter.Seq[Stat] {
	return func(yield func(Stat) bool) {
		seen := map[int]bool{}
		for listing, known := 0, -1; listing < maxListings && len(seen) > known; listing++ {
			known = len(seen)
			for _, pid := range List() {
				if seen[pid] {
					continue
				}
				seen[pid] = true
				if p := ReadStat(pid); p.Alive && !yield(p) {
					return
				}
			}
		}
	}
}

// readEnvironment returns a process's environment, in buffer. Linux shows none
// while the process replaces its program, so this waits until it has.
func readEnvironment(pid int, buffer *bytes.Buffer) []byte {
	buffer.Reset()
	buffer.Grow(256 << 10) // an exec can come between two reads, but cannot cut one short
	for giveUp := time.Now().Add(execTimeout); time.Now().Before(giveUp); time.Sleep(time.Millisecond) {
		file, err := os.Open("/proc/" + strconv.Itoa(pid) + "/environ")
		if err != nil {
			return nil // it is gone, or another user's
		}
		size, _ := buffer.ReadFrom(file)
		file.Close()
		if size > 0 {
			return buffer.Bytes()
		}
		if p := ReadStat(pid); !p.Alive || p.noEnvironment {
			return nil
		}
	}
	return nil
}

// List returns the IDs of the processes in /proc, zombies too.
func List() (pids []int) {
	folder, err := os.Open("/proc")
	if err != nil {
		return nil
	}
	defer folder.Close()
	names, _ := folder.Readdirnames(-1)
	for _, name := range names {
		if pid, err := strconv.Atoi(name); err == nil {
			pids = append(pids, pid)
		}
	}
	return pids
}

// A Stat is the state of a process. It is zero for one that is gone.
type Stat struct {
	Alive   bool // neither gone nor a zombie
	Threads int

	pid, parent, session int
	started              uint64
	noEnvironment        bool // and it is not loading a program that may bring one
}

// ReadStat parses /proc/PID/stat, as proc_pid_stat(5) describes it.
func ReadStat(pid int) (p Stat) {
	stat, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	// The program's name comes before these, in brackets, and may hold anything.
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	const state, parent, session, threads, started, memory, codeStart, envStart, envEnd = 0, 1, 3, 17, 19, 20, 23, 47, 48
	if len(fields) <= envEnd {
		return p
	}
	p.pid = pid
	p.Threads, _ = strconv.Atoi(fields[threads])
	p.parent, _ = strconv.Atoi(fields[parent])
	p.session, _ = strconv.Atoi(fields[session])
	p.started, _ = strconv.ParseUint(fields[started], 10, 64)
	// An exec sets the code's address after the environment's.
	p.noEnvironment = fields[memory] == "0" || fields[codeStart] != "0" && fields[envStart] == fields[envEnd]
	// A process whose first thread has exited looks like a zombie, yet runs on.
	p.Alive = p.Threads > 1 || p.Threads == 1 && fields[state] != "Z"
	return p
}
