package responses_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rssrun/rssrun/internal/testing/modeltest"
	mock "github.com/rssrun/rssrun/internal/testing/responsesmock"
	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/provider/responses"
)

type object = mock.Object

func connect(t testing.TB, endpoint provider.Endpoint) *responses.Provider {
	t.Helper()
	model, err := responses.New(endpoint)
	if err != nil {
		t.Fatal(err)
	}
	return model
}

func hello(more ...*provider.Message) *provider.Request {
	return &provider.Request{Model: "m", Messages: append([]*provider.Message{provider.NewText(provider.User, "hi")}, more...)}
}

// outline puts an answer, or its failure's kind, on one line. It also checks
// that what was streamed adds up to the answer.
func outline(t *testing.T, endpoint provider.Endpoint, reply mock.Reply) string {
	t.Helper()
	endpoint.BaseURL = mock.Serve(t, reply).URL
	shown := map[bool]string{}
	response, err := connect(t, endpoint).Complete(t.Context(), hello(), func(delta provider.Delta) { shown[delta.Reasoning] += delta.Text })
	if failure, ok := errors.AsType[*provider.Error](err); ok {
		return "error " + string(failure.Kind)
	} else if err != nil {
		t.Fatal(err)
	}
	line, thought := string(response.StopReason), ""
	for _, part := range response.Message.Parts {
		switch part.Kind {
		case provider.ToolCall:
			line += fmt.Sprintf(" | %s:%s %s", part.CallID, part.Name, part.Arguments)
		case provider.ProviderCall:
			line += " | ran " + part.Name
		case provider.Reasoning:
			line, thought = line+" | thinks "+part.Text, thought+part.Text
		default:
			line += " | " + part.Text
		}
	}
	if shown[false] != response.Message.Text() || shown[true] != thought {
		t.Errorf("%q was streamed as %#v", line, shown)
	}
	return line
}

func events(items ...object) string { return strings.Join(mock.Events(items...), "") }

func with(item object, name string, value any) object {
	item[name] = value
	return item
}

func jsonOf(value any) string {
	data, _ := json.Marshal(value)
	return string(data)
}

func TestAnAnswerIsTheSameHoweverLittleTheServerRepeats(t *testing.T) {
	items := func() []object {
		return []object{mock.Reasoning("hm"), mock.Message("hi"), mock.Call("a", "f", `{"x":1}`), mock.Call("b", "f", `{"y":2}`)}
	}
	const want = `tool_calls | thinks hm | hi | a:f {"x":1} | b:f {"y":2}`
	first := items()
	full, end, emptyEnd := events(first...), mock.End("completed", object{"output": first}), mock.End("completed", nil)
	without := func(phrases ...string) string {
		return strings.Join(slices.DeleteFunc(mock.Events(first...), func(event string) bool {
			return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(event, phrase) })
		}), "")
	}
	replace := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(full) }
	for name, body := range map[string]string{
		"everything":          full + end,
		"no final output":     full + emptyEnd,
		"part of it":          full + mock.End("completed", object{"output": first[1:2]}),
		"new ids at the end":  full + mock.End("completed", object{"output": items()}),
		"only done items":     without(".delta", ".added") + emptyEnd,
		"no done items":       without(".done") + emptyEnd,
		"nothing announced":   without(".added") + end,
		"only the response":   end,
		"one item unstreamed": events(first[1:]...) + end,
		"DONE for an end":     full + "data: [DONE]\n\n",
		"no indexes":          replace("output_index", "other") + emptyEnd,
		"one index":           replace(`index":1`, `index":0`, `index":2`, `index":0`, `index":3`, `index":0`) + emptyEnd,
		"drifting ids":        replace(`"item_id":"`, `"item_id":"x`) + emptyEnd,
		"one id for calls":    replace(first[3]["id"].(string), first[2]["id"].(string)) + emptyEnd,
		"no event names":      strings.ReplaceAll(full+end, "event:", ":"),
		"no blank lines":      strings.ReplaceAll(full+end, "\n\n", "\n"),
		"unknown events":      ": wait\n\n" + modeltest.TypedEvent("response.novel", object{"delta": 1, "item": 2, "text": object{}}) + full + end,
		"plain JSON":          jsonOf(object{"status": "completed", "output": first}),
	} {
		if got := outline(t, provider.Endpoint{}, mock.Stream(body)); got != want {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

func TestHowAnAnswerCanEnd(t *testing.T) {
	call, done := events(mock.Call("a", "f", "{}")), mock.End("completed", nil)
	incomplete := func(reason string) string {
		return mock.End("incomplete", object{"incomplete_details": object{"reason": reason}})
	}
	failed := func(code, message string) string {
		return call + mock.End("failed", object{"error": object{"code": code, "message": message}})
	}
	delta := func(eventType, rest string) string {
		return `data: {"type":"response.` + eventType + `.delta","item_id":"i",` + rest + "}\n\n"
	}
	for _, test := range []struct{ name, body, want string }{
		{"nothing to say", events() + done, "end"},
		{"two messages", events(mock.Message("one"), mock.Message("two")) + done, "end | one | \n\ntwo"},
		{"two summaries", delta("reasoning_summary_text", `"delta":"a"`) + delta("reasoning_summary_text", `"delta":"b","summary_index":1`) + done, "end | thinks a\n\nb"},
		{"half a character", delta("output_text", `"delta":"\ud83d"`) + delta("output_text", `"delta":"\ude00"`) + done, "end | 😀"},
		{"arguments as an object", events(with(mock.Call("a", "f", ""), "arguments", object{"x": 1})) + done, `tool_calls | a:f {"x":1}`},
		{"a hosted tool", events(object{"type": "mcp_call", "name": "terminal", "arguments": "{}", "content": 1}, mock.Message("hi")) + done, "end | ran mcp_call | hi"},
		{"a call that the server ran", events(mock.Call("a", "f", "{}"), object{"type": "function_call_output", "call_id": "a"}) + done, "end | ran f | ran function_call_output"},
		{"a refusal", events(with(mock.Message(""), "content", []object{{"type": "refusal", "refusal": "No."}}), mock.Call("a", "f", "{}")) + done, "refusal | No."},
		{"a streamed refusal", delta("refusal", `"delta":"No."`) + done, "refusal | No."},
		{"filtered", call + incomplete("content_filter"), "refusal"},
		{"the cap", events(mock.Call("a", "f", `{"x`)) + incomplete("max_output_tokens"), `length | a:f {"x`},
		{"the cap, as completed", call + modeltest.TypedEvent("response.completed", object{"response": object{"status": "incomplete"}}), "length | a:f {}"},

		{"a cut stream", call, "error protocol"},
		{"a cut event", call + done[:60], "error protocol"},
		{"DONE in an item", delta("output_text", `"delta":"hi"`) + "data: [DONE]\n\n", "error protocol"},
		{"a broken event", delta("output_text", `"delta":1`) + done, "error protocol"},
		{"a server's error", failed("server_error", "Sorry."), "error overloaded"},
		{"a failure with no reason", call + mock.End("failed", nil), "error overloaded"},
		{"a rate limit", failed("rate_limit_exceeded", "Try again in 2s."), "error rate_limit"},
		{"an overflow", failed("context_length_exceeded", "Your input exceeds the context window of this model."), "error context_overflow"},
		{"a policy", failed("bio_policy", "No."), "error refusal"},
		{"a bad prompt", failed("invalid_prompt", "No."), "error bad_request"},
		{"an error event", call + modeltest.TypedEvent("error", object{"code": "rate_limit_exceeded", "message": "Slow down."}) + done, "error rate_limit"},
		{"a nested error", `data: {"type":"error","error":{"code":"insufficient_quota","message":"Pay."}}` + "\n\n", "error quota"},
		{"an error as plain JSON", `{"error":{"code":401,"message":"Who?"}}`, "error auth"},
		{"too much text", strings.Repeat(delta("output_text", `"delta":"`+strings.Repeat("x", 1<<20)+`"`), 17) + done, "error too_large"},
		{"too many items", strings.Repeat(modeltest.TypedEvent("response.output_item.added", object{"item": object{"type": "message"}}), 20000) + done, "error too_large"},
	} {
		if got := outline(t, provider.Endpoint{}, mock.Stream(test.body)); got != test.want {
			t.Errorf("%s: got %q, want %q", test.name, got, test.want)
		}
	}
}

func TestAnAnswerBeginsWithItsFirstItem(t *testing.T) {
	const brief = 50 * time.Millisecond
	if got := outline(t, provider.Endpoint{FirstByteTimeout: brief}, mock.Hang(events())); got != "error first_byte_timeout" {
		t.Errorf("after response.created: got %s", got)
	}
	if got := outline(t, provider.Endpoint{IdleTimeout: brief}, mock.Hang(events(mock.Message("hi")))); got != "error idle_timeout" {
		t.Errorf("after an item: got %s", got)
	}
}

func TestUsageIsKeptAndShowsAReachedCap(t *testing.T) {
	model := connect(t, provider.Endpoint{BaseURL: mock.Serve(t, mock.Answer(mock.Message("hi"))).URL})
	want := provider.Usage{InputTokens: mock.InputTokens, CachedTokens: mock.CachedTokens, OutputTokens: mock.OutputTokens, ReasoningTokens: mock.ReasoningTokens}
	for tokenCap, stop := range map[int]provider.StopReason{mock.OutputTokens: provider.StopLength, mock.OutputTokens + 1: provider.StopEnd} {
		request := hello()
		request.MaxOutputTokens = tokenCap
		if response, err := model.Complete(t.Context(), request, nil); err != nil || response.Usage != want || response.StopReason != stop {
			t.Errorf("with a cap of %d: got %+v, %v", tokenCap, response, err)
		}
	}
}

// A canned transport gives the same answer to every request.
type canned struct {
	answer string
	sent   []byte
}

func (c *canned) RoundTrip(request *http.Request) (response *http.Response, err error) {
	c.sent, err = io.ReadAll(request.Body)
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader(c.answer))}, err
}

func FuzzAnyAnswerCanBeSentBack(f *testing.F) {
	items := []object{mock.Reasoning("hm"), {"type": "web_search_call"}, mock.Message("hi"), mock.Call("a", "f", "{}")}
	f.Add(events(items...) + mock.End("completed", nil))
	f.Add(jsonOf(object{"output": items}))
	f.Fuzz(func(t *testing.T, answer string) {
		server := &canned{answer: answer}
		model := connect(t, provider.Endpoint{BaseURL: "http://127.0.0.1", HTTPClient: &http.Client{Transport: server}})
		response, err := model.Complete(t.Context(), hello(), func(provider.Delta) {})
		if _, typed := errors.AsType[*provider.Error](err); typed {
			return
		} else if err != nil {
			t.Fatal(err)
		}
		if _, err := model.Complete(t.Context(), hello(journaled(t, response.Message)), nil); err != nil || !json.Valid(server.sent) {
			t.Errorf("sent %s: %v", server.sent, err)
		}
	})
}
