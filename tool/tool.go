// Package tool defines what a model or a loop can ask the host to do, and the
// [Policy] that decides which calls may run. The built-in tools are its subpackages.
//
// [Func] makes a tool of a Go function, and is all that most programs need.
// Write a [Tool] by hand to show a diff for approval, or to recover from a crash.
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
	// Instructions are what the tool's [Spec.Source] says about using its tools. The model
	// reads them once for each source, marked as that source's, while it may call one of them.
	Instructions string
}

// A Spec is the part of a tool that a model sees and a run keeps.
type Spec struct {
	// Name is 1 to 64 letters, digits, _ or -, and unique within a run.
	Name string `json:"name"`
	// Description tells the model what the tool does and when to use it.
	Description string `json:"description"`
	// Schema is the JSON Schema of the arguments, which are checked against it.
	Schema json.RawMessage `json:"schema"`
	// ReadOnly promises that no call has an effect, so that calls may run
	// side by side, and again after a crash.
	ReadOnly bool `json:"read_only,omitempty"`
	// ReadOnlySandbox promises that calls run where they can change nothing that outlasts
	// the run, and reach no network, so that [ReadOnlyMode] allows them. They may still
	// affect each other, so they run one at a time, and never again after a crash.
	ReadOnlySandbox bool `json:"-"`
	// PathArgument names the string argument that holds the path a call acts on,
	// so that rules with a [Rule.Path] bind the tool. They take a relative path
	// to start at the workspace, and so must the tool. A call that leaves the
	// argument out counts as acting on the workspace itself.
	PathArgument string `json:"-"`
	// ArgvArgument names the argument, a list of strings, that holds the command
	// a call starts, so that rules with a [Rule.Argv] bind the tool.
	ArgvArgument string `json:"-"`
	// Source names who provides the tool, if that is a third party, such as `MCP server "tracker"`.
	Source string `json:"source,omitempty"`
	// OnDemand lets a run that has many such tools keep them out of its requests, and offer
	// [SearchTool] instead. The model gets each once it has found or called it.
	OnDemand bool `json:"on_demand,omitempty"`
	// Gone marks a tool that a run started with, and no longer has: see [Restore]. It is not offered.
	Gone bool `json:"-"`
}

// A Call is one use of a tool.
type Call struct {
	// Key is unique to this call, and the same after a resume.
	Key string
	// Arguments are what the model meant: see [Registry.Arguments].
	Arguments json.RawMessage
	// Recall returns what an earlier result of this run put in [Result.Remember].
	Recall func(key string) string
	// Ask puts a question to the run's approver while the call runs, and reports whether they
	// agreed. They may have filled in its fields. Ask is nil if nobody is there.
	Ask func(ctx context.Context, question *Question) (agreed bool, err error)
}

// An Action is a call that is ready to run.
type Action struct {
	// Summary says what is acted on: a path, a command, a pattern. Only a command may take several lines.
	Summary string
	// Diff shows a person the edit, as a unified diff.
	Diff string
	// LongDiff, if set, has more of a Diff that was cut short. A person who is asked to approve sees it instead.
	LongDiff string
	// Input is text that a command is fed, which a person who approves it must see too.
	Input string

	// Path is the path that is acted on, for a [Policy] to judge. It is absolute
	// or relative to the workspace. [Spec.PathArgument] fills it in.
	Path string
	// Alias is the path as the call named it, if a symlink leads from there to Path.
	Alias string
	// Argv is the command that is started, for a [Policy] to judge.
	// [Spec.ArgvArgument] fills it in.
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
