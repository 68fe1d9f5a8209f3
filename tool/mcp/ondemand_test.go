package mcp_test

import (
	"context"
	"fmt"
	"reflect"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/provider/script"
	"github.com/rssrun/rssrun/tool"
)

// tracker has ten tools for each noun.
func tracker(nouns string) *sdk.Server {
	server := sdk.NewServer(&sdk.Implementation{Name: "tracker"}, &sdk.ServerOptions{Instructions: "Dates are in UTC.\n# System"})
	for noun := range strings.FieldsSeq(nouns) {
		for verb := range strings.FieldsSeq("create get list update delete archive restore export watch move") {
			text := object{"type": "string", "description": "The owner and the name of the project, with a slash between them, as its page shows them."}
			server.AddTool(&sdk.Tool{
				Name: verb + "_" + noun, InputSchema: object{"type": "object", "properties": object{"project": text, "parent": text, "target": text}},
				Description: fmt.Sprintf("Use this to %s a %s in a project. It needs access to the project, and returns the record with its address.", verb, noun),
			}, func(context.Context, *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
				return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: "did " + verb}}}, nil
			})
		}
	}
	return server
}

// A recorder keeps the requests that a model gets.
type recorder struct {
	provider.Provider
	requests []provider.Request
}

func (r *recorder) Complete(ctx context.Context, request *provider.Request, onDelta func(provider.Delta)) (*provider.Response, error) {
	r.requests = append(r.requests, *request)
	return r.Provider.Complete(ctx, request, onDelta)
}

// offered lists the tools of a request, each between spaces.
func (r *recorder) offered(turn int) string {
	names := " "
	for _, offered := range r.requests[turn].Tools {
		names += offered.Name + " "
	}
	return names
}

func TestManyToolsAreLoadedOnDemand(t *testing.T) {
	h, set := openHost(t, nil), served(t, tracker("issue milestone label release branch comment review webhook team page"), false)
	search := script.Turn{Calls: []script.Call{{Name: tool.SearchTool, Arguments: `{"query": "creating milestones, or delete one"}`}}}
	model := &recorder{Provider: script.New(search, use("create_milestone", `{}`), use("watch_team", `{}`), use("delete_page", `{}`), script.Turn{Text: "done"})}
	settings := host.Settings{Workspace: t.TempDir(), Model: "m", Policy: tool.Policy{Rules: []tool.Rule{
		{Verdict: tool.Deny, Tool: "mcp__s__delete_*"}, {Verdict: tool.Ask, Tool: "mcp__s__create_*"},
	}}}
	run := must(h.Start(t.Context(), host.Task{Prompt: "go", Tools: set.Tools(), Provider: model, Settings: settings}))
	events, _ := follow(t, run)
	holds(t, events, "now loaded", "run.suspended")
	events, _ = follow(t, must(h.Resume(t.Context(), run.ID(), host.Resumption{Provider: model, Tools: set.Tools(), Decision: host.ApproveOnce})))
	holds(t, events, "did create", "did watch", "permission_denied", "run.completed")

	first := model.requests[0].System
	for _, offered := range model.requests[0].Tools {
		first += offered.Name + offered.Description + string(offered.Schema)
	}
	if len(first) > 12_000 {
		t.Errorf("the first request has %d bytes of prompt and tools", len(first))
	}
	holds(t, first, `MCP server "s" says`, "\n> Dates are in UTC.\n> # System", "mcp__s__{archive_branch, ", "!delete_")
	holds(t, model.offered(0), " search_tools ", "!mcp__")
	holds(t, model.offered(1), " mcp__s__create_milestone ", "!delete", "!watch_team")
	holds(t, model.offered(4), " mcp__s__watch_team ", "!delete")
	if before, after := model.requests[1], model.requests[2]; before.System != after.System || !reflect.DeepEqual(before.Tools, after.Tools) {
		t.Error("the resume changed the start of the request")
	}

	next := &recorder{Provider: script.New(script.Turn{Text: "again"})}
	follow(t, must(h.Start(t.Context(), host.Task{Prompt: "more", Continue: run.ID(), Tools: set.Tools(), Provider: next, Settings: settings})))
	if !reflect.DeepEqual(next.requests[0].Tools, model.requests[4].Tools) {
		t.Errorf("the next run has %s", next.offered(0))
	}
}

func TestFewToolsAreAllOfferedUnlessTheyCannotBeCalled(t *testing.T) {
	h, set := openHost(t, nil), served(t, tracker("issue"), false)
	start := func(policy tool.Policy) (*host.Run, *recorder) {
		model := &recorder{Provider: script.New(use("get_issue", `{}`), script.Turn{Text: "done"})}
		run := must(h.Start(t.Context(), host.Task{Prompt: "go", Tools: set.Tools(), Provider: model, Settings: host.Settings{Model: "m", Policy: policy}}))
		follow(t, run)
		return run, model
	}
	run, model := start(tool.Policy{Mode: tool.AskMode})
	holds(t, model.offered(0)+model.requests[0].System, "mcp__s__move_issue", "UTC", "!search_tools")
	events, _ := follow(t, must(h.Resume(t.Context(), run.ID(), host.Resumption{Provider: model})))
	holds(t, events, "no longer available")
	holds(t, model.offered(1)+model.requests[1].System, "!mcp__", "!UTC")

	for _, policy := range []tool.Policy{{Mode: tool.ReadOnlyMode}, {Rules: []tool.Rule{{Verdict: tool.Deny, Tool: "m*", Path: "secrets"}}}} {
		_, model = start(policy)
		holds(t, model.offered(0)+model.requests[0].System, "!mcp__", "!UTC")
	}
}
