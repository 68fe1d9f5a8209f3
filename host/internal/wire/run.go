package wire

import (
	"encoding/json"

	"github.com/rssrun/rssrun/tool"
)

// ContextRequest takes nothing.
type ContextRequest struct{ Header }

// Context is what a run was given.
type Context struct {
	Prompt string `json:"prompt"`
	// Input is the JSON given with the task, or null.
	Input json.RawMessage `json:"input"`
	// OutputSchema is what the run's value must meet, or null.
	OutputSchema json.RawMessage `json:"output_schema"`
	// Instructions are the rules that apply to the whole workspace.
	Instructions string  `json:"instructions"`
	Skills       []Skill `json:"skills"`
	CanSpawn     bool    `json:"can_spawn"`
	// Workspace is empty if the run has none, and so no file or command tools.
	Workspace   string       `json:"workspace"`
	Platform    string       `json:"platform"`
	Environment *Environment `json:"environment"`
	Model       string       `json:"model"`
	Tools       []tool.Spec  `json:"tools"`
	Limits      Limits       `json:"limits"`
}

// A Skill is a folder with a SKILL.md, which a model reads when it needs it.
type Skill struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	Path        string `json:"path"`
}

// Environment is what a run found at its start.
type Environment struct {
	// Date is the host's local date, as in 2026-01-31.
	Date string `json:"date"`
	// Mode is "read-only", "workspace" or "ask".
	Mode string `json:"mode"`
	// Shell is "bash" or "sh". It is empty, like the next three, if the run has no commands.
	Shell string `json:"shell"`
	// Sandbox is "on", "off", or "unavailable", which means that commands are refused.
	Sandbox string `json:"sandbox"`
	// Network is what commands reach: "host", a private "loopback", or "none".
	Network string `json:"network"`
	// AllowedPaths are those that the user has opened to the sandbox.
	AllowedPaths []string `json:"allowed_paths"`
	// GitStatus is "clean", "changed", "unknown", or "none" without a repository.
	GitStatus string `json:"git_status"`
	GitBranch string `json:"git_branch"`
	// GitCommit is the start of HEAD's id, if it is detached.
	GitCommit string `json:"git_commit"`
	// GitOperation is one that is unfinished, such as "rebase" or "merge".
	GitOperation string `json:"git_operation"`
}

// Limits bound a run. Zero is no limit, or none that is known.
type Limits struct {
	MaxTurns           int `json:"max_turns"`
	MaxToolCalls       int `json:"max_tool_calls"`
	MaxTokens          int `json:"max_tokens"`
	MaxToolOutputBytes int `json:"max_tool_output_bytes"`
	ContextWindow      int `json:"context_window"`
}

// FinishRequest is a run's result, or its failure.
type FinishRequest struct {
	Header
	// Text is the last answer by default.
	Text  *string         `json:"text"`
	Value json.RawMessage `json:"value"`
	Error *Error          `json:"error"`
}

// EmitRequest is an event of the loop's own.
type EmitRequest struct {
	Header
	Name  string          `json:"name"`
	Value json.RawMessage `json:"value"`
}

// InputRequest asks for what a person has sent.
type InputRequest struct {
	Header
	// Wait is true by default. With nobody there, waiting suspends the run.
	Wait *bool `json:"wait"`
}

// InputReply is all that was sent since the last look.
type InputReply struct {
	Text string `json:"text"`
}

// InstructionsRequest names a path, or an unanswered call for its path or cwd.
type InstructionsRequest struct {
	Header
	Path string `json:"path"`
	Call string `json:"call"`
	// Skip lists files that have been seen already.
	Skip []string `json:"skip"`
}

// InstructionsReply lists rule files.
type InstructionsReply struct {
	Instructions []Instructions `json:"instructions"`
}

// Instructions are a folder's rules.
type Instructions struct {
	Path string `json:"path"`
	Text string `json:"text"`
}
