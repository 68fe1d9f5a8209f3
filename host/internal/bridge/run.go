package bridge

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"strings"

	"github.com/rssrun/rssrun/host/api"
	"github.com/rssrun/rssrun/host/internal/children"
	"github.com/rssrun/rssrun/host/internal/fault"
	"github.com/rssrun/rssrun/host/internal/state"
	"github.com/rssrun/rssrun/host/internal/toolcall"
	"github.com/rssrun/rssrun/host/internal/wire"
)

func (b *Bridge) describeRun(context.Context, *wire.ContextRequest) (wire.Context, error) {
	s := b.Log.State
	limits := s.Settings.Limits
	return wire.Context{
		Prompt: s.Prompt, Input: s.Setup.Input, OutputSchema: s.Setup.OutputSchema,
		Instructions: s.Setup.Instructions, Skills: append([]wire.Skill{}, s.Setup.Skills...),
		Workspace: b.Workspace.Dir(), Platform: runtime.GOOS, Environment: s.Setup.Environment,
		Model: s.Settings.Model, Tools: s.Setup.Tools, CanSpawn: s.Depth() < children.MaxDepth,
		Limits: wire.Limits{
			MaxTurns: max(limits.MaxTurns, 0), MaxToolCalls: max(limits.MaxToolCalls, 0), MaxTokens: limits.MaxTokens,
			MaxToolOutputBytes: limits.MaxToolOutputBytes, ContextWindow: s.Window(),
		},
	}, nil
}

func (b *Bridge) finish(ctx context.Context, request *wire.FinishRequest) (reply wire.Empty, err error) {
	last := api.Event{Type: api.RunCompleted, Text: b.Log.State.Answer, Value: state.OrNil(request.Value)}
	if request.Text != nil {
		last.Text = *request.Text
	}
	if failure := request.Error; failure != nil {
		last.Type = api.RunFailed
		last.Error = fault.New(cmp.Or(failure.Code, api.CodeGuestError), "%.4000s", cmp.Or(failure.Message, "the loop gave up"))
		// Exit statuses follow the code, so a loop cannot pass its failure off as the host's doing.
		if code := last.Error.Code; last.Error.IsLimit() || code == api.CodeCancelled || code == api.CodeDeadline || len(code) > 64 {
			last.Error.Code = api.CodeGuestError
		}
	} else if err := b.Tools.CheckFinish(ctx, last.Text, last.Value, true); err != nil {
		return reply, err
	}
	return reply, &fault.Ending{Event: last}
}

func (b *Bridge) emit(_ context.Context, request *wire.EmitRequest) (reply wire.Empty, err error) {
	const maxName, maxValue = 128, 1 << 20
	if strings.TrimSpace(request.Name) == "" || len(request.Name) > maxName {
		return reply, fault.New(wire.BadRequest, "an event needs a name of up to %d bytes", maxName)
	}
	if len(request.Value) > maxValue {
		return reply, fault.New(wire.TooLarge, "an event's value may be %d bytes at most: use artifact.put", maxValue)
	}
	b.Log.Emit(api.Event{Type: api.GuestEvent, Name: request.Name, Value: state.OrNil(request.Value)})
	return reply, nil
}

func (b *Bridge) findInstructions(ctx context.Context, request *wire.InstructionsRequest) (wire.InstructionsReply, error) {
	target := request.Path
	if c := b.Log.State.Open[request.Call]; c != nil {
		target = toolcall.PathIn(toolcall.Meant(ctx, b.Workspace.Tools, c.Name, c.Arguments))
	}
	found, warnings := b.Workspace.FolderRules(ctx, target, b.Log.State.Setup.RuleFiles)
	if len(warnings) > 0 {
		b.Log.Emit(api.Event{Type: api.GuestCheckpoint, Warnings: warnings})
	}
	found = slices.DeleteFunc(found, func(file wire.Instructions) bool { return slices.Contains(request.Skip, file.Path) })
	return wire.InstructionsReply{Instructions: append([]wire.Instructions{}, found...)}, nil
}
