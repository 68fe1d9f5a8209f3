package openai

import (
	"crypto/sha256"
	"encoding/base32"
	"encoding/json"
	"strconv"

	wire "github.com/sashabaranov/go-openai"

	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/provider/internal/payload"
	"github.com/rssrun/rssrun/provider/internal/thinktag"
	"github.com/rssrun/rssrun/provider/internal/toolspec"
)

// sentMessage adds what go-openai's message lacks: the fields that carry
// reasoning, and content that is null beside calls.
type sentMessage struct {
	Role             string            `json:"role"`
	Content          any               `json:"content"` // a string, blocks or nil
	ToolCallID       string            `json:"tool_call_id,omitempty"`
	ToolCalls        []sentCall        `json:"tool_calls,omitempty"`
	ReasoningContent *string           `json:"reasoning_content,omitempty"`
	Reasoning        *string           `json:"reasoning,omitempty"`
	ReasoningDetails []json.RawMessage `json:"reasoning_details,omitempty"`
	ExtraContent     json.RawMessage   `json:"extra_content,omitempty"`
}

type sentCall struct {
	wire.ToolCall
	ExtraContent json.RawMessage `json:"extra_content,omitempty"`
}

// unsignedCall is Google's documented stand-in for the signature of a call that Gemini did not make.
const unsignedCall = `{"google":{"thought_signature":"skip_thought_signature_validator"}}`

// A messageEncoder writes history for one model at one endpoint.
type messageEncoder struct {
	origin  string
	dialect quirks
}

func (e messageEncoder) key() string {
	return strconv.Itoa(int(e.dialect&(noReasoning|padReasoning|padSignatures|shortCallIDs))) + " " + e.origin
}

// appendHistory appends messages to body, with commas between them.
func (e messageEncoder) appendHistory(body [][]byte, messages []*provider.Message, caching bool) [][]byte {
	key, settled := e.key(), 0
	encode := func(message *provider.Message) []byte { return e.convert(message).encode(false) }
	withBreakpoint := func(message *provider.Message) []byte { return e.convert(message).encode(true) }
	if places := cacheBreakpoints(messages); len(places) > 0 {
		settled = payload.AnswerBefore(messages, places[0])
	}
	body = provider.AppendWire(body, messages[:settled], key, func(body [][]byte, messages []*provider.Message) [][]byte {
		return append(payload.AppendMessages(body, moveToolMedia(messages), key, encode), []byte(","))
	})
	messages = moveToolMedia(messages[settled:])
	next := 0
	if caching {
		for _, at := range cacheBreakpoints(messages) {
			if at > next {
				body = append(payload.AppendMessages(body, messages[next:at], key, encode), []byte(","))
			}
			if body, next = append(body, payload.Encode(messages[at], withBreakpoint)), at+1; next < len(messages) {
				body = append(body, []byte(","))
			}
		}
	}
	return payload.AppendMessages(body, messages[next:], key, encode)
}

func (e messageEncoder) convert(message *provider.Message) sentMessage {
	sent := sentMessage{Role: string(message.Role)}
	own, thought := message.Origin == e.origin, ""
	for _, part := range message.Parts {
		switch part.Kind {
		case provider.ToolResult:
			sent.ToolCallID = e.callID(part)
		case provider.ToolCall:
			sent.ToolCalls = append(sent.ToolCalls, e.encodeCall(part, own))
		case provider.Reasoning:
			if own && e.dialect&noReasoning == 0 {
				sent.addReasoning(part)
				thought += thinktag.Restore(part)
			}
		}
	}
	if e.dialect&padReasoning != 0 && message.Role == provider.Assistant && sent.ReasoningContent == nil {
		sent.ReasoningContent = new(" ")
	}
	if e.dialect&padSignatures != 0 && len(sent.ToolCalls) > 0 && sent.ToolCalls[0].ExtraContent == nil {
		sent.ToolCalls[0].ExtraContent = json.RawMessage(unsignedCall)
	}
	switch text := message.Text(); {
	case message.Role == provider.Tool:
		sent.Content = payload.Shorten(payload.Content(message, "text", mediaBlock), payload.NoOutput)
	case message.Role != provider.Assistant:
		sent.Content = payload.Shorten(payload.Content(message, "text", mediaBlock), payload.NoText)
	case len(sent.ToolCalls) > 0 && thought != "":
		sent.Content = thought + text // a model that thinks between calls expects to see that again
	case !payload.Blank(text):
		sent.Content = text
	case len(sent.ToolCalls) == 0:
		// Servers refuse a blank message, and leaving it out would break the
		// alternation of roles that some chat templates demand. They also refuse
		// signed reasoning that was cut short, or that leads to nothing.
		sent.Content, sent.ReasoningDetails = payload.NoText, nil
	}
	return sent
}

// callID is the same for a call and for its result.
func (e messageEncoder) callID(part provider.Part) string {
	if e.dialect&shortCallIDs == 0 {
		return part.CallID
	}
	sum := sha256.Sum256([]byte(part.CallID))
	return base32.StdEncoding.EncodeToString(sum[:])[:9]
}

func (e messageEncoder) encodeCall(part provider.Part, own bool) sentCall {
	call := sentCall{ToolCall: wire.ToolCall{
		ID:       e.callID(part),
		Type:     wire.ToolTypeFunction,
		Function: wire.FunctionCall{Name: toolspec.Alias(part.Name), Arguments: toolspec.Arguments(part.Arguments)},
	}}
	if own && json.Valid(part.Opaque) {
		call.ExtraContent = part.Opaque
	}
	return call
}

func (m *sentMessage) addReasoning(part provider.Part) {
	var kept keptReasoning
	if json.Unmarshal(part.Opaque, &kept) != nil {
		return
	}
	switch kept.Field {
	case reasoningContentField:
		m.ReasoningContent = &part.Text
	case reasoningField:
		m.Reasoning = &part.Text
	}
	m.ReasoningDetails, m.ExtraContent = kept.Details, kept.ExtraContent
}
