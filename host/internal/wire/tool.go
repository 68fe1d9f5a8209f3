package wire

import (
	"encoding/json"

	"github.com/rssrun/rssrun/tool"
)

// A Call is a model's request to use a tool.
type Call struct {
	// ID is unique in the run.
	ID string `json:"id"`
	// Name is the tool's.
	Name string `json:"name"`
	// Arguments is set in an answer only for the loop's own tools, if they meet the tool's schema. Otherwise a dispatch tells the model why.
	Arguments json.RawMessage `json:"arguments,omitempty"`
	// HasPath is set in an answer if the call names a path or cwd.
	HasPath bool `json:"has_path,omitempty"`
}

// A Result is what a call came to.
type Result struct {
	// ID is the call's.
	ID string `json:"id"`
	// Name is the tool's.
	Name string `json:"name"`
	// CallDigest is equal for the same tool and arguments.
	CallDigest string `json:"call_digest"`
	// ResultDigest is equal for the same content.
	ResultDigest string `json:"result_digest"`
	// OK is true if the call succeeded.
	OK bool `json:"ok"`
	// Content is what the model sees. A dispatch leaves it out unless asked.
	Content string `json:"content,omitempty"`
	// Data holds small facts for loops, such as an exit code.
	Data map[string]any `json:"data,omitempty"`
	// Error is why it failed, if it did.
	Error *tool.Error `json:"error,omitempty" as:"Error"`
	// Truncated is true if the content was cut short.
	Truncated bool `json:"truncated,omitempty"`
	// Artifacts hold the whole output.
	Artifacts []string `json:"artifacts,omitempty"`
}

// DispatchRequest picks the calls to run.
type DispatchRequest struct {
	Header `sdk:"thread"`
	// Calls are ids. The default is all of the thread's unanswered calls.
	Calls []string `json:"calls"`
	// Content asks for the results' text too.
	Content bool `json:"content"`
}

// DispatchReply has a result for each call, in order.
type DispatchReply struct {
	// Results are already on the thread.
	Results []Result `json:"results"`
}

// AnswerRequest is the loop's own result for a call.
type AnswerRequest struct {
	Header `sdk:"thread"`
	// ID is the call's.
	ID string `json:"id" sdk:"required"`
	// Content is what the model sees. The default is the error's message.
	Content string `json:"content"`
	// Error makes the call fail.
	Error *Error `json:"error"`
}

// ToolRequest is a call of the loop's own.
type ToolRequest struct {
	Header
	// Name is the tool's.
	Name string `json:"name" sdk:"required"`
	// Arguments must meet its schema.
	Arguments json.RawMessage `json:"arguments"`
}

// ResultReply has one call's result.
type ResultReply struct {
	// Result may be the tool's failure.
	Result Result `json:"result"`
}

// PutArtifactRequest has the text to store.
type PutArtifactRequest struct {
	Header
	// Text is the artifact's content.
	Text string `json:"text" sdk:"required"`
}

// ArtifactReply has an artifact://ID that tools can read.
type ArtifactReply struct {
	// Artifact names the stored text.
	Artifact string `json:"artifact"`
}

// ReadArtifactRequest picks a page, in bytes.
type ReadArtifactRequest struct {
	Header
	// Artifact is an artifact://ID.
	Artifact string `json:"artifact" sdk:"required"`
	// Offset is where the page starts.
	Offset int64 `json:"offset"`
	// Limit is 64 KiB by default, and at most 1 MiB.
	Limit int `json:"limit"`
}

// A Page is part of an artifact. The next one starts at next, until that is size.
type Page struct {
	// Text holds whole characters.
	Text string `json:"text"`
	// Next is where the next page starts.
	Next int64 `json:"next"`
	// Size counts the bytes of the whole artifact.
	Size int64 `json:"size"`
}

// A Tool is something that a model can call.
type Tool struct {
	// Name is what the model calls it by.
	Name string `json:"name" sdk:"required"`
	// Description says what it is for.
	Description string `json:"description" sdk:"required"`
	// Schema is the JSON Schema of its arguments.
	Schema json.RawMessage `json:"schema" sdk:"required"`
	// ReadOnly is true if one of the host's tools has no effect.
	ReadOnly bool `json:"read_only,omitempty" sdk:"reply"`
}
