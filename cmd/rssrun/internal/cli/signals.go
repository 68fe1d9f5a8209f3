package cli

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"
)

// trapSignals returns a context that ends when the user wants the process to.
// From then on no such signal, nor a closed pipe, kills it before it has cleaned up.
func trapSignals(ctx context.Context) (context.Context, context.CancelFunc) {
	// Caught, not ignored: commands would inherit an ignored signal.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	return signal.NotifyContext(ctx, append(terminations(), os.Interrupt)...)
}

// terminations are the signals, other than an interrupt, that ask the process to end.
func terminations() []os.Signal {
	if signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		return []os.Signal{syscall.SIGTERM}
	}
	return []os.Signal{syscall.SIGTERM, syscall.SIGHUP}
}

// interruptible runs a step before a run that cannot watch ctx itself, such as
// a read or a compile. If ctx ends first, the step is left behind for the
// process's exit to end.
func interruptible[T any](ctx context.Context, step func() (T, error)) (T, error) {
	var result T
	done := make(chan error, 1)
	go func() {
		var err error
		result, err = step()
		done <- err
	}()
	select {
	case err := <-done:
		if ctx.Err() == nil {
			return result, err
		}
	case <-ctx.Done():
	}
	var none T
	return none, interrupted()
}

func interrupted() error {
	return &exitError{status: exitCancelled, cause: errors.New("cancelled before the run started")}
}
