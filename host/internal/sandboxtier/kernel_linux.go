package sandboxtier

import (
	"errors"
	"syscall"

	landlock "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"
)

// mountsInNamespace tries the two steps at which machines refuse the first tier.
// Go's child enters a user namespace, and changes a mount once it has unshared
// them. Only if both work does it get to fail on a path that cannot exist.
func mountsInNamespace() bool {
	_, err := syscall.ForkExec("/dev/null/none", nil, &syscall.ProcAttr{
		Sys: &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWUSER, Unshareflags: syscall.CLONE_NEWNS},
	})
	return errors.Is(err, syscall.ENOTDIR)
}

// landlockIsUnhindered reports whether the kernel has Landlock, and no filter or lowered limit can be in the second tier's way.
func landlockIsUnhindered() bool {
	_, err := landlock.LandlockGetABIVersion()
	filtered, filterErr := unix.PrctlRetInt(unix.PR_GET_SECCOMP, 0, 0, 0, 0)
	var locks unix.Rlimit
	return errors.Join(err, filterErr, unix.Getrlimit(unix.RLIMIT_LOCKS, &locks)) == nil && filtered == 0 && locks.Max == unix.RLIM_INFINITY
}
