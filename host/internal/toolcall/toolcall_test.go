package toolcall_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/rssrun/rssrun/host/api"
	"github.com/rssrun/rssrun/host/internal/fault"
	"github.com/rssrun/rssrun/host/internal/runlogtest"
	"github.com/rssrun/rssrun/host/internal/toolcall"
	"github.com/rssrun/rssrun/host/internal/wire"
	"github.com/rssrun/rssrun/host/internal/workspace"
	"github.com/rssrun/rssrun/internal/redact"
	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/tool"
)

// pending returns a runner whose model has called a tool that does this.
func pending(t *testing.T, policy tool.Policy, do func(*runlogtest.Run) tool.Result) (*runlogtest.Run, *toolcall.Runner) {
	var run *runlogtest.Run
	pay := tool.Tool{Spec: tool.Spec{Name: "pay", Schema: []byte(`{}`)}, Prepare: func(context.Context, tool.Call) (*tool.Action, error) {
		return &tool.Action{Run: func(context.Context) tool.Result { return do(run) }}, nil
	}}
	run = runlogtest.Start(t, api.Settings{Policy: policy}, pay.Spec)
	opened, err := workspace.Open(&workspace.Host{}, workspace.Options{Settings: &run.State.Settings, Tools: []tool.Tool{pay}})
	if err != nil {
		t.Fatal(err)
	}
	run.Say(provider.Part{Kind: provider.ToolCall, CallID: "c", Name: "pay"})
	return run, &toolcall.Runner{Log: run.Log, Workspace: opened, Redactor: redact.New("hunter2-hunter2")}
}

func dispatch(t *testing.T, runner *toolcall.Runner) wire.Result {
	reply, err := runner.Dispatch(t.Context(), &wire.DispatchRequest{Content: true})
	if err != nil {
		t.Fatal(err)
	}
	return reply.Results[0]
}

func TestAnIntentIsDurableBeforeItsEffect(t *testing.T) {
	_, runner := pending(t, tool.Policy{}, func(run *runlogtest.Run) tool.Result { return tool.Success(run.Stored()) })
	if got := dispatch(t, runner).Content; got != "model.completed tool.requested tool.started" {
		t.Error(got)
	}
}

func TestACallThatACrashCutOffIsNotRepeated(t *testing.T) {
	run, runner := pending(t, tool.Policy{}, func(*runlogtest.Run) tool.Result { return tool.Success("paid again") })
	run.Emit(run.State.Open["c"].Event(api.ToolStarted))
	if result := dispatch(t, runner); result.OK || result.Error.Code != tool.Interrupted {
		t.Errorf("got %+v", result)
	}
}

func TestEachPartOfAResultIsRedacted(t *testing.T) {
	run, runner := pending(t, tool.Policy{}, func(*runlogtest.Run) tool.Result {
		return tool.Result{OK: true, Content: "paid", Parts: []provider.Part{{Kind: provider.Text, Text: "with hunter2-hunter2"}}}
	})
	dispatch(t, runner)
	if parts := run.State.Threads["main"].Messages[2].Parts; len(parts) != 2 || !strings.HasPrefix(parts[1].Text, "with ") || strings.Contains(parts[1].Text, "hunter2") {
		t.Errorf("got %+v", parts)
	}
}

func TestAnApproversPanicIsItsOwn(t *testing.T) {
	_, runner := pending(t, tool.Policy{Mode: tool.AskMode}, nil)
	runner.Approver = func(context.Context, api.Event) (api.Decision, error) { panic("oh") }
	_, err := runner.Dispatch(t.Context(), &wire.DispatchRequest{})
	if end, ok := errors.AsType[*fault.Ending](err); !ok || !strings.Contains(end.Event.Error.Message, "the approver panicked: oh") {
		t.Errorf("got %v", err)
	}
}

func TestApprovingACustomCommandForTheRunCoversNoOther(t *testing.T) {
	deploy := tool.Tool{
		Spec: tool.Spec{Name: "deploy", Schema: []byte(`{"properties":{"argv":{}}}`), ArgvArgument: "argv"},
		Prepare: func(context.Context, tool.Call) (*tool.Action, error) {
			return &tool.Action{Summary: "deploy", Run: func(context.Context) tool.Result { return tool.Success("ok") }}, nil
		},
	}
	run := runlogtest.Start(t, api.Settings{Policy: tool.Policy{Mode: tool.AskMode}}, deploy.Spec)
	opened, err := workspace.Open(&workspace.Host{}, workspace.Options{Settings: &run.State.Settings, Tools: []tool.Tool{deploy}})
	if err != nil {
		t.Fatal(err)
	}
	asked := ""
	runner := &toolcall.Runner{Log: run.Log, Workspace: opened, Redactor: redact.New(), Approver: func(_ context.Context, request api.Event) (api.Decision, error) {
		asked += request.CallID
		return api.ApproveForRun, nil
	}}
	for i, target := range []string{"staging", "staging", "production"} {
		run.Say(provider.Part{Kind: provider.ToolCall, CallID: "abc"[i : i+1], Name: "deploy", Arguments: `{"argv":["to","` + target + `"]}`})
		dispatch(t, runner)
	}
	if asked != "ac" {
		t.Errorf("asked about the calls %q", asked)
	}
}
