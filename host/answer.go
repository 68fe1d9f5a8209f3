package host

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/tool"
)

// admitAnswer copies a provider's message, giving each call an id that is
// unique in the run: servers leave ids out, and reuse them.
func (r *Run) admitAnswer(answer *provider.Message) *provider.Message {
	message := &provider.Message{Role: provider.Assistant, Parts: slices.Clone(answer.Parts), Origin: answer.Origin}
	taken := map[string]bool{}
	for i := range message.Parts {
		part := &message.Parts[i]
		part.Text, part.Arguments = r.redactor.Known(validText(part.Text)), r.redactor.Known(validText(part.Arguments))
		if part.Opaque != nil {
			part.Opaque = json.RawMessage(r.redactor.Known(string(part.Opaque)))
		}
		part.CallID, part.Name = validText(part.CallID), validText(part.Name)
		if part.Kind != provider.ToolCall {
			continue
		}
		if strings.TrimSpace(part.CallID) == "" || taken[part.CallID] || r.state.callIDs[part.CallID] {
			part.CallID = r.state.freshCallID(taken)
		}
		taken[part.CallID] = true
	}
	return message
}

// freshCallID has nine letters and digits, which is all that some servers take.
func (s *state) freshCallID(taken map[string]bool) string {
	for n := len(s.callIDs) + len(taken); ; n++ {
		if id := fmt.Sprintf("c%08d", n); !s.callIDs[id] && !taken[id] {
			return id
		}
	}
}

// vetCalls finds the calls that must not run because of the request or the
// answer that they belong to, which a later dispatch no longer sees.
func (r *Run) vetCalls(ctx context.Context, message *provider.Message, stop provider.StopReason, offered []provider.ToolDefinition, asked *modelRequest) map[string]*tool.Error {
	refusals := map[string]*tool.Error{}
	for _, part := range message.ToolCalls() {
		refuse := func(code, format string, args ...any) {
			refusals[part.CallID] = &tool.Error{Code: code, Message: fmt.Sprintf(format, args...)}
		}
		_, known := findTool(offered, part.Name)
		defined, own := findTool(asked.Define, part.Name)
		switch {
		case stop == provider.StopLength:
			refuse(tool.InvalidArguments, "the answer was cut off by the token cap, so none of its calls ran; send fewer or smaller calls")
		case stop == provider.StopRefusal:
			refuse(tool.NotExecuted, "the provider refused part of the answer, so none of its calls ran")
		case !known && r.policyRefusal(part.Name) != nil:
			refusals[part.CallID] = r.policyRefusal(part.Name)
		case len(offered) == 0 || asked.ToolChoice == "none":
			refuse(tool.UnknownTool, "no tools are available now; answer in text")
		case !known:
			refuse(tool.UnknownTool, "there is no tool called %.80q; use one of: %s", part.Name, toolNames(offered))
		case own:
			compiled, err := r.compileSchema(defined.Schema)
			if err == nil {
				_, err = compiled.Coerce(ctx, argumentsOf(part.Arguments))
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

// argumentsOf reads no arguments as an empty object, as models mean it.
func argumentsOf(text string) json.RawMessage {
	if strings.TrimSpace(text) == "" {
		return json.RawMessage("{}")
	}
	return json.RawMessage(text)
}

// argumentsMeant returns what a call to one of the host's tools runs with. If the call will be refused, that is what was sent.
func (r *Run) argumentsMeant(ctx context.Context, name, sent string) string {
	meant, err := r.tools.registry.Arguments(ctx, name, argumentsOf(sent))
	if err != nil {
		return sent
	}
	return string(meant)
}
