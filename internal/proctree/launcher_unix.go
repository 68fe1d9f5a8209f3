//go:build unix

package proctree

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"slices"
	"syscall"
	"time"
)

// markName is the variable by which a process is known after it has left both
// its session and its parent.
const markName = "PROCESS_TREE"

// A Launcher starts each command in a session of its own, which has no
// controlling terminal. Calls to Start and Close must not overlap.
type Launcher struct {
	mark    string // the start of every command's mark
	since   uint64
	started int
	groups  *groups
}

// A Process is a started command.
type Process struct {
	process *os.Process
	mark    string
	since   uint64
	groups  *groups
}

// Start starts command. The caller must wait for it.
func (l *Launcher) Start(command Command) (*Process, error) {
	if l.groups == nil {
		l.mark, l.since = markName+"="+rand.Text()[:12]+".", processClock()
		l.groups = &groups{leaders: map[int]*Process{}}
		l.groups.watch(l.mark, command.EndLock)
	} else if command.EndLock != nil && command.EndLock != l.groups.endLock {
		l.groups.watch(l.mark, command.EndLock)
	}
	l.started++
	p := &Process{mark: fmt.Sprintf("%s%d.", l.mark, l.started), since: processClock(), groups: l.groups}
	attributes := &os.ProcAttr{
		Dir:   command.Dir,
		Env:   append(slices.Clip(command.Env), p.mark),
		Files: []*os.File{command.Stdin, command.Stdout, command.Stderr},
		Sys:   &syscall.SysProcAttr{Setsid: true},
	}
	for pause := time.Millisecond; ; pause *= 2 {
		var err error
		p.process, err = os.StartProcess(command.Path, command.Argv, attributes)
		if err == nil {
			l.groups.add(p.process.Pid, p)
			return p, nil
		}
		// A script that was just written stays busy while another goroutine's
		// fork holds a copy of the writer's descriptor.
		if !errors.Is(err, syscall.ETXTBSY) || pause > 100*time.Millisecond {
			return nil, err
		}
		time.Sleep(pause)
	}
}

// Busy reports whether a process is alive in the group of any command that was started.
func (l *Launcher) Busy() bool {
	return l.groups != nil && slices.ContainsFunc(l.groups.of(nil), hasMembers)
}

// Close ends all that was ever started.
func (l *Launcher) Close() error {
	if l.groups == nil {
		return nil
	}
	defer l.groups.close()
	return (&tree{groups: l.groups.of(nil), mark: l.mark, since: l.since}).end()
}

// Wait waits for the command itself to exit. It is called once.
func (p *Process) Wait() (*os.ProcessState, error) {
	defer p.groups.dropOnceEmpty(p.process.Pid)
	return p.process.Wait()
}

// Kill ends the command and all that it started.
func (p *Process) Kill() error {
	return (&tree{groups: p.groups.of(p), mark: p.mark, since: p.since}).end()
}
