package openai

import (
	"encoding/json"
	"maps"
	"strings"

	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/provider/internal/exchange"
	"github.com/rssrun/rssrun/provider/internal/payload"
	"github.com/rssrun/rssrun/provider/internal/surrogate"
)

// The two fields in which servers send reasoning text.
const (
	reasoningContentField = "reasoning_content"
	reasoningField        = "reasoning"
)

// keptReasoning is a reasoning part's Opaque: what it takes, besides the
// part's text, to send the reasoning back as it came.
type keptReasoning struct {
	Field        string            `json:"field,omitempty"`
	Details      []json.RawMessage `json:"details,omitempty"`       // OpenRouter's signed blocks
	ExtraContent json.RawMessage   `json:"extra_content,omitempty"` // Gemini's signature
}

// reasoning gathers a model's thinking.
type reasoning struct {
	field   string
	text    strings.Builder
	joiner  surrogate.Joiner
	details []*detail
	extra   json.RawMessage
	size    int
}

// A detail is one block of reasoning_details. Its text comes in pieces, and
// its signature holds only for the whole.
type detail struct {
	fields    map[string]json.RawMessage
	textField string
	text      strings.Builder
	joiner    surrogate.Joiner
}

// add takes the reasoning in d, and returns the part of it that people can read.
func (r *reasoning) add(d *delta) string {
	// Some servers fill both fields with the same text. An empty one is noted
	// too, since DeepSeek wants even that back.
	text := d.Content.thinking
	switch {
	case d.ReasoningContent != nil && !d.ReasoningContent.Empty():
		r.field, text = reasoningContentField, text+r.joiner.Add(d.ReasoningContent.Piece)
	case d.Reasoning != nil && !d.Reasoning.Empty():
		r.field, text = reasoningField, text+r.joiner.Add(d.Reasoning.Piece)
	case d.ReasoningContent != nil && r.field == "":
		r.field = reasoningContentField
	}
	r.text.WriteString(text)
	r.size += len(text)
	for _, piece := range d.ReasoningDetails {
		r.addDetail(piece)
	}
	if exchange.Present(d.ExtraContent) {
		r.size += len(d.ExtraContent) - len(r.extra)
		r.extra = d.ExtraContent
	}
	return text
}

func (r *reasoning) addDetail(piece json.RawMessage) {
	var fields map[string]json.RawMessage
	if json.Unmarshal(piece, &fields) != nil || fields == nil {
		return
	}
	var textField string
	var text surrogate.Piece
	switch string(fields["type"]) {
	case `"reasoning.text"`:
		textField = "text"
	case `"reasoning.summary"`:
		textField = "summary"
	}
	_ = json.Unmarshal(fields[textField], &text) // a piece may hold only the signature
	r.size += len(piece) + exchange.ItemOverhead

	block := &detail{fields: fields, textField: textField}
	if n := len(r.details); n > 0 && r.details[n-1].continuedBy(block) {
		block = r.details[n-1]
		maps.DeleteFunc(fields, func(name string, value json.RawMessage) bool {
			return name == textField || !exchange.Present(value) || exchange.Present(block.fields[name])
		})
		maps.Copy(block.fields, fields)
		if len(fields) == 0 {
			r.size -= len(piece) + exchange.ItemOverhead - len(text.Text) // only the text is kept
		}
	} else {
		r.details = append(r.details, block)
	}
	block.text.WriteString(block.joiner.Add(text))
}

func (d *detail) continuedBy(next *detail) bool {
	return d.textField != "" && d.textField == next.textField && !exchange.Present(d.fields["signature"]) &&
		string(d.fields["index"]) == string(next.fields["index"])
}

func (r *reasoning) part() (provider.Part, bool) {
	kept := keptReasoning{Field: r.field, ExtraContent: r.extra}
	for _, block := range r.details {
		if block.text.Len() > 0 {
			block.fields[block.textField] = payload.MustMarshal(block.text.String())
		}
		kept.Details = append(kept.Details, payload.MustMarshal(block.fields))
	}
	return provider.Part{Kind: provider.Reasoning, Text: r.text.String(), Opaque: payload.MustMarshal(kept)}, r.field != "" || r.size > 0
}
