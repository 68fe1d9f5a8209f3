package model

import (
	"encoding/json"
	"errors"
	"slices"

	"github.com/rssrun/rssrun/host/internal/fault"
	"github.com/rssrun/rssrun/host/internal/state"
	"github.com/rssrun/rssrun/host/internal/textcall"
	"github.com/rssrun/rssrun/host/internal/wire"
	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/tool"
)

const maxDefinedTools = 64

// offer lists the host's tools in the registry's order, and then the loop's own.
// It leaves out those that the policy always refuses, which a resume can change.
func (c *Caller) offer(asked *wire.ModelRequest) (tools []provider.ToolDefinition, err error) {
	for _, name := range asked.Tools {
		if _, known := c.Tools.Spec(name); !known {
			return nil, fault.New(tool.UnknownTool, "the run has no tool called %.80q", name)
		}
	}
	for _, spec := range c.Tools.Specs() {
		if wants(asked, spec.Name) && c.policyRefusal(spec.Name) == nil {
			tools = append(tools, provider.ToolDefinition{Name: spec.Name, Description: spec.Description, Schema: spec.Schema})
		}
	}
	if len(asked.Define) > maxDefinedTools {
		return nil, fault.New(wire.TooLarge, "a loop can define %d tools at most", maxDefinedTools)
	}
	for i := range asked.Define {
		defined := &asked.Define[i]
		if state.OrNil(defined.Schema) == nil {
			defined.Schema = json.RawMessage(`{"type":"object","properties":{}}`)
		}
		if err := tool.CheckName(defined.Name); err != nil {
			return nil, fault.New(wire.BadRequest, "%v", err)
		}
		if _, taken := findTool(tools, defined.Name); taken {
			return nil, fault.New(wire.BadRequest, "two tools are called %s", defined.Name)
		}
		if _, err := c.Schemas.Compile(defined.Schema); err != nil {
			return nil, fault.New(wire.BadRequest, "tool %s: %v", defined.Name, err)
		}
		tools = append(tools, *defined)
	}
	return tools, nil
}

func wants(m *wire.ModelRequest, name string) bool {
	return m.Tools == nil || slices.Contains(m.Tools, name)
}

// isTextCall reports whether an answer is a call written as text, even to a tool that the policy hides.
func (c *Caller) isTextCall(answer string, asked *wire.ModelRequest) bool {
	tools := slices.Clone(asked.Define)
	for _, spec := range c.Tools.Specs() {
		if wants(asked, spec.Name) {
			tools = append(tools, provider.ToolDefinition{Name: spec.Name})
		}
	}
	return asked.ToolChoice != "none" && textcall.In(answer, tools)
}

// policyRefusal says why no call to one of the host's tools can run, or is nil.
func (c *Caller) policyRefusal(name string) *tool.Error {
	spec, known := c.Tools.Spec(name)
	if !known {
		return nil
	}
	refusal, _ := errors.AsType[*tool.Error](c.Log.State.Settings.Policy.Admit(spec))
	return refusal
}

func findTool(tools []provider.ToolDefinition, name string) (provider.ToolDefinition, bool) {
	for _, candidate := range tools {
		if candidate.Name == name {
			return candidate, true
		}
	}
	return provider.ToolDefinition{}, false
}
