//go:build unix

package proctree

import (
	"fmt"
	"syscall"
	"time"
)

const (
	// termGrace lets a program remove its lock files before it is killed outright.
	termGrace    = 500 * time.Millisecond
	killPatience = 2 * time.Second
)

// A tree is the processes that came from some commands.
type tree struct {
	groups []int          // the commands' process groups, which are their sessions too
	mark   string         // how a setting in their environment starts
	since  uint64         // by processClock; no member is older
	found  map[int]uint64 // the start time of each member seen so far
}

// end asks the tree's processes to stop, then kills them, until none is left.
func (t *tree) end() error {
	members := t.members()
	// All get the signal before any acts on it, or a shell could see its child
	// die and go on to its next command.
	signal(members, syscall.SIGSTOP)
	signal(members, syscall.SIGTERM)
	signal(members, syscall.SIGCONT)
	began := time.Now()
	for pause := time.Millisecond; len(members) > 0; pause = min(2*pause, 20*time.Millisecond) {
		switch waited := time.Since(began); {
		case waited > termGrace+killPatience:
			return fmt.Errorf("%d processes could not be killed", len(members))
		case waited > termGrace:
			signal(members, syscall.SIGKILL)
			signal(t.liveGroups(), syscall.SIGKILL)
		}
		time.Sleep(pause)
		members = t.members()
	}
	// A listing can miss a process that is forking; a signal to its group cannot.
	signal(t.liveGroups(), syscall.SIGKILL)
	return nil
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

func signal(targets []int, signal syscall.Signal) {
	for _, target := range targets {
		_ = syscall.Kill(target, signal) // what is left is counted afterwards
	}
}
