package wire

import (
	"encoding/json"

	"github.com/rssrun/rssrun/provider"
)

// SpawnRequest describes a child, which has at most its parent's authority.
type SpawnRequest struct {
	Header
	// Prompt is the child's job.
	Prompt string `json:"prompt" sdk:"required"`
	// Program is "builtin:task" (the default), another built-in, "self", or a name that the user gave one.
	Program string `json:"program"`
	// Input is JSON for its loop.
	Input json.RawMessage `json:"input"`
	// OutputSchema is what its value must meet.
	OutputSchema json.RawMessage `json:"output_schema"`
	// Model is another model of the same provider.
	Model string `json:"model"`
	// Tools names some of the parent's. The default is all of them.
	Tools []string `json:"tools"`
	// ReadOnly leaves out every tool with an effect.
	ReadOnly bool `json:"read_only"`
	// Paths confines the child to parts of the workspace, and to the file tools.
	Paths []string `json:"paths"`
	// MaxTurns bounds its turns. The default is 64.
	MaxTurns int `json:"max_turns"`
	// MaxToolCalls bounds its tool calls.
	MaxToolCalls int `json:"max_tool_calls"`
	// MaxTokens bounds its tokens.
	MaxTokens int `json:"max_tokens"`
	// MaxCost bounds what it costs.
	MaxCost float64 `json:"max_cost"`
	// Parts sets one of so many equal parts of what is left of the budgets aside for it. By default it shares them with its parent.
	Parts int `json:"parts"`
	// Draft has it work on a private copy of the workspace, whose changes agent.apply brings in.
	Draft bool `json:"draft"`
}

// SpawnReply has the child's name, such as "a1".
type SpawnReply struct {
	// Agent names the child.
	Agent string `json:"agent"`
}

// WaitRequest names children. The default is all that have not been waited for.
type WaitRequest struct {
	Header
	// Agents are the children's names.
	Agents []string `json:"agents"`
}

// WaitReply has an outcome for each child, in order.
type WaitReply struct {
	// Results are how they ended.
	Results []Outcome `json:"results"`
}

// An Outcome is how a child ended.
type Outcome struct {
	// Agent names the child.
	Agent string `json:"agent"`
	// OK is true if it completed.
	OK bool `json:"ok"`
	// Text is its answer.
	Text string `json:"text"`
	// Value is its structured answer, if it gave one.
	Value json.RawMessage `json:"value"`
	// Error is why it failed, if it did.
	Error *Error `json:"error"`
	// Turns counts the model answers that it used.
	Turns int `json:"turns"`
	// ToolCalls counts the tool calls that it used.
	ToolCalls int `json:"tool_calls"`
	// Usage counts the tokens that it used.
	Usage provider.Usage `json:"usage" as:"Usage"`
}

// ApplyRequest names a child that had a draft, and has been waited for.
type ApplyRequest struct {
	Header
	// Agent names the child.
	Agent string `json:"agent" sdk:"required"`
}

// ApplyReply says what became of the draft's changes.
type ApplyReply struct {
	// Applied is true if they are in the workspace. Otherwise none is.
	Applied bool `json:"applied"`
	// Conflicts are the paths that have changed in the workspace too, in ways that do not merge.
	Conflicts []string `json:"conflicts"`
	// LeftOut are paths whose changes stay in the draft, such as installed packages.
	LeftOut []string `json:"left_out"`
}
