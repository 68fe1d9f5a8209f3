package threads_test

import (
	"strings"
	"testing"

	"github.com/rssrun/rssrun/host/api"
	"github.com/rssrun/rssrun/host/internal/runlogtest"
	"github.com/rssrun/rssrun/host/internal/state"
	"github.com/rssrun/rssrun/host/internal/threads"
	"github.com/rssrun/rssrun/host/internal/wire"
	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/tool"
)

func TestASpliceCannotPartACallFromItsResult(t *testing.T) {
	run := runlogtest.Start(t, api.Settings{})
	editor := threads.Editor{Log: run.Log}
	run.Say(provider.Part{Kind: provider.ToolCall, CallID: "c", Name: "look"})
	run.Emit(api.Event{Type: api.ToolCompleted, Thread: "main", CallID: "c", Result: new(tool.Success("long"))})

	if _, err := editor.Splice(t.Context(), &wire.SpliceRequest{Start: 2}); err == nil {
		t.Error("the result was dropped")
	}
	if _, err := editor.Splice(t.Context(), &wire.SpliceRequest{Start: 2, Messages: []wire.Draft{{Copy: new(2), Text: "short"}}}); err != nil {
		t.Fatal(err)
	}
	read, err := threads.Read(run.State, &wire.ReadRequest{Start: 2})
	if err != nil || read.Length != 3 || read.Messages[0].Text != "short" || read.Messages[0].CallID != "c" {
		t.Errorf("got %+v, %v", read, err)
	}
}

func TestAConversationFromElsewhereStaysWellFormed(t *testing.T) {
	run := runlogtest.Start(t, api.Settings{})
	editor := threads.Editor{Log: run.Log, Abandon: func([]*state.Call) {}}
	draft := func(role string, parts ...wire.Part) wire.Draft { return wire.Draft{Role: role, Parts: parts} }
	call := draft("assistant", wire.Part{Kind: "tool_call", CallID: "c", Name: "look", Arguments: `{"cut": `})
	result := draft("tool", wire.Part{Kind: "tool_result", CallID: "c", Name: "look", Text: "seen"})
	add := func(messages ...wire.Draft) error {
		_, err := editor.Append(t.Context(), &wire.MessagesRequest{Messages: messages})
		return err
	}
	if err := add(call, result); err != nil {
		t.Fatal(err)
	}
	for want, messages := range map[string][]wire.Draft{
		"there twice":        {call, result},
		"without its result": {call},
		"not follow":         {result},
		"no place":           {draft("user", call.Parts...)},
		"starts with":        {draft("tool", wire.Part{Kind: "text", Text: "a"})},
		"needs a call_id":    {draft("assistant", wire.Part{Kind: "tool_call"})},
		"is blank":           {draft("user", wire.Part{Kind: "text"})},
		"no part of kind":    {draft("assistant", wire.Part{Kind: "reasoning"})},
		"not a PNG":          {draft("user", wire.Part{Kind: "file", Base64: []byte("words")})},
		"can have no text":   {{Role: "assistant", Text: "a", Parts: call.Parts}},
	} {
		if err := add(messages...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	read, err := threads.Read(run.State, &wire.ReadRequest{Start: 1, Verbatim: true})
	if err != nil || read.Length != 3 || string(read.Messages[0].ToolCalls[0].Arguments) != `"{\"cut\": "` {
		t.Errorf("got %+v, %v", read, err)
	}
	if !run.State.CallIDs["c"] || len(run.State.Open) > 0 {
		t.Error("the call must take up its id, and never run")
	}
}
