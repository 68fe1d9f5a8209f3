// Package fault has the ways in which a request goes wrong: it is refused, it ends
// or suspends the run, or an embedder's code misbehaves.
package fault

import (
	"fmt"

	"github.com/rssrun/rssrun/host/api"
)

// New returns an error with a code. From an operation, it goes back to the loop as a refusal.
func New(code, format string, args ...any) *api.Error {
	return &api.Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// An Ending stops the guest, as an error, and becomes the run's last event.
type Ending struct{ Event api.Event }

func (e *Ending) Error() string { return string(e.Event.Type) }

// Fail ends the run for good.
func Fail(cause *api.Error) error { return &Ending{api.Event{Type: api.RunFailed, Error: cause}} }

// Suspend stops the run so that it can be resumed.
func Suspend(cause *api.Error) error { return &Ending{api.Event{Type: api.RunSuspended, Error: cause}} }
