package toolcall

import (
	"context"
	"maps"
	"slices"

	"github.com/rssrun/rssrun/host/api"
	"github.com/rssrun/rssrun/host/internal/fault"
	"github.com/rssrun/rssrun/host/internal/state"
	"github.com/rssrun/rssrun/tool"
)

// afterCrash gives the result of a call that an earlier process started, unless the call may run now.
func (r *Runner) afterCrash(ctx context.Context, c *state.Call) (result tool.Result, cutOff bool) {
	if c.Result != nil {
		return *c.Result, true
	}
	if !c.Started || r.onlyReads(c) {
		return result, false
	}
	type finding struct {
		result    *tool.Result
		untouched bool
	}
	registry := r.Workspace.Tools
	found, _ := fault.Contain(ctx, "the tool", fault.Grace, func() (f finding, _ error) {
		f.result, f.untouched = registry.Recover(ctx, c.Name, c.Intent)
		return f, nil
	})
	if found.result != nil {
		return *found.result, true
	}
	return interrupted(), !found.untouched
}

// Recover is afterCrash for a run that stops before its loop has got back to the call.
func (r *Runner) Recover() {
	ctx, cancel := context.WithTimeout(context.Background(), fault.Grace)
	defer cancel()
	r.recovered = map[*state.Call]tool.Result{}
	for _, c := range r.Log.State.Open {
		if !c.Started || r.Workspace == nil {
			continue
		}
		result, cutOff := r.afterCrash(ctx, c)
		if !cutOff {
			result = tool.Failure(tool.Errorf(tool.NotExecuted, "the call was cut off before it had any effect"))
		}
		r.recovered[c] = result
	}
}

func interrupted() tool.Result {
	return tool.Failure(tool.Errorf(tool.Interrupted,
		"the run was interrupted during this call, so it may have taken effect in whole or in part. It was not repeated: check before you try again"))
}

// Abandon answers calls that the loop has gone on without, to keep their thread well formed.
func (r *Runner) Abandon(calls []*state.Call) { r.abandon(calls, "the loop went on without it") }

func (r *Runner) abandon(calls []*state.Call, why string) {
	for _, c := range slices.Clone(calls) {
		r.announce(c)
		spec, isOwn := ownSpec(c)
		if !isOwn {
			spec, _ = r.Log.State.Spec(c.Name)
		}
		if result, ok := r.recovered[c]; ok {
			r.settle(c, result)
		} else if c.Served || c.Started && !spec.ReadOnly {
			r.settle(c, interrupted())
		} else {
			r.settle(c, tool.Failure(tool.Errorf(tool.NotExecuted, "the call was not run: %s", why)))
		}
	}
}

// AbandonAll answers the open calls of a run that is ending.
func (r *Runner) AbandonAll(cause *api.Error) {
	why := "the run finished first"
	if cause != nil {
		why = "the run ended with " + cause.Code
	}
	for _, name := range slices.Sorted(maps.Keys(r.Log.State.Threads)) {
		r.abandon(r.Log.State.Threads[name].Open, why)
	}
	r.abandon(slices.Collect(maps.Values(r.Log.State.Open)), why)
}
