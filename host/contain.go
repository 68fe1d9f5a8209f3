package host

import (
	"context"
	"time"

	"github.com/rssrun/rssrun/internal/failpoint"
	"github.com/rssrun/rssrun/tool"
)

// toolGrace is how long a tool gets to wind up once the run is stopping.
const toolGrace = 3 * time.Second

func runAction(ctx context.Context, action *tool.Action, checkLease func() error) tool.Result {
	result, err := contain(ctx, func() (tool.Result, error) {
		failpoint.Before(failpoint.ToolCall)
		defer failpoint.After(failpoint.ToolCall)
		if err := checkLease(); err != nil {
			return tool.Result{}, err
		}
		return action.Run(ctx), nil
	})
	if err != nil {
		return tool.Failure(err)
	}
	return result
}

// contain runs an embedder's code so that neither a panic nor deafness to ctx can hold up the run.
func contain[T any](ctx context.Context, work func() (T, error)) (T, error) {
	type outcome struct {
		value T
		err   error
	}
	done := make(chan outcome, 1)
	go func() {
		result := outcome{err: tool.Errorf(tool.Failed, "the tool ended its goroutine")}
		defer func() {
			if cause := recover(); cause != nil {
				result.err = tool.Errorf(tool.Failed, "the tool panicked: %v", cause)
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
	case <-time.After(toolGrace):
		var nothing T
		return nothing, tool.Errorf(tool.Interrupted, "the tool did not stop when the run did; it may yet take effect")
	}
}
