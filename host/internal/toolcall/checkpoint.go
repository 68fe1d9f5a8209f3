package toolcall

import (
	"context"
	"errors"
	"fmt"

	"github.com/rssrun/rssrun/host/api"
	"github.com/rssrun/rssrun/host/internal/checkpoint"
	"github.com/rssrun/rssrun/host/internal/state"
	"github.com/rssrun/rssrun/host/internal/wire"
	"github.com/rssrun/rssrun/tool"
)

// beginCheckpoint makes the workspace's content durable before an effect, or refuses the call. End is never nil.
func (r *Runner) beginCheckpoint(ctx context.Context, c *state.Call, action *tool.Action) (end func(), err error) {
	if spec, _ := r.spec(c); r.Checkpoints == nil || spec.ReadOnlySandbox || c.Name == wire.HTTPFetch.Name {
		return func() {}, nil
	}
	file := ""
	if c.Name == "write_file" || c.Name == "patch" {
		file = action.Path
	}
	record, err := r.Checkpoints.Begin(ctx, file)
	switch {
	case err == nil:
		return func() { r.warnOfCheckpoint("this call's changes are not stored yet", record(r.Workspace.Working)) }, nil
	case ctx.Err() != nil:
		return func() {}, tool.Errorf(tool.NotExecuted, "the call was not run, because the run is stopping")
	case errors.Is(err, checkpoint.ErrFull):
		err = fmt.Errorf("%w; the user can have git ignore its large folders, raise %s, or use %s", checkpoint.ErrFull, r.Names.Of("Checkpoints.MaxSize"), r.Names.Of("Checkpoints.Off"))
	}
	r.warnOfCheckpoint(c.Name+" was not run", err)
	return func() {}, tool.Errorf(tool.Failed, "the call was not run, because the files could not be saved for an undo first: %v", err)
}

func (r *Runner) warnOfCheckpoint(consequence string, err error) {
	if err != nil {
		r.Log.Emit(api.Event{Type: api.GuestCheckpoint, Warnings: []string{r.Redactor.String(state.ValidText(consequence + ", as a checkpoint failed: " + err.Error()))}})
	}
}
