package wire

import (
	"encoding/json"

	"github.com/rssrun/rssrun/tool"
)

// ContextRequest takes nothing.
type ContextRequest struct{ Header }

// Context is what a run was given.
type Context struct {
	// Prompt is what the user asked. It is already on the main thread.
	Prompt string `json:"prompt"`
	// Input is the JSON given with the task, or null.
	Input json.RawMessage `json:"input"`
	// OutputSchema is what the run's value must meet, or null.
	OutputSchema json.RawMessage `json:"output_schema"`
	// Instructions are the user's rules and the repository's, down to the workspace, with their imports.
	Instructions string `json:"instructions"`
	// Skills are the workspace's skills.
	Skills []Skill `json:"skills"`
	// CanSpawn is false where agents may nest no deeper.
	CanSpawn bool `json:"can_spawn"`
	// Workspace is a path. It is empty if the run has none, and so no file or command tools.
	Workspace string `json:"workspace"`
	// Platform is the host's operating system.
	Platform string `json:"platform"`
	// Environment is what the run found at its start.
	Environment *Environment `json:"environment"`
	// Model answers by default.
	Model string `json:"model"`
	// Tools are the host's tools.
	Tools []tool.Spec `json:"tools" as:"Tool"`
	// Limits are what the host enforces.
	Limits Limits `json:"limits"`
}

// A Skill is a folder with a SKILL.md, which a model reads when it needs it.
type Skill struct {
	// Name is what it is called.
	Name string `json:"name"`
	// Description says when to use it.
	Description string `json:"description"`
	// Path is where it is.
	Path string `json:"path"`
}

// Environment is what a run found at its start.
type Environment struct {
	// Date is the host's local date, as in 2026-01-31.
	Date string `json:"date"`
	// Mode is "read-only", "workspace" or "ask".
	Mode string `json:"mode" enum:"read-only,workspace,ask"`
	// Shell is "bash" or "sh". It is empty, like the next three, if the run has no commands.
	Shell string `json:"shell" enum:"bash,sh,"`
	// Sandbox is "on", "off", or "unavailable", which means that commands are refused.
	Sandbox string `json:"sandbox" enum:"on,off,unavailable,"`
	// Network is what commands reach: "host", a private "loopback", or "none".
	Network string `json:"network" enum:"host,loopback,none,"`
	// AllowedPaths are those that the user has opened to the sandbox.
	AllowedPaths []string `json:"allowed_paths"`
	// AllowedHosts are those that commands also reach, by HTTP or HTTPS through a proxy. "packages" is the user's package registries.
	AllowedHosts []string `json:"allowed_hosts,omitempty"`
	// GitStatus is "clean", "changed", "unknown", or "none" without a repository.
	GitStatus string `json:"git_status" enum:"clean,changed,unknown,none"`
	// GitBranch is the branch that is checked out or being rebased. It is untrusted text.
	GitBranch string `json:"git_branch"`
	// GitCommit is the start of HEAD's id, if it is detached.
	GitCommit string `json:"git_commit"`
	// GitOperation is an unfinished "rebase", "am", "merge", "cherry-pick", "revert" or "bisect".
	GitOperation string `json:"git_operation" enum:"rebase,am,merge,cherry-pick,revert,bisect,"`
}

// Limits bound a run. Zero is no limit, or none that is known.
type Limits struct {
	// MaxTurns bounds the model's answers.
	MaxTurns int `json:"max_turns"`
	// MaxToolCalls bounds the tool calls.
	MaxToolCalls int `json:"max_tool_calls"`
	// MaxTokens bounds the tokens of the whole run.
	MaxTokens int `json:"max_tokens"`
	// MaxToolOutputBytes bounds what the model sees of one result.
	MaxToolOutputBytes int `json:"max_tool_output_bytes"`
	// ContextWindow bounds the tokens of one request.
	ContextWindow int `json:"context_window"`
}

// FinishRequest is a run's result, or its failure.
type FinishRequest struct {
	Header
	// Text is the last answer by default.
	Text *string `json:"text"`
	// Value is the structured answer.
	Value json.RawMessage `json:"value"`
	// Error fails the run.
	Error *Error `json:"error"`
}

// EmitRequest is an event of the loop's own.
type EmitRequest struct {
	Header
	// Name says what kind of event it is.
	Name string `json:"name" sdk:"required"`
	// Value is any JSON.
	Value json.RawMessage `json:"value"`
}

// InputRequest asks for what a person has sent.
type InputRequest struct {
	Header
	// Wait is true by default. With nobody there, waiting suspends the run.
	Wait *bool `json:"wait"`
	// TimeoutMs bounds the wait, which by default lasts for ever.
	TimeoutMs *Milliseconds `json:"timeout_ms"`
}

// InputReply is the oldest message that has not been read.
type InputReply struct {
	// Text is empty if nothing was sent.
	Text string `json:"text"`
	// TimedOut is true if none came in time.
	TimedOut bool `json:"timed_out,omitempty"`
}

// InstructionsRequest names a path, or an unanswered call for its path or cwd.
type InstructionsRequest struct {
	Header
	// Path is in the workspace.
	Path string `json:"path"`
	// Call is a call's id, in place of a path.
	Call string `json:"call"`
	// Skip lists files that have been seen already.
	Skip []string `json:"skip"`
}

// InstructionsReply lists rule files.
type InstructionsReply struct {
	// Instructions are each folder's AGENTS.md, or else its CLAUDE.md.
	Instructions []Instructions `json:"instructions"`
}

// Instructions are a folder's rules.
type Instructions struct {
	// Path is the file.
	Path string `json:"path"`
	// Text includes its imports, but for the files that the run's context gave.
	Text string `json:"text"`
}
