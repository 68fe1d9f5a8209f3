package sandboxtier

import (
	"errors"
	"syscall"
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
