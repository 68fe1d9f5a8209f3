package host

import (
	"encoding/json"
	"errors"
	"slices"

	"github.com/rssrun/rssrun/host/internal/textcall"
	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/tool"
)

const maxDefinedTools = 64

// offer lists the host's tools in the registry's order, and then the loop's own.
// It leaves out those that the policy always refuses, which a resume can change.
func (r *Run) offer(asked *modelRequest) (tools []provider.ToolDefinition, err error) {
	for _, name := range asked.Tools {
		if _, known := r.tools.registry.Spec(name); !known {
			return nil, errorf(tool.UnknownTool, "the run has no tool called %.80q", name)
		}
	}
	for _, spec := range r.tools.registry.Specs() {
		if asked.wants(spec.Name) && r.policyRefusal(spec.Name) == nil {
			tools = append(tools, provider.ToolDefinition{Name: spec.Name, Description: spec.Description, Schema: spec.Schema})
		}
	}
	if len(asked.Define) > maxDefinedTools {
		return nil, errorf(codeTooLarge, "a loop can define %d tools at most", maxDefinedTools)
	}
	for i := range asked.Define {
		defined := &asked.Define[i]
		if given(defined.Schema) == nil {
			defined.Schema = json.RawMessage(`{"type":"object","properties":{}}`)
		}
		if err := tool.CheckName(defined.Name); err != nil {
			return nil, errorf(codeBadRequest, "%v", err)
		}
		if _, taken := findTool(tools, defined.Name); taken {
			return nil, errorf(codeBadRequest, "two tools are called %s", defined.Name)
		}
		if _, err := r.compileSchema(defined.Schema); err != nil {
			return nil, errorf(codeBadRequest, "tool %s: %v", defined.Name, err)
		}
		tools = append(tools, *defined)
	}
	return tools, nil
}

func (m *modelRequest) wants(name string) bool {
	return m.Tools == nil || slices.Contains(m.Tools, name)
}

// isTextCall reports whether an answer is a call written as text, even to a tool that the policy hides.
func (r *Run) isTextCall(answer string, asked *modelRequest) bool {
	tools := slices.Clone(asked.Define)
	for _, spec := range r.tools.registry.Specs() {
		if asked.wants(spec.Name) {
			tools = append(tools, provider.ToolDefinition{Name: spec.Name})
		}
	}
	return asked.ToolChoice != "none" && textcall.In(answer, tools)
}

// policyRefusal says why no call to one of the host's tools can run, or is nil.
func (r *Run) policyRefusal(name string) *tool.Error {
	spec, known := r.tools.registry.Spec(name)
	if !known {
		return nil
	}
	refusal, _ := errors.AsType[*tool.Error](r.state.settings.Policy.Admit(spec))
	return refusal
}
