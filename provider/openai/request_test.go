package openai_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	mock "github.com/rssrun/rssrun/internal/testing/modeltest"
	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/provider/openai"
)

func complete(t testing.TB, model *openai.Provider, request *provider.Request) *provider.Message {
	t.Helper()
	response, err := model.Complete(t.Context(), request, nil)
	if err != nil {
		t.Fatal(err)
	}
	return response.Message
}

func result(id, text string) *provider.Message {
	return &provider.Message{Role: provider.Tool, Parts: []provider.Part{{Kind: provider.ToolResult, CallID: id, Text: text}}}
}

func fields(request *mock.Request) string {
	return strings.Join(slices.Sorted(maps.Keys(request.Fields)), " ")
}

func TestUnsetOptionsAreNotSentAndZeroIs(t *testing.T) {
	server := mock.Serve(t, mock.Say("ok").Forever())
	model := connect(t, provider.Endpoint{BaseURL: server.URL})
	request := hello()
	request.ToolChoice = "none"
	complete(t, model, request)
	if got := server.Last(); fields(got) != "messages model stream stream_options" || got.Header["Authorization"] != nil {
		t.Errorf("sent %s with %v", got.Body, got.Header)
	}
	request.System, request.Temperature, request.MaxOutputTokens = "a < b", new(0.0), 7
	complete(t, model, request)
	const want = `{"max_tokens":7,"model":"m","stream":true,"stream_options":{"include_usage":true},"temperature":0,` +
		`"messages":[{"role":"system","content":"a < b"},{"role":"user","content":"hi"}]}`
	if got := string(server.Last().Body); got != want {
		t.Errorf("sent %s", got)
	}
}

func TestAnEndpointAddsHeadersAndFields(t *testing.T) {
	server := mock.Serve(t, mock.Say("ok"))
	complete(t, connect(t, provider.Endpoint{
		BaseURL: server.URL + "/chat/completions/?api-version=1", APIKey: "k", Headers: map[string]string{"x-team": "blue"},
		ExtraBody: map[string]any{"top_k": 3, "stream_options": nil},
	}), hello())
	if got := server.Last(); fields(got) != "messages model stream top_k" || got.Header.Get("Authorization") != "Bearer k" || got.Header.Get("X-Team") != "blue" {
		t.Errorf("sent %s with %v", got.Body, got.Header)
	}
}

func TestUnusableEndpointsAreRefusedAtOnce(t *testing.T) {
	for want, endpoint := range map[string]provider.Endpoint{
		"OPENAI_API_KEY": {},
		`"stream"`:       {BaseURL: "http://127.0.0.1", ExtraBody: map[string]any{"stream": false}},
	} {
		if _, err := openai.New(endpoint); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestAnUntidyHistoryIsStillAccepted(t *testing.T) {
	calls := &provider.Message{Role: provider.Assistant}
	history := []*provider.Message{{Role: provider.Assistant}, provider.NewText(provider.User, " "), calls}
	for i, arguments := range []string{"", `{"cut`, "null", "[1]", `{ "kept": 1.0 }`} {
		id := fmt.Sprint(i)
		calls.Parts = append(calls.Parts, provider.Part{Kind: provider.ToolCall, CallID: id, Name: strings.Repeat("a b", i*10), Arguments: arguments})
		history = append(history, result(id, strings.Repeat("\xff", i)))
	}
	server := mock.Serve(t, mock.Say("ok"))
	complete(t, connect(t, provider.Endpoint{BaseURL: server.URL}), hello(history...))
	var sent []string
	for _, call := range server.Last().Messages[3].ToolCalls {
		sent = append(sent, call.Function.Arguments)
	}
	if want := []string{"{}", "{}", "{}", "{}", `{ "kept": 1.0 }`}; !slices.Equal(sent, want) {
		t.Errorf("sent %q", sent)
	}
}

func TestAnOddToolIsCalledByItsAlias(t *testing.T) {
	server := mock.Serve(t, mock.From(func(r *mock.Request) mock.Reply { return mock.Call(r.Tools[0].Function.Name, "{}") }).Forever())
	model := connect(t, provider.Endpoint{BaseURL: server.URL})
	request := hello()
	request.Tools = make([]provider.ToolDefinition, 1)
	for _, name := range []string{"docs.search", "docs.search", strings.Repeat("long", 20)} {
		request.Tools[0].Name = name
		if got := complete(t, model, request).ToolCalls()[0].Name; got != name {
			t.Errorf("called %q, want %q", got, name)
		}
	}
}

func TestReasoningGoesBackOnlyToItsOrigin(t *testing.T) {
	call := mock.Delta(`{"tool_calls":[{"id":"a","function":{"name":"f"},"extra_content":{"signature":"call-seal"}}]}`)
	for want, deltas := range map[string][]string{
		`"reasoning_content":"let me see"`: {`{"reasoning_content":"let me"}`, `{"reasoning_content":" see"}`, `{"reasoning_content":""}`},
		`"reasoning":"let me see"`:         {`{"reasoning":"let me see","reasoning_content":""}`},
		`"reasoning_content":""`:           {`{"reasoning_content":""}`},
		`"reasoning_details":[{"index":0,"signature":"s","text":"ab","type":"reasoning.text"},{"data":"x","type":"reasoning.encrypted"}]`: {
			`{"reasoning_details":[{"type":"reasoning.text","index":0,"text":"a","signature":""}]}`,
			`{"reasoning_details":[{"type":"reasoning.text","index":0,"text":"b"}]}`,
			`{"reasoning_details":[{"type":"reasoning.text","index":0,"signature":"s"},{"type":"reasoning.encrypted","data":"x"}]}`,
		},
	} {
		var events string
		for _, delta := range deltas {
			events += mock.Delta(delta)
		}
		home, away := mock.Serve(t, mock.Stream(events, call, mock.Done).Forever()), mock.Serve(t, mock.Say("ok"))
		journaled, _ := json.Marshal(complete(t, connect(t, provider.Endpoint{BaseURL: home.URL}), hello()))
		answer := new(provider.Message)
		if err := json.Unmarshal(journaled, answer); err != nil {
			t.Fatal(err)
		}
		for _, next := range []struct {
			server               *mock.Server
			model                string
			drop                 bool
			reasoning, signature bool
		}{{home, "m", false, true, true}, {away, "m", false, false, false}, {home, "other", false, false, false}, {home, "m", true, false, true}} {
			request := hello(answer, result("a", "done"))
			request.Model = next.model
			complete(t, connect(t, provider.Endpoint{BaseURL: next.server.URL, DropReasoning: next.drop}), request)
			body := string(next.server.Last().Body)
			if strings.Contains(body, want) != next.reasoning || strings.Contains(body, "reasoning") != next.reasoning ||
				strings.Contains(body, `"extra_content":{"signature":"call-seal"}`) != next.signature {
				t.Errorf("%s to %+v: sent %s", want, next, body)
			}
		}
	}
}

func TestARefusedFieldIsRewordedAndRemembered(t *testing.T) {
	server := mock.Serve(t, mock.From(func(r *mock.Request) mock.Reply {
		switch {
		case r.Fields["stream_options"] != nil:
			return mock.Raw(422, "application/json", `{"detail":[{"loc":["body","stream_options"],"msg":"Extra inputs are not permitted"}]}`)
		case r.Fields["max_tokens"] != nil:
			return mock.Refuse(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.")
		case r.Fields["response_format"] != nil:
			return mock.Refuse(400, "This response_format type is unavailable now")
		case bytes.Contains(r.Body, []byte("reasoning_content")):
			return mock.Refuse(400, "'messages.1': property 'reasoning_content' is unsupported")
		}
		return mock.Stream(mock.Delta(`{"reasoning_content":"hm","content":"ok"}`), mock.Done)
	}).Forever())
	model := connect(t, provider.Endpoint{BaseURL: server.URL})
	request := hello()
	request.MaxOutputTokens, request.OutputSchema = 7, []byte("{}")
	for _, total := range []int{4, 6, 7} {
		request.Messages = append(request.Messages, complete(t, model, request), provider.NewText(provider.User, "more"))
		request.OutputSchema = nil
		if got := len(server.Requests()); got != total || fields(server.Last()) != "max_completion_tokens messages model stream" {
			t.Errorf("%d requests, want %d; the last is %s", got, total, server.Last().Body)
		}
	}
}

func TestOtherRefusalsReachTheCaller(t *testing.T) {
	for message, requests := range map[string]int{
		"Unsupported value: 'temperature'":                     1,
		"max_tokens is too large: 7":                           1,
		"Unknown field reasoning_effort":                       1,
		"Unknown fields: max_tokens and max_completion_tokens": 2,
	} {
		server := mock.Serve(t, mock.Refuse(400, message).Forever())
		request := hello()
		request.MaxOutputTokens, request.Temperature = 7, new(0.0)
		_, err := connect(t, provider.Endpoint{BaseURL: server.URL}).Complete(t.Context(), request, nil)
		if err == nil || err.Error() != message+" (HTTP 400)" || len(server.Requests()) != requests {
			t.Errorf("%s: got %v after %d requests", message, err, len(server.Requests()))
		}
	}
}

// BenchmarkLongHistory compares a call that has 1,000 turns and 4 MB of history
// with the floor: posting as many ready-made bytes. Each message is encoded only once,
// so the two should be level: on two AMD EPYC cores, they took 5.3 ms and 6.4 ms.
func BenchmarkLongHistory(b *testing.B) {
	reply := mock.Text("ok") + mock.Finish("stop") + mock.Usage(1, 1) + mock.Done
	sizes := make(chan int64, 1)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		size, _ := io.Copy(io.Discard, r.Body)
		select {
		case sizes <- size:
		default:
		}
		_, _ = io.WriteString(w, reply)
	}))
	defer server.Close()
	request := hello()
	for i := range 1000 {
		call := provider.Part{Kind: provider.ToolCall, CallID: fmt.Sprint(i), Name: "read_file", Arguments: `{"path":"main.go"}`}
		request.Messages = append(request.Messages,
			&provider.Message{Role: provider.Assistant, Parts: []provider.Part{call}},
			result(call.CallID, strings.Repeat("\tif a < b { return \"some text\" }\n", 105)))
	}
	model := connect(b, provider.Endpoint{BaseURL: server.URL})
	complete(b, model, request)
	ready := make([]byte, <-sizes)

	b.Run("complete", func(b *testing.B) {
		b.SetBytes(int64(len(ready)))
		for b.Loop() {
			complete(b, model, request)
		}
	})
	b.Run("floor", func(b *testing.B) {
		b.SetBytes(int64(len(ready)))
		for b.Loop() {
			response, err := http.Post(server.URL, "application/json", bytes.NewReader(ready))
			if err != nil {
				b.Fatal(err)
			}
			_, _ = io.Copy(io.Discard, response.Body)
			response.Body.Close()
		}
	})
}
