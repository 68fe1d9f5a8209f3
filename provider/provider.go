// Package provider defines what the host needs from a model: one canonical
// message form, and one call. Each wire protocol is a subpackage:
// openai, anthropic and responses. Package script plays answers written in
// advance. To reach any other model, implement [Provider].
package provider

import (
	"context"
	"encoding/json"
)

// A Provider asks a model for its next message. It must be safe for concurrent use.
type Provider interface {
	// Complete makes one attempt: retrying is the host's job. It passes text
	// to stream as it arrives, and returns only a whole answer. A failure is an
	// [*Error], or the context's cause once ctx has ended.
	Complete(ctx context.Context, request *Request, stream func(Delta)) (*Response, error)
}

// A Request is everything that a model is shown. Options that are nil or
// empty are not sent.
type Request struct {
	// Model is the server's name for the model.
	Model string
	// System is the system prompt.
	System string
	// Messages are the conversation, oldest first. A Provider must not change them.
	Messages []*Message
	// Tools are those that the model may call.
	Tools []ToolDefinition
	// ToolChoice is "", "auto", "none" or "required".
	ToolChoice string
	// Temperature and TopP steer sampling. Nil leaves each to the server.
	Temperature, TopP *float64
	// MaxOutputTokens caps the answer, with its reasoning.
	MaxOutputTokens int
	// ReasoningEffort is a level such as "low" or "high".
	ReasoningEffort string
	// OutputSchema asks the server to constrain the answer, where it can.
	OutputSchema json.RawMessage
	// Turn counts the answers that the run has had so far. The calls of a batch count as if they were made one by one.
	Turn int
	// Agent is empty, or says which child run is asking: "a1", or "a1/a2" for its second child.
	Agent string
}

// A ToolDefinition describes a tool to a model.
type ToolDefinition struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Schema      json.RawMessage `json:"schema"`
}

// A Delta is a piece of an answer that is still arriving.
type Delta struct {
	Text      string
	Reasoning bool // Text is the model's thinking, not its answer
}

// A Response is a whole answer. Its call ids may be missing or repeated; the
// host repairs them.
type Response struct {
	Message    *Message
	StopReason StopReason
	Usage      Usage
	// Warnings are for the user: what the adapter had to leave out of the request.
	Warnings []string
	// Window is the context window that the model was loaded with, in tokens, or 0. Set it for a server
	// that cuts a longer request without an error. The host then looks for cuts, and tells the loop the window.
	Window int
}

// StopReason says why the model stopped writing.
type StopReason string

// The reasons to stop.
const (
	StopEnd       StopReason = "end"
	StopToolCalls StopReason = "tool_calls"
	StopLength    StopReason = "length" // cut by the token cap
	StopRefusal   StopReason = "refusal"
	// StopTextCall is the host's word for an answer that spells a tool call out
	// in its text, so that nothing ran. A Provider need not look for those.
	StopTextCall StopReason = "text_call"
)

// Usage counts tokens. Cached and written tokens are part of the input, and
// reasoning tokens are part of the output.
type Usage struct {
	InputTokens      int     `json:"input_tokens"`
	OutputTokens     int     `json:"output_tokens"`
	CachedTokens     int     `json:"cached_tokens,omitempty"`
	CacheWriteTokens int     `json:"cache_write_tokens,omitempty"`
	ReasoningTokens  int     `json:"reasoning_tokens,omitempty"`
	Cost             float64 `json:"cost,omitempty"`      // set by the host, where it has a price
	Estimated        bool    `json:"estimated,omitempty"` // the server sent no count
}

// Add counts other into u.
func (u *Usage) Add(other Usage) {
	u.InputTokens += other.InputTokens
	u.OutputTokens += other.OutputTokens
	u.CachedTokens += other.CachedTokens
	u.CacheWriteTokens += other.CacheWriteTokens
	u.ReasoningTokens += other.ReasoningTokens
	u.Cost += other.Cost
	u.Estimated = u.Estimated || other.Estimated
}

// Total is the input and the output together.
func (u Usage) Total() int { return u.InputTokens + u.OutputTokens }
