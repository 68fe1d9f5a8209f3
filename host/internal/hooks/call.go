package hooks

import (
	"context"
	"strings"

	"github.com/rssrun/rssrun/host/api"
	"github.com/rssrun/rssrun/host/internal/state"
	"github.com/rssrun/rssrun/tool"
)

// Before returns the result of a call that a hook refuses, or nil if all of them pass.
// One that was cut off refuses, since it may have had an effect, and its verdict is unknown.
func (r *Runner) Before(ctx context.Context, c *state.Call, call Call) (*tool.Result, error) {
	run, err := r.runAll(ctx, c.Event(""), input{On: api.BeforeTool, Call: call})
	if run == nil {
		return nil, err
	}
	if run.Result == nil {
		return new(tool.Failure(tool.Errorf(tool.NotExecuted, "the call was not run, because %s. You can send it again", headline(run)))), nil
	}
	refusal := tool.Failure(tool.Errorf(tool.PermissionDenied, "the call was not run, because %s", headline(run)))
	refusal.Content += ":\n" + run.Result.Content
	refusal.Truncated, refusal.Artifacts = run.Result.Truncated, run.Result.Artifacts
	return &refusal, nil
}

// After runs the hooks of a call that has its result. [Remarks] then gives their output.
func (r *Runner) After(ctx context.Context, c *state.Call, call Call) error {
	given := result{OK: c.Result.OK, Content: c.Result.Content, Data: c.Result.Data, Error: c.Result.Error}
	_, err := r.runAll(ctx, c.Event(""), input{On: api.AfterTool, Call: call, Result: &given})
	return err
}

// Remarks returns what the hooks after a call add to its result. One that passes in silence adds nothing.
func Remarks(c *state.Call) string {
	var text strings.Builder
	for _, run := range c.Hooks {
		switch {
		case run.On != api.AfterTool:
		case run.Result == nil:
			text.WriteString("\n\n[" + headline(run) + "]")
		case run.Result.Content != "":
			text.WriteString("\n\n[" + headline(run) + "]\n" + run.Result.Content)
		}
	}
	return text.String()
}
