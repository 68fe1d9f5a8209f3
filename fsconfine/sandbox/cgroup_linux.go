package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

const (
	cgroupMount = "/sys/fs/cgroup"
	// A cgroup that shares out memory can hold no process itself, so this process moves into a child.
	hostCgroup      = "rssrun-host"
	runCgroupPrefix = "rssrun-run-"
)

// arrangingCgroups keeps one sandbox from sweeping away the cgroup that another has just made.
var arrangingCgroups sync.Mutex

// A cgroup has the kernel hold a sandbox's commands to their limits. A nil one does nothing.
type cgroup struct {
	dir          string
	lock         *os.File // shows that the run is alive
	maxProcesses int

	mu          sync.Mutex
	ooms, kills int64 // at the last look
}

// claimCgroup returns the folder in which to make runs' cgroups, or "" if none is delegated to this process.
func claimCgroup() string {
	groups, _ := os.ReadFile("/proc/self/cgroup")
	_, own, found := strings.Cut("\n"+string(groups), "\n0::")
	if own = strings.TrimSpace(own); !found || own != filepath.Clean(own) { // or it lies outside the cgroup namespace
		return ""
	}
	dir := filepath.Join(cgroupMount, strings.TrimSuffix(own, "/"+hostCgroup))
	if !delegated(dir) || !listsControllers(dir, "cgroup.controllers") {
		return ""
	}
	arrangingCgroups.Lock()
	defer arrangingCgroups.Unlock()
	if !listsControllers(dir, "cgroup.subtree_control") && !enableControllers(dir) {
		return ""
	}
	removeAbandonedCgroups(dir)
	return dir
}

// delegated looks for systemd's mark, or for a folder that was handed to this user. Being
// able to write is not enough: root can everywhere, and a user in all that their systemd manages.
func delegated(dir string) bool {
	for _, name := range []string{"user.delegate", "trusted.delegate"} {
		value := make([]byte, 1)
		if _, err := unix.Getxattr(dir, name, value); err == nil && value[0] == '1' {
			return true
		}
	}
	var own, parent unix.Stat_t
	return unix.Stat(dir, &own) == nil && unix.Stat(filepath.Dir(dir), &parent) == nil &&
		own.Uid != 0 && int(own.Uid) == os.Geteuid() && parent.Uid != own.Uid
}

func cgroupWords(dir, file string) []string {
	text, _ := os.ReadFile(filepath.Join(dir, file)) // a missing file lists nothing
	return strings.Fields(string(text))
}

func listsControllers(dir, file string) bool {
	words := cgroupWords(dir, file)
	return slices.Contains(words, "memory") && slices.Contains(words, "pids")
}

func setCgroup(dir, file, value string) error {
	return os.WriteFile(filepath.Join(dir, file), []byte(value), 0o600)
}

// enableControllers leaves a cgroup as it is if anybody else has a process or a child cgroup in it.
func enableControllers(dir string) bool {
	processes := cgroupWords(dir, "cgroup.procs")
	entries, _ := os.ReadDir(dir)
	if slices.ContainsFunc(processes, isStranger) || slices.ContainsFunc(entries, func(e os.DirEntry) bool { return e.IsDir() && e.Name() != hostCgroup }) {
		return false
	}
	host := filepath.Join(dir, hostCgroup)
	_ = os.Mkdir(host, 0o755) // any failure here shows in the last step
	for _, pid := range processes {
		_ = setCgroup(host, "cgroup.procs", pid)
	}
	if setCgroup(dir, "cgroup.subtree_control", "+memory +pids") == nil {
		return true
	}
	for _, pid := range cgroupWords(host, "cgroup.procs") {
		_ = setCgroup(dir, "cgroup.procs", pid)
	}
	_ = unix.Rmdir(host)
	return false
}

// isStranger reports whether a process is neither this one nor its descendant.
func isStranger(id string) bool {
	pid, _ := strconv.Atoi(id)
	for pid > 0 && pid != os.Getpid() {
		parent, _ := sumFields(pid, "status", "PPid")
		pid = int(parent)
	}
	return pid == 0
}

func removeAbandonedCgroups(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), runCgroupPrefix) {
			lockCgroup(filepath.Join(dir, entry.Name())).remove()
		}
	}
}

// lockCgroup returns nil if a run is using it.
func lockCgroup(dir string) *cgroup {
	lock, err := os.Open(dir)
	if err != nil {
		return nil
	} else if unix.Flock(int(lock.Fd()), unix.LOCK_EX|unix.LOCK_NB) != nil {
		lock.Close()
		return nil
	}
	return &cgroup{dir: dir, lock: lock}
}

// newCgroup returns nil if it cannot make one, which leaves the limits to the watchers.
func newCgroup(parent string, memory int64, maxProcesses int) *cgroup {
	if parent == "" {
		return nil
	}
	arrangingCgroups.Lock()
	defer arrangingCgroups.Unlock()
	dir, err := os.MkdirTemp(parent, runCgroupPrefix)
	if err != nil {
		return nil
	}
	c := lockCgroup(dir)
	if c == nil || setCgroup(dir, "memory.max", strconv.FormatInt(memoryLimit(memory), 10)) != nil {
		c.remove()
		return nil
	}
	c.maxProcesses = maxProcesses
	return c
}

// admit puts the helper in the cgroup for as long as it takes to fork a command. The
// sandbox's filter refuses clone3, which could do without, and a command that was moved
// later might have forked already. If the helper stayed, the kernel might kill it for memory.
func (c *cgroup) admit(helper int) (leave func()) {
	if c == nil {
		return func() {}
	}
	// Whatever fails here, the watchers still hold the limits.
	threads, _ := sumFields(helper, "status", "Threads")
	_ = setCgroup(c.dir, "pids.max", strconv.Itoa(c.maxProcesses+int(threads)))
	_ = setCgroup(c.dir, "cgroup.procs", strconv.Itoa(helper))
	return func() {
		_ = setCgroup(filepath.Join(filepath.Dir(c.dir), hostCgroup), "cgroup.procs", strconv.Itoa(helper))
		_ = setCgroup(c.dir, "pids.max", strconv.Itoa(c.maxProcesses))
	}
}

// onOOMKill calls report if the kernel has killed a process, since the last call, for this cgroup's limit and not the machine's.
func (c *cgroup) onOOMKill(report func()) {
	if c == nil {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	counts := map[string]int64{}
	for pair := range slices.Chunk(cgroupWords(c.dir, "memory.events"), 2) {
		counts[pair[0]], _ = strconv.ParseInt(pair[len(pair)-1], 10, 64)
	}
	if counts["oom_kill"] > c.kills {
		if counts["oom"] > c.ooms {
			report()
		}
		c.ooms, c.kills = counts["oom"], counts["oom_kill"]
	}
}

func (c *cgroup) remove() {
	if c != nil {
		_ = unix.Rmdir(c.dir) // one that is not yet empty is left for the next start
		c.lock.Close()
	}
}
