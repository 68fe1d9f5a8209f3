// Package textcall notices a tool call that a model wrote as text, as happens
// when its server does not parse the model's own call format.
package textcall

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/rssrun/rssrun/provider"
)

var (
	// markup is what opens a call in the chat templates of open models.
	markup = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)<[|｜]?(?:\w+[:｜])?(?:(?:tool|function)[_▁]?(?:calls?|use|code)|invoke name|function=|python_tag)` +
			`|\[TOOL_(?:CALLS|REQUEST)\]|\bto=functions\.`)
	})
	code = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("(?s)```.*?```|`[^`\n]*`") })
	// named are the forms with no markup of their own: an element called as the tool is, and ReAct's.
	named = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?m)^<([\w-]+)(?:>\s*(?:<\w+>|\{)| \w+=")|^Action: *([\w-]+)\s+Action Input:`)
	})
)

const (
	nameWithin  = 200 // how far after its markup a call names its tool, in bytes
	mostMatches = 16
)

// In reports whether an answer tries to call one of the tools. One that explains
// or quotes a call, and goes on in prose, does not.
func In(answer string, tools []provider.ToolDefinition) bool {
	if len(tools) == 0 {
		return false
	}
	answer = strings.TrimSpace(answer)
	last, whole := lastBlock(answer)
	return hasMarkup(answer, tools) || isJSONCall(last, tools) || isNamedCall(answer, tools) || whole && (hasMarkup(last, tools) || isFunctionCall(last, tools))
}

// lastBlock returns the fenced code, or else the lines of JSON, that the text
// ends with. Without either, it returns all of the text.
func lastBlock(text string) (block string, whole bool) {
	if body, fenced := strings.CutSuffix(text, "```"); fenced {
		if start := strings.LastIndex(body, "```"); start >= 0 {
			_, block, _ = strings.Cut(body[start:], "\n")
			return strings.TrimSpace(block), start == 0
		}
	}
	if start := max(strings.LastIndex(text, "\n{"), strings.LastIndex(text, "\n[")); start >= 0 && json.Valid([]byte(text[start:])) {
		return text[start+1:], false
	}
	return text, true
}

func hasMarkup(text string, tools []provider.ToolDefinition) bool {
	if !strings.ContainsAny(text, "<[=") {
		return false
	}
	text = code().ReplaceAllString(text, "``")
	return slices.ContainsFunc(markup().FindAllStringIndex(text, mostMatches), func(at []int) bool {
		next := text[at[1]:min(at[1]+nameWithin, len(text))]
		_, body, _ := strings.Cut(next, ">")
		if at[0] == 0 && !strings.HasPrefix(body, " ") {
			return true // even of a tool that is not there
		}
		return slices.ContainsFunc(tools, func(tool provider.ToolDefinition) bool { return names(next, tool.Name) })
	})
}

// names reports whether the name stands in the text as a call has it, and not as a word of prose.
func names(text, name string) bool {
	for _, before := range []string{`"`, "'", ">", "]", "\n", "."} {
		if strings.Contains(text, before+name) {
			return true
		}
	}
	return strings.HasPrefix(text, name)
}

func isNamedCall(text string, tools []provider.ToolDefinition) bool {
	if !strings.HasSuffix(text, ">") && !strings.HasSuffix(text, "}") {
		return false
	}
	return slices.ContainsFunc(named().FindAllStringSubmatch(code().ReplaceAllString(text, "``"), mostMatches), func(match []string) bool {
		return offered(match[1]+match[2], tools)
	})
}

type jsonCall struct {
	Name, Tool                   string
	Arguments, Parameters, Input json.RawMessage
	Function                     *jsonCall
	Calls                        []jsonCall `json:"tool_calls"`
}

func isJSONCall(text string, tools []provider.ToolDefinition) bool {
	var call jsonCall
	if json.Unmarshal([]byte(text), &call) != nil && json.Unmarshal([]byte(text), &call.Calls) != nil {
		return false
	}
	if len(call.Calls) > 0 {
		call = call.Calls[0]
	}
	call = *cmp.Or(call.Function, &call)
	return len(call.Arguments)+len(call.Parameters)+len(call.Input) > 0 && offered(cmp.Or(call.Name, call.Tool), tools)
}

// isFunctionCall knows the form read_file(path="a"), alone or in a list.
func isFunctionCall(text string, tools []provider.ToolDefinition) bool {
	name, arguments, _ := strings.Cut(strings.Trim(text, "[]"), "(")
	return offered(name, tools) && strings.HasSuffix(arguments, ")") && strings.ContainsAny(arguments, "={")
}

func offered(name string, tools []provider.ToolDefinition) bool {
	return slices.ContainsFunc(tools, func(tool provider.ToolDefinition) bool { return tool.Name == name })
}
