package anthropic_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	mock "github.com/rssrun/rssrun/internal/testing/anthropicmock"
	"github.com/rssrun/rssrun/provider"
)

func thinkThenCall(id string) mock.Reply {
	return mock.Answer("tool_use", mock.Thinking("about "+id), mock.ToolUse(id, "read", "{}"))
}

func TestEffortIsPutInEachModelsTerms(t *testing.T) {
	current, older, always := mock.Model{}, mock.Model{Budgeted: true}, mock.Model{AlwaysThinks: true}
	for _, c := range []struct {
		model          mock.Model
		effort, choice string
		limit          int
		want           string // thinking, budget, effort, tool choice, and whether the temperature went
	}{
		{current, "", "", 0, "/0///true"},
		{current, "none", "", 0, "disabled/0///true"},
		{current, "minimal", "", 0, "adaptive/0/low//false"},
		{current, "xhigh", "required", 0, "adaptive/0/high/any/false"},
		{always, "xhigh", "required", 0, "adaptive/0/xhigh/auto/false"},
		{always, "none", "none", 0, "/0/low/none/true"},
		{older, "medium", "auto", 0, "enabled/8192//auto/false"},
		{older, "max", "", 6000, "enabled/3000///false"},
		{older, "high", "", 1000, "/0///true"},
		{older, "high", "required", 0, "/0//any/true"},
		{mock.Model{Budgeted: true, OutputLimit: 8192}, "high", "", 0, "enabled/4096///false"},
	} {
		server, model := serve(t, c.model, mock.Say("ok"))
		request := withTools()
		request.ReasoningEffort, request.ToolChoice, request.MaxOutputTokens, request.Temperature = c.effort, c.choice, c.limit, new(0.0)
		step(t, model, request)
		learning := len(server.Requests())
		step(t, model, request)
		sent := server.Last()
		got := fmt.Sprintf("%s/%d/%s/%s/%t", sent.Thinking.Type, sent.Thinking.Budget, sent.Output.Effort, sent.ToolChoice.Type, sent.Temperature != nil)
		if got != c.want || len(server.Requests()) != learning+1 {
			t.Errorf("%+v: got %s, in %d requests", c, got, len(server.Requests())-learning)
		}
	}
}

func TestThinkingReturnsUnchangedAndInOrderAfterAResume(t *testing.T) {
	const thought = " a < b && \"é\"\u2028\r\n\x00😀 "
	server, model := serve(t, mock.Model{}, mock.Answer("tool_use",
		mock.Thinking(thought), mock.Block{"type": "redacted_thinking", "data": "c2VjcmV0+/="}, mock.Text("Reading."), mock.Thinking(""), mock.ToolUse("a", "read", ""),
	), mock.Say("ok"))
	request := withTools()
	step(t, model, request)
	stored, _ := json.Marshal(request.Messages)
	request.Messages = nil
	if err := json.Unmarshal(stored, &request.Messages); err != nil {
		t.Fatal(err)
	}
	step(t, connect(t, provider.Endpoint{BaseURL: server.URL + "/v1"}), request)
	got := server.Last()
	if outline(got) != "text | thinking redacted_thinking text thinking tool_use | tool_result" ||
		got.Messages[1].Content[0]["thinking"] != thought || got.Messages[1].Content[1]["data"] != "c2VjcmV0+/=" {
		t.Errorf("sent %s", got.Body)
	}
}

func TestABudgetWaitsForTheEndOfAnotherModelsToolLoop(t *testing.T) {
	server, model := serve(t, mock.Model{Budgeted: true},
		mock.Answer("tool_use", mock.ToolUse("b", "read", "{}")), mock.Say("ok"), thinkThenCall("c"), mock.Answer("tool_use", mock.ToolUse("d", "read", "{}")), mock.Say("ok"))
	request := withTools()
	request.ReasoningEffort, request.Messages = "low", append(request.Messages, foreignCalls("a"), result("a", "done"))
	for i, want := range []string{"", "", "enabled", "enabled", "enabled"} {
		if step(t, model, request); server.Last().Thinking.Type != want || len(server.Requests()) != i+2 {
			t.Fatalf("step %d took until request %d, and sent %s", i, len(server.Requests()), server.Last().Body)
		}
	}
}

func TestThinkingThatAnEditVoidedIsDroppedOnceAndLaterThinkingKept(t *testing.T) {
	server, model := serve(t, mock.Model{}, thinkThenCall("a"), thinkThenCall("b"), mock.Say("ok"))
	request := withTools()
	step(t, model, request)
	request.Messages[0] = provider.NewText(provider.User, "a summary")
	step(t, model, request)
	step(t, model, request)
	if got := outline(server.Last()); got != "text | tool_use | tool_result | thinking tool_use | tool_result" || len(server.Requests()) != 4 {
		t.Errorf("request %d was %s", len(server.Requests()), got)
	}
}

func TestVoidedThinkingStaysOutOfALongThreadAndOfNoOther(t *testing.T) {
	const turns = 25
	var replies []mock.Reply
	for i := range 2*turns + 1 {
		replies = append(replies, thinkThenCall(fmt.Sprint("c", i)))
	}
	server, model := serve(t, mock.Model{}, replies...)
	edited, other := withTools(), withTools()
	step(t, model, edited)
	edited.Messages[0] = provider.NewText(provider.User, "a summary")
	for turn := range turns {
		for _, request := range []*provider.Request{edited, other} {
			if step(t, model, request); strings.Count(outline(server.Last()), "thinking") != turn {
				t.Fatalf("turn %d sent %s", turn, outline(server.Last()))
			}
		}
	}
	if refused := len(server.Requests()) - len(replies); refused != 1 {
		t.Errorf("%d requests were refused", refused)
	}
}

func TestThinkingThatWasCutOffIsNotSentBack(t *testing.T) {
	server, model := serve(t, mock.Model{},
		mock.Answer("max_tokens", mock.Block{"type": "thinking", "thinking": "so", "signature": ""}), mock.Answer("max_tokens", mock.Thinking("then")), mock.Say("ok"))
	request := hello()
	for range 3 {
		step(t, model, request)
	}
	if got := outline(server.Last()); got != "text | text | text | thinking text | text" || len(server.Requests()) != 3 || strings.Contains(string(server.Last().Body), `"so"`) {
		t.Errorf("request %d was %s", len(server.Requests()), server.Last().Body)
	}
}
