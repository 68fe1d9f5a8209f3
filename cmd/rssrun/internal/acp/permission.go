package acp

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/rssrun/rssrun/cmd/rssrun/internal/conversation"
	"github.com/rssrun/rssrun/host"
)

// option is a choice whose id is the decision that it stands for.
func option(decision host.Decision, kind sdk.PermissionOptionKind, name string) sdk.PermissionOption {
	return sdk.PermissionOption{OptionId: sdk.PermissionOptionId(decision), Kind: kind, Name: name}
}

func (t *turn) approveCall(ctx context.Context, request host.Event) (host.Decision, error) {
	if err := t.catchUp(ctx); err != nil {
		return "", err
	}
	if request.Question != nil {
		return t.answerQuestion(ctx, request)
	}
	options := []sdk.PermissionOption{
		option(host.ApproveOnce, sdk.PermissionOptionKindAllowOnce, "Allow"),
		option(host.ApproveForRun, sdk.PermissionOptionKindAllowAlways, "Allow this for the conversation"),
		option(host.Refuse, sdk.PermissionOptionKindRejectOnce, "Deny"),
	}
	if request.RunID == t.run.ID() && request.Name != host.LoopApproval {
		return t.ask(ctx, t.transcript.question(request), options)
	}
	c := newCall(request, t.transcript.workFolder())
	c.describe(request)
	if request.RunID != t.run.ID() {
		c.title = "an agent asks: " + c.title
	}
	return t.askAside(ctx, c, options)
}

func (t *turn) approveHost(ctx context.Context, request host.NetworkRequest) (host.Decision, error) {
	if err := t.catchUp(ctx); err != nil {
		return "", err
	}
	c := &call{id: callID(request.RunID, "host-"+rand.Text()), name: hostRequest, title: "Let a command reach " + request.Host}
	return t.askAside(ctx, c, []sdk.PermissionOption{
		option(host.ApproveOnce, sdk.PermissionOptionKindAllowOnce, "Allow"),
		option(host.ApproveForRun, sdk.PermissionOptionKindAllowAlways, "Allow for the conversation"),
		option(conversation.ApproveForWorkspace, sdk.PermissionOptionKindAllowAlways, "Always allow in this workspace"),
		option(host.Refuse, sdk.PermissionOptionKindRejectOnce, "Deny"),
	})
}

// askAside asks about something that is not among the run's own calls, so that no event will close it.
func (t *turn) askAside(ctx context.Context, c *call, options []sdk.PermissionOption) (host.Decision, error) {
	t.editor.send(c.start())
	decision, err := t.ask(ctx, c.question(), options)
	status := sdk.ToolCallStatusCompleted
	if err != nil || decision == host.Refuse {
		status = sdk.ToolCallStatusFailed
	}
	t.editor.send(c.update(status))
	return decision, err
}

func (t *turn) ask(ctx context.Context, about sdk.ToolCallUpdate, options []sdk.PermissionOption) (host.Decision, error) {
	answer, err := t.editor.conn.RequestPermission(ctx, sdk.RequestPermissionRequest{SessionId: t.editor.session, ToolCall: about, Options: options})
	selected := answer.Outcome.Selected
	switch {
	case err == nil && selected != nil:
		if !slices.ContainsFunc(options, func(o sdk.PermissionOption) bool { return o.OptionId == selected.OptionId }) {
			return "", errors.New("the editor chose an option that was not offered")
		}
		return host.Decision(selected.OptionId), nil
	case t.editor.isGone(): // the host is about to suspend the run, which must not take this for a no
	case err != nil:
		return "", fmt.Errorf("the editor did not ask for permission: %w", err)
	default:
		t.run.Stop()
	}
	<-ctx.Done()
	return "", ctx.Err()
}
