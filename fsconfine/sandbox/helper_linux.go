package sandbox

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/rssrun/rssrun/internal/dirwatch"
	"github.com/rssrun/rssrun/internal/proctree"
)

const (
	helperName   = "rssrun-sandbox-helper"
	helperSocket = 3
	// A command can stop a child between its fork and its exec, and the forking
	// thread with it. Another must then be free to notice the host's death, and
	// no collection may be waiting for the first. The limit is four times maxKeptBytes.
	helperSettings = "GOMAXPROCS=2 GOGC=off GOMEMLIMIT=256MiB"
)

// Go runs this once this package's imports are ready, so the fewer those are,
// the less of the program's other initialisation the helper pays for.
func init() {
	if len(os.Args) == 1 && os.Args[0] == helperName {
		go func() { syscall.Exit(runHelper()) }()
		select {} // the main thread stays out of the commands' Landlock domain
	}
}

// A helper is the parent of a sandbox's commands. Only one of its threads is
// confined: the one that forks them.
type helper struct {
	plan  plan
	wire  *wire
	null  int
	board *switchboard // in the second tier
	forks chan func()  // run on the confined thread
	// Each start wakes the watcher of the process count.
	occupied chan struct{}

	mu       sync.Mutex
	commands map[int]uint64   // marks, by process ID
	verdicts map[uint64]error // why the helper killed a command, by mark
	keeper   *keeper
	chores   int
	closing  bool
	busy     bool // a process has been alive since the covers were last looked at
	endFile  *os.File
	endLock  *os.File

	layout        layout                 // the plan's, with the latest Protection
	refereed      atomic.Pointer[layout] // the same, for the referee, which cannot wait for the lock
	hiddenByRules map[string]bool        // in the second tier
	undersides    map[string]int         // of the writable folders, in the first tier
	pinned        bool
	watcher       *dirwatch.Watcher
	watched       map[string]bool // the protected paths and the folders above them; nil until there is one
	witness       witness
}

func runHelper() int {
	if unix.SetNonblock(helperSocket, true) != nil {
		return 2
	}
	h := &helper{wire: newWire(helperSocket), forks: make(chan func()),
		occupied: make(chan struct{}, 1),
		commands: map[int]uint64{}, verdicts: map[uint64]error{},
		hiddenByRules: map[string]bool{}, undersides: map[string]int{}, witness: witness{paths: map[string]*history{}}}
	exits := make(chan os.Signal, 1)
	signal.Notify(exits, unix.SIGCHLD)
	err := settleIn() // while the host is still planning
	if _, err := h.wire.receive(&h.plan); err != nil {
		return 2
	}
	if err == nil {
		err = h.build()
	}
	if err != nil {
		h.plan.sharedMemory().remove()
	}
	if h.tell(event{Kind: ready}, err); err != nil {
		return 1
	}
	go h.reap(exits)
	for {
		var r request
		fds, err := h.wire.receive(&r)
		if err != nil { // the host has closed the sandbox, or has died
			h.finish()
			return 0
		}
		go h.serve(r, fds)
	}
}

// settleIn does what is the same for every plan.
func settleIn() error {
	if err := closeOnExec(); err != nil {
		return err
	}
	ignoreSignals()
	reserveThreads()
	volunteerForOOM()
	return nil
}

func (h *helper) build() (err error) {
	h.layout = h.plan.Layout
	if h.plan.EndFile != "" { // without one, the end can only be estimated
		h.endFile, _ = os.OpenFile(h.plan.EndFile, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	}
	if h.plan.Tier == TierNamespaces {
		err = enterNamespaces(h.plan, h.undersides)
	} else {
		for path, kind := range h.layout.Zones {
			h.hiddenByRules[path] = kind == hidden && exists(path)
		}
		h.plan.sharedMemory().create()
		err = os.NewSyscallError("becoming a subreaper", unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0))
	}
	if err != nil {
		return err
	}
	if h.null, err = unix.Open(os.DevNull, unix.O_RDWR|unix.O_CLOEXEC, 0); err != nil {
		return &os.PathError{Op: "open", Path: os.DevNull, Err: err}
	}
	if h.keeper, err = newKeeper(h.plan); err != nil {
		return err
	}
	go func() {
		runtime.LockOSThread()
		for run := range h.forks {
			run()
		}
	}()
	listener := -1
	if h.onConfinedThread(func() { listener, err = confineThread(h.plan) }); err != nil {
		return err
	}
	if listener >= 0 {
		if err := h.startReferee(listener); err != nil {
			return err
		}
	}
	if !limitProcesses(h.plan) {
		go h.watchProcessCount()
	}
	if h.plan.Tier == TierNamespaces {
		if err := seal("/proc"); err != nil { // root needs no capability to write /proc/sys
			return err
		}
	}
	// This keeps commands from the helper's memory and descriptors.
	return os.NewSyscallError("prctl", unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0))
}

func (h *helper) onConfinedThread(run func()) {
	done := make(chan struct{})
	h.forks <- func() { run(); close(done) }
	<-done
}

// tell ignores a failure to send, since a dead host is noticed by reading.
func (h *helper) tell(e event, err error) { _ = h.send(e, err) }

func (h *helper) send(e event, err error) error {
	e.Busy, e.Unprotected = h.busy, errors.As(err, new(unprotected))
	if errno, bare := err.(syscall.Errno); bare && e.Kind == started { //nolint:errorlint // a wrapped one is not exec's
		e.Errno = errno
	} else if err != nil {
		e.Failure = err.Error()
	}
	return h.wire.send(e, e.fds...)
}

// An unprotected is the failure to protect a path.
type unprotected struct{ error }

func (h *helper) serve(r request, fds []int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	defer h.collectGarbage()
	if r.Mark == 0 {
		h.answer(r)
		return
	}
	if last := len(fds) - 1; r.EndLock && last >= 0 {
		_ = h.endLock.Close()
		h.endLock, fds = os.NewFile(uintptr(fds[last]), "end lock"), fds[:last]
	}
	err := h.spawn(r, fds)
	for _, fd := range fds {
		unix.Close(fd)
	}
	h.tell(event{Kind: started}, err)
	select {
	case h.occupied <- struct{}{}:
	default:
	}
}

func (h *helper) answer(r request) {
	if r.Socket != nil {
		h.serveSocket(*r.Socket)
	} else if r.Layout == nil {
		_ = h.renewCovers() // a path that has none is not held
		h.tell(event{Kind: answered, Testimony: h.witness.testify()}, nil)
	} else if err := h.protect(*r.Layout); err != nil {
		h.tell(event{Kind: answered}, unprotected{err})
	} else {
		h.tell(event{Kind: answered}, nil)
	}
}

// collectGarbage now and then collects. Its caller holds the lock, so no fork is under way.
func (h *helper) collectGarbage() {
	if h.chores++; h.chores%32 == 0 {
		runtime.GC()
	}
}

func (h *helper) spawn(r request, fds []int) (err error) {
	if h.closing {
		return ErrClosed
	}
	files := []uintptr{uintptr(h.null), uintptr(h.null), uintptr(h.null)}
	for i, sent := range r.Streams {
		if sent && len(fds) == 0 {
			return unix.EMFILE // the kernel dropped it
		} else if sent {
			files[i], fds = uintptr(fds[0]), fds[1:]
		}
	}
	if err := h.keeper.beforeCommand(h.layout, h.busy); err != nil {
		return err
	}
	if err := h.prepareCovers(r.HostSockets); err != nil {
		return unprotected{err}
	}
	if err := unix.Setrlimit(markResource, &unix.Rlimit{Cur: r.Mark, Max: r.Mark}); err != nil {
		return fmt.Errorf("marking the command: %w", err)
	}
	attributes := &syscall.ProcAttr{Dir: r.Dir, Env: r.Env, Files: files, Sys: &syscall.SysProcAttr{Setsid: true}}
	var pid int
	h.onConfinedThread(func() { pid, err = syscall.ForkExec(r.Path, r.Argv, attributes) })
	if err == nil {
		h.commands[pid], h.busy = r.Mark, true
	}
	return err
}

// hasChildren reports whether any process is left in the sandbox, since
// orphans become the helper's children.
func hasChildren() bool {
	return unix.Waitid(unix.P_ALL, 0, new(unix.Siginfo), unix.WEXITED|unix.WNOHANG|unix.WNOWAIT|unix.WALL, nil) != unix.ECHILD
}

func (h *helper) reap(exits <-chan os.Signal) {
	for {
		// Reaping waits for the lock, so that whoever holds it and finds no
		// children knows that all exits have been dealt with.
		h.mu.Lock()
		var status unix.WaitStatus
		pid, _ := unix.Wait4(-1, &status, unix.WNOHANG|unix.WALL, nil)
		if pid <= 0 {
			h.mu.Unlock()
			<-exits
			continue
		}
		wasBusy := h.busy
		if !hasChildren() {
			if h.hearEvents() { // what has happened so far may be a command's doing
				_ = h.renewCovers()
			}
			h.witness.endBusySpell()
			h.busy = false
		}
		if mark, isCommand := h.commands[pid]; isCommand {
			delete(h.commands, pid)
			h.report(mark, status)
		} else if wasBusy && !h.busy {
			h.keeper.restore() // the last stray has gone
			h.tell(event{Kind: idle}, nil)
		}
		h.mu.Unlock()
	}
}

func (h *helper) report(mark uint64, status unix.WaitStatus) {
	exit := Exit{Code: status.ExitStatus()}
	if status.Signaled() {
		exit = Exit{Signal: status.Signal()}
	}
	h.keeper.restore()
	var err error
	exit.Restored, err = h.keeper.news()
	h.tell(event{Kind: exited, Mark: mark, Exit: exit}, errors.Join(h.verdicts[mark], err))
	delete(h.verdicts, mark)
}

func (h *helper) finish() {
	self := os.Getpid()
	_ = h.plan.Marks.end(self) // before the lock, which a stopped fork may hold
	h.mu.Lock()
	h.closing = true
	for began := time.Now(); hasChildren(); h.mu.Lock() {
		h.mu.Unlock()
		if self == 1 {
			_ = unix.Kill(-1, unix.SIGKILL) // the whole namespace, in one step
		} else {
			h.plan.Marks.kill(self)
		}
		if time.Since(began) > proctree.KillTimeout {
			h.mu.Lock()
			h.farewell(errors.New("some processes could not be killed"))
			return
		}
		time.Sleep(200 * time.Microsecond)
	}
	h.farewell(nil)
}

func (h *helper) farewell(failure error) {
	if failure != nil {
		h.keeper.restore() // otherwise the last exit has seen to it
	}
	_, _ = h.endLock.WriteString("\n") // or there is none
	_ = h.endLock.Close()
	h.plan.sharedMemory().remove()
	restored, err := h.keeper.news()
	last := event{Kind: finished, Exit: Exit{Restored: restored}}
	if failure == nil {
		last.Testimony = h.witness.testify()
		if h.endFile != nil {
			_ = json.NewEncoder(h.endFile).Encode(last.Testimony)
		}
	}
	hostDied := h.send(last, errors.Join(failure, err)) != nil
	if executor := h.plan.Executor; hostDied && h.plan.Tier == TierLandlock && len(executor.Argv) > 0 {
		_ = syscall.Exec("/proc/self/exe", executor.Argv, executor.Env) // nobody is left to hear of a failure
	}
}
