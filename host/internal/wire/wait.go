package wire

import "encoding/json"

// Milliseconds is a length of time. A year of them needs more than 32 bits, so each SDK has a wider type for it.
type Milliseconds = int64

// SleepRequest says how long to wait.
type SleepRequest struct {
	Header
	// Ms is the time in milliseconds. What passes while the run is stopped counts.
	Ms Milliseconds `json:"ms" sdk:"required"`
}

// SignalRequest names the signal to wait for.
type SignalRequest struct {
	Header
	// Name is the signal's.
	Name string `json:"name" sdk:"required"`
	// OrNames are other signals that end the wait too. The oldest of any of the names is taken.
	OrNames []string `json:"or_names"`
	// OrInput also ends the wait when there is input, which it leaves for input.next.
	OrInput bool `json:"or_input"`
	// TimeoutMs bounds the wait, which by default lasts for ever. With 0, only a signal that is already there is taken.
	TimeoutMs *Milliseconds `json:"timeout_ms"`
}

// A Signal is the oldest unread message of a name, or the reason why there is none.
type Signal struct {
	// Name is that of the signal that was taken.
	Name string `json:"name,omitempty"`
	// Value is the JSON that was sent with it.
	Value json.RawMessage `json:"value,omitempty"`
	// TimedOut is true if none came in time.
	TimedOut bool `json:"timed_out,omitempty"`
	// HasInput is true if input ended the wait instead.
	HasInput bool `json:"has_input,omitempty"`
}

// ApprovalRequest is something of the loop's own for a person to approve.
type ApprovalRequest struct {
	Header
	// Title says in a line what would be done.
	Title string `json:"title" sdk:"required"`
	// Payload is any JSON that the person should see.
	Payload json.RawMessage `json:"payload"`
}

// A Decision is a person's answer to a request for approval.
type Decision struct {
	// Approved is true if they agreed.
	Approved bool `json:"approved"`
	// Reason is why not, if one was given.
	Reason string `json:"reason,omitempty"`
}
