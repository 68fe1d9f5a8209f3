package threads_test

import (
	"testing"

	"github.com/rssrun/rssrun/host/api"
	"github.com/rssrun/rssrun/host/internal/runlogtest"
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
