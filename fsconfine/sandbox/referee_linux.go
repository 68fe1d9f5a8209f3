package sandbox

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"strings"
	"sync/atomic"
	"unsafe"

	"github.com/elastic/go-seccomp-bpf/arch"
	"golang.org/x/sys/unix"
)

// A referee decides, in the second tier, the system calls that a filter cannot.
// It lets a call continue only on the strength of numbers, never of memory, which the
// caller could change meanwhile. Any other call it makes itself, from its own copy.
type referee struct {
	listener int
	marks    marks
	layout   layout
	current  *atomic.Pointer[layout] // with the latest Protection
	board    *switchboard
	sockets  *madeSockets
	memory   sharedMemory
	copies   bool   // it hears every open, rename and link
	umask    uint32 // the helper's own
}

// startReferee gives it a thread that has no more right to change files than commands have.
func (h *helper) startReferee(listener int) error {
	h.board = newSwitchboard()
	h.refereed.Store(&h.plan.Layout)
	r := referee{listener, h.plan.Marks, h.plan.Layout, &h.refereed, h.board, newMadeSockets(), h.plan.sharedMemory(), h.plan.ServeCopies,
		uint32(caller{uint32(os.Getpid())}.umask())}
	native, err := arch.GetInfo("")
	if err != nil {
		return err
	}
	calls := map[int32]func(question){}
	for name, call := range attributeCalls() {
		if number, known := native.SyscallNames[name]; known {
			calls[int32(number)] = func(q question) { r.reply(q, 0, r.changeAttribute(q, call)) }
		}
	}
	for name, call := range pathCalls() {
		if number, known := native.SyscallNames[name]; known {
			calls[int32(number)] = func(q question) { r.servePathCall(call, call.normalize(q)) }
		}
	}
	keep := h.plan.keptCapabilities()
	if keep != 0 {
		keep |= 1 << unix.CAP_FOWNER
	}
	dropped := make(chan error)
	go func() {
		runtime.LockOSThread()
		dropped <- dropCapabilities(keep | 1<<unix.CAP_SYS_PTRACE)
		r.serve(calls, func() {
			if h.mu.TryLock() { // whoever holds it may be waiting for a command, and that for the referee
				defer h.mu.Unlock()
				runtime.GC()
			}
		})
	}()
	return <-dropped
}

// These mirror the structures of seccomp_unotify(2).
type (
	question struct {
		id        uint64
		caller    caller
		_         uint32
		call      int32
		_         uint32
		_         uint64
		arguments [6]uint64
	}
	answer struct {
		id    uint64
		value int64
		errno int32
		flags uint32
	}
	gift struct {
		id                        uint64
		_, fd, _, descriptorFlags uint32
	}
)

func (r referee) serve(fileCalls map[int32]func(question), collectGarbage func()) {
	// A signal fails a call that is still waiting to be heard, so be woken at
	// once where the kernel can (Linux 6.6).
	_ = unix.IoctlSetInt(r.listener, unix.SECCOMP_IOCTL_NOTIF_SET_FLAGS, unix.SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP)
	for count := 1; ; count++ {
		var q question
		if _, err := r.ioctl(unix.SECCOMP_IOCTL_NOTIF_RECV, unsafe.Pointer(&q)); err != nil {
			continue // the caller was interrupted
		}
		if serve, found := fileCalls[q.call]; found {
			serve(q)
		} else {
			r.decide(q)
		}
		if count%1024 == 0 {
			collectGarbage()
		}
	}
}

func (r referee) decide(q question) {
	switch q.call {
	case unix.SYS_IOCTL:
		fd, err := r.openTerminal(q)
		r.reply(q, fd, err)
	case unix.SYS_SOCKET:
		fd, err := r.makeSocket(q)
		r.reply(q, fd, err)
	case unix.SYS_CONNECT, unix.SYS_BIND, unix.SYS_SETSOCKOPT, unix.SYS_SENDTO:
		r.decideForSocket(q)
	case unix.SYS_PRCTL: // see copyRules
		r.reply(q, 0, nil)
	case unix.SYS_LISTEN:
		r.beforeListen(q)
		r.letContinue(q)
	default:
		if errno := r.judgeTarget(q); errno != 0 {
			r.reply(q, 0, errno)
		} else {
			r.letContinue(q)
		}
	}
}

func (r referee) reply(q question, value int64, err error) {
	a := answer{id: q.id, value: value}
	if err != nil {
		errno := unix.EIO
		errors.As(err, &errno)
		a = answer{id: q.id, errno: -int32(errno)}
	}
	_, _ = r.ioctl(unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&a)) // or the caller has died
}

func (r referee) letContinue(q question) {
	_, _ = r.ioctl(unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&answer{id: q.id, flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE}))
}

// stillWaits shows that what was read of the caller was not of a later process with its ID.
func (r referee) stillWaits(q question) bool {
	_, err := r.ioctl(unix.SECCOMP_IOCTL_NOTIF_ID_VALID, unsafe.Pointer(&q.id))
	return err == nil
}

// give puts a duplicate of fd in the caller, and returns its number there.
func (r referee) give(q question, fd, flags int) (int64, error) {
	return r.ioctl(unix.SECCOMP_IOCTL_NOTIF_ADDFD, unsafe.Pointer(&gift{id: q.id, fd: uint32(fd), descriptorFlags: uint32(flags)}))
}

// judgeTarget lets a call act on the sandbox's own processes only.
func (r referee) judgeTarget(q question) unix.Errno {
	argument := 0
	switch q.call {
	case unix.SYS_SETPRIORITY, unix.SYS_IOPRIO_SET:
		argument = 1
	case unix.SYS_FCNTL:
		argument = 2
	}
	self := os.Getpid()
	switch target := int(int32(q.arguments[argument])); {
	case target == 0: // the caller, or its group
		return 0
	case target == -1: // everybody
	case target < 0:
		for pid := range r.marks.members(self) {
			if group, _ := unix.Getpgid(pid); group == -target && group != self {
				return 0
			}
		}
		if unix.Kill(target, 0) == unix.ESRCH {
			return unix.ESRCH
		}
	default:
		session, err := unix.Getsid(target)
		if err != nil {
			return unix.ESRCH
		}
		if _, member := r.marks.markOf(target); member && session != self {
			return 0
		}
	}
	return unix.EPERM
}

// openTerminal answers TIOCGPTPEER, with which openpty(3) asks for the other
// end of a pseudo-terminal that the caller holds.
func (r referee) openTerminal(q question) (int64, error) {
	details, _ := os.ReadFile(fmt.Sprintf("/proc/%d/fdinfo/%d", q.caller.pid, int32(q.arguments[0])))
	_, index, _ := strings.Cut(string(details), "\ntty-index:")
	number, err := strconv.Atoi(strings.TrimSpace(index))
	if err != nil {
		return 0, unix.ENOTTY
	}
	flags := int(q.arguments[2])
	fd, err := unix.Open("/dev/pts/"+strconv.Itoa(number), flags&(unix.O_ACCMODE|unix.O_NONBLOCK)|unix.O_NOCTTY|unix.O_CLOEXEC, 0)
	if err != nil {
		return 0, unix.EIO
	}
	defer unix.Close(fd)
	return r.give(q, fd, flags&unix.O_CLOEXEC)
}

func (r referee) ioctl(request uintptr, argument unsafe.Pointer) (int64, error) {
	result, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(r.listener), request, uintptr(argument))
	if errno != 0 {
		return 0, errno
	}
	return int64(result), nil
}
