package openai

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rssrun/rssrun/provider"
)

const (
	// maxTools is the most that OpenAI, Azure and Groq take in one request.
	maxTools = 128
	// The built-in tools lead the list, and the loop's own end it. It has few as
	// a rule, and never more than maxLoopTools.
	essentialTools = 16
	maxLoopTools   = 64

	maxNamedTools = 40
)

// limitTools returns a request that has no more tools than servers take. If it
// leaves some out, it warns of that in the model's first answer on the thread.
// The choice stays the same from turn to turn, as the prompt cache needs.
func limitTools(request *provider.Request, origin string) (limited *provider.Request, warnings []string) {
	tools := request.Tools
	if len(tools) <= maxTools {
		return request, nil
	}
	history, used := provider.OutlineOf(request.Messages), map[string]bool{}
	for _, name := range history.Called {
		used[name] = true
	}
	kept := make(map[int]bool, maxTools)
	for _, wanted := range []func(at int) bool{
		func(at int) bool { return at < essentialTools || at >= len(tools)-essentialTools },
		func(at int) bool { return used[tools[at].Name] },
		func(at int) bool { return at >= len(tools)-maxLoopTools },
		func(int) bool { return true },
	} {
		for at := range tools {
			if len(kept) < maxTools && wanted(at) {
				kept[at] = true
			}
		}
	}
	limited = new(*request)
	limited.Tools = make([]provider.ToolDefinition, 0, maxTools)
	var omitted []string
	for at, tool := range tools {
		if kept[at] {
			limited.Tools = append(limited.Tools, tool)
		} else {
			omitted = append(omitted, tool.Name)
		}
	}
	if slices.Contains(history.Origins, origin) {
		return limited, nil
	}
	if more := len(omitted) - maxNamedTools; more > 0 {
		omitted = append(slices.Clip(omitted[:maxNamedTools]), fmt.Sprintf("and %d more", more))
	}
	return limited, []string{fmt.Sprintf("Chat Completions takes at most %d tools, so the model is not shown %d of the run's %d: %s; give the run fewer, or use another protocol",
		maxTools, len(tools)-maxTools, len(tools), strings.Join(omitted, ", "))}
}
