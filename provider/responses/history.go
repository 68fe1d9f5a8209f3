package responses

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	wire "github.com/sashabaranov/go-openai"

	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/provider/internal/payload"
	"github.com/rssrun/rssrun/provider/internal/toolspec"
)

const maxCallIDBytes = 64

// A label is the Opaque of a text or a call: the fields of its item that the
// part has no place for. Other parts keep their whole item.
type label struct {
	ID    string `json:"id,omitempty"`
	Phase string `json:"phase,omitempty"`
}

type sentMessage struct {
	wire.ResponseInputMessage
	ID string `json:"id,omitempty"`
}

type outputText struct {
	Type        string     `json:"type"`
	Text        string     `json:"text"`
	Annotations []struct{} `json:"annotations"`
}

// A historyEncoder writes messages as input items, for one model at one endpoint.
type historyEncoder struct {
	origin  string
	dialect quirks
}

func (e historyEncoder) key() string {
	return strconv.Itoa(int(e.dialect&(noItemIDs|noReasoning))) + " " + e.origin
}

// encode returns one or more items, with commas between them.
func (e historyEncoder) encode(message *provider.Message) []byte {
	switch {
	case message.Role == provider.Assistant:
		if items := e.assistantItems(message); len(items) > 0 {
			return payload.Join(items)
		}
		text := message.Text()
		if payload.Blank(text) {
			text = payload.NoText
		}
		return payload.MustMarshal(textItem(text, label{}))
	case message.Role == provider.Tool && len(message.Parts) > 0:
		output := payload.Shorten(payload.Content(message, "input_text", mediaBlock), payload.NoOutput)
		return payload.MustMarshal(wire.ResponseFunctionCallOutput{Type: functionOutputItem, CallID: callID(message.Parts[0]), Output: output})
	}
	content := payload.Shorten(payload.Content(message, "input_text", mediaBlock), payload.NoText)
	return payload.MustMarshal(wire.ResponseInputMessage{Type: messageItem, Role: string(message.Role), Content: content})
}

// assistantItems sends an answer back. An item's id ties it to the reasoning
// before it, and the server refuses either without the other. So an answer goes
// back whole, or else as bare text and calls.
func (e historyEncoder) assistantItems(message *provider.Message) (items []any) {
	own, parts := message.Origin == e.origin, sendableParts(message.Parts)
	whole := own && e.dialect&noReasoning == 0 && !slices.ContainsFunc(parts, bareReasoning)
	withIDs := whole && e.dialect&noItemIDs == 0 &&
		slices.ContainsFunc(parts, func(part provider.Part) bool { return part.Kind == provider.Reasoning })
	afterText := false
	for _, part := range parts {
		var known label
		if own {
			_ = json.Unmarshal(part.Opaque, &known)
		}
		if !withIDs {
			known.ID = ""
		}
		switch {
		case part.Kind == provider.Text:
			if afterText {
				part.Text = strings.TrimPrefix(part.Text, messageGap)
			}
			items, afterText = append(items, textItem(part.Text, known)), true
		case part.Kind == provider.ToolCall:
			items = append(items, wire.ResponseOutputItem{
				Type: functionCallItem, ID: known.ID, CallID: callID(part),
				Name: toolspec.Alias(part.Name), Arguments: toolspec.Arguments(part.Arguments),
			})
		case whole && json.Valid(part.Opaque):
			items = append(items, e.keptItem(part))
		}
	}
	return items
}

// sendableParts leaves out what the server would refuse in any form: blank text, a
// call that awaits an output that we will never give, and reasoning that leads
// to nothing.
func sendableParts(parts []provider.Part) []provider.Part {
	ends := map[string]int{} // a call and its output share a call id
	for _, part := range parts {
		if part.Kind == provider.ProviderCall {
			ends[part.CallID]++
		}
	}
	var kept []provider.Part
	followed := false
	for _, part := range slices.Backward(parts) {
		switch part.Kind {
		case provider.Text:
			followed = !payload.Blank(part.Text)
		case provider.ToolCall:
			followed = true
		case provider.ProviderCall:
			followed = part.CallID == "" || ends[part.CallID] > 1
		}
		if followed {
			kept = append(kept, part)
		}
	}
	slices.Reverse(kept)
	return kept
}

// bareReasoning reports whether part only refers to reasoning that the server did not keep.
func bareReasoning(part provider.Part) bool {
	var kept item
	return part.Kind == provider.Reasoning &&
		(json.Unmarshal(part.Opaque, &kept) != nil || kept.EncryptedContent == "" && len(kept.Content) == 0)
}

func textItem(text string, known label) sentMessage {
	sent := sentMessage{ID: known.ID, ResponseInputMessage: wire.ResponseInputMessage{
		Type: messageItem, Role: string(provider.Assistant), Phase: known.Phase, Content: text,
	}}
	if known.ID != "" { // an id belongs to the form that the server wrote
		sent.Status = string(wire.ResponseStatusCompleted)
		sent.Content = []outputText{{Type: "output_text", Text: text, Annotations: []struct{}{}}}
	}
	return sent
}

// keptItem is an item as it came, less the fields that servers write but do not read.
func (e historyEncoder) keptItem(part provider.Part) map[string]json.RawMessage {
	var fields map[string]json.RawMessage
	_ = json.Unmarshal(part.Opaque, &fields)
	maps.DeleteFunc(fields, func(name string, value json.RawMessage) bool {
		return name == "id" && e.dialect&noItemIDs != 0 ||
			part.Kind == provider.Reasoning && (name == "status" || string(value) == "null")
	})
	if part.Kind == provider.Reasoning && fields["summary"] == nil {
		fields["summary"] = json.RawMessage("[]")
	}
	return fields
}

// callID shortens an id that another provider made too long.
func callID(part provider.Part) string {
	if len(part.CallID) > maxCallIDBytes {
		return toolspec.Alias(part.CallID)
	}
	return part.CallID
}
