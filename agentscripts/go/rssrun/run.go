package rssrun

import "errors"

// A Run describes the job that the loop was started for.
type Run struct {
	Prompt string
	Input  Value
	// OutputSchema, if it exists, is what the run's value must meet.
	OutputSchema Value
	// Instructions are the user's rules and the repository's, down to the workspace, with their imports.
	Instructions string
	Workspace    string
	Platform     string // the host's operating system
	Environment  Environment
	Model        string
	Tools        []Tool
	Skills       []Skill
	CanSpawn     bool // false where agents may nest no deeper
	Limits       Limits
}

// An Environment is what the run found at its start. It never changes.
type Environment struct {
	Date string // local, as in 2026-01-31
	Mode string // "read-only", "workspace" or "ask"

	Shell        string   // "bash" or "sh"; empty, like the next three, if the run has no commands
	Sandbox      string   // "on", "off", or "unavailable", which means that commands are refused
	Network      string   // what commands reach: "host", "loopback" or "none"
	AllowedPaths []string // that the user has opened to the sandbox

	GitStatus    string // "clean", "changed", "unknown", or "none" without a repository
	GitBranch    string // untrusted text
	GitCommit    string // set if HEAD is detached
	GitOperation string // an unfinished "rebase", "am", "merge", "cherry-pick", "revert" or "bisect"
}

// A Skill is a SKILL.md in the workspace, for the model to read when it needs it.
type Skill struct{ Name, Description, Path string }

// Limits are enforced by the host. Zero means no limit, or not known.
type Limits struct {
	MaxTurns           int
	MaxToolCalls       int
	MaxTokens          int
	MaxToolOutputBytes int
	ContextWindow      int
}

// Start runs a loop. If it returns an error, the run fails with it; if it
// returns nil, the run completes with the last answer on [Main].
func Start(loop func(*Run) error) {
	run, err := describe()
	if err == nil {
		err = loop(run)
	}
	if err != nil {
		Fail(err)
	}
}

func describe() (*Run, error) {
	reply, err := begin("run.context").send()
	limits := reply.Get("limits").fields()
	return &Run{
		Prompt:       reply.Get("prompt").String(),
		Input:        reply.Get("input"),
		Instructions: reply.Get("instructions").String(),
		Workspace:    reply.Get("workspace").String(),
		Platform:     reply.Get("platform").String(),
		Environment:  environmentFrom(reply.Get("environment").fields()),
		Model:        reply.Get("model").String(),
		Tools:        each(reply.Get("tools"), toolFrom),
		OutputSchema: reply.Get("output_schema"),
		Skills:       each(reply.Get("skills"), skillFrom),
		CanSpawn:     reply.Get("can_spawn").Bool(),
		Limits: Limits{
			MaxTurns:           limits.Get("max_turns").Int(),
			MaxToolCalls:       limits.Get("max_tool_calls").Int(),
			MaxTokens:          limits.Get("max_tokens").Int(),
			MaxToolOutputBytes: limits.Get("max_tool_output_bytes").Int(),
			ContextWindow:      limits.Get("context_window").Int(),
		},
	}, err
}

func environmentFrom(e fields) Environment {
	return Environment{
		Date:         e.Get("date").String(),
		Mode:         e.Get("mode").String(),
		Shell:        e.Get("shell").String(),
		Sandbox:      e.Get("sandbox").String(),
		Network:      e.Get("network").String(),
		AllowedPaths: each(e.Get("allowed_paths"), Value.String),
		GitStatus:    e.Get("git_status").String(),
		GitBranch:    e.Get("git_branch").String(),
		GitCommit:    e.Get("git_commit").String(),
		GitOperation: e.Get("git_operation").String(),
	}
}

func skillFrom(skill Value) Skill {
	return Skill{skill.Get("name").String(), skill.Get("description").String(), skill.Get("path").String()}
}

// Finish completes the run with a text and, unless it is empty, a structured
// value. It returns only if the host refuses them.
func Finish(text string, value Value) error {
	_, err := begin("run.finish").with("text", text).with("value", value).send()
	return err
}

// Fail ends the run with an error. An [*Error] keeps its code.
func Fail(err error) {
	failure := Object{"message": err.Error()}
	if typed, ok := errors.AsType[*Error](err); ok {
		failure = Object{"code": typed.Code, "message": typed.Message}
	}
	_, err = begin("run.finish").with("error", failure).send()
	panic(err)
}

// Emit adds an event of the loop's own to the journal.
func Emit(name string, value any) error {
	_, err := begin("event.emit").with("name", name).with("value", value).send()
	return err
}

// Validate checks JSON text against a JSON Schema, and returns why it fails,
// or "" if it passes. The error is for a schema that cannot be used.
func Validate(schema Value, text string) (problem string, err error) {
	reply, err := begin("schema.validate").with("schema", schema).with("text", text).send()
	return reply.Get("problem").String(), err
}

// Extract is [Validate] for an answer whose JSON may be fenced or amid prose.
func Extract(schema Value, text string) (value Value, problem string, err error) {
	reply, err := begin("schema.validate").with("schema", schema).with("text", text).with("extract", true).send()
	return reply.Get("value"), reply.Get("problem").String(), err
}

// PutArtifact stores text, and returns an artifact://ID that tools can read.
func PutArtifact(text string) (string, error) {
	reply, err := begin("artifact.put").with("text", text).send()
	return reply.Get("artifact").String(), err
}

// A Page is part of an artifact. The next one starts at Next, until that is Size.
type Page struct {
	Text       string
	Next, Size int
}

// ReadArtifact returns up to limit bytes from offset. A limit of 0 is the host's default.
func ReadArtifact(artifact string, offset, limit int) (Page, error) {
	reply, err := begin("artifact.read").with("artifact", artifact).with("offset", offset).with("limit", limit).send()
	return Page{reply.Get("text").String(), reply.Get("next").Int(), reply.Get("size").Int()}, err
}

// PollInput takes what a person has sent since the last look, or "" if nothing.
func PollInput() (string, error) {
	reply, err := begin("input.next").with("wait", false).send()
	return reply.Get("text").String(), err
}

// WaitForInput is [PollInput], but waits. With nobody there, the run is suspended meanwhile.
func WaitForInput() (string, error) {
	reply, err := begin("input.next").send()
	return reply.Get("text").String(), err
}
