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
func (r *Run) viewCalls(_ context.Context, answered *entry, asked *modelRequest) []callView {
	calls := []callView{}
	for _, part := range answered.Message.ToolCalls() {
		_, defined := findTool(asked.Define, part.Name)
		view := viewCall(part, defined && answered.Refusals[part.CallID] == nil)
		view.HasPath = !defined && pathIn(part.Arguments) != ""
		calls = append(calls, view)
	}
	return calls
}
