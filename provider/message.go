package provider

import (
	"encoding/json"
	"strings"
	"sync/atomic"
)

// Role says who a message is from. The system prompt is not a message: it
// belongs to the [Request].
type Role string

// The roles of a conversation.
const (
	User      Role = "user"
	Assistant Role = "assistant"
	Tool      Role = "tool" // holds one ToolResult part, and then any further content
)

// PartKind says which fields of a [Part] are in use.
type PartKind string

// The kinds of content in a message.
const (
	Text       PartKind = "text"        // Text
	ToolCall   PartKind = "tool_call"   // CallID, Name, Arguments; maybe Opaque
	ToolResult PartKind = "tool_result" // CallID, Name, Text, IsError
	Reasoning  PartKind = "reasoning"   // Opaque; Text when it is readable; Name if it came in the text, after this tag
	Image      PartKind = "image"       // Media, Name; Text describes it in words
	Document   PartKind = "document"    // the same, for a PDF
	// ProviderCall is a tool that the provider ran itself, or its result, kept
	// in Opaque. The host never runs it.
	ProviderCall PartKind = "provider_call"
)

// A Part is one piece of a message.
type Part struct {
	Kind   PartKind `json:"kind"`
	Text   string   `json:"text,omitempty"`
	CallID string   `json:"call_id,omitempty"`
	Name   string   `json:"name,omitempty"`
	// Arguments is the exact text that the model sent, which may not be JSON.
	Arguments string `json:"arguments,omitempty"`
	IsError   bool   `json:"is_error,omitempty"`
	// Opaque is what the provider wants back untouched, such as a signature.
	// It is sent only to the message's Origin.
	Opaque json.RawMessage `json:"opaque,omitempty"`
	Media  *Media          `json:"media,omitempty"`
}

// A Message is one entry of a conversation, in the form that every protocol
// converts from and to. It never changes once it is on a thread.
//
// Each part of a user's or a tool's message is sent as a block of its own, in
// order, and blank text is left out. Pass a Message by pointer: it caches its encoding.
type Message struct {
	Role  Role   `json:"role"`
	Parts []Part `json:"parts"`
	// Origin names the endpoint and model that wrote an assistant message.
	Origin string `json:"origin,omitempty"`

	wire    atomic.Pointer[wireForm]
	stretch atomic.Pointer[stretch]
}

// NewText returns a message that holds only text.
func NewText(role Role, text string) *Message {
	return &Message{Role: role, Parts: []Part{{Kind: Text, Text: text}}}
}

// Text joins what the message says, leaving out reasoning and calls.
func (m *Message) Text() string {
	var texts []string
	for _, part := range m.Parts {
		if part.Kind == Text || part.Kind == ToolResult {
			texts = append(texts, part.Text)
		}
	}
	return strings.Join(texts, "")
}

// ToolCalls returns the calls that the message asks the host to run.
func (m *Message) ToolCalls() []Part {
	var calls []Part
	for _, part := range m.Parts {
		if part.Kind == ToolCall {
			calls = append(calls, part)
		}
	}
	return calls
}
