package rssrun

import "errors"

// Start runs a loop. If it returns an error, the run fails with it; if it
// returns nil, the run completes with the last answer on [Main].
func Start(loop func(*Run) error) {
	run, err := describeRun()
	if err == nil {
		err = loop(&run)
	}
	if err != nil {
		Fail(err)
	}
}

// Finish completes the run with a text and, unless it is empty, a structured
// value. It returns only if the host refuses them.
func Finish(text string, value Value) error {
	return RunFinish(FinishRequest{Text: &text, Value: JSON(value)})
}

// Fail ends the run with an error. An [*Error] keeps its code.
func Fail(err error) {
	failure, ok := errors.AsType[*Error](err)
	if !ok {
		failure = &Error{Message: err.Error()}
	}
	panic(RunFinish(FinishRequest{Error: failure}))
}

// Emit adds an event of the loop's own to the journal.
func Emit(name string, value any) error {
	return EventEmit(EmitRequest{Name: name, Value: JSON(value)})
}

// Validate checks JSON text against a JSON Schema, and returns why it fails,
// or "" if it passes. The error is for a schema that cannot be used.
func Validate(schema Value, text string) (problem string, err error) {
	reply, err := SchemaValidate(ValidateRequest{Schema: schema, Text: &text})
	return reply.Problem, err
}

// Extract is [Validate] for an answer whose JSON may be fenced or amid prose.
func Extract(schema Value, text string) (value Value, problem string, err error) {
	reply, err := SchemaValidate(ValidateRequest{Schema: schema, Text: &text, Extract: true})
	return reply.Value, reply.Problem, err
}

// PutArtifact stores text, and returns an artifact://ID that tools can read.
func PutArtifact(text string) (string, error) {
	reply, err := ArtifactPut(PutArtifactRequest{Text: text})
	return reply.Artifact, err
}

// ReadArtifact returns up to limit bytes from offset. A limit of 0 is the host's default.
func ReadArtifact(artifact string, offset, limit int) (Page, error) {
	return ArtifactRead(ReadArtifactRequest{Artifact: artifact, Offset: offset, Limit: limit})
}

// PollInput takes the oldest unread message from a person, or "" if there is none.
func PollInput() (string, error) {
	reply, err := InputNext(InputRequest{Wait: new(false)})
	return reply.Text, err
}

// WaitForInput is [PollInput], but waits. With nobody there, the run is suspended meanwhile.
func WaitForInput() (string, error) {
	reply, err := InputNext(InputRequest{})
	return reply.Text, err
}

// describeRun is [RunContext], but holds the prompt once: it may be megabytes, and a guest's memory never shrinks.
func describeRun() (Run, error) {
	reply, err := begin("run.context").send()
	prompt := reply.take("prompt")
	run := decodeRun(reply)
	run.Prompt = prompt
	return run, err
}
