package openai_test

import (
	"fmt"
	"strings"
	"testing"

	mock "github.com/rssrun/rssrun/internal/testing/modeltest"
	"github.com/rssrun/rssrun/provider"
)

func TestTooManyToolsAreCutToTheLimitWithOneWarning(t *testing.T) {
	server := mock.Serve(t, mock.Say("ok").Forever())
	model := connect(t, provider.Endpoint{BaseURL: server.URL})
	request := hello(&provider.Message{Role: provider.Assistant, Parts: []provider.Part{{Kind: provider.ToolCall, CallID: "a", Name: "t100"}}}, result("a", "x"))
	for i := range 200 {
		request.Tools = append(request.Tools, provider.ToolDefinition{Name: fmt.Sprint("t", i)})
	}
	first, err := model.Complete(t.Context(), request, nil)
	if err != nil || len(first.Warnings) != 1 || !strings.Contains(first.Warnings[0], "72 of the run's 200: t63, t64") {
		t.Fatalf("got %+v, %v", first, err)
	}
	sent, offered := server.Last(), map[string]bool{}
	for _, tool := range sent.Tools {
		offered[tool.Function.Name] = true
	}
	if len(offered) != 128 || !offered["t0"] || !offered["t5"] || !offered["t100"] || !offered["t136"] || !offered["t199"] || len(request.Tools) != 200 {
		t.Errorf("offered %v", offered)
	}

	first.Message.Parts = []provider.Part{{Kind: provider.ToolCall, CallID: "b", Name: "t62"}}
	request.Messages = append(request.Messages, first.Message, result("b", "x"))
	second, err := model.Complete(t.Context(), request, nil)
	if err != nil || second.Warnings != nil || string(server.Last().Fields["tools"]) != string(sent.Fields["tools"]) {
		t.Errorf("the next turn has other tools, or %+v, %v", second, err)
	}

	request = &provider.Request{Model: "m", Messages: hello().Messages, Tools: request.Tools[:128]}
	if got, err := model.Complete(t.Context(), request, nil); err != nil || got.Warnings != nil || len(server.Last().Tools) != 128 {
		t.Errorf("at the limit: got %+v, %v", got, err)
	}
}
