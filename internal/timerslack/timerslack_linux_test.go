package timerslack

import (
	"os/exec"
	"runtime"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

func slackHere(t *testing.T) time.Duration {
	t.Helper()
	slack, err := unix.PrctlRetInt(unix.PR_GET_TIMERSLACK, 0, 0, 0, 0)
	if err != nil {
		t.Skipf("this kernel has no timer slack: %v", err)
	}
	return time.Duration(slack)
}

func TestWideningGivesUpWhenNoSignalCanBeQueued(t *testing.T) {
	var limit unix.Rlimit
	if err := unix.Getrlimit(unix.RLIMIT_SIGPENDING, &limit); err != nil {
		t.Fatal(err)
	}
	if err := unix.Setrlimit(unix.RLIMIT_SIGPENDING, &unix.Rlimit{Max: limit.Max}); err != nil {
		t.Fatal(err)
	}
	defer func() { _ = unix.Setrlimit(unix.RLIMIT_SIGPENDING, &limit) }()

	before := slackHere(t)
	Widen()
	if after := slackHere(t); after != before {
		t.Errorf("the slack went from %v to %v", before, after)
	}
}

func TestChildrenKeepTheSlackThatTheProcessWasGiven(t *testing.T) {
	if _, _, errno := syscall.AllThreadsSyscall(unix.SYS_GETPID, 0, 0, 0); errno == syscall.ENOTSUP {
		t.Skip("this binary uses cgo")
	}
	const given = 70 * time.Microsecond
	_, _, _ = syscall.AllThreadsSyscall(unix.SYS_PRCTL, unix.PR_SET_TIMERSLACK, uintptr(given), 0)
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	Widen()
	Widen() // it must not take the wide slack for the original

	var inherited []byte
	var err error
	AsBefore(func() { inherited, err = exec.Command("cat", "/proc/self/timerslack_ns").Output() })
	if slack := slackHere(t); slack != wide {
		t.Errorf("this thread has %v", slack)
	}
	if string(inherited) != "70000\n" {
		t.Errorf("the child has %q (%v)", inherited, err)
	}
}
