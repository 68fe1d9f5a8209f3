package toolcall

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/rssrun/rssrun/host/api"
	"github.com/rssrun/rssrun/host/internal/fault"
	"github.com/rssrun/rssrun/host/internal/state"
	"github.com/rssrun/rssrun/host/internal/wire"
	"github.com/rssrun/rssrun/tool"
)

// Apply is agent.apply. It is journaled as a call of the loop's own, by a name that no tool can have.
func (r *Runner) Apply(ctx context.Context, request *wire.ApplyRequest) (reply wire.ApplyReply, err error) {
	child := r.Log.State.Child(request.Agent)
	switch {
	case child == nil || !child.Spec.Draft:
		return reply, fault.New(wire.NotFound, "there is no agent %.80q with a draft", request.Agent)
	case child.Outcome == nil:
		return reply, fault.New(wire.BadRequest, "agent %s may still be at work: wait for it first", child.Name)
	}
	if r.Log.State.LoopCall == nil { // else a resume has found it under way
		if err := r.spendCall(0); err != nil {
			return reply, err
		}
		r.Log.Emit(api.Event{Type: api.ToolRequested, CallID: r.Log.State.FreshCallID(nil), Name: wire.AgentApply.Name, Arguments: fmt.Sprintf(`{"agent":%q}`, child.Name)})
	}
	c := r.Log.State.LoopCall
	if r.Log.State.Open[c.ID] != nil {
		var result tool.Result
		if c.Result == nil {
			if result, err = r.applyDraft(ctx, c, child); err != nil {
				return reply, err
			}
		}
		r.settle(c, result)
	}
	reply = wire.ApplyReply{Applied: c.Result.OK, Conflicts: stringsIn(c.Result.Data["conflicts"]), LeftOut: stringsIn(c.Result.Data["left_out"])}
	if failure := c.Result.Error; failure != nil && len(reply.Conflicts) == 0 {
		return reply, fault.New(failure.Code, "%s", failure.Message)
	}
	return reply, nil
}

// applyDraft can simply be done again after a crash: the store takes back half an apply, and repeats no whole one.
func (r *Runner) applyDraft(ctx context.Context, c *state.Call, child *state.Child) (tool.Result, error) {
	const maxDiffBytes = 256 << 10
	var patch strings.Builder
	var paths []string
	draft, err := r.ChildDraft(ctx, child.Outcome.Child)
	if err == nil {
		paths, err = draft.Pending(ctx, &patch)
	}
	if ctx.Err() != nil {
		return tool.Result{}, context.Cause(ctx)
	} else if err != nil {
		return tool.Failure(err), nil
	}
	action := &tool.Action{Summary: "the draft of agent " + child.Name, Diff: r.Redactor.String(patch.String())}
	if len(action.Diff) > maxDiffBytes {
		action.Diff = action.Diff[:maxDiffBytes] + "\n[Cut here. `rssrun diff " + child.Outcome.Child + "` shows it all.]\n"
	}
	verdict, err := r.judgeWrites(paths)
	if err == nil {
		err = r.approve(ctx, c, action, verdict, c.Name+" "+child.Name)
	}
	if _, refused := errors.AsType[*tool.Error](err); refused {
		return tool.Failure(err), nil
	} else if err != nil {
		return tool.Result{}, err
	}
	endCheckpoint, err := r.beginCheckpoint(ctx, c, action)
	defer endCheckpoint()
	if err != nil {
		return tool.Failure(err), nil
	}
	if !c.Started {
		r.Log.Emit(r.describeAction(c, api.ToolStarted, action))
	}
	if err := r.Log.Commit(); err != nil {
		return tool.Result{}, err
	}
	action.Run = func(ctx context.Context) tool.Result { return resultOfApply(draft.Apply(context.WithoutCancel(ctx))) }
	return r.runAction(ctx, action), nil
}

// judgeWrites gives the strictest verdict that write_file would get for any of the paths.
func (r *Runner) judgeWrites(paths []string) (tool.Verdict, error) {
	policy, write, strictest := r.Workspace.Policy(), tool.Spec{Name: "write_file"}, tool.Allow
	if err := policy.Admit(write); err != nil {
		return tool.Deny, err
	}
	for i, path := range paths {
		if i+1 < len(paths) && strings.HasPrefix(paths[i+1], path+"/") {
			continue // a folder comes and goes with what is in it
		}
		verdict, err := policy.Judge(r.Workspace.Dir(), write, &tool.Action{Path: path})
		if err == nil {
			err = r.Workspace.CheckWrite(path)
		}
		if err != nil {
			return tool.Deny, err
		} else if verdict == tool.Ask {
			strictest = verdict
		}
	}
	return strictest, nil
}

func resultOfApply(applied api.Applied, err error) tool.Result {
	if err != nil {
		return tool.Failure(err)
	}
	result := tool.Success("The draft's changes are in the workspace.")
	if len(applied.Conflicts) > 0 {
		result = tool.Failure(tool.Errorf(tool.Failed, "nothing was applied, because these have changed here too: %q", applied.Conflicts))
	}
	result.Data = map[string]any{"conflicts": listOf(applied.Conflicts), "left_out": listOf(applied.LeftOut)}
	return result
}

// listOf gives names the form in which the journal gives them back.
func listOf(names []string) []any {
	list := []any{}
	for _, name := range names[:min(len(names), 1000)] {
		list = append(list, state.ValidText(name))
	}
	return list
}

func stringsIn(value any) []string {
	list, _ := value.([]any)
	names := make([]string, len(list))
	for i, item := range list {
		names[i], _ = item.(string)
	}
	return names
}
