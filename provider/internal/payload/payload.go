// Package payload holds what every protocol needs to write a request's JSON.
package payload

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/rssrun/rssrun/internal/plainjson"
	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/provider/internal/toolspec"
)

// MustMarshal is for values made of strings and of JSON that has been checked.
func MustMarshal(value any) []byte {
	data, err := plainjson.Marshal(value)
	if err != nil {
		panic(err)
	}
	return data
}

// Join encodes values with commas between, and no brackets round them.
func Join(values []any) []byte {
	list := MustMarshal(values)
	return list[1 : len(list)-1]
}

// Blank reports whether servers would refuse text as empty.
func Blank(text string) bool { return strings.TrimSpace(text) == "" }

// What is sent in place of a blank message, and of a blank result.
const (
	NoText   = "(no text)"
	NoOutput = "(no output)"
)

// Options are the fields of a request, but for its tools and its history.
type Options map[string]any

// SetIf sets a field that is only sometimes wanted.
func (o Options) SetIf(wanted bool, name string, value any) {
	if wanted {
		o[name] = value
	}
}

// Extra is an endpoint's extra body fields, encoded. A nil value leaves a field out.
type Extra map[string]json.RawMessage

// NewExtra encodes fields, and refuses those that the adapter must control.
func NewExtra(fields map[string]any, reserved ...string) (Extra, error) {
	extra := make(Extra, len(fields))
	for name, value := range fields {
		if slices.Contains(reserved, name) {
			return nil, fmt.Errorf("the extra body field %q is one that rssrun must control; remove it", name)
		}
		data, err := plainjson.Marshal(value)
		if err != nil {
			return nil, fmt.Errorf("the extra body field %q has no JSON form: %w", name, err)
		}
		if value == nil {
			data = nil
		}
		extra[name] = data
	}
	return extra, nil
}

// Open encodes options with the extra fields laid over them, and leaves off
// the closing brace so that the tools and the history can follow.
func (e Extra) Open(options Options) ([]byte, error) {
	options = maps.Clone(options)
	for name, value := range e {
		if options[name] = value; value == nil {
			delete(options, name)
		}
	}
	data, err := plainjson.Marshal(options)
	return bytes.TrimSuffix(data, []byte("}")), err
}

// A ToolCache remembers the last list of tools that it encoded, as a run's
// tools never change. It is safe for concurrent use.
type ToolCache struct{ last atomic.Pointer[encodedTools] }

type encodedTools struct {
	tools []provider.ToolDefinition
	json  []byte
}

// Encode returns the tools with commas between, each in the form that convert
// gives it once its name and schema suit servers. The caller must not change the result.
func (c *ToolCache) Encode(tools []provider.ToolDefinition, convert func(provider.ToolDefinition) any) []byte {
	if last := c.last.Load(); last != nil && slices.EqualFunc(last.tools, tools, sameTool) {
		return last.json
	}
	kept, sent := slices.Clone(tools), make([]any, len(tools))
	for i, tool := range tools {
		kept[i].Schema = bytes.Clone(tool.Schema)
		tool.Name, tool.Schema = toolspec.Alias(tool.Name), toolspec.Schema(tool.Schema)
		sent[i] = convert(tool)
	}
	encoded := &encodedTools{tools: kept, json: Join(sent)}
	c.last.Store(encoded)
	return encoded.json
}

func sameTool(a, b provider.ToolDefinition) bool {
	return a.Name == b.Name && a.Description == b.Description && bytes.Equal(a.Schema, b.Schema)
}

// A TextBlock is a piece of a message's content. Protocols differ in its Type.
type TextBlock struct {
	Type         string          `json:"type"`
	Text         string          `json:"text"`
	CacheControl json.RawMessage `json:"cache_control,omitempty"`
}

// Content encodes the parts of a user's or a tool's message as a list of blocks,
// of which a text has the given type. Blank text is left out. An image or a PDF
// is its description, and then the block that mediaBlock makes of it.
func Content(message *provider.Message, textType string, mediaBlock func(provider.Part) any) (blocks []any) {
	for _, part := range message.Parts {
		if (part.Kind == provider.Text || part.Kind == provider.ToolResult || part.Media != nil) && !Blank(part.Text) {
			blocks = append(blocks, TextBlock{Type: textType, Text: part.Text})
		}
		if HasData(part) {
			blocks = append(blocks, mediaBlock(part))
		}
	}
	return blocks
}

// Shorten returns a lone text as a string, which is the form that every server
// takes, and no blocks as the placeholder.
func Shorten(blocks []any, placeholder string) any {
	if len(blocks) == 0 {
		return placeholder
	}
	if text, isText := blocks[0].(TextBlock); isText && len(blocks) == 1 {
		return text.Text
	}
	return blocks
}

// AppendMessages appends the messages' encodings to body, with commas between,
// as [provider.Message.Wire] gives them.
func AppendMessages(body [][]byte, messages []*provider.Message, key string, encode func(*provider.Message) []byte) [][]byte {
	comma := []byte(",")
	body = slices.Grow(body, 2*len(messages)+1)
	for i, message := range messages {
		if i > 0 {
			body = append(body, comma)
		}
		body = append(body, Wire(message, key, encode))
	}
	return body
}
