package anthropic_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	mock "github.com/rssrun/rssrun/internal/testing/anthropicmock"
	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/provider/anthropic"
)

func connect(t testing.TB, endpoint provider.Endpoint) *anthropic.Provider {
	t.Helper()
	model, err := anthropic.New(endpoint)
	if err != nil {
		t.Fatal(err)
	}
	return model
}

func serve(t testing.TB, model mock.Model, replies ...mock.Reply) (*mock.Server, *anthropic.Provider) {
	server := mock.Serve(t, model, replies...)
	return server, connect(t, provider.Endpoint{BaseURL: server.URL})
}

func hello() *provider.Request {
	return &provider.Request{Model: "claude", Messages: []*provider.Message{provider.NewText(provider.User, "hi")}}
}

func withTools() *provider.Request {
	request := hello()
	request.Tools = []provider.ToolDefinition{{Name: "read"}}
	return request
}

// step adds the model's answer to the request, and a result for each of its calls.
func step(t testing.TB, model *anthropic.Provider, request *provider.Request) *provider.Response {
	t.Helper()
	response, err := model.Complete(t.Context(), request, nil)
	if err != nil {
		t.Fatal(err)
	}
	request.Messages = append(request.Messages, response.Message)
	for _, call := range response.Message.ToolCalls() {
		request.Messages = append(request.Messages, result(call.CallID, "done"))
	}
	return response
}

func fail(t testing.TB, model *anthropic.Provider, request *provider.Request) *provider.Error {
	t.Helper()
	response, err := model.Complete(t.Context(), request, nil)
	failure, ok := errors.AsType[*provider.Error](err)
	if !ok || response != nil {
		t.Fatalf("got %v and %v, want a failure", response, err)
	}
	return failure
}

func result(id, text string) *provider.Message {
	return &provider.Message{Role: provider.Tool, Parts: []provider.Part{{Kind: provider.ToolResult, CallID: id, Name: "read", Text: text}}}
}

func foreignCalls(ids ...string) *provider.Message {
	message := &provider.Message{Role: provider.Assistant, Origin: "elsewhere"}
	for _, id := range ids {
		message.Parts = append(message.Parts, provider.Part{Kind: provider.ToolCall, CallID: id, Name: "read"})
	}
	return message
}

// outline gives the type of each block, with a bar between turns.
func outline(request *mock.Request) string {
	var turns []string
	for _, turn := range request.Messages {
		var types []string
		for _, block := range turn.Content {
			types = append(types, block["type"].(string))
		}
		turns = append(turns, strings.Join(types, " "))
	}
	return strings.Join(turns, " | ")
}

func TestTheBaseURLMayHaveItsVersionOrNot(t *testing.T) {
	server := mock.Serve(t, mock.Model{}, mock.Say("ok"))
	for _, suffix := range []string{"", "/", "/v1", "/v1/", "/v1/messages", "/v1?beta=true"} {
		step(t, connect(t, provider.Endpoint{BaseURL: server.URL + suffix, APIKey: "k\n"}), hello())
		if got := server.Last().Header; got.Get("X-Api-Key") != "k" || got["Authorization"] != nil {
			t.Errorf("%q: sent %v", suffix, got)
		}
	}
}

func TestUnusableEndpointsAreRefusedAtOnce(t *testing.T) {
	for want, endpoint := range map[string]provider.Endpoint{
		"ANTHROPIC_API_KEY": {},
		`"stream"`:          {BaseURL: "http://127.0.0.1", ExtraBody: map[string]any{"stream": false}},
		"not a list":        {BaseURL: "http://127.0.0.1", ExtraBody: map[string]any{"tools": "search"}},
	} {
		if _, err := anthropic.New(endpoint); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestBreakpointsFollowTheEndOfTheHistory(t *testing.T) {
	server, model := serve(t, mock.Model{},
		mock.Answer("tool_use", mock.ToolUse("a", "read", "{}")),
		mock.Answer("tool_use", mock.ToolUse("b", "read", "{}"), mock.ToolUse("c", "read", "{}")), mock.Say("ok"))
	request := withTools()
	request.System = "Be brief."
	for _, want := range []string{"messages.0.0", "messages.0.0 messages.2.0", "messages.2.0 messages.4.1"} {
		step(t, model, request)
		if got := strings.Join(server.Last().Breakpoints, " "); got != "tools.0 system.0 "+want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	for _, setting := range []any{nil, map[string]any{"type": "ephemeral", "ttl": "1h"}} {
		step(t, connect(t, provider.Endpoint{BaseURL: server.URL, ExtraBody: map[string]any{"cache_control": setting}}), request)
		if got := server.Last(); got.Breakpoints != nil || (got.Caching == nil) != (setting == nil) {
			t.Errorf("with %v, sent %s", setting, got.Body)
		}
	}
}

func TestAnUntidyHistoryBecomesStrictTurns(t *testing.T) {
	server, model := serve(t, mock.Model{}, mock.Say("ok"))
	failed := result("fn:0", " ")
	failed.Parts[0].IsError = true
	step(t, model, &provider.Request{Model: "claude", System: " \n", Messages: []*provider.Message{
		foreignCalls("fn.0", "fn:0", "lost"),
		provider.NewText(provider.User, "hurry"), result("fn.0", "one"), failed, result("orphan", "two"), provider.NewText(provider.User, ""),
		provider.NewText(provider.Assistant, "\n"), provider.NewText(provider.Assistant, "So "),
	}})
	got := server.Last()
	const want = "text | tool_use tool_use tool_use | tool_result tool_result tool_result text text | text | text | text | text"
	if outline(got) != want || got.ToolChoice.Type != "none" {
		t.Fatalf("sent %s", got.Body)
	}
	calls, results := got.Messages[1].Content, got.Messages[2].Content
	for i, isError := range []any{nil, true, true} {
		if results[i]["tool_use_id"] != calls[i]["id"] || results[i]["is_error"] != isError {
			t.Errorf("%v answers %v", results[i], calls[i])
		}
	}
}

func TestAnyHistoryIsAcceptedAndOnlyGrows(t *testing.T) {
	server, model := serve(t, mock.Model{}, mock.Say("ok"))
	texts := rapid.SampledFrom([]string{"", " \n", "words", "\xff", "{\"a\":\"\xff\"}", `{"a":`, "null", "[1]", " {} "})
	rapid.Check(t, func(r *rapid.T) {
		request, calls := hello(), 0
		request.Messages = nil
		id := func(n int) string { return fmt.Sprint([]string{"c", "c.", strings.Repeat("c", 70)}[n%3], n) }
		for _, kind := range rapid.SliceOfN(rapid.IntRange(0, 2), 0, 10).Draw(r, "kinds") {
			message := provider.NewText(provider.User, texts.Draw(r, "text"))
			switch kind {
			case 1:
				message = result(id(rapid.IntRange(0, calls).Draw(r, "call")), message.Text())
			case 2:
				message = &provider.Message{Role: provider.Assistant}
				for _, kind := range rapid.SliceOfN(rapid.SampledFrom([]provider.PartKind{provider.Text, provider.ToolCall, provider.Reasoning, provider.ProviderCall}), 0, 4).Draw(r, "parts") {
					text := texts.Draw(r, "part")
					message.Parts = append(message.Parts, provider.Part{Kind: kind, Text: text, Name: text, Arguments: text, CallID: id(calls), Opaque: []byte(`{}`)})
					calls++
				}
			}
			request.Messages = append(request.Messages, message)
		}
		step(t, model, request)
		before := server.Last().Messages
		step(t, model, request)
		if after := server.Last().Messages; fmt.Sprint(after[:len(before)]) != fmt.Sprint(before) {
			r.Fatalf("%v became %v", before, after)
		}
	})
}

func TestTheOutputLimitIsLearnt(t *testing.T) {
	server, model := serve(t, mock.Model{OutputLimit: 8192}, mock.Say("ok"))
	var sent []int
	for _, limit := range []int{0, 0, 100, 50000} {
		request := hello()
		request.Model, request.MaxOutputTokens = "large-20241022-9999", limit
		step(t, model, request)
	}
	for _, request := range server.Requests() {
		sent = append(sent, request.MaxTokens)
	}
	if !slices.Equal(sent, []int{32000, 8192, 8192, 100, 8192}) {
		t.Errorf("sent %v", sent)
	}
}

func TestTheCapShrinksToWhatTheWindowLeaves(t *testing.T) {
	overflow := func(input int) mock.Reply {
		return mock.Refuse(http.StatusBadRequest, "invalid_request_error",
			fmt.Sprintf("input length and `max_tokens` exceed context limit: %d + 32000 > 200000, decrease input length or `max_tokens` and try again", input))
	}
	server, model := serve(t, mock.Model{}, overflow(190000), mock.Say("ok"), overflow(199000))
	if step(t, model, hello()); server.Last().MaxTokens != 10000 {
		t.Errorf("sent %s", server.Last().Body)
	}
	if got := fail(t, model, hello()); got.Kind != provider.ContextOverflow || got.Window != 200000 || server.Last().MaxTokens != 32000 {
		t.Errorf("got %+v after %s", got, server.Last().Body)
	}
}

func TestARefusedToolSchemaMovesIntoItsDescription(t *testing.T) {
	server, model := serve(t, mock.Model{}, mock.Say("ok"))
	request := hello()
	request.Tools = []provider.ToolDefinition{
		{Name: "good", Schema: json.RawMessage(`{"type":"object","properties":{"path":{}}}`)},
		{Name: "odd", Schema: json.RawMessage(`{"type":"object","properties":{"$filter":{}}}`)},
	}
	step(t, model, request)
	step(t, model, request)
	tools := server.Last().Tools
	if len(server.Requests()) != 3 || !strings.Contains(fmt.Sprint(tools[0]["input_schema"]), "path") || !strings.Contains(fmt.Sprint(tools[1]["description"]), "$filter") {
		t.Errorf("%d requests, the last %s", len(server.Requests()), server.Last().Body)
	}
}

func TestAnOutputSchemaIsClosedInOrderOrElseLeftOut(t *testing.T) {
	server, model := serve(t, mock.Model{}, mock.Say("{}"))
	request := hello()
	request.OutputSchema = json.RawMessage(`{"properties": {"z": {"items": {"properties": {}}}, "properties": {"const": {"properties": 1}}}}`)
	step(t, model, request)
	const want = `{"properties":{"z":{"items":{"properties":{},"additionalProperties":false}},"properties":{"const":{"properties":1}}},"additionalProperties":false}`
	if got := string(server.Last().Output.Format.Schema); got != want {
		t.Errorf("sent %s", got)
	}
	request.OutputSchema = json.RawMessage(`{"type":"object"}`)
	step(t, model, request)
	if step(t, model, request); server.Last().Output.Format != nil || len(server.Requests()) != 4 {
		t.Errorf("%d requests, the last %s", len(server.Requests()), server.Last().Body)
	}
}

func TestARefusalThatRewordingCannotMendReachesTheCaller(t *testing.T) {
	for _, message := range []string{
		"`temperature` is deprecated for this model.", "max_tokens is wrong", "adaptive thinking, effort, tool_choice, cache_control and schema",
		"tools.0.custom.input_schema: invalid", "tools.7.custom.input_schema: invalid", "Invalid `signature` in `thinking` block",
	} {
		server, model := serve(t, mock.Model{}, mock.Refuse(http.StatusBadRequest, "invalid_request_error", message))
		request := withTools()
		request.Temperature = new(0.5)
		if got := fail(t, model, request); got.Kind != provider.BadRequest || got.Message != message || len(server.Requests()) > 2 {
			t.Errorf("got %+v after %d requests", got, len(server.Requests()))
		}
	}
}
