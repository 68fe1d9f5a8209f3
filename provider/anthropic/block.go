package anthropic

import (
	"cmp"
	"encoding/json"
	"errors"
	"strings"

	"github.com/rssrun/rssrun/internal/plainjson"
	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/provider/internal/exchange"
	"github.com/rssrun/rssrun/provider/internal/payload"
	"github.com/rssrun/rssrun/provider/internal/surrogate"
	"github.com/rssrun/rssrun/provider/internal/toolspec"
)

// A block is one piece of an answer's content, as far as it has arrived.
type block struct {
	Type, ID, Name, ToolUseID string

	start                  json.RawMessage
	fields                 map[string]json.RawMessage // of start
	text, signature, input strings.Builder
	citations              []json.RawMessage
	joiner                 surrogate.Joiner
	closed                 bool
}

// A delta adds to a block, or ends the message.
type delta struct {
	Text        surrogate.Piece `json:"text"`
	Thinking    surrogate.Piece `json:"thinking"`
	Signature   string          `json:"signature"`
	PartialJSON surrogate.Piece `json:"partial_json"`
	Citation    json.RawMessage `json:"citation"`
	StopReason  string          `json:"stop_reason"`
}

func newBlock(start json.RawMessage) (*block, error) {
	b := &block{start: start}
	if err := json.Unmarshal(start, &b.fields); err != nil {
		return nil, err
	}
	b.Type, b.ID, b.Name, b.ToolUseID = b.field("type"), b.field("id"), b.field("name"), b.field("tool_use_id")
	if b.Type == "" {
		return nil, errors.New("a block has no type")
	}
	b.text.WriteString(b.field("text") + b.field("thinking"))
	b.signature.WriteString(b.field("signature"))
	_ = json.Unmarshal(b.fields["citations"], &b.citations) // most blocks have none
	return b, nil
}

// field is empty unless it is a string: a kind of block that we do not know
// may use the same name for anything.
func (b *block) field(name string) (value string) {
	_ = json.Unmarshal(b.fields[name], &value)
	return value
}

// add returns the text that d adds, and how much the block grew.
func (b *block) add(d delta) (text string, size int) {
	text, input := b.joiner.Add(d.Text)+b.joiner.Add(d.Thinking), b.joiner.Add(d.PartialJSON)
	b.text.WriteString(text)
	b.signature.WriteString(d.Signature)
	b.input.WriteString(input)
	if d.Citation != nil {
		b.citations = append(b.citations, d.Citation)
		size = exchange.ItemOverhead + len(d.Citation)
	}
	return text, size + len(text) + len(input) + len(d.Signature)
}

// part makes only tool_use a call for the host. Whatever else we do not know
// is the server's own business, and is kept to be sent back.
func (b *block) part(tools []provider.ToolDefinition) provider.Part {
	switch b.Type {
	case "text":
		part := provider.Part{Kind: provider.Text, Text: b.text.String()}
		if len(b.citations) > 0 {
			part.Opaque, _ = plainjson.Marshal(b.citations)
		}
		return part
	case "tool_use":
		arguments := cmp.Or(b.input.String(), string(b.fields["input"]))
		return provider.Part{Kind: provider.ToolCall, CallID: b.ID, Name: toolspec.Resolve(b.Name, tools), Arguments: arguments}
	case "thinking":
		b.fields["thinking"], b.fields["signature"] = payload.MustMarshal(b.text.String()), payload.MustMarshal(b.signature.String())
		return provider.Part{Kind: provider.Reasoning, Text: b.text.String(), Opaque: payload.MustMarshal(b.fields)}
	case "redacted_thinking":
		return provider.Part{Kind: provider.Reasoning, Opaque: b.start}
	}
	part := provider.Part{Kind: provider.ProviderCall, CallID: cmp.Or(b.ID, b.ToolUseID), Name: cmp.Or(b.Name, b.Type), Opaque: b.start}
	if b.input.Len() > 0 {
		b.fields["input"] = json.RawMessage(toolspec.Arguments(b.input.String()))
		part.Opaque = payload.MustMarshal(b.fields)
	}
	return part
}
