// Package toolcall checks, approves, runs and journals tool calls, and settles those
// that a crash or the run's end cut off.
package toolcall

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"

	"github.com/rssrun/rssrun/artifacts"
	"github.com/rssrun/rssrun/host/api"
	"github.com/rssrun/rssrun/host/internal/checkpoint"
	"github.com/rssrun/rssrun/host/internal/fault"
	"github.com/rssrun/rssrun/host/internal/hooks"
	"github.com/rssrun/rssrun/host/internal/runlog"
	"github.com/rssrun/rssrun/host/internal/state"
	"github.com/rssrun/rssrun/host/internal/vault"
	"github.com/rssrun/rssrun/host/internal/workspace"
	"github.com/rssrun/rssrun/internal/failpoint"
	"github.com/rssrun/rssrun/internal/plainjson"
	"github.com/rssrun/rssrun/internal/redact"
	"github.com/rssrun/rssrun/internal/setting"
	"github.com/rssrun/rssrun/tool"
)

// A Runner takes one run's calls from their request to their result.
type Runner struct {
	Log *runlog.Log
	// Workspace is nil for a run that is only being ended.
	Workspace *workspace.Workspace
	Artifacts *artifacts.Scope
	Redactor  *redact.Redactor
	Approver  api.Approver
	Vault     *vault.Vault
	// Checkpoints is nil if the run takes none.
	Checkpoints *checkpoint.Tracker
	// ChildDraft returns the draft of a child, by its run's id, to be applied to Workspace.
	ChildDraft func(ctx context.Context, id string) (*checkpoint.Draft, error)
	// ShowDelta, if set, gets the output of commands as it comes.
	ShowDelta func(*api.Event)
	// Names says what messages call a setting.
	Names setting.Names
	// Notice is what the model must hear, which goes with the next result.
	Notice string

	// Credentials and FetchTransport are for http.fetch: see [fetch.Client].
	Credentials    []api.Credential
	FetchTransport http.RoundTripper

	own       *ownCall // the operation under way, if any
	recovered map[*state.Call]tool.Result
}

const maxParallelCalls = 8

// runCalls takes calls to their results, in order. Neighbours that only read run side by side.
func (r *Runner) runCalls(ctx context.Context, calls []*state.Call) error {
	for len(calls) > 0 {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if err := r.spendCall(0); err != nil {
			return err
		}
		count := 1
		for count < min(len(calls), maxParallelCalls) && r.onlyReads(calls[0]) && r.onlyReads(calls[count]) && r.spendCall(count) == nil {
			count++
		}
		if err := r.runTogether(ctx, calls[:count]); err != nil {
			return err
		}
		calls = calls[count:]
	}
	return nil
}

// spendCall takes a call from the budget, besides some that are under way.
func (r *Runner) spendCall(underWay int) error {
	return r.Log.Budget().ClaimToolCalls(r.Log.State.Used().ToolCalls + underWay + 1)
}

func (r *Runner) onlyReads(c *state.Call) bool {
	spec, _ := r.spec(c)
	return spec.ReadOnly
}

func (r *Runner) runTogether(ctx context.Context, calls []*state.Call) error {
	actions, results := make([]*tool.Action, len(calls)), make([]tool.Result, len(calls))
	for i, c := range calls {
		r.announce(c)
		if result, cutOff := r.afterCrash(ctx, c); cutOff {
			if ctx.Err() != nil {
				return context.Cause(ctx) // the tool had no time to look
			}
			results[i] = result
			continue
		}
		action, refusal, err := r.prepareChecked(ctx, c)
		if err != nil {
			return err
		} else if refusal != nil {
			results[i] = *refusal
			continue
		}
		if err := r.authorize(ctx, c, action); err != nil {
			if _, refused := errors.AsType[*tool.Error](err); !refused {
				return err
			}
			results[i] = tool.Failure(err)
			continue
		}
		actions[i] = action
	}
	endCheckpoint, endCall := func() {}, func() {}
	if actions[0] != nil && !r.onlyReads(calls[0]) { // such a call is alone
		var err error
		if endCheckpoint, err = r.beginCheckpoint(ctx, calls[0], actions[0]); err != nil {
			actions[0], results[0] = nil, tool.Failure(err)
		}
	}
	for i, c := range calls {
		if action := actions[i]; action != nil && (!c.Started || c.Intent != action.Intent) {
			r.Log.EmitWith(r.describeAction(c, api.ToolStarted, action), state.Private{Intent: action.Intent})
		}
	}
	// The intent is durable before an effect. A read can simply be done again.
	if r.onlyReads(calls[0]) || actions[0] == nil {
		r.Log.CommitSoon()
	} else if err := r.Log.Commit(); err != nil {
		endCheckpoint()
		return err
	}
	if !r.onlyReads(calls[0]) {
		endCall = r.Workspace.BeginCall(ctx)
	}
	var running sync.WaitGroup
	for i, action := range actions {
		run := func() { results[i] = r.runShowingOutput(ctx, calls[i], action) }
		switch {
		case action == nil:
		case i < len(actions)-1:
			running.Go(run)
		default:
			run()
		}
	}
	running.Wait()
	endCall()
	endCheckpoint()
	if r.leftForResume(ctx, calls[0], results[0]) {
		return context.Cause(ctx)
	}
	for i, c := range calls {
		if err := r.runAfterHooks(ctx, c, actions[i], results[i]); err != nil {
			return err
		}
		r.settle(c, results[i])
	}
	return nil
}

func (r *Runner) prepare(ctx context.Context, c *state.Call) (*tool.Action, error) {
	if c.Refusal != nil {
		return nil, c.Refusal
	}
	if spec, known := r.spec(c); known {
		if err := r.Log.State.Settings.Policy.Admit(spec); err != nil {
			return nil, err
		}
	}
	arguments, err := r.resolveMarkers(c)
	if err != nil {
		return nil, err
	}
	registry, request := r.Workspace.Tools, tool.Call{Key: r.Log.RunID + "/" + c.ID, Arguments: arguments, Recall: r.Log.State.Recall, Ask: r.asker(c)}
	prepare := func() (*tool.Action, error) { return registry.Prepare(ctx, c.Name, request) }
	if own := r.own; own != nil {
		prepare = func() (*tool.Action, error) { return own.prepare(request) }
	}
	action, err := fault.Contain(ctx, "the tool", fault.Grace, prepare)
	switch {
	case ctx.Err() != nil:
		return nil, tool.Errorf(tool.NotExecuted, "the call was not run, because the run is stopping")
	case err != nil:
		return nil, err
	case action == nil || action.Run == nil:
		return nil, fmt.Errorf("tool %s prepared nothing to run", c.Name)
	}
	return action, r.checkQuoting(c, action)
}

func (r *Runner) runAction(ctx context.Context, action *tool.Action) tool.Result {
	result, err := fault.Contain(ctx, "the tool", fault.Grace, func() (tool.Result, error) {
		failpoint.Before(failpoint.ToolCall)
		defer failpoint.After(failpoint.ToolCall)
		if err := r.Log.CheckLease(); err != nil {
			return tool.Result{}, err
		}
		if r.Checkpoints != nil {
			defer r.Checkpoints.Beat()
		}
		return action.Run(ctx), nil
	})
	if err != nil {
		return tool.Failure(err)
	}
	return result
}

func (r *Runner) describeAction(c *state.Call, eventType api.EventType, action *tool.Action) api.Event {
	event, hide, diff := c.Event(eventType), r.hider(c), action.Diff
	if eventType == api.ApprovalRequested {
		diff = cmp.Or(action.LongDiff, diff)
	}
	event.Summary, event.Diff = r.Redactor.Known(hide(state.ValidText(action.Summary))), r.Redactor.Known(hide(state.ValidText(diff)))
	return event
}

func (r *Runner) announce(c *state.Call) {
	if !c.Requested {
		requested := c.Event(api.ToolRequested)
		requested.Arguments = c.Arguments
		r.Log.Emit(requested)
	}
}

// recordResult conforms a result, and journals it if the call has started.
func (r *Runner) recordResult(c *state.Call, result tool.Result) tool.Result {
	if result = r.conform(c, result); r.Notice != "" && c.Thread != "" {
		result.Content, r.Notice = result.Content+"\n\n"+r.Notice, ""
	}
	if c.Started {
		output := c.Event(api.ToolOutput)
		output.Result = &result
		private := state.Private{Remember: result.Remember}
		if r.own != nil && result.OK && hooks.Binds(r.Log.State, api.AfterTool, hookName(c)) { // else it shares a commit with the step
			private.Reply, _ = plainjson.Marshal(r.own.reply) // plain data cannot fail
		}
		r.Log.EmitWith(output, private)
	}
	return result
}

// settle gives a call its result, and puts that on its thread.
func (r *Runner) settle(c *state.Call, result tool.Result) {
	last := c.Event(api.ToolCompleted)
	if c.Result == nil {
		if result = r.recordResult(c, result); !c.Started {
			last.Result = &result
		}
	} else {
		result = *c.Result
	}
	if remarks := hooks.Remarks(c); remarks != "" {
		result.Content += remarks
		r.capContent(&result)
		last.Result = &result
	}
	if !result.OK {
		last.Type, last.Error = api.ToolFailed, &api.Error{Code: result.Error.Code, Message: result.Error.Message}
	}
	last.Warnings = append(last.Warnings, r.Workspace.Notices()...)
	if r.own != nil && r.own.hosts != nil {
		last.Hosts = r.own.hosts()
	} else {
		last.Hosts = r.Workspace.Hosts()
	}
	r.Log.Emit(last)
}
