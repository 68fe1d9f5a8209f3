package openai_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/rssrun/rssrun/provider"
)

func TestOnlyServersThatCutPromptsAreAskedForTheirWindow(t *testing.T) {
	for _, c := range []struct {
		name, fingerprint, path, list string
		window                        int
		asked                         int32
	}{
		{"Ollama", `"fp_ollama"`, "/api/ps", `{"models":[{"name":"m:7b","context_length":1},{"name":"m:latest","context_length":6000}]}`, 6000, 2},
		{"LM Studio", `"m"`, "/api/v0/models", `{"data":[{"id":"m","max_context_length":32768,"loaded_context_length":5000}]}`, 5000, 2},
		{"a model that was unloaded", `"fp_ollama"`, "/api/ps", `{"models":[]}`, 0, 2},
		{"a proxy's own page", `"fp_ollama"`, "/api/ps", `<html>`, 0, 2},
		{"a proxy that passes only /v1", `"fp_ollama"`, "", "", 0, 1},
		{"another server", `"fp_44709d6fcb"`, "", "", 0, 0},
		{"an odd fingerprint", `7`, "", "", 0, 0},
	} {
		var asked atomic.Int32
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodPost {
				fmt.Fprintf(w, `data: {"model":"m","system_fingerprint":%s,"choices":[{"delta":{"content":"hi"},"finish_reason":"stop"}]}`+"\n\ndata: [DONE]\n\n", c.fingerprint)
			} else if asked.Add(1); r.URL.Path == "/local"+c.path && r.Header.Get("Authorization") == "Bearer key" {
				fmt.Fprint(w, c.list)
			} else {
				http.NotFound(w, r)
			}
		}))
		t.Cleanup(server.Close)
		model := connect(t, provider.Endpoint{BaseURL: server.URL + "/local/v1", APIKey: "key"})
		for range 2 {
			if response, err := model.Complete(t.Context(), hello(), nil); err != nil || response.Window != c.window {
				t.Errorf("%s: got %+v, %v", c.name, response, err)
			}
		}
		if asked.Load() != c.asked {
			t.Errorf("%s was asked %d times", c.name, asked.Load())
		}
	}
}
