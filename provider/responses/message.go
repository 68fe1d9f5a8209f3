package responses

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/provider/internal/payload"
	"github.com/rssrun/rssrun/provider/internal/toolspec"
)

// response puts a finished answer into the canonical form, a part for each item.
func (a *answer) response(origin string, tools []provider.ToolDefinition) *provider.Response {
	answered := map[string]bool{} // calls that the server ran itself
	for _, d := range a.list {
		if d.Type == functionOutputItem && d.CallID != "" {
			answered[d.CallID] = true
		}
	}
	var parts []provider.Part
	gap := ""
	for _, d := range a.list {
		switch {
		case d.Type == reasoningItem && d.done:
			parts = append(parts, provider.Part{Kind: provider.Reasoning, Text: d.text(), Opaque: d.source})
		case d.Type == reasoningItem: // it was only announced, so its encrypted content may be cut
			parts = append(parts, provider.Part{Kind: provider.Reasoning, Text: d.text()})
		case d.Type == messageItem:
			if d.text() != "" {
				parts = append(parts, provider.Part{Kind: provider.Text, Text: gap + d.text(), Opaque: d.label()})
				gap = messageGap
			}
		case d.Type != functionCallItem || answered[d.CallID]:
			if d.done && d.Type != "" {
				parts = append(parts, d.providerCall())
			}
		case a.stop != provider.StopRefusal: // calls in an answer that was withdrawn must not run
			parts = append(parts, provider.Part{
				Kind: provider.ToolCall, CallID: d.CallID, Name: toolspec.Resolve(d.Name, tools), Arguments: d.text(), Opaque: d.label(),
			})
		}
	}
	stop := a.stop
	if stop == provider.StopEnd && slices.ContainsFunc(parts, func(part provider.Part) bool { return part.Kind == provider.ToolCall }) {
		stop = provider.StopToolCalls
	}
	message := &provider.Message{Role: provider.Assistant, Parts: parts, Origin: origin}
	return &provider.Response{Message: message, StopReason: stop, Usage: a.usage}
}

func (d *draft) providerCall() provider.Part {
	part := provider.Part{Kind: provider.ProviderCall, CallID: d.CallID, Name: cmp.Or(d.Name, d.Type), Opaque: d.source}
	if d.Type == "mcp_approval_request" {
		part.CallID = d.ID // it too awaits a reply
	}
	return part
}

func (d *draft) label() json.RawMessage {
	if known := (label{ID: d.ID, Phase: d.Phase}); known != (label{}) {
		return payload.MustMarshal(known)
	}
	return nil
}
