package openai_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	mock "github.com/rssrun/rssrun/internal/testing/modeltest"
	"github.com/rssrun/rssrun/provider"
)

// serveCache answers with the texts that have a cache breakpoint, or refuses a request that has any.
func serveCache(t *testing.T, refusal string) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		var request struct{ Messages []struct{ Content any } }
		if err := json.Unmarshal(body, &request); err != nil {
			t.Errorf("%v: %s", err, body)
		}
		var marked []string
		for _, message := range request.Messages {
			if blocks, ok := message.Content.([]any); ok {
				if block := blocks[0].(map[string]any); block["type"] == "text" && fmt.Sprint(block["cache_control"]) == "map[type:ephemeral]" {
					marked = append(marked, block["text"].(string))
				}
			}
		}
		if refusal != "" && marked != nil {
			http.Error(w, refusal, http.StatusBadRequest)
			return
		}
		fmt.Fprint(w, mock.Text(strings.Join(marked, " ")), mock.Done)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func TestClaudeGetsCacheBreakpoints(t *testing.T) {
	url := serveCache(t, "")
	model, request := connect(t, provider.Endpoint{BaseURL: url}), hello()
	request.Model, request.System = "anthropic/claude-sonnet", "rules"
	want, previous := "rules hi", "hi"
	for turn := range 30 { // past the length at which history is encoded in blocks
		if got := complete(t, model, request).Text(); got != want {
			t.Fatalf("turn %d has breakpoints after %q, want %q", turn, got, want)
		}
		last := fmt.Sprint("result", turn)
		request.Messages = append(request.Messages, &provider.Message{Role: provider.Assistant, Parts: []provider.Part{
			{Kind: provider.ToolCall, CallID: "a", Name: "f"}, {Kind: provider.ToolCall, CallID: "b", Name: "f"},
		}}, result("a", "first"), result("b", last))
		want, previous = "rules "+previous+" "+last, last
	}
	for name, endpoint := range map[string]provider.Endpoint{
		"turned off":    {BaseURL: url, ExtraBody: map[string]any{"cache_control": nil}},
		"refused":       {BaseURL: serveCache(t, "Unknown field cache_control")},
		"never in text": {BaseURL: serveCache(t, "messages.0.content: Input should be a valid string")},
	} {
		if got := complete(t, connect(t, endpoint), request).Text(); got != "" {
			t.Errorf("%s: breakpoints after %q", name, got)
		}
	}
	request.Model = "openai/gpt"
	if got := complete(t, model, request).Text(); got != "" {
		t.Errorf("another model has breakpoints after %q", got)
	}
}
