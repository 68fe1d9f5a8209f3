package host

import (
	"context"
	"encoding/json"

	"github.com/rssrun/rssrun/provider"
)

// A callView is a model's call, as a loop sees it.
type callView struct {
	ID        string          `json:"id"`
	Name      string          `json:"name"`
	Arguments json.RawMessage `json:"arguments,omitempty"`
	HasPath   bool            `json:"has_path,omitempty"`
}

func viewCall(part provider.Part, withArguments bool) callView {
	view := callView{ID: part.CallID, Name: part.Name}
	if withArguments && json.Valid(argumentsOf(part.Arguments)) {
		view.Arguments = argumentsOf(part.Arguments)
	}
	return view
}

// viewCalls lists the calls of a new answer, with the arguments of those that the loop is to answer itself.
// The thread keeps what the model sent, and the loop gets what it meant.
func (r *Run) viewCalls(ctx context.Context, answered *entry, asked *modelRequest) []callView {
	ctx = context.WithoutCancel(ctx) // the reply is stored, so a stop must not change it
	calls := []callView{}
	for _, part := range answered.Message.ToolCalls() {
		view := viewCall(part, false)
		if defined, own := findTool(asked.Define, part.Name); !own {
			view.HasPath = pathIn(part.Arguments) != "" || pathIn(r.argumentsMeant(ctx, part.Name, part.Arguments)) != ""
		} else if compiled, err := r.compileSchema(defined.Schema); err == nil && answered.Refusals[part.CallID] == nil {
			view.Arguments, _ = compiled.Coerce(ctx, argumentsOf(part.Arguments)) // vetCalls has passed them
		}
		calls = append(calls, view)
	}
	return calls
}
