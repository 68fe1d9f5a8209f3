package provider

import (
	"fmt"
	"slices"
	"time"
)

// ErrorKind classes a failure by what can be done about it.
type ErrorKind string

// The kinds of failure.
const (
	Auth             ErrorKind = "auth"
	RateLimit        ErrorKind = "rate_limit"
	Quota            ErrorKind = "quota"
	Overloaded       ErrorKind = "overloaded"
	Unreachable      ErrorKind = "unreachable"
	ContextOverflow  ErrorKind = "context_overflow"
	Refusal          ErrorKind = "refusal"
	BadRequest       ErrorKind = "bad_request"
	FirstByteTimeout ErrorKind = "first_byte_timeout"
	IdleTimeout      ErrorKind = "idle_timeout"
	Protocol         ErrorKind = "protocol"       // a cut or malformed stream
	InvalidAnswer    ErrorKind = "invalid_answer" // the server rejected what its model wrote, such as a garbled call
	TooLarge         ErrorKind = "too_large"
	Script           ErrorKind = "script" // a scripted model has no answer to this request
)

// An Error is a failed attempt at a model call.
type Error struct {
	Kind       ErrorKind
	Message    string        // the server's own words, where it had any
	Status     int           // the HTTP status, if there was one; a TooLarge that a stream reported has 413
	RetryAfter time.Duration // how long the server asked us to wait
	Window     int           // the context window, if an overflow named it
	Rejected   string        // what the model wrote, if an InvalidAnswer quoted it
}

func (e *Error) Error() string {
	if e.Status != 0 {
		return fmt.Sprintf("%s (HTTP %d)", e.Message, e.Status)
	}
	return e.Message
}

// Retryable reports whether another attempt may succeed.
func (e *Error) Retryable() bool {
	switch e.Kind {
	case RateLimit, Overloaded, Unreachable, FirstByteTimeout, IdleTimeout, Protocol, InvalidAnswer:
		return true
	default:
		return false
	}
}

// Feedback returns the messages to send in the attempt that follows e. After an
// [InvalidAnswer], they end with what the model wrote and why it was rejected,
// since the same request would mostly get the same answer. After any other
// failure they are messages as given. It never changes messages.
func (e *Error) Feedback(messages []*Message) []*Message {
	if e.Kind != InvalidAnswer {
		return messages
	}
	return append(slices.Clip(messages), NewText(Assistant, e.Rejected), NewText(User, fmt.Sprintf(
		"The server rejected your last answer, so none of it was run or shown. It said: %q\n"+
			"Answer again. Call only tools that are offered, with valid JSON arguments that match their schemas.", e.Message)))
}
