//go:build unix

package proctree

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"time"
)

// watchdogScript acts when its input ends, which it does however the host dies.
// It ends the last groups that it was told of and, where there is a /proc, the
// processes that carry the mark in $1. It always looks twice, since a process
// shows no mark while it replaces its program.
const watchdogScript = `
while read -r line; do groups=$line; done
mark=$1
send() {
	none=1
	for target in $groups $(grep -lsF "$mark" /proc/[0-9]*/environ | cut -d/ -f3); do
		kill -s "$1" -- "$target" && none=0
	done
	return $none
}
send TERM || groups=
sleep 0.5
send KILL`

// groups tracks a launcher's process groups for as long as they have members. After
// that a group's number may be reused, and must never be signalled.
type groups struct {
	mu       sync.Mutex
	leaders  map[int]*Process
	watchdog *exec.Cmd
	orders   io.WriteCloser // nil without a watchdog
}

func watchGroups(mark string) *groups {
	g := &groups{leaders: map[int]*Process{}, watchdog: exec.Command("/bin/sh", "-c", watchdogScript, "watchdog", mark)}
	g.watchdog.Dir, g.watchdog.Env = "/", []string{"PATH=/usr/bin:/bin:" + os.Getenv("PATH")}
	g.watchdog.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	// Commands still run where there is no shell, though a killed host leaves them.
	if orders, err := g.watchdog.StdinPipe(); err == nil && g.watchdog.Start() == nil {
		g.orders = orders
	}
	return g
}

func (g *groups) add(group int, leader *Process) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.leaders[group] = leader
	g.tellWatchdog()
}

// dropOnceEmpty forgets a group whose leader has exited, now or when the rest have.
func (g *groups) dropOnceEmpty(group int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.leaders[group] != nil && hasMembers(group) {
		time.AfterFunc(250*time.Millisecond, func() { g.dropOnceEmpty(group) })
		return
	}
	delete(g.leaders, group)
	g.tellWatchdog()
}

// of returns the group that leader started, or all groups if it is nil.
func (g *groups) of(leader *Process) []int {
	g.mu.Lock()
	defer g.mu.Unlock()
	var found []int
	for group, p := range g.leaders {
		if leader == nil || p == leader {
			found = append(found, group)
		}
	}
	return found
}

func (g *groups) close() {
	g.mu.Lock()
	defer g.mu.Unlock()
	clear(g.leaders)
	if g.orders != nil {
		g.orders = nil
		_ = g.watchdog.Process.Kill()
		_ = g.watchdog.Wait()
	}
}

func (g *groups) tellWatchdog() {
	if g.orders == nil {
		return
	}
	var line strings.Builder
	for group := range g.leaders {
		fmt.Fprintf(&line, "-%d ", group)
	}
	_, _ = io.WriteString(g.orders, line.String()+"\n") // a command may have killed it
}

func hasMembers(group int) bool { return syscall.Kill(-group, 0) == nil }
