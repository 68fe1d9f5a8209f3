package wire

import (
	"encoding/json"

	"github.com/rssrun/rssrun/tool"
)

// A Call is a model's request to use a tool.
type Call struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	// Arguments is set in an answer only for the loop's own tools, if they meet the tool's schema.
	Arguments json.RawMessage `json:"arguments,omitempty"`
	// HasPath is set in an answer if the call names a path or cwd.
	HasPath bool `json:"has_path,omitempty"`
}

// A Result is what a call came to.
type Result struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	// CallDigest is equal for the same tool and arguments.
	CallDigest string `json:"call_digest"`
	// ResultDigest is equal for the same content.
	ResultDigest string `json:"result_digest"`
	OK           bool   `json:"ok"`
	// Content is what the model sees.
	Content string `json:"content,omitempty"`
	// Data holds small facts for loops, such as an exit code.
	Data      map[string]any `json:"data,omitempty"`
	Error     *tool.Error    `json:"error,omitempty"`
	Truncated bool           `json:"truncated,omitempty"`
	Artifacts []string       `json:"artifacts,omitempty"`
}

// DispatchRequest picks the calls to run.
type DispatchRequest struct {
	Header
	// Calls are ids. The default is all of the thread's unanswered calls.
	Calls []string `json:"calls"`
	// Content asks for the results' text too.
	Content bool `json:"content"`
}

// DispatchReply has a result for each call, in order.
type DispatchReply struct {
	Results []Result `json:"results"`
}

// AnswerRequest is the loop's own result for a call.
type AnswerRequest struct {
	Header
	ID string `json:"id"`
	// Content is what the model sees. The default is the error's message.
	Content string `json:"content"`
	Error   *Error `json:"error"`
}

// ToolRequest is a call of the loop's own.
type ToolRequest struct {
	Header
	Name      string          `json:"name"`
	Arguments json.RawMessage `json:"arguments"`
}

// ResultReply has one call's result.
type ResultReply struct {
	Result Result `json:"result"`
}

// PutArtifactRequest has the text to store.
type PutArtifactRequest struct {
	Header
	Text string `json:"text"`
}

// ArtifactReply has an artifact://ID that tools can read.
type ArtifactReply struct {
	Artifact string `json:"artifact"`
}

// ReadArtifactRequest picks a page, in bytes.
type ReadArtifactRequest struct {
	Header
	Artifact string `json:"artifact"`
	Offset   int64  `json:"offset"`
	// Limit is 64 KiB by default, and at most 1 MiB.
	Limit int `json:"limit"`
}

// A Page is part of an artifact. The next one starts at Next, until that is Size.
type Page struct {
	Text string `json:"text"`
	Next int64  `json:"next"`
	Size int64  `json:"size"`
}
