package provider_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/rssrun/rssrun/internal/testing/protocoltest"
	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/provider/internal/toolspec"
)

const apiKey = "sk-conformance-0123456789"

type (
	answer   = protocoltest.Answer
	call     = protocoltest.Call
	delivery = protocoltest.Delivery
)

// A subject is one protocol under test.
type subject struct {
	*testing.T
	protocoltest.Protocol
}

func eachProtocol(t *testing.T, test func(subject)) {
	t.Parallel()
	for _, protocol := range protocoltest.Protocols() {
		t.Run(protocol.Name, func(t *testing.T) {
			t.Parallel()
			test(subject{t, protocol})
		})
	}
}

func (s subject) connect(endpoint provider.Endpoint) provider.Provider {
	s.Helper()
	endpoint.APIKey = apiKey
	model, err := s.New(endpoint)
	if err != nil {
		s.Fatal(err)
	}
	return model
}

func (s subject) serve(answers ...answer) (*protocoltest.Server, provider.Provider) {
	server := s.Serve(s.T, answers...)
	return server, s.connect(provider.Endpoint{BaseURL: server.URL})
}

// step adds the model's answer to the request, with a blank result for each of
// its calls. The thread goes through JSON, as it does when a run resumes.
func (s subject) step(model provider.Provider, request *provider.Request) *provider.Response {
	s.Helper()
	response, err := model.Complete(s.Context(), request, nil)
	if err != nil {
		s.Fatal(err)
	}
	added := []*provider.Message{response.Message}
	for _, call := range response.Message.ToolCalls() {
		added = append(added, &provider.Message{Role: provider.Tool, Parts: []provider.Part{{Kind: provider.ToolResult, CallID: call.CallID, Name: call.Name}}})
	}
	if len(added) == 1 {
		added = append(added, provider.NewText(provider.User, "go on"))
	}
	var resumed []*provider.Message
	if stored, err := json.Marshal(added); err != nil || json.Unmarshal(stored, &resumed) != nil {
		s.Fatalf("the answer cannot be stored: %v", err)
	}
	request.Messages = append(request.Messages, resumed...)
	return response
}

func (s subject) failure(model provider.Provider, request *provider.Request, want provider.ErrorKind) provider.Error {
	s.Helper()
	response, err := model.Complete(s.Context(), request, nil)
	failure, ok := errors.AsType[*provider.Error](err)
	if !ok || response != nil || failure.Kind != want {
		s.Fatalf("got %v and %#v, want a failure of kind %s", response, err, want)
	}
	return *failure
}

func newRequest() *provider.Request {
	return &provider.Request{
		Model: "m", System: "Be brief.",
		Messages: []*provider.Message{provider.NewText(provider.User, "hi")},
		Tools:    []provider.ToolDefinition{{Name: "read", Schema: json.RawMessage(`{"type":"object","properties":{}}`)}},
	}
}

func callsOf(message *provider.Message) (calls []call) {
	for _, part := range message.ToolCalls() {
		calls = append(calls, call{ID: part.CallID, Name: part.Name, Arguments: part.Arguments})
	}
	return calls
}

func reads(id, arguments string) []call { return []call{{ID: id, Name: "read", Arguments: arguments}} }

func TestAnAnswerArrivesWholeHoweverItIsFramed(t *testing.T) {
	sent := answer{Reasoning: "hm, é", Text: "a < b 😀\n", Calls: append(reads("a", `{"path": "x"}`), reads("b", `{"n":12345678901234567890}`)...)}
	eachProtocol(t, func(s subject) {
		for name, frame := range map[string]func(event string) []string{
			"plainly":         func(event string) []string { return []string{event} },
			"a byte a time":   bytesOf,
			"with CRLF":       func(event string) []string { return []string{strings.ReplaceAll(event, "\n", "\r\n")} },
			"among comments":  func(event string) []string { return []string{": wait\n\n", event} },
			"among strangers": func(event string) []string { return []string{"event: news\ndata: {\"type\":\"news\"}\n\n", event} },
		} {
			framed := sent
			framed.Deliver = func(d *delivery) {
				for _, event := range slices.Concat(d.Content, d.Closing) {
					for _, piece := range frame(event) {
						d.Send(piece)
					}
				}
			}
			_, model := s.serve(framed)
			streamed := map[bool]string{}
			got, err := model.Complete(s.Context(), newRequest(), func(delta provider.Delta) { streamed[delta.Reasoning] += delta.Text })
			if err != nil {
				s.Fatalf("%s: %v", name, err)
			}
			if got.Message.Text() != sent.Text || streamed[false] != sent.Text || streamed[true] != sent.Reasoning ||
				!slices.Equal(callsOf(got.Message), sent.Calls) || got.StopReason != provider.StopToolCalls || got.Message.Role != provider.Assistant {
				s.Errorf("%s: got %+v, %s, streamed as %v", name, got.Message, got.StopReason, streamed)
			}
			if u := got.Usage; u.InputTokens != 100 || u.OutputTokens != 20 || u.ReasoningTokens != 5 || u.CachedTokens < 60 || u.Estimated {
				s.Errorf("%s: usage is %+v", name, u)
			}
		}
	})
}

func bytesOf(text string) (pieces []string) {
	for i := range len(text) {
		pieces = append(pieces, text[i:i+1])
	}
	return pieces
}

func TestCallsThatShareAnIndexStayApart(t *testing.T) {
	sent := append(reads("a", `{"n":1}`), reads("b", `{"n":2}`)...)
	eachProtocol(t, func(s subject) {
		_, model := s.serve(answer{Calls: sent, Deliver: func(d *delivery) {
			d.Send(strings.NewReplacer(`index":1`, `index":0`, `index":2`, `index":0`).Replace(strings.Join(slices.Concat(d.Content, d.Closing), "")))
		}})
		if got := callsOf(s.step(model, newRequest()).Message); !slices.Equal(got, sent) {
			s.Errorf("got %v", got)
		}
	})
}

// The mocks refuse blank content, and arguments that are not a JSON object.
func TestAnOddAnswerNeverSpoilsLaterRequests(t *testing.T) {
	eachProtocol(t, func(s subject) {
		for _, c := range []struct {
			answer
			want  provider.StopReason
			calls int
		}{
			{answer{}, provider.StopEnd, 0},
			{answer{Text: " \n"}, provider.StopEnd, 0},
			{answer{Calls: reads("a", "")}, provider.StopToolCalls, 1},
			{answer{Calls: reads("a", "[1]")}, provider.StopToolCalls, 1},
			{answer{Calls: []call{{ID: "a", Name: "no such.tool", Arguments: "{}"}}}, provider.StopToolCalls, 1},
			{answer{Reasoning: "hm", Stop: provider.StopLength}, provider.StopLength, 0},
			{answer{Calls: reads("a", `{"path": "x`), Stop: provider.StopLength}, provider.StopLength, 1},
			{answer{Text: "Sure", Calls: reads("a", "{}"), Stop: provider.StopRefusal}, provider.StopRefusal, 0},
		} {
			_, model := s.serve(c.answer, answer{Text: "ok"})
			request := newRequest()
			if got := s.step(model, request); got.StopReason != c.want || len(got.Message.ToolCalls()) != c.calls {
				s.Errorf("%+v: got %s with %+v", c.answer, got.StopReason, got.Message)
			}
			s.step(model, request)
		}
	})
}

func TestUnsetOptionsAreNotSentAndZeroIs(t *testing.T) {
	eachProtocol(t, func(s subject) {
		server, model := s.serve(answer{Text: "ok"}, answer{Text: "ok"})
		request := newRequest()
		request.Tools, request.ToolChoice = nil, "none"
		s.step(model, request)
		request.Temperature, request.TopP, request.MaxOutputTokens = new(0.0), new(0.0), 77
		s.step(model, request)
		unset, set := server.Bodies()[0], server.Bodies()[1]
		for _, option := range []string{"temperature", "top_p", "tool", "effort", "thinking", "format"} {
			if strings.Contains(unset, option) {
				s.Errorf("%s is in %s", option, unset)
			}
		}
		for _, option := range []string{`"temperature":0`, `"top_p":0`, `_tokens":77`, "Be brief."} {
			if !strings.Contains(set, option) {
				s.Errorf("%s is not in %s", option, set)
			}
		}
	})
}

func TestAnEndpointsHeadersAndFieldsAreSent(t *testing.T) {
	eachProtocol(t, func(s subject) {
		server := s.Serve(s.T, answer{Text: "ok"})
		request := newRequest()
		request.Temperature, request.ToolChoice = new(0.5), "required"
		request.OutputSchema = json.RawMessage(`{"type":"object","properties":{"verdict":{"type":"string"}}}`)
		s.step(s.connect(provider.Endpoint{
			BaseURL: server.URL, Headers: map[string]string{"x-team": "blue"},
			ExtraBody: map[string]any{"metadata": map[string]string{"user_id": "u7"}, "temperature": nil},
		}), request)
		body := server.Bodies()[0]
		if server.Header().Get("X-Team") != "blue" || !strings.Contains(fmt.Sprint(server.Header()), apiKey) || strings.Contains(body, "temperature") ||
			!strings.Contains(body, "u7") || !strings.Contains(body, "verdict") || !strings.Contains(body, "tool_choice") {
			s.Errorf("sent %s with %v", body, server.Header())
		}
	})
}

func TestOddToolsGetAnAliasAndAUsableSchema(t *testing.T) {
	eachProtocol(t, func(s subject) {
		request := newRequest()
		var calls []call
		for i, tool := range []provider.ToolDefinition{
			{Name: "files.read"}, {Name: "files/read", Schema: json.RawMessage(`{"type":"object"}`)},
			{Name: strings.Repeat("long", 30), Schema: json.RawMessage(`{"anyOf":[{"properties":{"a":{"type":"array"}}}]}`)},
		} {
			request.Tools = append(request.Tools, tool)
			calls = append(calls, call{ID: fmt.Sprint("c", i), Name: toolspec.Alias(tool.Name), Arguments: "{}"})
		}
		_, model := s.serve(answer{Calls: calls}, answer{Text: "ok"})
		got := s.step(model, request).Message.ToolCalls()
		if !slices.EqualFunc(got, request.Tools[1:], func(call provider.Part, tool provider.ToolDefinition) bool { return call.Name == tool.Name }) {
			s.Errorf("got %+v", got)
		}
		request.Tools = nil // as when the loop asks for a summary
		s.step(model, request)
	})
}

func TestReasoningReturnsOnlyToTheModelAndEndpointThatWroteIt(t *testing.T) {
	eachProtocol(t, func(s subject) {
		ok := answer{Text: "ok"}
		server, model := s.serve(answer{Reasoning: "private thought", Calls: reads("a", "{}")}, ok, ok, ok)
		other, otherModel := s.serve(ok)
		request := newRequest()
		s.step(model, request)
		s.step(model, request)
		s.step(s.connect(provider.Endpoint{BaseURL: server.URL, DropReasoning: true}), request)
		s.step(otherModel, request)
		request.Model = "another"
		s.step(model, request)
		for i, body := range append(server.Bodies(), other.Bodies()...) {
			if strings.Contains(body, "private thought") != (i == 1) {
				s.Errorf("request %d is %s", i, body)
			}
		}
	})
}

func TestAConversationMovesBetweenProtocolsInEveryOrder(t *testing.T) {
	t.Parallel()
	// Each is valid where it is made, and some are not elsewhere.
	ids := map[string]string{"openai": "functions.read:" + strings.Repeat("0", 60), "anthropic": "toolu_", "responses": "call|"}
	for _, order := range [][]int{{0, 1, 2}, {0, 2, 1}, {1, 0, 2}, {1, 2, 0}, {2, 0, 1}, {2, 1, 0}} {
		var subjects []subject
		var servers []*protocoltest.Server
		var models []provider.Provider
		for _, i := range order {
			s := subject{t, protocoltest.Protocols()[i]}
			name := s.Name
			server, model := s.serve(
				answer{Reasoning: name + " thought", Text: name + " said", Calls: append(reads(ids[name]+"1", `{"by":"`+name+`-call"}`), reads(ids[name]+"2", "")...)},
				answer{Reasoning: "done", Text: "ok"})
			subjects, servers, models = append(subjects, s), append(servers, server), append(models, model)
		}
		request := newRequest()
		request.ReasoningEffort = "high"
		for turn := range 6 { // the first three moves are in the middle of a tool loop
			subjects[turn%3].step(models[turn%3], request)
		}
		for i, server := range servers {
			body := server.Bodies()[1]
			for j, author := range subjects {
				name := author.Name
				if !strings.Contains(body, name+" said") || !strings.Contains(body, name+"-call") || strings.Contains(body, name+" thought") != (i == j) {
					t.Errorf("order %v: %s shows %s as %s", order, subjects[i].Name, name, body)
				}
			}
		}
	}
}

func TestOneProviderServesConcurrentCallsOnASharedThread(t *testing.T) {
	eachProtocol(t, func(s subject) {
		server, model := s.serve(append([]answer{{Calls: reads("a", "{}")}}, slices.Repeat([]answer{{Text: "ok"}}, 8)...)...)
		shared := newRequest()
		s.step(model, shared)
		var calls sync.WaitGroup
		for range 8 {
			calls.Go(func() {
				if got, err := model.Complete(s.Context(), shared, nil); err != nil || got.Message.Text() != "ok" {
					s.Errorf("got %v, %v", got, err)
				}
			})
		}
		if calls.Wait(); len(slices.Compact(server.Bodies()[1:])) != 1 {
			s.Errorf("the same request was sent in different ways: %q", server.Bodies())
		}
	})
}

func TestEachPartOfAMessageIsABlockOfItsOwn(t *testing.T) {
	text := func(text string) provider.Part { return provider.Part{Kind: provider.Text, Text: text} }
	eachProtocol(t, func(s subject) {
		server, model := s.serve(answer{Text: "done"})
		request := newRequest()
		request.Messages = []*provider.Message{
			{Role: provider.User, Parts: []provider.Part{text("one"), text(" "), text("two")}},
			{Role: provider.Assistant, Parts: []provider.Part{{Kind: provider.ToolCall, CallID: "a", Name: "read", Arguments: "{}"}}},
			{Role: provider.Tool, Parts: []provider.Part{{Kind: provider.ToolResult, CallID: "a", Name: "read", Text: "three"}, text(""), text("four")}},
			{Role: provider.User, Parts: []provider.Part{text("five"), text("six")}},
		}
		if _, err := model.Complete(s.Context(), request, nil); err != nil {
			s.Fatal(err)
		}
		rest := server.Bodies()[0]
		for _, word := range []string{"one", "two", "three", "four", "five", "six"} {
			var found bool
			if _, rest, found = strings.Cut(rest, `"text":"`+word+`"`); !found {
				s.Fatalf("no block for %q in its place: %s", word, server.Bodies()[0])
			}
		}
	})
}
