// Package tool defines what a model or a loop can ask the host to do. The
// built-in tools are its subpackages.
package tool

import (
	"context"
	"encoding/json"
)

// A Tool works in two steps, so that the host can check, show and journal a
// call before it has any effect.
type Tool struct {
	Spec
	// Prepare works out what a call would do, and changes nothing. The
	// arguments already meet the schema. An [*Error] keeps its code.
	Prepare func(ctx context.Context, call Call) (*Action, error)
	// Repair, if set, rewrites arguments that miss the schema in a way that only
	// this tool can make sense of. What it returns is checked like any call.
	Repair func(arguments json.RawMessage) json.RawMessage
	// Recover, if set, looks at what became of a call that a crash cut off, given
	// its [Action.Intent]. It returns the call's result, or else whether the call
	// surely had no effect and may run now. Otherwise the call is interrupted.
	Recover func(ctx context.Context, intent string) (result *Result, untouched bool)
}

// A Spec is the part of a tool that a model sees and a run keeps.
type Spec struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Schema      json.RawMessage `json:"schema"`
	// ReadOnly promises that no call has an effect, so that calls may run
	// side by side, and again after a crash.
	ReadOnly bool `json:"read_only,omitempty"`
}

// A Call is one use of a tool.
type Call struct {
	// Key is unique to this call, and the same after a resume.
	Key string
	// Arguments are what the model meant: see [Registry.Arguments].
	Arguments json.RawMessage
	// Recall returns what an earlier result of this run put in [Result.Remember].
	Recall func(key string) string
}

// An Action is a call that is ready to run.
type Action struct {
	// Summary says what is acted on: a path, a command, a pattern. Only a command may take several lines.
	Summary string
	// Diff shows a person the edit, as a unified diff.
	Diff string
	// Input is text that a command is fed, which a person who approves it must see too.
	Input string

	// Path is the resolved workspace path that is acted on, for a [Policy] to judge.
	Path string
	// Alias is the path as the call named it, if a symlink leads from there to Path.
	Alias string
	// Argv is the command that is started, for a [Policy] to judge.
	Argv []string
	// Command is set instead of Argv for a line that a shell reads.
	Command string
	// Harmless marks a call that needs no approval although its tool is not
	// read-only, such as a look at a process.
	Harmless bool

	// Intent is journaled before Run, for [Tool.Recover].
	Intent string
	// Run does it, and returns promptly once ctx ends.
	Run func(ctx context.Context) Result
}
