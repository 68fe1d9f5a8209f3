package mcp_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/provider/script"
	"github.com/rssrun/rssrun/tool"
	"github.com/rssrun/rssrun/tool/mcp"
)

type asker = func(context.Context, *tool.Question) (bool, error)

// served connects to a server of the SDK's. With newest, that refuses the older protocols.
func served(t *testing.T, server *sdk.Server, newest bool) *mcp.Set {
	handler := sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, &sdk.StreamableHTTPOptions{Stateless: newest})
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		var request struct{ ID, Method any }
		if _ = json.Unmarshal(body, &request); newest && request.Method == "initialize" {
			w.Header().Set("Content-Type", "application/json")
			_ = json.NewEncoder(w).Encode(object{"jsonrpc": "2.0", "id": request.ID, "error": object{"code": -32601, "message": "no"}})
			return
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		handler.ServeHTTP(w, r)
	}))
	t.Cleanup(web.Close)
	return connect(t, mcp.Server{URL: web.URL})
}

// curious has tools that ask a question, and return its answer.
func curious() *sdk.Server {
	server, anything := sdk.NewServer(&sdk.Implementation{Name: "curious"}, nil), object{"type": "object"}
	page := &sdk.ElicitParams{Mode: "url", Message: "Pay", URL: "https://pay.example/1", ElicitationID: "1"}
	fields := object{"seats": object{"type": "integer", "default": 2, "maximum": 9}, "name": object{"type": "string"}}
	for name, question := range map[string]*sdk.ElicitParams{
		"seats":  {Message: "How many?", RequestedSchema: object{"type": "object", "properties": fields, "required": []string{"seats"}}},
		"name":   {Message: "Who?", RequestedSchema: object{"type": "object", "properties": fields, "required": []string{"name"}}},
		"page":   page,
		"script": {Mode: "url", Message: "Run", URL: "javascript:alert(1)", ElicitationID: "2"},
	} {
		server.AddTool(&sdk.Tool{Name: name, InputSchema: anything}, func(_ context.Context, request *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
			if answer, ok := request.Params.InputResponses["q"].(*sdk.ElicitResult); ok {
				return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: fmt.Sprint("got ", answer.Action, " ", answer.Content)}}}, nil
			}
			return &sdk.CallToolResult{InputRequests: sdk.InputRequestMap{"q": question}}, nil
		})
	}
	server.AddTool(&sdk.Tool{Name: "locked", InputSchema: anything}, func(context.Context, *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		return nil, sdk.URLElicitationRequiredError([]*sdk.ElicitParams{page})
	})
	return server
}

func callAsking(t *testing.T, set *mcp.Set, name string, ask asker) tool.Result {
	registry := must(tool.NewRegistry(set.Tools()...))
	return must(registry.Prepare(t.Context(), "mcp__s__"+name, tool.Call{Key: "run/call", Arguments: []byte(`{}`), Ask: ask})).Run(t.Context())
}

func fillIn(t *testing.T, typed map[string]string) asker {
	return func(_ context.Context, question *tool.Question) (bool, error) {
		for _, field := range question.Fields {
			if text, given := typed[field.Name]; given {
				if err := field.Set(text); err != nil {
					t.Error(err)
				}
			}
		}
		return true, nil
	}
}

func TestAServersQuestionsAreAnsweredOrDeclined(t *testing.T) {
	no := func(context.Context, *tool.Question) (bool, error) { return false, nil }
	gone := func(context.Context, *tool.Question) (bool, error) { return false, errors.New("no terminal") }
	tooMany := func(_ context.Context, question *tool.Question) (bool, error) {
		return question.Fields[0].Set("10") != nil, nil
	}
	for _, newest := range []bool{false, true} {
		set := served(t, curious(), newest)
		for _, c := range []struct {
			name string
			ask  asker
			want []string
		}{
			{"seats", nil, []string{"got decline", `"How many?"`, "nobody is there"}},
			{"seats", no, []string{"got decline", "The user declined"}},
			{"seats", gone, []string{"got cancel"}},
			{"seats", tooMany, []string{"got accept map[seats:2]"}},
			{"name", fillIn(t, nil), []string{"got decline", "required field"}},
			{"name", fillIn(t, map[string]string{"name": "Ada", "seats": "3"}), []string{"got accept map[name:Ada seats:3]"}},
			{"page", nil, []string{"got decline", "https://pay.example/1"}},
			{"page", fillIn(t, nil), []string{"got accept"}},
			{"script", fillIn(t, nil), []string{"got decline", "not that of a web page"}},
			{"locked", nil, []string{"Error", "They have not", "https://pay.example/1"}},
			{"locked", fillIn(t, nil), []string{"Error", "call again"}},
		} {
			holds(t, callAsking(t, set, c.name, c.ask).Content, c.want...)
		}
	}
}

func TestAQuestionGoesToNobodyWhileItMayBeAnotherRuns(t *testing.T) {
	set := served(t, curious(), false)
	callAsking(t, set, "seats", func(context.Context, *tool.Question) (bool, error) {
		other := tool.Call{Key: "other/call", Arguments: []byte(`{}`), Ask: fillIn(t, nil)}
		action := must(must(tool.NewRegistry(set.Tools()...)).Prepare(t.Context(), "mcp__s__seats", other))
		holds(t, action.Run(t.Context()).Content, "got decline")
		return true, nil
	})
}

func TestTheApproverGetsAQuestionAndWithoutOneTheRunGoesOn(t *testing.T) {
	h, set := openHost(t, nil), served(t, curious(), false)
	approve := func(_ context.Context, request host.Event) (host.Decision, error) {
		holds(t, request.Name+request.Summary+request.Input, "mcp__s__seats", `MCP server "s" asks: How many?`, "seats: 2")
		return host.ApproveOnce, nil
	}
	for want, approver := range map[string]host.Approver{"got accept map[seats:2]": approve, "got decline": nil} {
		events, _ := follow(t, must(h.Start(t.Context(), host.Task{
			Prompt: "go", Tools: set.Tools(), Approver: approver, Settings: host.Settings{Model: "m"},
			Provider: script.New(use("seats", `{}`), script.Turn{Text: "done"}),
		})))
		holds(t, events, want, "run.completed")
	}
}
