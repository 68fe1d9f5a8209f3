package toolcall

import (
	"context"
	"encoding/hex"
	"fmt"
	"strings"

	"github.com/rssrun/rssrun/host/api"
	"github.com/rssrun/rssrun/host/internal/fault"
	"github.com/rssrun/rssrun/host/internal/state"
	"github.com/rssrun/rssrun/host/internal/wire"
	"github.com/rssrun/rssrun/tool"
)

// authorize returns nil if the action may run, the model's refusal as a
// [*tool.Error], or else why the run must stop.
func (r *Runner) authorize(ctx context.Context, c *state.Call, action *tool.Action) error {
	spec, _ := r.spec(c)
	verdict, refusal := r.Workspace.Policy().Judge(r.Workspace.Dir(), spec, action)
	if verdict == tool.Deny {
		return refusal
	}
	return r.approve(ctx, c, action, verdict, scopeOf(spec, action))
}

// approve is authorize for an action that the policy allows or asks about.
func (r *Runner) approve(ctx context.Context, c *state.Call, action *tool.Action, verdict tool.Verdict, scope string) error {
	if c.Approval != nil && c.Approval.Decision == api.Refuse {
		return userRefusal(c.Approval.Reason)
	}
	if verdict == tool.Allow || r.Log.State.Granted[scope] && c.Approval == nil {
		return nil
	}

	// A yes holds only for what was shown, and the workspace may have changed since.
	request := r.describeAction(c, api.ApprovalRequested, action)
	request.Arguments, request.Input = Meant(ctx, r.Workspace.Tools, c.Name, c.Arguments), r.hider(c)(state.ValidText(action.Input))
	if a := c.Approval; a == nil || a.Request.Summary != request.Summary || a.Request.Diff != request.Diff || a.Scope != scope {
		r.Log.EmitWith(request, state.Private{Scope: scope})
	}
	if c.Approval.Decision == "" {
		decision, err := r.ask(ctx, c.Approval.Request)
		if err != nil {
			return err
		}
		r.Log.Emit(state.Decided(&c.Approval.Request, decision, r.Redactor))
	}
	if c.Approval.Decision == api.Refuse {
		return userRefusal(c.Approval.Reason)
	}
	return nil
}

func userRefusal(reason string) error {
	if reason != "" {
		return tool.Errorf(tool.PermissionDenied, "the user said no to this call. Go by what they added: %s", reason)
	}
	return tool.Errorf(tool.PermissionDenied, "the user said no to this call; do not try to reach the same end another way")
}

func (r *Runner) ask(ctx context.Context, request api.Event) (api.Decision, error) {
	oneLine := strings.ReplaceAll(request.Summary, "\n", `\n`) // so that a command's lines cannot pass for ours
	waiting := fault.New(api.CodeApproval, "%s waits for approval: %.200s", request.Name, oneLine)
	if r.Approver == nil {
		return "", fault.Suspend(waiting)
	}
	if err := r.Log.Commit(); err != nil {
		return "", err
	}
	decision, err := fault.Contain(ctx, "the approver", fault.Grace, func() (api.Decision, error) { return r.Approver(ctx, request) })
	switch {
	case ctx.Err() != nil:
		return "", context.Cause(ctx)
	case err != nil:
		waiting.Message += fmt.Sprintf(" (%v)", err)
		return "", fault.Suspend(waiting)
	case !decision.Valid():
		return "", fault.Suspend(waiting)
	}
	return decision, nil
}

// scopeOf names the calls that an [api.ApproveForRun] of this one covers.
func scopeOf(spec tool.Spec, action *tool.Action) string {
	switch {
	case spec.Name == wire.HTTPFetch.Name:
		methodAndPath, _, _ := strings.Cut(action.Summary, "?")
		return spec.Name + " " + methodAndPath
	case action.Command != "":
		return spec.Name + " line " + hex.EncodeToString(state.Digest([]byte(action.Summary+"\x00"+action.Command+"\x00"+action.Input)))
	case spec.ArgvArgument != "": // an embedder's Summary need not show the command
		return fmt.Sprintf("%s argv %x", spec.Name, state.Digest(fmt.Appendf(nil, "%q %q %q", action.Argv, action.Summary, action.Input)))
	case action.Argv != nil || spec.Name == "process":
		return spec.Name + " " + hex.EncodeToString(state.Digest([]byte(action.Summary+"\x00"+action.Input)))
	case spec.Name == "write_file" || spec.Name == "patch":
		return "edit " + state.ValidText(action.Path)
	default:
		return spec.Name + " " + state.ValidText(action.Path)
	}
}
