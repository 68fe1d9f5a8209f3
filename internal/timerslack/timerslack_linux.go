// Package timerslack lets Linux run a process's timers up to a millisecond late.
//
// While any goroutine runs or is in a system call, Go's monitor thread wakes
// every 70 µs. An agent's turn is a chain of short waits, so those are half of its
// context switches, and on a virtual machine a tenth of its time.
//
// That thread can only inherit its slack, so a process must start with it.
// [syscall.AllThreadsSyscall] would hang when the user's queue of signals is full.
package timerslack

import (
	"cmp"
	"os"
	"path"
	"runtime"
	"strconv"
	"syscall"
)

const (
	wide     = 1_000_000 // nanoseconds
	variable = "RSSRUN_GIVEN_TIMER_SLACK"
)

// given is the slack that the user gave, or 0 if this process still has it.
var given = takeGiven()

func takeGiven() uintptr {
	slack, _ := strconv.ParseUint(os.Getenv(variable), 10, 32)
	_ = os.Unsetenv(variable)
	if slack >= wide { // so it is not from Widened
		return 0
	}
	return uintptr(slack)
}

// Restart replaces the process with itself, with wide slack. It returns if that has been done, or cannot be.
func Restart() {
	if given != 0 {
		_ = os.WriteFile("/proc/self/comm", []byte(path.Base(os.Args[0])), 0) // or ps would show "exe"
		return
	}
	Widened(func(env []string) {
		if env != nil {
			_ = syscall.Exec("/proc/self/exe", os.Args, append(os.Environ(), env...))
		}
	})
}

// Widened calls start on a thread with wide slack. What it starts must be this program, with env added.
func Widened(start func(env []string)) {
	slack := cmp.Or(given, current())
	if slack == 0 || slack >= wide {
		start(nil)
		return
	}
	with(wide, func() { start([]string{variable + "=" + strconv.Itoa(int(slack))}) })
}

// AsGiven calls start on a thread whose children get the slack that the user gave.
func AsGiven(start func()) {
	if given == 0 {
		start()
		return
	}
	with(given, start)
}

func with(slack uintptr, run func()) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	defer set(current())
	set(slack)
	run()
}

// current is 0 for a real-time thread, and where the kernel has no slack.
func current() uintptr {
	slack, _, errno := syscall.RawSyscall(syscall.SYS_PRCTL, syscall.PR_GET_TIMERSLACK, 0, 0)
	if errno != 0 {
		return 0
	}
	return slack
}

func set(slack uintptr) {
	_, _, _ = syscall.RawSyscall(syscall.SYS_PRCTL, syscall.PR_SET_TIMERSLACK, slack, 0) // a failure costs only speed
}
