// Package timerslack lets Linux run a process's timers up to a millisecond late.
//
// While any goroutine runs or is in a system call, Go's monitor thread wakes
// every 70 µs. An agent's turn is a chain of short waits, so those are half of its
// context switches, and on a virtual machine a tenth of its time.
package timerslack

import (
	"fmt"
	"os"
	"runtime"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const wide = time.Millisecond

// original is the slack from before Widen, in nanoseconds, or 0.
var original atomic.Int64

// Widen gives every thread the wider slack. Children would inherit it: see [AsBefore].
// In a binary that uses cgo, it does nothing.
func Widen() {
	slack, err := unix.PrctlRetInt(unix.PR_GET_TIMERSLACK, 0, 0, 0, 0)
	if err != nil || time.Duration(slack) >= wide || !canQueueSignals() {
		return
	}
	original.Store(int64(slack))
	_, _, _ = syscall.AllThreadsSyscall(unix.SYS_PRCTL, unix.PR_SET_TIMERSLACK, uintptr(wide), 0)
}

// canQueueSignals reports whether the user has room for more pending signals.
// Go sends one to each thread, and would wait for ever on one that was dropped.
func canQueueSignals() bool {
	const room = 256
	status, _ := os.ReadFile("/proc/self/status")
	_, rest, _ := strings.Cut(string(status), "\nSigQ:")
	var queued, limit uint64
	_, _ = fmt.Sscanf(rest, "%d/%d", &queued, &limit)
	return queued+room <= limit
}

// AsBefore calls start on a thread whose children get the slack that this process was given.
func AsBefore(start func()) {
	if slack := original.Load(); slack != 0 {
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		current, _ := unix.PrctlRetInt(unix.PR_GET_TIMERSLACK, 0, 0, 0, 0)
		set(uintptr(slack))
		defer set(uintptr(current))
	}
	start()
}

func set(slack uintptr) { _ = unix.Prctl(unix.PR_SET_TIMERSLACK, slack, 0, 0, 0) } // it cannot fail where getting it worked
