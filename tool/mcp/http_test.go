package mcp_test

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/rssrun/rssrun/tool/mcp"
)

const token = "t0ken-0123456789"

var bearer = map[string]string{"Authorization": "Bearer " + token}

func greeter(options *sdk.StreamableHTTPOptions) http.HandlerFunc {
	type greeting struct {
		Name string `json:"name"`
	}
	server := sdk.NewServer(&sdk.Implementation{Name: "greeter"}, nil)
	sdk.AddTool(server, &sdk.Tool{Name: "greet"}, func(_ context.Context, _ *sdk.CallToolRequest, in greeting) (*sdk.CallToolResult, greeting, error) {
		return nil, greeting{"dear " + in.Name}, nil
	})
	handler := sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, options)
	return func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != bearer["Authorization"] {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		handler.ServeHTTP(w, r)
	}
}

func listen(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func TestHTTPServersOfEachKindAnswer(t *testing.T) {
	stateless := greeter(&sdk.StreamableHTTPOptions{Stateless: true})
	withoutHandshake := func(w http.ResponseWriter, r *http.Request) {
		body := string(must(io.ReadAll(r.Body)))
		if r.Body = io.NopCloser(strings.NewReader(body)); strings.Contains(body, `"initialize"`) {
			http.Error(w, `{"jsonrpc": "2.0", "id": 1, "error": {"code": -32601, "message": "no such method"}}`, http.StatusNotFound)
			return
		}
		stateless(w, r)
	}
	for _, handler := range []http.HandlerFunc{greeter(nil), greeter(&sdk.StreamableHTTPOptions{JSONResponse: true}), stateless, withoutHandshake} {
		set := connect(t, mcp.Server{URL: listen(t, handler), Headers: bearer})
		holds(t, call(t.Context(), set, "greet", `{"name": "reader"}`).Content, `{"name":"dear reader"}`)
	}
}

func TestAForgottenSessionIsReplaced(t *testing.T) {
	var handler atomic.Value
	handler.Store(greeter(nil))
	set := connect(t, mcp.Server{Headers: bearer, URL: listen(t, func(w http.ResponseWriter, r *http.Request) { handler.Load().(http.HandlerFunc)(w, r) })})
	handler.Store(greeter(nil))
	holds(t, call(t.Context(), set, "greet", `{"name": "a"}`).Content, "Error", "session")
	holds(t, call(t.Context(), set, "greet", `{"name": "b"}`).Content, "dear b")
}

func TestRedirectsStayWithinTheOrigin(t *testing.T) {
	other := listen(t, func(http.ResponseWriter, *http.Request) { t.Error("the other origin was reached") })
	mux := http.NewServeMux()
	mux.Handle("/mcp", greeter(nil))
	mux.Handle("/near", http.RedirectHandler("/mcp", http.StatusTemporaryRedirect))
	mux.Handle("/far", http.RedirectHandler(other, http.StatusTemporaryRedirect))
	base := listen(t, mux.ServeHTTP)
	holds(t, names(connect(t, mcp.Server{URL: base + "/near", Headers: bearer})), "greet")
	_, err := mcp.Connect(t.Context(), map[string]mcp.Server{"s": {URL: base + "/far", Headers: bearer}})
	holds(t, err, "another origin")
}

func TestARefusalNamesItsCauseButNotTheAddress(t *testing.T) {
	_, err := mcp.Connect(t.Context(), map[string]mcp.Server{"s": {URL: listen(t, greeter(nil)) + "/private-path"}})
	holds(t, err, "401", "headers", "!private-path")
}

func TestAnHTTPRefusalSaysWhatToDoAndLeavesNoDoubt(t *testing.T) {
	var status atomic.Int32
	working := greeter(nil)
	server := mcp.Server{Headers: bearer, URL: listen(t, func(w http.ResponseWriter, r *http.Request) {
		if status := int(status.Load()); status != 0 {
			http.Error(w, "not with "+token, status)
			return
		}
		working(w, r)
	})}
	set := connect(t, server)
	status.Store(http.StatusForbidden)
	holds(t, call(t.Context(), set, "greet", `{"name": "a"}`).Content, "403", "headers", "not with", "!"+token, "!may have taken effect")
	for code, advice := range map[int32]string{404: "ends in /mcp", 405: "ends in /mcp", 429: "calls_per_minute"} {
		status.Store(code)
		_, err := mcp.Connect(t.Context(), map[string]mcp.Server{"s": server})
		holds(t, err, advice)
	}
}

func TestCloseDoesNotWaitForAServerThatHangs(t *testing.T) {
	t.Parallel()
	working, goodbye := greeter(nil), make(chan context.Context, 1)
	ended, end := context.WithCancel(t.Context())
	defer end()
	set := connect(t, mcp.Server{Headers: bearer, URL: listen(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodDelete {
			goodbye <- r.Context()
			<-ended.Done()
		}
		working(w, r)
	})})
	if must(0, set.Close()); (<-goodbye).Err() != nil {
		t.Error("Close returned only when the request was given up")
	}
}

func TestASessionOutlivesTheFaultsOfItsOptionalStream(t *testing.T) {
	for name, stream := range map[string]http.HandlerFunc{
		"fails": func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusInternalServerError) },
		"hangs": func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() },
		"drops": func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		"breaks off": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "text/event-stream")
			must(io.WriteString(w, `data: {"jsonrpc":`))
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			mux := http.NewServeMux()
			mux.Handle("/", greeter(nil))
			mux.Handle("GET /", stream)
			set := connect(t, mcp.Server{URL: listen(t, mux.ServeHTTP), Headers: bearer})
			holds(t, call(t.Context(), set, "greet", `{"name": "a"}`).Content, "dear a")
		})
	}
}
