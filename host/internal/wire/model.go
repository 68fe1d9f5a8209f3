package wire

import (
	"encoding/json"

	"github.com/rssrun/rssrun/provider"
)

// ModelRequest shapes one model call.
type ModelRequest struct {
	Header
	System string `json:"system"`
	// Model is another model of the same provider.
	Model string `json:"model"`
	// Tools names the host's tools to offer. The default is all of them.
	Tools []string `json:"tools"`
	// Define offers tools that the loop answers itself.
	Define []provider.ToolDefinition `json:"define"`
	// ToolChoice is "auto", "none" or "required".
	ToolChoice      string   `json:"tool_choice"`
	Temperature     *float64 `json:"temperature"`
	TopP            *float64 `json:"top_p"`
	MaxOutputTokens int      `json:"max_output_tokens"`
	ReasoningEffort string   `json:"reasoning_effort"`
	// Schema asks the server for JSON of that shape.
	Schema json.RawMessage `json:"schema"`
	// Retries caps the host's retries. With 0, every failure comes back to the loop.
	Retries *int `json:"retries"`
	// Handle names the failures that come back to the loop, rather than suspend the run.
	Handle []string `json:"handle"`
}

// An Answer is what the model said. It is already on the thread.
type Answer struct {
	Text string `json:"text"`
	// StopReason is "end", "tool_calls", "length", "refusal" or "text_call".
	StopReason string         `json:"stop_reason"`
	ToolCalls  []Call         `json:"tool_calls"`
	Usage      provider.Usage `json:"usage"`
}

// ValidateRequest has a schema, and the Value or Text to check.
type ValidateRequest struct {
	Header
	Schema json.RawMessage `json:"schema"`
	Value  json.RawMessage `json:"value"`
	Text   *string         `json:"text"`
	// Extract takes the final JSON value of a text, in a fence or amid prose.
	Extract bool `json:"extract"`
}

// A Validation has the Problem, or any extracted Value.
type Validation struct {
	Valid   bool            `json:"valid"`
	Problem string          `json:"problem,omitempty"`
	Value   json.RawMessage `json:"value,omitempty"`
}
