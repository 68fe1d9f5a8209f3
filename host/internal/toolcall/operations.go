package toolcall

import (
	"cmp"
	"context"
	"encoding/hex"
	"encoding/json"
	"slices"
	"strings"

	"github.com/rssrun/rssrun/host/api"
	"github.com/rssrun/rssrun/host/internal/fault"
	"github.com/rssrun/rssrun/host/internal/state"
	"github.com/rssrun/rssrun/host/internal/wire"
	"github.com/rssrun/rssrun/tool"
)

// Dispatch is tool.dispatch.
func (r *Runner) Dispatch(ctx context.Context, request *wire.DispatchRequest) (reply wire.DispatchReply, err error) {
	t, err := r.Log.State.Thread(request.Thread)
	if err != nil {
		return reply, err
	}
	calls := slices.Clone(t.Open)
	if request.Calls != nil {
		wanted := map[string]bool{}
		for _, id := range request.Calls {
			wanted[id] = true
		}
		calls = slices.DeleteFunc(calls, func(c *state.Call) bool { return !wanted[c.ID] })
		if len(calls)+len(r.Log.State.Answered) < len(wanted) {
			return reply, fault.New(wire.NotFound, "thread %s is not waiting for all of those calls", t.Name)
		}
	}
	if err := r.runCalls(ctx, calls); err != nil {
		return reply, err
	}
	results := make([]wire.Result, len(r.Log.State.Answered))
	for i, c := range r.Log.State.Answered {
		results[i] = viewResult(c, request.Content)
	}
	return wire.DispatchReply{Results: results}, nil
}

// Call is tool.call.
func (r *Runner) Call(ctx context.Context, request *wire.ToolRequest) (reply wire.ResultReply, err error) {
	if err := tool.CheckName(request.Name); err != nil {
		return reply, fault.New(wire.BadRequest, "%v", err)
	}
	if r.Log.State.LoopCall == nil { // else a resume has found it under way
		r.Log.Emit(api.Event{Type: api.ToolRequested, CallID: r.Log.State.FreshCallID(nil), Name: request.Name, Arguments: string(state.OrNil(request.Arguments))})
	}
	c := r.Log.State.LoopCall
	if err := r.runCalls(ctx, []*state.Call{c}); err != nil {
		return reply, err
	}
	return wire.ResultReply{Result: viewResult(c, true)}, nil
}

// Answer is tool.answer.
func (r *Runner) Answer(_ context.Context, request *wire.AnswerRequest) (reply wire.ResultReply, err error) {
	t, err := r.Log.State.Thread(request.Thread)
	if err != nil {
		return reply, err
	}
	c := r.Log.State.Open[request.ID]
	if c == nil || c.Thread != t.Name {
		return reply, fault.New(wire.NotFound, "thread %s is not waiting for call %.80q", t.Name, request.ID)
	}
	if err := r.spendCall(0); err != nil {
		return reply, err
	}
	r.announce(c)
	result := tool.Success(request.Content)
	if failure := request.Error; failure != nil {
		result = tool.Failure(tool.Errorf(cmp.Or(failure.Code, tool.Failed), "%s", failure.Message))
		result.Content = cmp.Or(request.Content, result.Content)
	} else if !c.Started {
		r.Log.Emit(c.Event(api.ToolStarted))
	}
	r.settle(c, result)
	return wire.ResultReply{Result: viewResult(c, false)}, nil
}

func viewResult(c *state.Call, content bool) wire.Result {
	var arguments any = c.Arguments
	_ = json.Unmarshal(state.Arguments(c.Arguments), &arguments) // so that order and spacing do not count
	call, _ := json.Marshal([]any{c.Name, arguments})
	text := c.Result.Content
	for _, part := range c.Result.Parts {
		text += "\n" + part.Text
	}
	result := text
	for _, artifact := range c.Result.Artifacts {
		result = strings.ReplaceAll(result, artifact, "")
	}
	view := wire.Result{
		ID: c.ID, Name: c.Name, CallDigest: hex.EncodeToString(state.Digest(call)[:8]), ResultDigest: hex.EncodeToString(state.Digest([]byte(result))[:8]),
		OK: c.Result.OK, Data: c.Result.Data, Error: c.Result.Error, Truncated: c.Result.Truncated, Artifacts: c.Result.Artifacts,
	}
	if content {
		view.Content = text
	}
	return view
}
