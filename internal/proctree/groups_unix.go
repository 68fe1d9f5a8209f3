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
// shows no mark while it replaces its program. Descriptor 3 is the EndLock, if there is one.
// Zombies do not hold that up, since a container's first process may be slow to reap them.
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
alive() {
	[ -e /proc/self/stat ] || { send 0; return; }
	for group in $groups; do
		grep -qsE "[)] [^Z] [0-9]+ ${group#-} " /proc/[0-9]*/stat && return
	done
	grep -qsF "$mark" /proc/[0-9]*/environ
}
unlock() { echo >&3; exec 3>&-; }
send TERM || groups=
for tenth in 1 2 3 4 5; do
	alive || unlock
	sleep 0.1
done
send KILL
unlock`

// groups tracks a launcher's process groups for as long as they have members. After
// that a group's number may be reused, and must never be signalled.
type groups struct {
	mu       sync.Mutex
	leaders  map[int]*Process
	watchdog *exec.Cmd
	orders   io.WriteCloser // nil without a watchdog
	endLock  *os.File       // the one that it has
}

// watch starts a watchdog, which takes over from any earlier one.
func (g *groups) watch(mark string, endLock *os.File) {
	g.mu.Lock()
	defer g.mu.Unlock()
	watchdog := exec.Command("/bin/sh", "-c", watchdogScript, "watchdog", mark)
	watchdog.Dir, watchdog.Env = "/", []string{"PATH=/usr/bin:/bin:" + os.Getenv("PATH")}
	watchdog.SysProcAttr, watchdog.ExtraFiles = &syscall.SysProcAttr{Setsid: true}, []*os.File{endLock}
	g.endLock = endLock
	// Commands still run where there is no shell, though a killed host leaves them.
	if orders, err := watchdog.StdinPipe(); err == nil && watchdog.Start() == nil {
		defer dismiss(g.watchdog)
		g.watchdog, g.orders = watchdog, orders
		g.tellWatchdog()
	}
}

func dismiss(watchdog *exec.Cmd) {
	if watchdog != nil {
		_ = watchdog.Process.Kill()
		_ = watchdog.Wait()
	}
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
	dismiss(g.watchdog)
	g.watchdog, g.orders = nil, nil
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
