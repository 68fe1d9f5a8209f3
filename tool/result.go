package tool

import (
	"errors"
	"fmt"

	"github.com/rssrun/rssrun/provider"
)

// A Result is what a call came to. A tool's failure is a result too, written
// so that a model can act on it.
type Result struct {
	// OK is false if the call failed, and Error then says why.
	OK bool `json:"ok"`
	// Content is the text that the model sees. It is never empty, and spells out
	// any error, exit status and artifact.
	Content string `json:"content,omitempty"`
	// Parts are shown to the model after Content, in order. They are text, or images
	// and PDFs as package provider/media makes them. Most results have none.
	Parts []provider.Part `json:"parts,omitempty"`
	// Data holds small facts for loops, such as an exit code. It must encode as JSON.
	Data map[string]any `json:"data,omitempty"`
	// Error is nil if OK.
	Error *Error `json:"error,omitempty"`
	// Truncated says that Content leaves out some of the output.
	Truncated bool     `json:"truncated,omitempty"`
	Artifacts []string `json:"artifacts,omitempty"` // artifact://ID
	// Remember is journaled for later calls to [Call.Recall], so it outlasts a
	// crash. An empty value forgets the key.
	Remember map[string]string `json:"-"`
}

// An Error is why a call failed.
type Error struct {
	Code    string `json:"code"`
	Message string `json:"message"`
}

// The codes of an [Error].
const (
	UnknownTool      = "unknown_tool"
	InvalidArguments = "invalid_arguments"
	PathDenied       = "path_denied"
	NotFound         = "not_found"
	NotText          = "not_text"
	TooLarge         = "too_large"
	NoMatch          = "no_match"
	AmbiguousMatch   = "ambiguous_match"
	StaleRead        = "stale_read"
	PermissionDenied = "permission_denied"
	Timeout          = "timeout"
	Interrupted      = "interrupted"
	NotExecuted      = "not_executed"
	Failed           = "tool_error" // anything else
)

func (e *Error) Error() string { return e.Message }

// Errorf returns an [*Error] with the given code.
func Errorf(code, format string, args ...any) error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// Success returns the result of a call that worked.
func Success(content string) Result { return Result{OK: true, Content: content} }

// Failure returns the result of a call that ended in err. An [*Error] keeps its
// code, and any other error gets [Failed].
func Failure(err error) Result {
	failure, typed := errors.AsType[*Error](err)
	if !typed {
		failure = &Error{Code: Failed, Message: err.Error()}
	}
	return Result{Error: failure, Content: fmt.Sprintf("Error (%s): %s", failure.Code, failure.Message)}
}
