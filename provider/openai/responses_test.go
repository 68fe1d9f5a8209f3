package openai_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	mock "github.com/rssrun/rssrun/internal/testing/modeltest"
	"github.com/rssrun/rssrun/internal/testing/responsesmock"
	"github.com/rssrun/rssrun/provider"
)

const useResponses = "Function tools with reasoning_effort are not supported for m in /v1/chat/completions. " +
	"To use function tools, use /v1/responses or set reasoning_effort to 'none'."

// A gateway refuses Chat Completions for every model but "chatty", and serves Responses.
type gateway struct {
	url string

	mu     sync.Mutex
	routes []string
	header http.Header
	body   string
}

func serveGateway(t *testing.T, status int, refusal string) *gateway {
	g := &gateway{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		g.mu.Lock()
		defer g.mu.Unlock()
		g.routes, g.header, g.body = append(g.routes, r.URL.RequestURI()), r.Header, string(body)
		switch {
		case strings.HasSuffix(r.URL.Path, "/responses"):
			if err := responsesmock.Check(body); err != nil {
				t.Errorf("%v: %s", err, body)
			}
			events := responsesmock.Events(responsesmock.Reasoning("hm"), responsesmock.Message("ok"))
			fmt.Fprint(w, strings.Join(events, ""), responsesmock.End("completed", nil))
		case strings.Contains(g.body, `"chatty"`):
			fmt.Fprint(w, mock.Text("chat"), mock.Done)
		case status == http.StatusOK:
			fmt.Fprint(w, mock.Event(fmt.Sprintf(`{"error":{"message":%q}}`, refusal)))
		default:
			w.WriteHeader(status)
			fmt.Fprintf(w, `{"error":{"message":%q}}`, refusal)
		}
	}))
	t.Cleanup(server.Close)
	g.url = server.URL
	return g
}

// seen returns the routes asked for so far, and the last request.
func (g *gateway) seen() (routes string, header http.Header, body string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	return strings.Join(g.routes, " "), g.header, g.body
}

func TestAModelMovesToResponsesWhenTheServerSaysSo(t *testing.T) {
	for refusal, status := range map[string]int{
		useResponses: 400,
		"This model is only supported in v1/responses and not in v1/chat/completions.":         404,
		"This is not a chat model and thus not supported in the v1/chat/completions endpoint.": 404,
		"The chatCompletion operation does not work with the specified model, m.":              400,
		"The requested operation is unsupported.":                                              400,
		`model "m" is not accessible via the /chat/completions endpoint`:                       400,
		"upstream error: Please use /v1/responses instead.":                                    500,
		"This model is only available through the Responses API.":                              200,
	} {
		server := serveGateway(t, status, refusal)
		model := connect(t, provider.Endpoint{BaseURL: server.url + "/v1/chat/completions", APIKey: "k", Headers: map[string]string{"X-Team": "blue"}})
		complete(t, model, hello())
		complete(t, model, hello())
		if _, header, _ := server.seen(); header.Get("Authorization") != "Bearer k" || header.Get("X-Team") != "blue" {
			t.Errorf("sent %v", header)
		}
		other := hello()
		other.Model = "chatty"
		complete(t, model, other)
		if got, _, _ := server.seen(); got != "/v1/chat/completions /v1/responses /v1/responses /v1/chat/completions" {
			t.Errorf("%s: asked %s", refusal, got)
		}
	}
}

func TestAFaultThatOnlyNamesResponsesMovesNothing(t *testing.T) {
	server := serveGateway(t, http.StatusBadGateway, `Post "https://upstream.invalid/v1/responses": timeout`)
	if got := outline(connect(t, provider.Endpoint{BaseURL: server.url}).Complete(t.Context(), hello(), nil)); got != "error overloaded" {
		t.Errorf("got %s", got)
	}
}

func TestAServerWithNoResponsesAfterAllIsQuotedTwice(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/responses" {
			http.NotFound(w, r)
		} else {
			http.Error(w, useResponses, http.StatusBadRequest)
		}
	}))
	defer server.Close()
	model := connect(t, provider.Endpoint{BaseURL: server.URL})
	for range 2 {
		if _, err := model.Complete(t.Context(), hello(), nil); err == nil || !strings.Contains(err.Error(), useResponses) || !strings.Contains(err.Error(), "404") {
			t.Errorf("got %v", err)
		}
	}
}

func TestAResumedRunKeepsItsReasoningOnResponses(t *testing.T) {
	server := serveGateway(t, http.StatusBadRequest, useResponses)
	endpoint := provider.Endpoint{BaseURL: server.url + "/v1"}
	var stored provider.Message
	if data, err := json.Marshal(complete(t, connect(t, endpoint), hello())); err != nil || json.Unmarshal(data, &stored) != nil {
		t.Fatal("the answer cannot be stored")
	}
	complete(t, connect(t, endpoint), hello(&stored, provider.NewText(provider.User, "go on")))
	if _, _, body := server.seen(); !strings.Contains(body, `"encrypted_content":`) {
		t.Errorf("sent %s", body)
	}
}

func TestAnAzureDeploymentAndItsExtraFieldsMoveToo(t *testing.T) {
	server := serveGateway(t, http.StatusBadRequest, useResponses)
	complete(t, connect(t, provider.Endpoint{
		BaseURL: server.url + "/openai/deployments/mine/chat/completions?api-version=2024-10-21", APIKey: "k",
		ExtraBody: map[string]any{
			"max_completion_tokens": 99, "max_tokens": nil, "reasoning_effort": "low", "stream_options": map[string]any{"include_usage": true},
			"response_format": map[string]any{"type": "json_schema", "json_schema": map[string]any{"name": "n", "schema": map[string]any{}}},
		},
	}), hello())
	routes, header, body := server.seen()
	if !strings.HasSuffix(routes, " /openai/v1/responses") || header.Get("Api-Key") != "k" || header.Get("Authorization") != "" {
		t.Errorf("asked %s with %v", routes, header)
	}
	for _, want := range []string{`"model":"mine"`, `"max_output_tokens":99`, `"reasoning":{"effort":"low"}`, `"format":{"name":"n","schema":{},"type":"json_schema"}`} {
		if !strings.Contains(body, want) {
			t.Errorf("%s is not in %s", want, body)
		}
	}
}
