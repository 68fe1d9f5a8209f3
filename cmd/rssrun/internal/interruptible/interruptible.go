// Package interruptible lets a signal end a step that cannot watch a context itself.
package interruptible

import (
	"context"
	"errors"
)

// ErrCancelled says that the context ended while a run was being prepared.
var ErrCancelled = errors.New("cancelled before the run started")

// Do returns the result of a step such as a read or a compile. If ctx ends first,
// it returns [ErrCancelled], and the step is left running in the background.
func Do[T any](ctx context.Context, step func() (T, error)) (T, error) {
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
	return none, ErrCancelled
}
