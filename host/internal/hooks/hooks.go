// Package hooks runs the user's commands before and after a tool call, and at the finish. Each
// start and each outcome is journaled, so that a resume takes an outcome from there.
package hooks

import (
	"cmp"
	"context"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/rssrun/rssrun/host/api"
	"github.com/rssrun/rssrun/host/internal/runlog"
	"github.com/rssrun/rssrun/host/internal/state"
	"github.com/rssrun/rssrun/host/internal/workspace"
	"github.com/rssrun/rssrun/internal/failpoint"
	"github.com/rssrun/rssrun/internal/plainjson"
	"github.com/rssrun/rssrun/tool"
	"github.com/rssrun/rssrun/tool/command"
)

const (
	toolTimeout   = time.Minute
	finishTimeout = 10 * time.Minute
)

// A Runner runs the hooks of one call, or of one finish.
type Runner struct {
	Log       *runlog.Log
	Workspace *workspace.Workspace
	// Redact takes secrets out of what is journaled.
	Redact func(string) string
	// Checkpoint saves the workspace before a hook, and end records what the hook changed.
	Checkpoint func(context.Context) (end func(), err error)
}

// Binds reports whether a run has a hook for a tool at that point.
func Binds(s *state.State, on api.HookPoint, name string) bool {
	return slices.ContainsFunc(s.Settings.Hooks, func(hook api.Hook) bool { return matches(hook, on, name) })
}

func matches(hook api.Hook, on api.HookPoint, name string) bool {
	return hook.On == on && (hook.Tool == "" || doublestar.MatchUnvalidated(hook.Tool, name))
}

// Unmatched describes the hooks that name none of a run's tools, as a misspelt one does.
func Unmatched(hooks []api.Hook, specs []tool.Spec) (warnings []string) {
	for i, hook := range hooks {
		if hook.Tool != "" && !slices.ContainsFunc(specs, func(spec tool.Spec) bool { return matches(hook, hook.On, spec.Name) }) {
			warnings = append(warnings, fmt.Sprintf("hook %d is for %q, which names no tool of this run", i+1, hook.Tool))
		}
	}
	return warnings
}

// runAll takes the hooks that match to their outcomes, and returns the first that refuses, if any.
// About holds the fields of its events that name the call. An error means that the run must stop.
func (r *Runner) runAll(ctx context.Context, about api.Event, in input) (refusal *state.HookRun, err error) {
	s := r.Log.State
	for i, hook := range s.Settings.Hooks {
		if !matches(hook, in.On, in.Tool) {
			continue
		}
		// An outcome holds only for the command that gave it, and for the path that it was shown.
		key := hex.EncodeToString(state.Digest(fmt.Appendf(nil, "%d %s %q", i, hook.On, hook.Argv)))
		if in.On == api.BeforeTool {
			key = hex.EncodeToString(state.Digest([]byte(key + in.Path)))
		}
		run := newest(s.HookRuns(about.CallID), key)
		if run == nil || run.Result == nil && in.On == api.AtFinish { // there is no other way to finish
			if err := r.run(ctx, hook, key, about, in); err != nil {
				return nil, err
			}
			run = newest(s.HookRuns(about.CallID), key)
		}
		if in.On != api.AfterTool && (run.Result == nil || !run.Result.OK) {
			return run, nil
		}
	}
	return nil, nil
}

func newest(runs []*state.HookRun, key string) *state.HookRun {
	for _, run := range slices.Backward(runs) {
		if run.Key == key {
			return run
		}
	}
	return nil
}

func (r *Runner) run(ctx context.Context, hook api.Hook, key string, event api.Event, in input) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	s := r.Log.State
	in.RunID, in.Agent, in.Workspace, in.Mode = r.Log.RunID, s.Setup.Agent, r.Workspace.Dir(), cmp.Or(s.Settings.Policy.Mode, tool.WorkspaceMode)
	stdin, err := plainjson.Marshal(in)
	if err != nil {
		return err
	}
	endCheckpoint, unsaved := r.Checkpoint(ctx)
	if ctx.Err() != nil {
		endCheckpoint()
		return context.Cause(ctx)
	}
	event.Type, event.Hook, event.Summary = api.HookStarted, hook.On, r.Redact(command.Quote(hook.Argv))
	r.Log.EmitWith(event, state.Private{HookKey: key})
	if err := cmp.Or(r.Log.Commit(), r.Log.CheckLease()); err != nil {
		endCheckpoint()
		return err
	}
	var result tool.Result
	if unsaved != nil {
		result = tool.Result{Error: &tool.Error{Code: tool.NotExecuted, Message: "was not run"}, Content: unsaved.Error()}
	} else {
		failpoint.Before(failpoint.Hook)
		result = r.Workspace.RunHook(ctx, hook.Argv, string(stdin)+"\n", timeoutOf(hook), s.Setup.HookScripts)
		failpoint.After(failpoint.Hook)
	}
	endCheckpoint()
	if ctx.Err() != nil && !result.OK {
		return context.Cause(ctx) // it has no outcome, as after a crash
	}
	result.Content, result.Data = r.Redact(strings.TrimSpace(result.Content)), nil
	event.Type, event.Result = api.HookCompleted, &result
	r.Log.Emit(event)
	return nil
}

func timeoutOf(hook api.Hook) time.Duration {
	if hook.On == api.AtFinish {
		return cmp.Or(hook.Timeout, finishTimeout)
	}
	return cmp.Or(hook.Timeout, toolTimeout)
}

// headline names a hook for the model, and says how it ended.
func headline(run *state.HookRun) string {
	ending := "passed"
	if run.Result == nil {
		ending = "was cut off when the run was interrupted"
	} else if !run.Result.OK {
		ending = run.Result.Error.Message
	}
	return fmt.Sprintf("the user's %s hook (%.120s) %s", run.On, run.Summary, ending)
}
