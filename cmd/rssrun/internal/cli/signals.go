package cli

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/rssrun/rssrun/cmd/rssrun/internal/interruptible"
	"github.com/rssrun/rssrun/host"
)

// untilSignal runs a command with a context that ends when the user wants the process to.
// No such signal, nor a closed pipe, then kills it before it has cleaned up.
func untilSignal(cmd *cobra.Command, execute func(context.Context) error) error {
	// Caught, not ignored: commands would inherit an ignored signal.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	ctx, release := signalContext(cmd.Context(), append(terminations(), os.Interrupt)...)
	defer release()
	err := execute(ctx)
	if _, reported := errors.AsType[*exitError](err); err != nil && !reported && ctx.Err() != nil {
		return &exitError{status: exitCancelled, cause: interruptible.ErrCancelled} // err is only a sign of that
	}
	return err
}

// signalContext is [signal.NotifyContext] for runs. An interrupt cancels them. Any
// other signal is about the process, not the work, so it leaves them resumable.
func signalContext(parent context.Context, signals ...os.Signal) (_ context.Context, release func()) {
	ctx, cancel := context.WithCancelCause(parent)
	received := make(chan os.Signal, 1)
	signal.Notify(received, signals...)
	go func() {
		select {
		case first := <-received:
			if first == os.Interrupt {
				cancel(nil)
			} else {
				cancel(host.ErrSuspend)
			}
		case <-ctx.Done():
		}
	}()
	return ctx, func() { cancel(nil); signal.Stop(received) }
}

// terminations are the signals, other than an interrupt, that ask the process to end.
func terminations() []os.Signal {
	if signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		return []os.Signal{syscall.SIGTERM}
	}
	return []os.Signal{syscall.SIGTERM, syscall.SIGHUP}
}
