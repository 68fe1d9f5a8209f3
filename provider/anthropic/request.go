package anthropic

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/provider/catalog"
	"github.com/rssrun/rssrun/provider/internal/payload"
)

// usualMaxTokens is the cap for a model that the catalog does not know. It has
// room for some thinking and a large file.
const usualMaxTokens = 32000

// defaultMaxTokens stands in for a cap that the protocol requires and the user
// did not set. It is all that the model can write, since thinking counts against it.
func (c *call) defaultMaxTokens() int {
	window, most := catalog.Limits("", c.request.Model)
	if most == 0 {
		return usualMaxTokens
	}
	// Some servers refuse a cap that the window has no room for. It falls in
	// halves, as a thinking budget follows it, and a new budget voids the cache.
	for room := window - c.inputTokens(); most > room && most > usualMaxTokens; {
		most = max(most/2, usualMaxTokens)
	}
	return most
}

// inputTokens is a guess that errs high.
func (c *call) inputTokens() int {
	const bytesAToken = 3
	size := len(c.request.System) + c.history.Bytes
	for _, tool := range c.request.Tools {
		size += len(tool.Description) + len(tool.Schema)
	}
	return size/bytesAToken + c.history.MediaTokens
}

// A body is a request in pieces. The history and the tools are encoded once and
// shared between requests, so a piece must not be changed.
type body [][]byte

func (b *body) add(pieces ...[]byte) { *b = append(*b, pieces...) }

// addList adds objects with commas between. With breakpoint, the server may
// cache the prompt as far as the last of them.
func (b *body) addList(objects [][]byte, breakpoint bool) {
	for i, object := range objects {
		if i > 0 {
			b.add([]byte(","))
		}
		if breakpoint && i == len(objects)-1 {
			b.add(object[:len(object)-1], []byte(`,"cache_control":{"type":"ephemeral"}}`))
		} else {
			b.add(object)
		}
	}
}

// encode sets all four breakpoints that a request may have: after the tools,
// the system prompt, and each of the last two user turns. The server looks only
// 20 blocks back from a breakpoint, so the third marks where the previous
// request ended, however many calls came since.
func (c *call) encode() (body, error) {
	_, ownCaching := c.extra["cache_control"]
	caching := !ownCaching && !c.noCaching
	tools := c.offeredTools()
	options, err := c.extra.Open(c.options(len(tools) > 0))
	if err != nil {
		return nil, err
	}
	b := append(make(body, 0, 128), options)
	if len(tools) > 0 || len(c.serverTools) > 0 {
		b.add([]byte(`,"tools":[`))
		var list [][]byte
		for _, tool := range c.serverTools {
			list = append(list, tool)
		}
		if len(tools) > 0 {
			list = append(list, c.tools.Encode(tools, convertTool))
		}
		b.addList(list, caching && len(tools) > 0)
		b.add([]byte("]"))
	}
	if !payload.Blank(c.request.System) {
		b.add([]byte(`,"system":[`))
		b.addList([][]byte{textBlock(c.request.System)}, caching)
		b.add([]byte("]"))
	}
	b.add([]byte(`,"messages":[`))
	c.addHistory(&b, caching)
	b.add([]byte("]}"))
	return b, nil
}

// options are all the fields but the tools, the system prompt and the messages.
func (c *call) options(hasTools bool) payload.Options {
	options := payload.Options{"stream": true, "max_tokens": c.maxTokens()}
	output := payload.Options{}
	thinking, effort := c.thinking()
	options.SetIf(c.request.Model != "", "model", c.request.Model)
	options.SetIf(thinking.Type != "", "thinking", thinking)
	// A model that thinks takes no sampling options.
	options.SetIf(c.request.Temperature != nil && !thinking.on(), "temperature", c.request.Temperature)
	options.SetIf(c.request.TopP != nil && !thinking.on(), "top_p", c.request.TopP)
	options.SetIf(hasTools && c.toolChoice() != "", "tool_choice", map[string]string{"type": c.toolChoice()})
	output.SetIf(effort != "", "effort", effort)
	if c.sendsFormat() {
		output["format"] = map[string]any{"type": "json_schema", "schema": closeObjects(c.request.OutputSchema, 0)}
	}
	options.SetIf(len(output) > 0, "output_config", output)
	return options
}

func (c *call) maxTokens() int {
	wanted := c.request.MaxOutputTokens
	if wanted <= 0 {
		wanted = c.defaultMaxTokens()
	}
	return min(wanted, cmp.Or(c.outputLimit, wanted), cmp.Or(c.room, wanted))
}

func (c *call) sendsFormat() bool {
	return len(c.request.OutputSchema) > 0 && string(c.request.OutputSchema) != c.refusedFormat
}

func (c *call) toolChoice() string {
	switch {
	case len(c.request.Tools) == 0:
		return "none" // any tools are only there to explain the history
	case c.request.ToolChoice != "required":
		return c.request.ToolChoice
	case c.noForcing:
		return "auto"
	}
	return "any"
}

// offeredTools returns the request's tools. Without any, it declares those that
// the history called, as servers refuse calls in a request that has no tools.
func (c *call) offeredTools() []provider.ToolDefinition {
	if len(c.request.Tools) > 0 {
		tools := slices.Clone(c.request.Tools)
		for i, tool := range tools {
			if len(c.refusedSchemas) > 0 && slices.Contains(c.refusedSchemas, string(tool.Schema)) {
				tools[i].Description += "\n\nThe input follows this JSON Schema: " + string(tool.Schema)
				tools[i].Schema = nil
			}
		}
		return tools
	}
	var tools []provider.ToolDefinition
	for _, name := range c.history.Called {
		tools = append(tools, provider.ToolDefinition{Name: name, Description: "Not available now."})
	}
	return tools
}

func convertTool(tool provider.ToolDefinition) any {
	return struct {
		Name        string          `json:"name"`
		Description string          `json:"description,omitempty"`
		InputSchema json.RawMessage `json:"input_schema"`
	}{tool.Name, tool.Description, tool.Schema}
}
