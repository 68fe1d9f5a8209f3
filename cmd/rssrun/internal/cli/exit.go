package cli

import (
	"fmt"

	"github.com/rssrun/rssrun/host"
)

const (
	exitFailed     = 1
	exitNotStarted = 2 // also the status of any error that is not an exitError
	exitLimit      = 3
	exitDeadline   = 4
	exitSuspended  = 5
	exitWaiting    = 6
	exitCancelled  = 130
)

// An exitError ends the process with a status. With no cause, all has been said already.
type exitError struct {
	status int
	cause  error
}

func (e *exitError) Error() string {
	if e.cause == nil {
		return fmt.Sprintf("exit status %d", e.status)
	}
	return e.cause.Error()
}

func (e *exitError) Unwrap() error { return e.cause }

// failed marks an error as one that came after the work had begun.
func failed(err error) error {
	if err == nil {
		return nil
	}
	return &exitError{status: exitFailed, cause: err}
}

// exitFor returns the exit that stands for the event that ended or suspended a run.
func exitFor(outcome host.Event) error {
	switch {
	case outcome.Type == host.RunCompleted:
		return nil
	case outcome.Type == host.RunCancelled:
		return &exitError{status: exitCancelled}
	case outcome.Type == host.RunSuspended:
		switch outcome.Error.Code {
		case host.CodeApproval, host.CodeInput, host.CodeSignal, host.CodeTimer:
			return &exitError{status: exitWaiting}
		case host.CodeShutdown: // by a signal
			return &exitError{status: exitCancelled}
		case host.CodeDiverged, host.CodeInternal:
			return &exitError{status: exitFailed}
		}
		return &exitError{status: exitSuspended}
	case outcome.Error != nil && outcome.Error.IsLimit():
		return &exitError{status: exitLimit}
	case outcome.Error != nil && outcome.Error.Code == host.CodeDeadline:
		return &exitError{status: exitDeadline}
	default:
		return &exitError{status: exitFailed}
	}
}
