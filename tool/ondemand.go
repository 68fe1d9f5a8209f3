package tool

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// SearchTool is the name of the tool that a run gets when it keeps others back: see [Spec.OnDemand].
const SearchTool = "search_tools"

// A run sends all its tools unless those that could wait are over maxSentTools, or are
// over maxSentBytes and too many to name in a single search.
const (
	maxSentTools  = 30
	maxSentBytes  = 16 << 10
	maxFound      = 10
	maxIndexBytes = 3500
)

// LoadedKey is where a run remembers that the model has found or called a tool: see [Result.Remember].
func LoadedKey(name string) string { return "loaded tool " + name }

// HasOnDemand reports whether any of the tools is loaded on demand.
func HasOnDemand(specs []Spec) bool {
	return slices.ContainsFunc(specs, func(spec Spec) bool { return spec.OnDemand })
}

// PlanOnDemand settles a new run's tools. It adds [SearchTool] if many of those that the policy
// admits are [Spec.OnDemand], and otherwise clears that field. [ConnectSearch] must follow.
func PlanOnDemand(tools []Tool, policy Policy) []Tool {
	count, bytes := 0, 0
	for _, tool := range tools {
		if tool.OnDemand && policy.Admit(tool.Spec) == nil {
			count, bytes = count+1, bytes+len(tool.Name)+len(tool.Description)+len(tool.Schema)
		}
	}
	tools = slices.Clone(tools)
	many := count > maxSentTools || count > maxFound && bytes > maxSentBytes
	if many && !slices.ContainsFunc(tools, func(tool Tool) bool { return tool.Name == SearchTool }) {
		return append(tools, Tool{Spec: Spec{
			Name: SearchTool, ReadOnly: true,
			Description: "Find and load more tools, which you can then call. Use it before you conclude that you lack a tool. These can be loaded:",
			Schema: json.RawMessage(`{"type":"object","properties":{"query":{"type":"string","minLength":1,` +
				`"description":"Words for what you need to do, or the names of tools."}},"required":["query"]}`),
		}})
	}
	for i := range tools {
		tools[i].OnDemand = false
	}
	return tools
}

// ConnectSearch makes the [SearchTool] among a run's tools, if it needs one, search those that can be called.
func ConnectSearch(tools []Tool, policy Policy) {
	var waiting []Spec
	needed := false
	for _, tool := range tools {
		if needed = needed || tool.OnDemand; tool.OnDemand && !tool.Gone && policy.Admit(tool.Spec) == nil {
			waiting = append(waiting, tool.Spec)
		}
	}
	i := slices.IndexFunc(tools, func(tool Tool) bool { return tool.Name == SearchTool })
	if !needed || i < 0 {
		return
	}
	tools[i].Gone = false
	tools[i].Prepare = func(_ context.Context, call Call) (*Action, error) {
		var arguments struct{ Query string }
		if err := json.Unmarshal(call.Arguments, &arguments); err != nil {
			return nil, Errorf(InvalidArguments, "%v", err)
		}
		summary := strings.Join(strings.Fields(arguments.Query), " ")
		return &Action{Summary: summary, Run: func(context.Context) Result { return load(search(waiting, arguments.Query)) }}, nil
	}
}

func load(found, others []Spec) Result {
	if len(found) == 0 {
		return Success("No tool matches. Try other words, or a name from this tool's description.")
	}
	result := Success("These tools are now loaded, and you can call them:")
	result.Remember = map[string]string{}
	for _, spec := range found {
		result.Remember[LoadedKey(spec.Name)] = "found"
		result.Content += " " + spec.Name
	}
	if len(others) > 0 {
		result.Content += "\nThese match too. Search for one by its name to load it:"
	}
	for _, spec := range others[:min(len(others), maxFound)] {
		result.Content += " " + spec.Name
	}
	return result
}

// Index names the tools that are loaded on demand, a line for each source, in a bounded space that the sources share.
func Index(specs []Spec) string {
	var sources []string
	names := map[string][]string{}
	for _, spec := range specs {
		if !spec.OnDemand {
			continue
		}
		if names[spec.Source] == nil {
			sources = append(sources, spec.Source)
		}
		names[spec.Source] = append(names[spec.Source], spec.Name)
	}
	// The smallest go first, and leave the rest what they do not need.
	slices.SortStableFunc(sources, func(a, b string) int { return len(names[a]) - len(names[b]) })
	lines, room := make([]string, len(sources)), maxIndexBytes
	for i, source := range sources {
		lines[i] = indexLine(names[source], room/(len(sources)-i))
		room -= len(lines[i])
	}
	return strings.Join(lines, "\n")
}

// indexLine writes what the names share only once, as in mcp__notes__{read, save}.
func indexLine(names []string, room int) string {
	prefix := names[0]
	for _, name := range names {
		for !strings.HasPrefix(name, prefix) {
			prefix = prefix[:len(prefix)-1]
		}
	}
	if end := strings.LastIndex(prefix, "__"); end >= 0 {
		prefix = prefix[:end+2]
	} else {
		prefix = ""
	}
	var shown []string
	for i, name := range names {
		if room -= len(name) - len(prefix) + len(", "); room < len(prefix) {
			shown = append(shown, fmt.Sprintf("and %d more", len(names)-i))
			break
		}
		shown = append(shown, name[len(prefix):])
	}
	return prefix + "{" + strings.Join(shown, ", ") + "}"
}
