package responses_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/rssrun/rssrun/internal/testing/modeltest"
	mock "github.com/rssrun/rssrun/internal/testing/responsesmock"
	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/provider/responses"
)

// journaled returns message as a resumed run would have it.
func journaled(t *testing.T, message *provider.Message) *provider.Message {
	var stored provider.Message
	if err := json.Unmarshal([]byte(jsonOf(message)), &stored); err != nil {
		t.Fatal(err)
	}
	return &stored
}

// converse adds the model's answer to request, and what would follow it.
func converse(t *testing.T, model *responses.Provider, request *provider.Request) {
	t.Helper()
	response, err := model.Complete(t.Context(), request, nil)
	if err != nil {
		t.Fatal(err)
	}
	request.Messages = append(request.Messages, journaled(t, response.Message))
	calls := response.Message.ToolCalls()
	for _, call := range calls {
		request.Messages = append(request.Messages, &provider.Message{Role: provider.Tool, Parts: []provider.Part{{Kind: provider.ToolResult, CallID: call.CallID}}})
	}
	if len(calls) == 0 {
		request.Messages = append(request.Messages, provider.NewText(provider.User, "more"))
	}
}

// sentBack lists the items between a request's first and last, marking those that have ids.
func sentBack(request *mock.Request) string {
	var input []struct{ Type, ID, Phase string }
	_ = json.Unmarshal(request.Fields["input"], &input)
	var names []string
	for _, item := range input[1 : len(input)-1] {
		if item.Phase != "" {
			item.Type = item.Phase
		}
		if item.ID != "" {
			item.Type += "#"
		}
		names = append(names, item.Type)
	}
	return strings.Join(names, " ")
}

func TestOnlyTheOptionsThatAreSetAreSent(t *testing.T) {
	server := mock.Serve(t, mock.Answer(mock.Message("ok")))
	const input = `"input":[{"type":"message","role":"user","content":"hi"}]}`
	converse(t, connect(t, provider.Endpoint{BaseURL: server.URL}), hello())
	if got := string(server.Last().Body); got != `{"include":["reasoning.encrypted_content"],"model":"m","store":false,"stream":true,`+input {
		t.Errorf("sent %s", got)
	}

	request := hello()
	request.System, request.Temperature, request.MaxOutputTokens, request.ReasoningEffort = "Be brief.", new(0.0), 99, "low"
	request.OutputSchema, request.ToolChoice = []byte(`{"type":"object"}`), "required"
	request.Tools = []provider.ToolDefinition{{Name: "f"}}
	extra := map[string]any{"include": nil, "reasoning": object{"summary": "auto"}}
	converse(t, connect(t, provider.Endpoint{BaseURL: server.URL, APIKey: "k", ExtraBody: extra}), request)
	want := `{"instructions":"Be brief.","max_output_tokens":99,"model":"m","reasoning":{"effort":"low","summary":"auto"},"store":false,"stream":true,` +
		`"temperature":0,"text":{"format":{"name":"answer","schema":{"type":"object"},"strict":false,"type":"json_schema"}},"tool_choice":"required",` +
		`"tools":[{"type":"function","name":"f","parameters":{"properties":{},"type":"object"},"strict":false}],` + input
	if got := server.Last(); string(got.Body) != want || got.Header.Get("Authorization") != "Bearer k" {
		t.Errorf("sent %s with %v", got.Body, got.Header)
	}
}

func TestAnAnswerGoesBackWholeOrBare(t *testing.T) {
	think, say := func() object { return with(mock.Reasoning("hm"), "status", "completed") }, mock.Message
	call := func() object { return mock.Call(strings.Repeat("c", 70), "a.b", "{cut") }
	search := object{"type": "web_search_call", "id": "ws_1", "status": "completed", "action": object{}}
	for name, test := range map[string]struct {
		items        []object
		own, foreign string
	}{
		"everything": {[]object{think(), search, think(), with(say("hi"), "phase", "commentary"), call()},
			"reasoning# web_search_call# reasoning# commentary# function_call#", "message function_call"},
		"no reasoning":            {[]object{with(say("hi"), "phase", "final_answer")}, "final_answer", "message"},
		"reasoning alone":         {[]object{think()}, "message", "message"},
		"reasoning at the end":    {[]object{think(), say("hi"), think(), think()}, "reasoning# message#", "message"},
		"reasoning before blanks": {[]object{think(), say(" "), think(), call()}, "reasoning# function_call#", "function_call"},
		"not encrypted":           {[]object{with(think(), "encrypted_content", nil), call()}, "function_call", "function_call"},
		"a call for another host": {[]object{think(), {"type": "computer_call", "call_id": "c"}}, "message", "message"},
	} {
		server := mock.Serve(t, mock.Answer(test.items...))
		model, request := connect(t, provider.Endpoint{BaseURL: server.URL}), hello()
		converse(t, model, request)
		for modelName, want := range map[string]string{"m": test.own, "other": test.foreign} {
			converse(t, model, &provider.Request{Model: modelName, Messages: request.Messages})
			if got := sentBack(server.Last()); got != want {
				t.Errorf("%s, to %s: sent %q, want %q", name, modelName, got, want)
			}
		}
	}
}

func TestEncryptedReasoningIsTakenFromWhereverItIsWhole(t *testing.T) {
	sealed, said := mock.Reasoning("hm"), mock.Message("hi")
	bare := object{"type": "reasoning", "id": sealed["id"], "summary": []object{}}
	for _, forms := range [][2]object{{sealed, bare}, {bare, sealed}} {
		server := mock.Serve(t, mock.Stream(events(forms[0], said), mock.End("completed", object{"output": []object{forms[1], said}})))
		model, request := connect(t, provider.Endpoint{BaseURL: server.URL}), hello()
		converse(t, model, request)
		converse(t, model, request)
		if got := sentBack(server.Last()); got != "reasoning# message#" {
			t.Errorf("sent %s", got)
		}
	}
}

func TestReasoningCanBeKeptOut(t *testing.T) {
	server := mock.Serve(t, mock.Answer(mock.Reasoning("hm"), mock.Message("hi")))
	model, request := connect(t, provider.Endpoint{BaseURL: server.URL, DropReasoning: true}), hello()
	converse(t, model, request)
	converse(t, model, request)
	if got := sentBack(server.Last()); got != "message" {
		t.Errorf("sent %s", got)
	}
}

func TestWhatIsRefusedIsLeftOut(t *testing.T) {
	for _, test := range []struct {
		field    string
		refusal  mock.Reply
		requests int // for three turns
	}{
		{`"include"`, mock.Refuse(400, "", "Encrypted content is not supported with this model."), 4},
		{`"id"`, mock.Refuse(404, "", "Item with id 'rs_1' not found. Items are not persisted when `store` is set to false."), 4},
		{`"encrypted_content"`, mock.Refuse(400, "invalid_encrypted_content", "The encrypted content gAAA could not be verified."), 5},
		{`"encrypted_content"`, mock.Stream(events(), modeltest.TypedEvent("error", object{"code": "invalid_encrypted_content", "message": "The encrypted content could not be verified."})), 5},
		{`"format"`, mock.Refuse(400, "", "Invalid parameter: 'text.format' of type 'json_schema' is not supported with this model."), 6},
	} {
		server := mock.Serve(t, func(w http.ResponseWriter, r *mock.Request) {
			if bytes.Contains(r.Body, []byte(test.field)) {
				test.refusal(w, r)
			} else {
				mock.Answer(mock.Reasoning("hm"), mock.Message("hi"))(w, r)
			}
		})
		model, request := connect(t, provider.Endpoint{BaseURL: server.URL}), hello()
		request.OutputSchema = []byte("{}")
		for range 3 {
			converse(t, model, request)
		}
		if got := len(server.Requests()); got != test.requests {
			t.Errorf("without %s: %d requests, want %d", test.field, got, test.requests)
		}
	}
}

func TestOtherRefusalsReachTheCaller(t *testing.T) {
	for message, requests := range map[string]int{"Unsupported parameter: 'temperature'": 1, "Unknown parameter: 'include'": 2} {
		server := mock.Serve(t, mock.Refuse(400, "", message))
		_, err := connect(t, provider.Endpoint{BaseURL: server.URL}).Complete(t.Context(), hello(), nil)
		if err == nil || err.Error() != message+" (HTTP 400)" || len(server.Requests()) != requests {
			t.Errorf("%s: got %v after %d requests", message, err, len(server.Requests()))
		}
	}
}

func TestEachMessageIsEncodedOnce(t *testing.T) {
	server := &canned{answer: mock.End("completed", nil)}
	model := connect(t, provider.Endpoint{BaseURL: "http://127.0.0.1", HTTPClient: &http.Client{Transport: server}})
	request := hello()
	for i := range 2000 {
		request.Messages = append(request.Messages, provider.NewText(provider.User, fmt.Sprint(i)))
	}
	allocations := testing.AllocsPerRun(3, func() {
		if _, err := model.Complete(t.Context(), request, nil); err != nil {
			t.Error(err)
		}
	})
	if int(allocations) > len(request.Messages)/4 {
		t.Errorf("%v allocations for %d messages", allocations, len(request.Messages))
	}
}

func TestClaudeBehindAGatewayIsAskedToCache(t *testing.T) {
	server := mock.Serve(t, mock.Refuse(400, "", "Unknown parameter: 'cache_control'."), mock.Answer(mock.Message("ok")))
	model, request := connect(t, provider.Endpoint{BaseURL: server.URL}), hello()
	request.Model = "anthropic/claude-sonnet"
	if _, err := model.Complete(t.Context(), request, nil); err != nil {
		t.Fatal(err)
	}
	if sent := server.Requests(); string(sent[0].Fields["cache_control"]) != `{"type":"ephemeral"}` || sent[1].Fields["cache_control"] != nil {
		t.Errorf("sent %s, and after its refusal %s", sent[0].Body, sent[1].Body)
	}
}
