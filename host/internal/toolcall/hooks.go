package toolcall

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/rssrun/rssrun/host/api"
	"github.com/rssrun/rssrun/host/internal/hooks"
	"github.com/rssrun/rssrun/host/internal/state"
	"github.com/rssrun/rssrun/tool"
	"github.com/rssrun/rssrun/tool/command"
)

// prepareChecked is prepare, followed by the hooks before the call. It returns the action, or
// the result of a call that is refused, or why the run must stop.
func (r *Runner) prepareChecked(ctx context.Context, c *state.Call) (*tool.Action, *tool.Result, error) {
	const maxRounds = 3
	action, err := r.prepare(ctx, c)
	for round := 0; err == nil && hooks.Binds(r.Log.State, api.BeforeTool, hookName(c)); round++ {
		spec, _ := r.spec(c)
		if verdict, _ := r.Workspace.Policy().Judge(r.Workspace.Dir(), spec, action); verdict == tool.Deny {
			break // authorize says so
		}
		if round == maxRounds {
			err = errors.New("the call was not run, because its path changed each time that the user's hooks checked it")
			break
		}
		ran := len(c.Hooks)
		if refusal, err := r.hooksFor(c).Before(ctx, c, r.describeForHooks(ctx, c, action)); refusal != nil || err != nil {
			return nil, refusal, err
		}
		if len(c.Hooks) == ran {
			break
		}
		action, err = r.prepare(ctx, c) // a hook may have changed what the call acts on
	}
	if err != nil {
		return nil, new(tool.Failure(err)), nil
	}
	return action, nil, nil
}

// runAfterHooks journals a call's result, so that a crash in a hook does not lose it, and runs the hooks.
func (r *Runner) runAfterHooks(ctx context.Context, c *state.Call, action *tool.Action, result tool.Result) error {
	if !c.Started || !hooks.Binds(r.Log.State, api.AfterTool, hookName(c)) {
		return nil
	}
	if c.Result == nil {
		r.recordResult(c, result)
	}
	return r.hooksFor(c).After(ctx, c, r.describeForHooks(ctx, c, action))
}

// CheckFinish runs the hooks at the finish: see [hooks.Runner.Finish].
func (r *Runner) CheckFinish(ctx context.Context, text string, value json.RawMessage, canGoOn bool) error {
	if !hooks.Binds(r.Log.State, api.AtFinish, "") {
		return nil
	}
	return r.hooksFor(&state.Call{Name: "terminal"}).Finish(ctx, text, value, canGoOn)
}

func (r *Runner) hooksFor(c *state.Call) *hooks.Runner {
	hide := r.hider(c)
	return &hooks.Runner{
		Log: r.Log, Workspace: r.Workspace,
		Redact: func(text string) string { return r.Redactor.String(hide(state.ValidText(text))) },
		Checkpoint: func(ctx context.Context) (func(), error) {
			if r.Workspace.CommandsOnlyRead() {
				return func() {}, nil
			}
			return r.beginCheckpoint(ctx, &state.Call{Name: "a hook"}, nil)
		},
	}
}

// describeForHooks takes a nil action for a call that an earlier process started.
func (r *Runner) describeForHooks(ctx context.Context, c *state.Call, action *tool.Action) hooks.Call {
	arguments := Meant(ctx, r.Workspace.Tools, c.Name, c.Arguments)
	call := hooks.Call{Tool: hookName(c), ID: c.ID, Arguments: state.Arguments(arguments)}
	if !json.Valid(call.Arguments) {
		call.Arguments = nil
	}
	if action == nil {
		var named struct {
			Path, Command string
			Argv          []string
		}
		_ = json.Unmarshal(call.Arguments, &named) // a field of another type is left out
		action = &tool.Action{Path: named.Path, Command: named.Command, Argv: named.Argv}
	}
	hide := r.hider(c)
	if call.Path, call.Command = hide(action.Path), hide(action.Command); action.Argv != nil {
		call.Command = hide(command.Quote(action.Argv))
	}
	return call
}
