package children

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/rssrun/rssrun/host/api"
	"github.com/rssrun/rssrun/host/internal/fault"
	"github.com/rssrun/rssrun/host/internal/model"
	"github.com/rssrun/rssrun/host/internal/state"
	"github.com/rssrun/rssrun/host/internal/wire"
	"github.com/rssrun/rssrun/tool"
)

const (
	// MaxDepth allows children and grandchildren.
	MaxDepth        = 2
	maxOpenChildren = 1000 // spawned, and not yet waited for
	childTurns      = 64
)

// Spawn is agent.spawn. It only journals the child, which starts once that is durable: see [Supervisor.StartOpen].
func (s *Supervisor) Spawn(ctx context.Context, request *wire.SpawnRequest) (reply wire.SpawnReply, err error) {
	run, spec := s.Log.State, state.ChildSpec{
		Program: cmp.Or(request.Program, "builtin:task"), Input: state.OrNil(request.Input), OutputSchema: state.OrNil(request.OutputSchema),
		Model: request.Model, Tools: request.Tools, Paths: request.Paths, ReadOnly: request.ReadOnly, Draft: request.Draft, Shared: request.Parts == 0,
		Allowance: state.Allowance{Turns: request.MaxTurns, ToolCalls: request.MaxToolCalls, Tokens: request.MaxTokens, Cost: request.MaxCost},
	}
	switch {
	case run.Depth() >= MaxDepth:
		return reply, fault.New(wire.TooLarge, "agents can be nested %d deep at most", MaxDepth)
	case len(run.OpenChildren()) >= maxOpenChildren:
		return reply, fault.New(wire.TooLarge, "%d agents are open already: wait for one first", maxOpenChildren)
	case spec.Draft && run.Settings.Workspace == "":
		return reply, fault.New(wire.BadRequest, "the run has no workspace to make a draft of")
	case strings.TrimSpace(request.Prompt) == "" || len(spec.Model) > model.MaxName:
		return reply, fault.New(wire.BadRequest, "an agent needs a prompt, and a model name of up to %d bytes", model.MaxName)
	}
	if spec.OutputSchema != nil {
		if _, err := s.Schemas.Compile(spec.OutputSchema); err != nil {
			return reply, err
		}
	}
	program, err := s.Driver.Program(ctx, spec.Program)
	if err == nil {
		err = s.narrow(&spec)
	}
	if err == nil {
		spec.Allowance, err = s.allow(spec.Allowance, request.Parts)
	}
	if ctx.Err() != nil {
		return reply, context.Cause(ctx)
	} else if err != nil {
		return reply, err
	}
	name, prompt := fmt.Sprintf("a%d", len(run.Children)+1), s.Redactor.Known(request.Prompt)
	s.Log.EmitWith(api.Event{
		Type: api.AgentSpawned, Agent: name, Child: s.childID(name), Program: program.Digest, Name: spec.Program, Prompt: prompt, CallID: run.ServedCall(prompt),
	}, state.Private{Spawn: &spec})
	return wire.SpawnReply{Agent: name}, nil
}

// narrow settles the child's tools and paths, within the parent's.
func (s *Supervisor) narrow(spec *state.ChildSpec) error {
	for i, path := range spec.Paths {
		resolved, ok := s.Workspace.Delegable(path)
		if !ok {
			return fault.New(tool.PathDenied, "this run cannot give an agent %.200q", path)
		}
		spec.Paths[i] = resolved
	}
	if len(spec.Paths) == 0 {
		spec.Paths = s.Log.State.Settings.Paths
	}
	for _, name := range spec.Tools {
		if _, known := s.Log.State.Spec(name); !known {
			return fault.New(tool.UnknownTool, "the run has no tool called %.80q", name)
		}
	}
	granted := []string{}
	for _, candidate := range s.Log.State.Setup.Tools {
		// The child's own policy refuses commands unless its sandbox is read-only.
		mayOnlyRead := candidate.ReadOnly || candidate.Name == "terminal" || candidate.Name == "process"
		if (spec.Tools == nil || slices.Contains(spec.Tools, candidate.Name)) && (mayOnlyRead || !spec.ReadOnly) {
			granted = append(granted, candidate.Name)
		}
	}
	spec.Tools = granted
	return nil
}

// allow settles a child's limits, in which zero is none but the parent's. With parts, they are to be set aside: what
// is asked for, as far as it is there, or else one of so many parts of what is left.
func (s *Supervisor) allow(asked state.Allowance, parts int) (state.Allowance, error) {
	if min(asked.Turns, asked.ToolCalls, asked.Tokens, parts) < 0 || asked.Cost < 0 {
		return asked, fault.New(wire.BadRequest, "a limit cannot be negative")
	}
	granted, enough := asked, true
	if parts > 0 {
		limits, used := s.Log.State.Settings.Limits, s.Log.Budget().Committed()
		granted = state.Allowance{
			Turns:     portion(asked.Turns, limits.MaxTurns, used.Turns, parts, &enough),
			ToolCalls: portion(asked.ToolCalls, limits.MaxToolCalls, used.ToolCalls, parts, &enough),
			Tokens:    portion(asked.Tokens, limits.MaxTokens, used.Tokens, parts, &enough),
			Cost:      portion(asked.Cost, limits.MaxCost, used.Cost, parts, &enough),
		}
	}
	if !enough {
		return granted, fault.New(wire.TooLarge, "too little is left of the run's budgets to share with an agent")
	}
	if asked.Turns == 0 {
		granted.Turns = tighter(granted.Turns, childTurns)
	}
	return granted, nil
}

// tighter returns the lower of two limits, of which zero or less is none.
func tighter[T int | float64](a, b T) T {
	if a > 0 && (b <= 0 || a < b) {
		return a
	}
	return b
}

func portion[T int | float64](asked, limit, used T, parts int, enough *bool) T {
	if limit <= 0 {
		return asked
	}
	granted := min(cmp.Or(asked, (limit-used)/T(parts)), limit-used)
	*enough = *enough && granted > 0
	return granted
}
