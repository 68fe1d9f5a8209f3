package endtoend

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rssrun/rssrun/internal/testing/protocoltest"
	"github.com/rssrun/rssrun/provider"
)

func TestALongHistoryIsSentWholeAndInOrderAsItIsEdited(t *testing.T) {
	bodies, marks := make(chan []byte, 1), regexp.MustCompile(`mark\d+`)
	server := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, in *http.Request) {
		body, _ := io.ReadAll(in.Body)
		bodies <- body
		out.WriteHeader(http.StatusServiceUnavailable)
	}))
	defer server.Close()
	for _, protocol := range protocoltest.Protocols() {
		model, err := protocol.New(provider.Endpoint{BaseURL: server.URL})
		if err != nil {
			t.Fatal(err)
		}
		prompt := strings.Repeat("a \"long\" prompt\n", 5000)
		quoted, _ := json.Marshal(prompt)
		thread, want := []*provider.Message{provider.NewText(provider.User, prompt)}, []string(nil)
		for turn := range 100 {
			id, mark := fmt.Sprint("c", turn), fmt.Sprint("mark", turn)
			thread, want = append(thread,
				&provider.Message{Role: provider.Assistant, Parts: []provider.Part{{Kind: provider.ToolCall, CallID: id, Name: "read", Arguments: "{}"}}},
				&provider.Message{Role: provider.Tool, Parts: []provider.Part{{Kind: provider.ToolResult, CallID: id, Name: "read", Text: mark}}},
			), append(want, mark)
			if turn%30 == 29 {
				thread, want = slices.Delete(thread, 11, 13), slices.Delete(want, 5, 6)
			}
			if turn%7 != 0 {
				continue
			}
			_, _ = model.Complete(t.Context(), &provider.Request{Model: "anthropic/claude-sonnet-4.5", Messages: thread}, func(provider.Delta) {})
			body := string(<-bodies)
			if got := marks.FindAllString(body, -1); !json.Valid([]byte(body)) || !slices.Equal(got, want) || !strings.Contains(body, string(quoted)) {
				t.Fatalf("%s, turn %d: sent %v in …%s", protocol.Name, turn, got, body[len(body)-200:])
			}
			if count := strings.Count(body, "cache_control"); count > 3 {
				t.Fatalf("%s, turn %d: %d cache breakpoints", protocol.Name, turn, count)
			}
		}
	}
}
