//go:build unix

package chat

import (
	"os"
	"os/signal"
	"syscall"
	"time"
)

func notifyResize(resized chan<- os.Signal) { signal.Notify(resized, syscall.SIGWINCH) }

// stopJob hands the terminal to the shell, as Ctrl-Z does, and returns once the job is continued.
func stopJob() {
	continued := make(chan os.Signal, 1)
	signal.Notify(continued, syscall.SIGCONT)
	defer signal.Stop(continued)
	if syscall.Kill(0, syscall.SIGTSTP) == nil {
		select {
		case <-continued:
		case <-time.After(time.Second): // with no shell to go to, the kernel drops the signal
		}
	}
}
