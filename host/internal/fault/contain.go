package fault

import (
	"context"
	"fmt"
	"time"

	"github.com/rssrun/rssrun/tool"
)

// Grace is how long a tool or a hook gets to wind up once the run is stopping.
const Grace = 3 * time.Second

// A Crash is a panic in an embedder's code, or an exit of its goroutine.
type Crash struct{ message string }

func (c *Crash) Error() string { return c.message }

// Contain runs an embedder's code so that it cannot hold up the run by panicking or by
// ignoring ctx. Code that outlasts the grace is left behind. who names it in errors.
func Contain[T any](ctx context.Context, who string, grace time.Duration, work func() (T, error)) (T, error) {
	type outcome struct {
		value T
		err   error
	}
	done := make(chan outcome, 1)
	go func() {
		result := outcome{err: &Crash{who + " ended its goroutine"}}
		defer func() {
			if cause := recover(); cause != nil {
				result.err = &Crash{fmt.Sprintf("%s panicked: %v", who, cause)}
			}
			done <- result
		}()
		result.value, result.err = work()
	}()
	select {
	case result := <-done:
		return result.value, result.err
	case <-ctx.Done():
	}
	select {
	case result := <-done:
		return result.value, result.err
	case <-time.After(grace):
		var nothing T
		return nothing, tool.Errorf(tool.Interrupted, "%s did not stop when the run did; it may yet take effect", who)
	}
}
