//go:build unix

package command

import (
	"cmp"
	"fmt"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

func signalled(signal syscall.Signal) ending {
	return ending{signal: cmp.Or(unix.SignalName(signal), fmt.Sprint(int(signal))), meaning: signal.String()}
}

// readReady reads what is in a pipe now, whatever its deadline.
func readReady(pipe *os.File, buffer []byte) (n int, ended bool) {
	raw, err := pipe.SyscallConn()
	if err != nil {
		return 0, true
	}
	err = raw.Control(func(fd uintptr) {
		n, _ = syscall.Read(int(fd), buffer) // -1 if it would block
	})
	return max(n, 0), err != nil || n == 0
}
