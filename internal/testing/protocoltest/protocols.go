package protocoltest

import (
	"fmt"
	"testing"

	"github.com/rssrun/rssrun/internal/testing/anthropicmock"
	"github.com/rssrun/rssrun/internal/testing/modeltest"
	"github.com/rssrun/rssrun/internal/testing/responsesmock"
	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/provider/anthropic"
	"github.com/rssrun/rssrun/provider/openai"
	"github.com/rssrun/rssrun/provider/responses"
)

// A Protocol is an adapter with its mock.
type Protocol struct {
	Name string
	New  func(provider.Endpoint) (provider.Provider, error)
	// Overflow is the vendor's complaint of a prompt past a window of 8192 tokens.
	Overflow string
	// ErrorEvent reports a failure inside a stream.
	ErrorEvent func(code, message string) string

	closingEvents int
	mock          func(testing.TB, []Answer) (url string)
}

// Protocols lists every wire protocol.
func Protocols() []Protocol {
	return []Protocol{{
		Name:     "openai",
		New:      func(e provider.Endpoint) (provider.Provider, error) { return openai.New(e) },
		Overflow: "This model's maximum context length is 8192 tokens. However, your messages resulted in 9000 tokens.",
		ErrorEvent: func(code, message string) string {
			return modeltest.Event(modeltest.JSON(errorBody(code, message)))
		},
		closingEvents: 3,
		mock:          mockChat,
	}, {
		Name:     "anthropic",
		New:      func(e provider.Endpoint) (provider.Provider, error) { return anthropic.New(e) },
		Overflow: "prompt is too long: 9000 tokens > 8192 maximum",
		ErrorEvent: func(code, message string) string {
			return modeltest.TypedEvent("error", errorBody(code, message))
		},
		closingEvents: 2,
		mock:          mockMessages,
	}, {
		Name:     "responses",
		New:      func(e provider.Endpoint) (provider.Provider, error) { return responses.New(e) },
		Overflow: "Your input exceeds the context window of 8192 tokens.",
		ErrorEvent: func(code, message string) string {
			return responsesmock.End("failed", object{"error": object{"code": code, "message": message}})
		},
		closingEvents: 1,
		mock:          mockResponses,
	}}
}

type object = map[string]any

func errorBody(code, message string) object {
	return object{"error": object{"type": code, "message": message}}
}

func mockChat(t testing.TB, answers []Answer) string {
	var replies []modeltest.Reply
	for _, answer := range answers {
		var events []string
		if answer.Reasoning != "" {
			events = append(events, modeltest.Delta(fmt.Sprintf(`{"reasoning_content":%s}`, modeltest.JSON(answer.Reasoning))))
		}
		events = append(events, modeltest.Text(answer.Text))
		for i, call := range answer.Calls {
			events = append(events, modeltest.CallDelta(i, call.ID, call.Name, ""), modeltest.CallDelta(i, "", "", call.Arguments))
		}
		finish := answer.ending("stop", "tool_calls", "length", "content_filter")
		usage := modeltest.Event(`{"choices":[],"usage":{"prompt_tokens":100,"completion_tokens":20,` +
			`"prompt_tokens_details":{"cached_tokens":60},"completion_tokens_details":{"reasoning_tokens":5}}}`)
		replies = append(replies, modeltest.Stream(append(events, modeltest.Finish(finish), usage, modeltest.Done)...))
	}
	return modeltest.Serve(t, replies...).URL
}

func mockMessages(t testing.TB, answers []Answer) string {
	var replies []anthropicmock.Reply
	for _, answer := range answers {
		var blocks []anthropicmock.Block
		if answer.Reasoning != "" {
			blocks = append(blocks, anthropicmock.Thinking(answer.Reasoning))
		}
		blocks = append(blocks, anthropicmock.Text(answer.Text))
		for _, call := range answer.Calls {
			blocks = append(blocks, anthropicmock.ToolUse(call.ID, call.Name, call.Arguments))
		}
		replies = append(replies, anthropicmock.Answer(answer.ending("end_turn", "tool_use", "max_tokens", "refusal"), blocks...))
	}
	return anthropicmock.Serve(t, anthropicmock.Model{}, replies...).URL
}

func mockResponses(t testing.TB, answers []Answer) string {
	var replies []responsesmock.Reply
	for _, answer := range answers {
		var items []object
		if answer.Reasoning != "" {
			items = append(items, responsesmock.Reasoning(answer.Reasoning))
		}
		if answer.Text != "" {
			items = append(items, responsesmock.Message(answer.Text))
		}
		for _, call := range answer.Calls {
			items = append(items, responsesmock.Call(call.ID, call.Name, call.Arguments))
		}
		reply := responsesmock.Answer(items...)
		if reason := answer.ending("", "", "max_output_tokens", "content_filter"); reason != "" {
			end := responsesmock.End("incomplete", object{"output": items, "incomplete_details": object{"reason": reason}})
			reply = responsesmock.Stream(append(responsesmock.Events(items...), end)...)
		}
		replies = append(replies, reply)
	}
	return responsesmock.Serve(t, replies[0], replies[1:]...).URL
}

// ending picks the protocol's word for how the answer stops.
func (a Answer) ending(end, calls, length, refusal string) string {
	switch {
	case a.Finish != "":
		return a.Finish
	case a.Stop == provider.StopLength:
		return length
	case a.Stop == provider.StopRefusal:
		return refusal
	case len(a.Calls) > 0:
		return calls
	}
	return end
}
