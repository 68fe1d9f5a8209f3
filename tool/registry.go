package tool

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/rssrun/rssrun/internal/schema"
)

// A Registry is the fixed set of tools of one run.
type Registry struct {
	specs []Spec
	tools map[string]registered
}

type registered struct {
	Tool
	schema *schema.Schema
}

// NewRegistry checks the tools and freezes them in the order given. It fails
// on a name that is invalid or repeated, a missing Prepare, a schema that does not
// compile, or a PathArgument or ArgvArgument that the schema does not list.
func NewRegistry(tools ...Tool) (*Registry, error) {
	registry := &Registry{tools: make(map[string]registered, len(tools))}
	for _, tool := range tools {
		if err := CheckName(tool.Name); err != nil {
			return nil, err
		}
		if _, taken := registry.tools[tool.Name]; taken {
			return nil, fmt.Errorf("two tools are called %s", tool.Name)
		}
		if tool.Prepare == nil {
			return nil, fmt.Errorf("tool %s has no Prepare function", tool.Name)
		}
		compiled, err := schema.Compile(tool.Schema)
		if err != nil {
			return nil, fmt.Errorf("tool %s: %w", tool.Name, err)
		}
		if err := tool.checkTargets(); err != nil {
			return nil, err
		}
		// Marshalling copies and compacts, so the spec is the same after a trip through the journal.
		if tool.Schema, err = json.Marshal(tool.Schema); err != nil {
			return nil, fmt.Errorf("tool %s: %w", tool.Name, err)
		}
		registry.specs = append(registry.specs, tool.Spec)
		registry.tools[tool.Name] = registered{tool, compiled}
	}
	return registry, nil
}

// CheckName refuses a name that some provider would.
func CheckName(name string) error {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
	if name == "" || len(name) > 64 || strings.Trim(name, allowed) != "" {
		return fmt.Errorf("tool name %.80q must be 1 to 64 letters, digits, _ or -", name)
	}
	return nil
}

// Specs lists the tools in order. Do not change the result.
func (r *Registry) Specs() []Spec { return r.specs }

// Spec finds a tool by name.
func (r *Registry) Spec(name string) (Spec, bool) {
	tool, ok := r.tools[name]
	return tool.Spec, ok
}

// Instructions returns the [Tool.Instructions] of each [Spec.Source] that has any.
func (r *Registry) Instructions() map[string]string {
	instructions := map[string]string{}
	for _, spec := range r.specs {
		if text := r.tools[spec.Name].Instructions; text != "" && spec.Source != "" {
			instructions[spec.Source] = cmp.Or(instructions[spec.Source], text)
		}
	}
	return instructions
}

// Arguments returns what a tool gets for the arguments that a model sent. A value
// of the wrong type that has one plain meaning, such as "2" for an integer, is
// converted, and a null or a placeholder that an optional field does not accept is
// left out. It fails with [UnknownTool], or with [InvalidArguments] if they still miss the schema.
func (r *Registry) Arguments(ctx context.Context, name string, sent json.RawMessage) (json.RawMessage, error) {
	tool, ok := r.tools[name]
	if !ok {
		names := make([]string, len(r.specs))
		for i, spec := range r.specs {
			names[i] = spec.Name
		}
		return nil, Errorf(UnknownTool, "there is no tool called %.80q; use one of: %s", name, strings.Join(names, ", "))
	}
	meant, err := tool.schema.Coerce(ctx, sent)
	if err != nil && tool.Repair != nil {
		meant, err = tool.schema.Coerce(ctx, tool.Repair(meant))
	}
	if err != nil {
		return nil, Errorf(InvalidArguments, "%s was not run, because of its arguments: %v", name, err)
	}
	return meant, nil
}

// Prepare checks the name and the arguments, and only then asks the tool.
func (r *Registry) Prepare(ctx context.Context, name string, call Call) (_ *Action, err error) {
	if call.Arguments, err = r.Arguments(ctx, name, call.Arguments); err != nil {
		return nil, err
	}
	tool := r.tools[name]
	action, err := tool.Prepare(ctx, call)
	if err != nil {
		return nil, err
	}
	return action, tool.fillTargets(action, call.Arguments)
}

// Recover asks a tool what became of a call that a crash cut off: see [Tool.Recover].
func (r *Registry) Recover(ctx context.Context, name, intent string) (result *Result, untouched bool) {
	if settle := r.tools[name].Recover; settle != nil {
		return settle(ctx, intent)
	}
	return nil, false
}

// Restore gives a run's kept specs today's implementations, so that the model
// sees the same tools after an upgrade. One that is gone is marked so, and refuses its calls.
func Restore(specs []Spec, available []Tool) []Tool {
	tools := make([]Tool, len(specs))
	for i, spec := range specs {
		tools[i] = Tool{Spec: spec, Prepare: func(context.Context, Call) (*Action, error) {
			return nil, Errorf(UnknownTool, "%s is no longer available", spec.Name)
		}}
		tools[i].Gone = true
		for _, tool := range available {
			if tool.Name == spec.Name {
				tools[i] = tool
				tools[i].Spec, tools[i].ReadOnly = spec, spec.ReadOnly && tool.ReadOnly
				tools[i].ReadOnlySandbox = tool.ReadOnlySandbox
				tools[i].PathArgument, tools[i].ArgvArgument = tool.PathArgument, tool.ArgvArgument
			}
		}
	}
	return tools
}
