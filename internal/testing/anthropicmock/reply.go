package anthropicmock

import (
	"maps"
	"net/http"

	"github.com/rssrun/rssrun/internal/testing/modeltest"
)

// A Reply writes the response to one request.
type Reply func(http.ResponseWriter, *Request)

// A Block is a piece of content, as JSON.
type Block map[string]any

// Text is a block of text.
func Text(text string, citations ...any) Block {
	if len(citations) > 0 {
		return Block{"type": "text", "text": text, "citations": citations}
	}
	return Block{"type": "text", "text": text}
}

// Thinking is a block of thinking, which the server signs as it sends it.
func Thinking(text string) Block { return Block{"type": "thinking", "thinking": text} }

// ToolUse is a call. Its input is streamed as given, JSON or not.
func ToolUse(id, name, input string) Block {
	return Block{"type": "tool_use", "id": id, "name": name, "input": input}
}

// Answer streams blocks, and then stops for the given reason.
func Answer(stop string, blocks ...Block) Reply {
	return func(w http.ResponseWriter, request *Request) {
		Stream(request.events(stop, blocks)...)(w, request)
	}
}

// Say answers with text.
func Say(text string) Reply { return Answer("end_turn", Text(text)) }

// Stream sends each piece as it is.
func Stream(pieces ...string) Reply {
	return func(w http.ResponseWriter, _ *Request) { modeltest.WriteStream(w, pieces...) }
}

// Refuse answers with an HTTP error.
func Refuse(status int, kind, message string) Reply {
	return func(w http.ResponseWriter, _ *Request) {
		modeltest.WriteJSON(w, status, Block{"type": "error", "error": Block{"type": kind, "message": message}})
	}
}

// events reports 100 tokens of input, 60 read from the cache and 10 written to
// it, and 20 of output, 5 of them thinking.
func (r *Request) events(stop string, blocks []Block) []string {
	events := []string{modeltest.TypedEvent("message_start", Block{"message": Block{
		"id": "msg_1", "type": "message", "role": "assistant", "model": r.Model, "content": []any{}, "stop_reason": nil,
		"usage": Block{"input_tokens": 30, "cache_read_input_tokens": 60, "cache_creation_input_tokens": 10, "output_tokens": 1},
	}}), modeltest.TypedEvent("ping", nil)}
	for i, block := range blocks {
		start, deltas := r.split(block)
		events = append(events, modeltest.TypedEvent("content_block_start", Block{"index": i, "content_block": start}))
		for _, delta := range deltas {
			events = append(events, modeltest.TypedEvent("content_block_delta", Block{"index": i, "delta": delta}))
		}
		events = append(events, modeltest.TypedEvent("content_block_stop", Block{"index": i}))
	}
	return append(events, modeltest.TypedEvent("message_delta", Block{
		"delta": Block{"stop_reason": stop, "stop_sequence": nil},
		"usage": Block{"input_tokens": nil, "output_tokens": 20, "output_tokens_details": Block{"thinking_tokens": 5}},
	}), modeltest.TypedEvent("message_stop", nil))
}

// split cuts a block into its start and its deltas.
func (r *Request) split(block Block) (start Block, deltas []Block) {
	start = maps.Clone(block)
	if citations, ok := block["citations"].([]any); ok {
		start["citations"] = []any{}
		for _, citation := range citations {
			deltas = append(deltas, Block{"type": "citations_delta", "citation": citation})
		}
	}
	inHalves := func(field string, empty any, kind, deltaField string) {
		if text, ok := block[field].(string); ok {
			first, second := modeltest.Halve(text)
			start[field] = empty
			deltas = append(deltas, Block{"type": kind, deltaField: first}, Block{"type": kind, deltaField: second})
		}
	}
	inHalves("text", "", "text_delta", "text")
	inHalves("thinking", "", "thinking_delta", "thinking")
	inHalves("input", Block{}, "input_json_delta", "partial_json")
	if block["type"] == "thinking" && block["signature"] == nil {
		start["signature"] = ""
		turn := len(r.Messages) - 1 + len(r.Messages)%2 // a paused turn goes on
		deltas = append(deltas, Block{"type": "signature_delta", "signature": r.sign(turn, block)})
	}
	return start, deltas
}
