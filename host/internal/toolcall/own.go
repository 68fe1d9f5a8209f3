package toolcall

import (
	"context"
	"encoding/json"

	"github.com/rssrun/rssrun/host/api"
	"github.com/rssrun/rssrun/host/internal/fault"
	"github.com/rssrun/rssrun/host/internal/fetch"
	"github.com/rssrun/rssrun/host/internal/state"
	"github.com/rssrun/rssrun/host/internal/wire"
	"github.com/rssrun/rssrun/internal/plainjson"
	"github.com/rssrun/rssrun/internal/wordlist"
	"github.com/rssrun/rssrun/tool"
)

// An ownCall is an operation that takes the path of a tool call, although no model is offered
// it. Its result is only a summary, and the reply is not held to the cap on results.
type ownCall struct {
	prepare func(call tool.Call) (*tool.Action, error)
	reply   any // a pointer, which the action fills in
	// hosts, if set, reports what the call has asked of the network.
	hosts func() *api.Hosts
}

// ownSpec returns the tool for which rules and hooks take such an operation. A model's call is never one.
func ownSpec(c *state.Call) (spec tool.Spec, isOwn bool) {
	switch {
	case c.Thread != "":
	case c.Name == wire.FileRead.Name:
		return tool.Spec{Name: "read_file", ReadOnly: true}, true
	case c.Name == wire.FileList.Name:
		return tool.Spec{Name: "search_files", ReadOnly: true}, true
	case c.Name == wire.HTTPFetch.Name:
		var request wire.FetchRequest
		err := json.Unmarshal([]byte(c.Arguments), &request)
		return tool.Spec{Name: c.Name, ReadOnly: err == nil && !fetch.HasEffect(&request)}, true
	}
	return spec, false
}

// spec describes the tool that a call is to, if the run has it.
func (r *Runner) spec(c *state.Call) (tool.Spec, bool) {
	if spec, isOwn := ownSpec(c); isOwn {
		return spec, true
	}
	return r.Workspace.Tools.Spec(c.Name)
}

// hookName is the name by which hooks know a call's tool.
func hookName(c *state.Call) string {
	if spec, isOwn := ownSpec(c); isOwn {
		return spec.Name
	}
	return c.Name
}

// callOwn takes an operation to its reply, or to its refusal. Shown is what the journal keeps of the request.
func (r *Runner) callOwn(ctx context.Context, name string, shown any, own *ownCall) error {
	arguments, c := argumentsOf(shown), r.Log.State.LoopCall // a resume may find one under way
	// Changed code may ask for something else, which must not pass as the call that was judged. An effect that has
	// begun keeps its result even so, since the same request looks different once other secrets are known.
	if c != nil && r.Log.State.Open[c.ID] != nil && (c.Name != name || c.Arguments != arguments && (!c.Started || r.onlyReads(c))) {
		r.Abandon([]*state.Call{c})
		c = nil
	}
	if c == nil {
		if err := r.spendCall(0); err != nil {
			return err
		}
		r.Log.Emit(api.Event{Type: api.ToolRequested, CallID: r.Log.State.FreshCallID(nil), Name: name, Arguments: arguments})
		c = r.Log.State.LoopCall
	}
	r.own = own
	defer func() { r.own = nil }()
	if r.Log.State.Open[c.ID] != nil {
		if err := r.runTogether(ctx, []*state.Call{c}); err != nil {
			return err
		}
	}
	if failure := c.Result.Error; failure != nil {
		refusal := fault.New(failure.Code, "%s", failure.Message)
		refusal.Retryable = failure.Code == tool.Timeout || failure.Code == fetch.Unreachable
		return refusal
	}
	if c.Reply != nil {
		return json.Unmarshal(c.Reply, own.reply)
	}
	return nil
}

// argumentsOf spells a request without its op, and without what it leaves at the default.
func argumentsOf(request any) string {
	var fields map[string]json.RawMessage
	text, _ := plainjson.Marshal(request) // a request was JSON
	_ = json.Unmarshal(text, &fields)
	for name, value := range fields {
		if name == "op" || wordlist.Has(`"" 0 {} null`, string(value)) {
			delete(fields, name)
		}
	}
	text, _ = plainjson.Marshal(fields)
	return string(text)
}

// leftForResume reports whether an operation failed only because the run is stopping, and can be done afresh.
// A model can make sense of such a failure, but a loop would take it for the answer.
func (r *Runner) leftForResume(ctx context.Context, c *state.Call, result tool.Result) bool {
	return r.own != nil && ctx.Err() != nil && !result.OK && c.Result == nil && (!c.Started || r.onlyReads(c))
}
