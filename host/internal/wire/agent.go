package wire

import (
	"encoding/json"

	"github.com/rssrun/rssrun/provider"
)

// SpawnRequest describes a child, which has at most its parent's authority.
type SpawnRequest struct {
	Header
	Prompt string `json:"prompt"`
	// Program is "builtin:task" (the default), another built-in, "self", or a name that the user gave one.
	Program      string          `json:"program"`
	Input        json.RawMessage `json:"input"`
	OutputSchema json.RawMessage `json:"output_schema"`
	Model        string          `json:"model"`
	// Tools names some of the parent's. The default is all of them.
	Tools    []string `json:"tools"`
	ReadOnly bool     `json:"read_only"`
	// Paths confines the child to parts of the workspace, and to the file tools.
	Paths []string `json:"paths"`
	// MaxTurns and the next three are its share of the parent's budgets. The default is one of Parts, and at most 64 turns.
	MaxTurns     int     `json:"max_turns"`
	MaxToolCalls int     `json:"max_tool_calls"`
	MaxTokens    int     `json:"max_tokens"`
	MaxCost      float64 `json:"max_cost"`
	// Parts divides what is left of the budgets equally. The default is 2.
	Parts int `json:"parts"`
}

// SpawnReply has the child's name, such as "a1".
type SpawnReply struct {
	Agent string `json:"agent"`
}

// WaitRequest names children. The default is all that have not been waited for.
type WaitRequest struct {
	Header
	Agents []string `json:"agents"`
}

// WaitReply has an outcome for each child, in order.
type WaitReply struct {
	Results []Outcome `json:"results"`
}

// An Outcome is how a child ended.
type Outcome struct {
	Agent string          `json:"agent"`
	OK    bool            `json:"ok"`
	Text  string          `json:"text"`
	Value json.RawMessage `json:"value"`
	// Error is null if it completed.
	Error     *Error         `json:"error"`
	Turns     int            `json:"turns"`
	ToolCalls int            `json:"tool_calls"`
	Usage     provider.Usage `json:"usage"`
}
