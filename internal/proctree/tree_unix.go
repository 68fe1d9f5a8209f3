//go:build unix

package proctree

import (
	"fmt"
	"syscall"
	"time"
)

const (
	// termGrace lets a program remove its lock files before it is killed outright.
	termGrace = 500 * time.Millisecond
	// KillTimeout is how long a killed process may take to go.
	KillTimeout = 3 * time.Second
)

// A tree is the processes that came from some commands.
type tree struct {
	groups []int          // the commands' process groups, which are their sessions too
	mark   string         // how a setting in their environment starts
	since  uint64         // by processClock; no member is older
	found  map[int]uint64 // the start time of each member seen so far
}

// End asks processes to stop, then kills them, until none is left. The targets
// are named as for kill(2). End calls alive to learn whether any process is left,
// and kill to kill all that are. It fails if some outlast that by [KillTimeout].
func End(targets []int, alive func() bool, kill func()) error {
	// All get the signal before any acts on it, or a shell could see its child
	// die and go on to its next command.
	Signal(targets, syscall.SIGSTOP)
	Signal(targets, syscall.SIGTERM)
	Signal(targets, syscall.SIGCONT)
	began := time.Now()
	for pause := time.Millisecond; alive(); pause = min(2*pause, 20*time.Millisecond) {
		switch waited := time.Since(began); {
		case waited > termGrace+KillTimeout:
			return fmt.Errorf("some processes were still there %v after being killed", KillTimeout)
		case waited > termGrace:
			kill()
		}
		time.Sleep(pause)
	}
	kill() // a listing can miss a process that is forking
	return nil
}

func (t *tree) end() error {
	members := t.members()
	alive := func() bool {
		if len(members) > 0 {
			members = t.members()
		}
		return len(members) > 0
	}
	return End(members, alive, func() { Signal(append(t.liveGroups(), members...), syscall.SIGKILL) })
}

// liveGroups returns the groups that have members, as kill(2) names them.
func (t *tree) liveGroups() []int {
	var targets []int
	for _, group := range t.groups {
		if hasMembers(group) {
			targets = append(targets, -group)
		}
	}
	return targets
}

// Signal sends a signal to each target, named as for kill(2), and ignores failures.
func Signal(targets []int, signal syscall.Signal) {
	for _, target := range targets {
		_ = syscall.Kill(target, signal) // what is left is counted afterwards
	}
}
