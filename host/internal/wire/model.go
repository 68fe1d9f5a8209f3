package wire

import (
	"encoding/json"

	"github.com/rssrun/rssrun/provider"
)

// ModelRequest shapes one model call.
type ModelRequest struct {
	Header `sdk:"thread"`
	// System is the system prompt, for this request.
	System string `json:"system"`
	// Model is another model of the same provider.
	Model string `json:"model"`
	// Tools names the host's tools to offer. The default is all of them.
	Tools []string `json:"tools"`
	// Define offers tools that the loop answers itself.
	Define []provider.ToolDefinition `json:"define" as:"Tool"`
	// ToolChoice is "auto", "none" or "required".
	ToolChoice string `json:"tool_choice" enum:"auto,none,required"`
	// Temperature is the sampling temperature.
	Temperature *float64 `json:"temperature"`
	// TopP is the share of probability to sample from.
	TopP *float64 `json:"top_p"`
	// MaxOutputTokens bounds the answer.
	MaxOutputTokens int `json:"max_output_tokens"`
	// ReasoningEffort is how hard to think, in the provider's words, such as "low".
	ReasoningEffort string `json:"reasoning_effort"`
	// Schema asks the server for JSON of that shape. Validate the answer all the same.
	Schema json.RawMessage `json:"schema"`
	// Retries caps the host's retries, of which there are at most 5. With 0, every failure comes back to the loop.
	Retries *int `json:"retries"`
	// Handle names the codes of failures that come back to the loop, rather than suspend the run.
	Handle []string `json:"handle"`
	// AsResult makes the answer's text the run's by default, unless the main thread has an answer.
	AsResult bool `json:"as_result" sdk:"-"`
}

// An Answer is what the model said. It is already on the thread.
type Answer struct {
	// Text is the model's words.
	Text string `json:"text"`
	// StopReason is "end", "tool_calls", "length", "refusal" or "text_call".
	StopReason string `json:"stop_reason" enum:"end,tool_calls,length,refusal,text_call"`
	// ToolCalls are the tools that it wants run.
	ToolCalls []Call `json:"tool_calls"`
	// Usage counts the tokens of this call.
	Usage provider.Usage `json:"usage" as:"Usage"`
}

// ValidateRequest has a schema, and the value or text to check.
type ValidateRequest struct {
	Header
	// Schema is a JSON Schema.
	Schema json.RawMessage `json:"schema" sdk:"required"`
	// Value is the JSON to check.
	Value json.RawMessage `json:"value"`
	// Text is text to check, in place of a value.
	Text *string `json:"text"`
	// Extract takes the final JSON value of a text, in a fence or amid prose, and never an earlier one in its place.
	Extract bool `json:"extract"`
}

// A Validation has the problem, or any extracted value.
type Validation struct {
	// Valid is true if the JSON meets the schema.
	Valid bool `json:"valid"`
	// Problem is why it does not.
	Problem string `json:"problem,omitempty"`
	// Value is the JSON that was extracted.
	Value json.RawMessage `json:"value,omitempty"`
}

// Usage counts the tokens of a model call, or of a child.
//
// It is the part of [provider.Usage] that the interface promises.
type Usage struct {
	// InputTokens were sent.
	InputTokens int `json:"input_tokens"`
	// OutputTokens were received.
	OutputTokens int `json:"output_tokens"`
}
