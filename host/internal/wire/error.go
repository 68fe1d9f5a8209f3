package wire

import "encoding/json"

// An Error is a refused request, or the failure of a child, a call or the loop.
type Error struct {
	// Code is the kind of failure, such as "not_found".
	Code string `json:"code"`
	// Message is what went wrong, for people.
	Message string `json:"message" sdk:"required"`
	// Retryable is true if the same request may work later.
	Retryable bool `json:"retryable" sdk:"reply"`
	// Window is the model's context window, when an overflow gave it away.
	Window int `json:"window,omitempty" sdk:"reply"`
}

// UnmarshalJSON also takes a bare message.
func (e *Error) UnmarshalJSON(text []byte) error {
	if text[0] == '"' {
		return json.Unmarshal(text, &e.Message)
	}
	type fields Error
	return json.Unmarshal(text, (*fields)(e))
}

// The codes of a refused request.
const (
	BadRequest = "invalid_request"
	UnknownOp  = "unknown_op"
	NotFound   = "not_found"
	TooLarge   = "too_large"
)
