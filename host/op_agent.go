package host

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/rssrun/rssrun/fsconfine"
	"github.com/rssrun/rssrun/programcache"
	"github.com/rssrun/rssrun/tool"
)

const (
	maxAgentDepth   = 2  // children and grandchildren
	maxOpenChildren = 16 // spawned, and not yet waited for
	childTurns      = 64
)

// A childSpec is what a loop asks of a child. The journal keeps it as it was granted.
type childSpec struct {
	Program      string          `json:"program,omitempty"`
	Prompt       string          `json:"prompt,omitempty"`
	Input        json.RawMessage `json:"input,omitempty"`
	OutputSchema json.RawMessage `json:"output_schema,omitempty"`
	Model        string          `json:"model,omitempty"`
	Tools        []string        `json:"tools"`
	Paths        []string        `json:"paths,omitempty"`
	ReadOnly     bool            `json:"read_only,omitempty"`
	allowance
}

type spawnRequest struct {
	header
	childSpec
	Parts int `json:"parts"`
}

// spawn only journals the child. It starts once that is durable: see tendChildren.
func (r *Run) spawn(ctx context.Context, request *spawnRequest) (reply, error) {
	s, spec := r.state, request.childSpec
	spec.Program, spec.Input, spec.OutputSchema = cmp.Or(spec.Program, "builtin:task"), given(spec.Input), given(spec.OutputSchema)
	switch {
	case s.depth() >= maxAgentDepth:
		return nil, errorf(codeTooLarge, "agents can be nested %d deep at most", maxAgentDepth)
	case len(s.openChildren()) >= maxOpenChildren:
		return nil, errorf(codeTooLarge, "%d agents are open already: wait for one first", maxOpenChildren)
	case strings.TrimSpace(spec.Prompt) == "" || len(spec.Model) > maxModelName:
		return nil, errorf(codeBadRequest, "an agent needs a prompt, and a model name of up to %d bytes", maxModelName)
	}
	if spec.OutputSchema != nil {
		if _, err := r.compileSchema(spec.OutputSchema); err != nil {
			return nil, err
		}
	}
	program, err := r.childProgram(ctx, spec.Program)
	if err == nil {
		err = r.narrow(&spec)
	}
	if err == nil {
		spec.allowance, err = s.share(spec.allowance, cmp.Or(request.Parts, 2))
	}
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	} else if err != nil {
		return nil, err
	}
	name, prompt := fmt.Sprintf("a%d", len(s.children)+1), r.redactor.String(spec.Prompt)
	spec.Prompt = ""
	r.emitWith(Event{Type: AgentSpawned, Agent: name, Child: r.childID(name), Program: program.Digest, Name: spec.Program, Prompt: prompt}, private{Spawn: &spec})
	return reply{"agent": name}, nil
}

// childProgram never takes a path: a loop may only name what its user has admitted.
func (r *Run) childProgram(ctx context.Context, name string) (*programcache.Program, error) {
	if program := r.programs[name]; program != nil {
		return program, nil
	}
	if name == "self" {
		return r.program, nil
	}
	if !strings.HasPrefix(name, "builtin:") {
		return nil, errorf(codeNotFound, `there is no program %.80q: use "self", builtin:NAME, or a name that the user has given one`, name)
	}
	program, err := r.host.programs.Load(ctx, name)
	if err != nil {
		return nil, errorf(codeNotFound, "%.200s", err.Error())
	}
	return program, nil
}

// narrow settles the child's tools and paths, within the parent's.
func (r *Run) narrow(spec *childSpec) error {
	for i, path := range spec.Paths {
		resolved, err := r.tools.root.Resolve(path)
		if err == nil {
			err = r.tools.root.Guard(resolved, fsconfine.Read)
		}
		if err != nil || !withinPaths(resolved, r.state.settings.Paths) {
			return errorf(tool.PathDenied, "this run cannot give an agent %.200q", path)
		}
		spec.Paths[i] = resolved
	}
	if len(spec.Paths) == 0 {
		spec.Paths = r.state.settings.Paths
	}
	for _, name := range spec.Tools {
		if _, known := r.state.spec(name); !known {
			return errorf(tool.UnknownTool, "the run has no tool called %.80q", name)
		}
	}
	granted := []string{}
	for _, candidate := range r.state.setup.Tools {
		if (spec.Tools == nil || slices.Contains(spec.Tools, candidate.Name)) && (candidate.ReadOnly || !spec.ReadOnly) {
			granted = append(granted, candidate.Name)
		}
	}
	spec.Tools = granted
	return nil
}

type waitRequest struct {
	header
	Agents []string `json:"agents"`
}

func (r *Run) waitForAgents(ctx context.Context, request *waitRequest) (reply, error) {
	var children []*child
	for _, name := range request.Agents {
		c := r.state.child(name)
		if c == nil || slices.Contains(children, c) {
			return nil, errorf(codeNotFound, "there is no agent %.80q, or it is named twice", name)
		}
		children = append(children, c)
	}
	if request.Agents == nil {
		children = slices.Concat(r.state.reaped, r.state.openChildren())
	}
	if err := r.reap(ctx, children); err != nil {
		return nil, err
	}
	results := make([]reply, len(children))
	for i, c := range children {
		outcome := c.outcome
		results[i] = reply{
			"agent": c.name, "ok": outcome.Error == nil, "text": outcome.Text, "value": outcome.Value, "error": outcome.Error,
			"turns": outcome.Turns, "tool_calls": outcome.ToolCalls, "usage": outcome.Usage,
		}
	}
	return reply{"results": results}, nil
}
