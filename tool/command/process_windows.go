package command

import (
	"os"
	"syscall"
)

func signalled(signal syscall.Signal) ending { return ending{signal: signal.String()} }

// readReady is only for a pipe that has passed a deadline, which none here can.
func readReady(*os.File, []byte) (n int, ended bool) { return 0, true }
