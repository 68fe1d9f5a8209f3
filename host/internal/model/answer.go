package model

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/rssrun/rssrun/host/internal/state"
	"github.com/rssrun/rssrun/host/internal/toolcall"
	"github.com/rssrun/rssrun/host/internal/wire"
	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/tool"
)

// cleanAnswer copies a provider's message, giving each call an id that is
// unique in the run: servers leave ids out, and reuse them.
func (c *Caller) cleanAnswer(answer *provider.Message) *provider.Message {
	message := &provider.Message{Role: provider.Assistant, Parts: slices.Clone(answer.Parts), Origin: answer.Origin}
	taken := map[string]bool{}
	for i := range message.Parts {
		part := &message.Parts[i]
		part.Text, part.Arguments = c.Redactor.Known(state.ValidText(part.Text)), c.Redactor.Known(state.ValidText(part.Arguments))
		if part.Opaque != nil {
			part.Opaque = json.RawMessage(c.Redactor.Known(string(part.Opaque)))
		}
		part.CallID, part.Name = state.ValidText(part.CallID), state.ValidText(part.Name)
		if part.Kind != provider.ToolCall {
			continue
		}
		if strings.TrimSpace(part.CallID) == "" || taken[part.CallID] || c.Log.State.CallIDs[part.CallID] {
			part.CallID = c.Log.State.FreshCallID(taken)
		}
		taken[part.CallID] = true
	}
	return message
}

// vetCalls finds the calls that must not run because of the request or the
// answer that they belong to, which a later dispatch no longer sees.
func (c *Caller) vetCalls(ctx context.Context, message *provider.Message, stop provider.StopReason, offered []provider.ToolDefinition, asked *wire.ModelRequest) map[string]*tool.Error {
	refusals := map[string]*tool.Error{}
	for _, part := range message.ToolCalls() {
		refuse := func(code, format string, args ...any) {
			refusals[part.CallID] = &tool.Error{Code: code, Message: fmt.Sprintf(format, args...)}
		}
		_, known := findTool(offered, part.Name)
		if spec, _ := c.Tools.Spec(part.Name); spec.OnDemand { // it need not have been loaded
			known = known || wants(asked, part.Name) && c.standingRefusal(part.Name) == nil
		}
		defined, own := findTool(asked.Define, part.Name)
		switch {
		case stop == provider.StopLength:
			refuse(tool.InvalidArguments, "the answer was cut off by the token cap, so none of its calls ran; send fewer or smaller calls")
		case stop == provider.StopRefusal:
			refuse(tool.NotExecuted, "the provider refused part of the answer, so none of its calls ran")
		case !known && c.standingRefusal(part.Name) != nil:
			refusals[part.CallID] = c.standingRefusal(part.Name)
		case len(offered) == 0 || asked.ToolChoice == "none":
			refuse(tool.UnknownTool, "no tools are available now; answer in text")
		case !known:
			refuse(tool.UnknownTool, "there is no tool called %.80q; use one of: %s", part.Name, toolNames(offered))
		case own:
			compiled, err := c.Schemas.Compile(defined.Schema)
			if err == nil {
				_, err = compiled.Coerce(ctx, state.Arguments(part.Arguments))
			}
			if err != nil {
				refuse(tool.InvalidArguments, "%s was not run, because of its arguments: %v", part.Name, err)
			}
		}
	}
	return refusals
}

func toolNames(tools []provider.ToolDefinition) string {
	names := make([]string, len(tools))
	for i, offered := range tools {
		names[i] = offered.Name
	}
	return strings.Join(names, ", ")
}

// viewCalls lists the calls of a new answer, with the arguments of those that the loop is to answer itself.
// The thread keeps what the model sent, and the loop gets what it meant.
func (c *Caller) viewCalls(ctx context.Context, answered *state.Entry, asked *wire.ModelRequest) []wire.Call {
	ctx = context.WithoutCancel(ctx) // the reply is stored, so a stop must not change it
	calls := []wire.Call{}
	for _, part := range answered.Message.ToolCalls() {
		view := wire.Call{ID: part.CallID, Name: part.Name}
		if defined, own := findTool(asked.Define, part.Name); !own {
			view.HasPath = toolcall.PathIn(part.Arguments) != "" || toolcall.PathIn(toolcall.Meant(ctx, c.Tools, part.Name, part.Arguments)) != ""
		} else if compiled, err := c.Schemas.Compile(defined.Schema); err == nil && answered.Refusals[part.CallID] == nil {
			view.Arguments, _ = compiled.Coerce(ctx, state.Arguments(part.Arguments)) // vetCalls has passed them
		}
		calls = append(calls, view)
	}
	return calls
}
