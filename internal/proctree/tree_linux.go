package proctree

import (
	"bytes"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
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

// members returns the living processes that are in one of the tree's sessions,
// carry its mark, were members before, or descend from any of those.
func (t *tree) members() []int {
	entries, err := os.ReadDir("/proc")
	if err != nil || len(entries) == 0 {
		return t.liveGroups()
	}
	var members []procStat
	children := map[int][]procStat{}
	for _, entry := range entries {
		p, alive := readStat(entry.Name())
		switch {
		case !alive || p.started < t.since:
		case slices.Contains(t.groups, p.session) || t.found[p.pid] == p.started || t.marks(entry.Name()):
			members = append(members, p)
		default:
			children[p.parent] = append(children[p.parent], p)
		}
	}
	t.found = map[int]uint64{}
	var pids []int
	for i := 0; i < len(members); i++ {
		p := members[i]
		t.found[p.pid], pids = p.started, append(pids, p.pid)
		members = append(members, children[p.pid]...)
	}
	return pids
}

func (t *tree) marks(pid string) bool {
	environ, _ := os.ReadFile("/proc/" + pid + "/environ") // another user's is unreadable, and not ours
	return bytes.Contains(environ, []byte(t.mark))
}

type procStat struct {
	pid, parent, session int
	started              uint64
}

// readStat parses /proc/PID/stat, as proc_pid_stat(5) describes it.
func readStat(name string) (p procStat, alive bool) {
	if name[0] < '0' || name[0] > '9' {
		return p, false
	}
	stat, _ := os.ReadFile("/proc/" + name + "/stat")
	// The program's name comes before these, in brackets, and may hold anything.
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	const state, parent, session, threads, started = 0, 1, 3, 17, 19
	if len(fields) <= started {
		return p, false
	}
	p.pid, _ = strconv.Atoi(name)
	p.parent, _ = strconv.Atoi(fields[parent])
	p.session, _ = strconv.Atoi(fields[session])
	p.started, _ = strconv.ParseUint(fields[started], 10, 64)
	// A process whose first thread has exited looks like a zombie, yet runs on.
	return p, fields[state] != "Z" || fields[threads] != "1"
}
