package openai_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"strings"
	"testing"
	"time"

	mock "github.com/rssrun/rssrun/internal/testing/modeltest"
	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/provider/openai"
)

func connect(t testing.TB, endpoint provider.Endpoint) *openai.Provider {
	t.Helper()
	model, err := openai.New(endpoint)
	if err != nil {
		t.Fatal(err)
	}
	return model
}

func hello(more ...*provider.Message) *provider.Request {
	return &provider.Request{Model: "m", Messages: append([]*provider.Message{provider.NewText(provider.User, "hi")}, more...)}
}

func ask(t *testing.T, reply mock.Reply) (*provider.Response, error) {
	return connect(t, provider.Endpoint{BaseURL: mock.Serve(t, reply).URL}).Complete(t.Context(), hello(), nil)
}

// outline puts an answer, or its failure's kind, on one line.
func outline(response *provider.Response, err error) string {
	if failure, ok := errors.AsType[*provider.Error](err); ok && response == nil {
		return "error " + string(failure.Kind)
	} else if err != nil {
		return err.Error()
	}
	line := string(response.StopReason)
	for _, part := range response.Message.Parts {
		switch part.Kind {
		case provider.ToolCall:
			line += fmt.Sprintf(" | %s:%s %s", part.CallID, part.Name, part.Arguments)
		case provider.Reasoning:
			line += " | thinks " + part.Text
		default:
			line += " | " + part.Text
		}
	}
	return line
}

func TestCallsAreAssembledHoweverTheyAreCutUp(t *testing.T) {
	c := mock.CallDelta
	const one, two = `tool_calls | a:f {"x":1}`, `tool_calls | a:f {"x":1} | b:g {"y":2}`
	for name, test := range map[string]struct {
		events []string
		want   string
	}{
		"interleaved":       {[]string{c(0, "a", "f", `{"x"`), c(1, "b", "g", `{"y"`), c(0, "", "", `:1}`), c(1, "", "", `:2}`)}, two},
		"interleaved by id": {[]string{c(-1, "a", "f", `{"x"`), c(-1, "b", "g", `{"y"`), c(-1, "a", "", `:1}`), c(-1, "b", "", `:2}`)}, two},
		"one index":         {[]string{c(0, "a", "f", `{"x":1}`), c(0, "b", "g", `{"y"`), c(0, "", "", `:2}`)}, two},
		"no index":          {[]string{c(-1, "a", "f", `{"x":1}`), c(-1, "b", "g", `{"y"`), c(-1, "", "", `:2}`)}, two},
		"a late name":       {[]string{c(0, "a", "f", `{"x":1}`), c(1, "b", "", ""), c(1, "", "g", `{"y":2}`)}, two},
		"an index a piece":  {[]string{c(3, "a", "f", `{"x"`), c(4, "", "", `:1}`)}, one},
		"an id a piece":     {[]string{c(0, "a", "f", `{"x"`), c(0, "b", "", `:1}`)}, one},
		"a repeated name":   {[]string{c(0, "a", "f", `{"x"`), c(0, "a", "f", `:1`), c(0, "", "f", `}`)}, one},
		"sent again whole":  {[]string{c(0, "a", "f", `{"x"`), c(0, "", "", `:1}`), c(0, "a", "f", `{"x":1}`)}, one},
		"a stand-in first":  {[]string{c(0, "a", "f", `{}`), c(0, "", "", `{"x"`), c(0, "", "", `:1}`)}, one},
		"an empty piece":    {[]string{c(0, "a", "f", `{"x":1}`), c(1, "", "", "")}, one},
		"a name in pieces":  {[]string{c(0, "a", "read_", ""), c(0, "", "file", "{}")}, "tool_calls | a:read_file {}"},
		"no arguments":      {[]string{c(0, "a", "f", "")}, "tool_calls | a:f "},
		"nested objects":    {[]string{c(0, "a", "f", `{"x":`), c(0, "a", "f", `{"x":`), c(0, "a", "f", `{}`), c(0, "a", "f", `}}`)}, `tool_calls | a:f {"x":{"x":{}}}`},
		"one id for two":    {[]string{c(0, "a", "f", `{}`), c(1, "a", "f", `{}`)}, "tool_calls | a:f {} | a:f {}"},
		"no ids, one index": {[]string{c(0, "", "f", `{"x":1}`), c(0, "", "f", `{"x":2}`)}, `tool_calls | :f {"x":1} | :f {"x":2}`},
		"an object":         {[]string{mock.Delta(`{"tool_calls":[{"id":7,"function":{"name":"f","arguments":{"x": 1}}}]}`)}, `tool_calls | 7:f {"x": 1}`},
		"function_call":     {[]string{mock.Delta(`{"function_call":{"name":"f","arguments":"{}"}}`)}, "tool_calls | :f {}"},
		"cut by the cap":    {[]string{c(0, "a", "f", `{"x`), mock.Finish("length")}, `length | a:f {"x`},
		"filtered":          {[]string{c(0, "a", "f", `{}`), mock.Finish("content_filter")}, "refusal"},
	} {
		if got := outline(ask(t, mock.Stream(append(test.events, mock.Finish("stop"), mock.Done)...))); got != test.want {
			t.Errorf("%s: got %s, want %s", name, got, test.want)
		}
	}
}

func TestWhatCompatibleServersSend(t *testing.T) {
	hi, stop := mock.Text("hi"), mock.Finish("stop")
	clean := hi + stop + mock.Done
	const whole = "{\n\"choices\":[{\"message\":{\"content\":\"hi\",\"tool_calls\":null}}]}"
	for _, test := range []struct{ name, body, want string }{
		{"keep-alives", strings.Repeat(": wait\n\n", 1000) + clean, "end | hi"},
		{"unknown events", "ping\n\nevent: ping\ndata: {\"error\":1,\"choices\":2}\n\ndata: alive\n\ndata:\n\n" + clean, "end | hi"},
		{"CRLF and a BOM", "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"), "end | hi"},
		{"no blank lines", strings.ReplaceAll(clean, "\n\n", "\n"), "end | hi"},
		{"no final newline", hi + "data:[DONE]", "end | hi"},
		{"no finish reason", hi + mock.Done, "end | hi"},
		{"no DONE", hi + stop, "end | hi"},
		{"cut in the usage", hi + stop + `data: {"usa`, "end | hi"},
		{"tool_calls with none", hi + mock.Finish("tool_calls"), "end | hi"},
		{"nothing to say", stop + mock.Done, "end"},
		{"nulls", mock.Event(`{"error":null,"usage":null,"choices":null}`) + mock.Delta("null") +
			mock.Delta(`{"content":null,"refusal":null,"reasoning":null,"tool_calls":[{"id":null,"function":null}]}`) + clean, "end | hi"},
		{"blocks", mock.Delta(`{"content":[{"type":"thinking","thinking":[{"text":"hm"}]},{"type":"text","text":"hi"}]}`) + stop, "end | thinks hm | hi"},
		{"reasoning twice", mock.Delta(`{"reasoning":"hm","reasoning_content":"hm"}`) + clean, "end | thinks hm | hi"},
		{"a refusal", mock.Delta(`{"refusal":"No."}`) + stop, "refusal | No."},
		{"a closing message", hi + mock.Event(`{"choices":[{"message":{"content":"hi"},"finish_reason":"stop"}]}`), "end | hi"},
		{"only a message", mock.Event(`{"choices":[{"message":{"content":"hi"}}]}`) + mock.Done, "end | hi"},
		{"plain JSON", "\n\n" + whole, "end | hi"},
		{"plain JSON calls", `{"choices":[{"message":{"tool_calls":[{"function":{"name":"f"}},{"function":{"name":"g"}}]}}]}`, "tool_calls | :f  | :g "},

		{"nothing", "", "error protocol"},
		{"only DONE", mock.Done, "error protocol"},
		{"a cut stream", mock.CallDelta(0, "a", "f", "{}"), "error protocol"},
		{"a cut event", hi + `data: {"choi`, "error protocol"},
		{"a broken event", hi + mock.Event(`{"choices":]`) + clean, "error protocol"},
		{"cut plain JSON", whole[:30], "error protocol"},
		{"an error event", ": hi\n\n" + hi + mock.Event(`{"error":{"message":"x","code":429}}`) + mock.Done, "error rate_limit"},
		{"an error after the finish", hi + stop + "event: error\ndata: oops\n\n", "error overloaded"},
		{"an error as finish reason", hi + mock.Finish("error") + mock.Done, "error overloaded"},
		{"an overflow", mock.Event(`{"object":"error","message":"maximum context length is 4096"}`), "error context_overflow"},
		{"an error field", "error: {\"message\":\"exceeds the available context size\"}\n\n" + mock.Done, "error context_overflow"},
		{"an error as plain JSON", `{"error":{"code":401,"message":"who?"}}`, "error auth"},
		{"a web page", "<html><title>Sign in</title></html>", "error bad_request"},
	} {
		if got := outline(ask(t, mock.Stream(test.body))); got != test.want {
			t.Errorf("%s: got %s, want %s", test.name, got, test.want)
		}
		if got := outline(ask(t, mock.Stream(strings.Split(test.body, "")...))); got != test.want {
			t.Errorf("%s, a character at a time: got %s, want %s", test.name, got, test.want)
		}
	}
}

func TestUsageInEachVendorsForm(t *testing.T) {
	for event, want := range map[string]provider.Usage{
		`{"usage":{"prompt_tokens":9,"completion_tokens":5,"prompt_tokens_details":{"cached_tokens":4,"cache_write_tokens":3},"completion_tokens_details":{"reasoning_tokens":2}}}`: {
			InputTokens: 9, OutputTokens: 5, CachedTokens: 4, CacheWriteTokens: 3, ReasoningTokens: 2,
		},
		`{"usage":{"prompt_tokens":9,"prompt_cache_hit_tokens":4,"completion_tokens":"many"}}`: {InputTokens: 9, CachedTokens: 4},
		`{"x_groq":{"usage":{"prompt_tokens":9,"completion_tokens":5}}}`:                       {InputTokens: 9, OutputTokens: 5},
		`{"usage":{"prompt_tokens":9,"completion_tokens":5,"total_tokens":20}}`:                {InputTokens: 9, OutputTokens: 11},
		`{"usage":{"prompt_tokens":-1}}`:                                                       {},
	} {
		got, err := ask(t, mock.Stream(mock.Finish("stop"), mock.Event(event), mock.Usage(0, 0), mock.Done))
		if err != nil || got.Usage != want {
			t.Errorf("%s: got %+v, %v", event, got, err)
		}
	}
}

func TestAFinishedAnswerSurvivesAServerThatNeverCloses(t *testing.T) {
	server := mock.Serve(t, mock.Hang(mock.Text("hi")+mock.Done), mock.Hang(mock.Text("hi")+mock.Finish("stop")), mock.Hang(mock.Text("hi")))
	model := connect(t, provider.Endpoint{BaseURL: server.URL, IdleTimeout: 300 * time.Millisecond})
	for _, want := range []string{"end | hi", "end | hi", "error idle_timeout"} {
		if got := outline(model.Complete(t.Context(), hello(), nil)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestTextArrivesLiveAndCancellingReturnsTheCause(t *testing.T) {
	model := connect(t, provider.Endpoint{BaseURL: mock.Serve(t, mock.Hang(mock.Text("hi"))).URL})
	ctx, cancel := context.WithCancelCause(t.Context())
	_, err := model.Complete(ctx, hello(), func(d provider.Delta) { cancel(errors.New("stopped at " + d.Text)) })
	if err == nil || err.Error() != "stopped at hi" {
		t.Errorf("got %v", err)
	}
}

func TestAHugeAnswerIsRefused(t *testing.T) {
	piece := strings.Repeat("x", 1<<20)
	for _, event := range []string{mock.Text(piece), mock.CallDelta(0, "a", "f", piece), mock.Delta(`{"reasoning":"` + piece + `"}`)} {
		if got := outline(ask(t, mock.Hang(strings.Repeat(event, 17)))); got != "error too_large" {
			t.Errorf("got %.50s", got)
		}
	}
}

func TestConnectionsAreReused(t *testing.T) {
	model := connect(t, provider.Endpoint{BaseURL: mock.Serve(t, mock.Say("hi").Forever()).URL})
	reused := 0
	ctx := httptrace.WithClientTrace(t.Context(), &httptrace.ClientTrace{GotConn: func(conn httptrace.GotConnInfo) {
		if conn.Reused {
			reused++
		}
	}})
	for range 20 {
		if _, err := model.Complete(ctx, hello(), nil); err != nil {
			t.Fatal(err)
		}
	}
	if reused < 15 { // a busy machine may give up on a few
		t.Errorf("only %d of 20 calls reused a connection", reused)
	}
}

// canned answers every request with the same body, without a network.
type canned []byte

func (c canned) RoundTrip(*http.Request) (*http.Response, error) {
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(bytes.NewReader(c))}, nil
}

func FuzzAnyAnswerCanBeSentBack(f *testing.F) {
	f.Add(mock.Text("a") + mock.CallDelta(0, "a", "f.g", `{"x`) + mock.CallDelta(-1, "", "", `":1}`) + mock.Usage(1, 2) + mock.Done)
	f.Add(mock.Delta(`{"reasoning":"a","reasoning_details":[{"type":"reasoning.text","text":"a"},{"type":"reasoning.text"}],"extra_content":1}`) + mock.Finish("stop"))
	f.Add(`{"choices":[{"message":{"content":[{"text":"a"}],"tool_calls":[{"function":{"arguments":{}},"extra_content":{"a":1}}]}}]}`)
	f.Fuzz(func(t *testing.T, body string) {
		model := connect(t, provider.Endpoint{BaseURL: "http://127.0.0.1", HTTPClient: &http.Client{Transport: canned(body)}})
		var streamed string
		first, err := model.Complete(t.Context(), hello(), func(d provider.Delta) {
			if !d.Reasoning {
				streamed += d.Text
			}
		})
		if err != nil {
			if _, ok := errors.AsType[*provider.Error](err); !ok {
				t.Fatalf("an untyped failure: %v", err)
			}
			return
		}
		if first.Message.Text() != streamed {
			t.Errorf("streamed %q, but returned %q", streamed, first.Message.Text())
		}
		if _, err := model.Complete(t.Context(), hello(first.Message), nil); err != nil {
			t.Error(err)
		}
	})
}
