package api

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"
)

const (
	// MaxWait is the longest sleep or timeout that a loop may ask for: a leap year.
	MaxWait = 366 * 24 * time.Hour
	// DefaultSuspendAfter is how long a wait may have left to go, and still stay in the process.
	DefaultSuspendAfter = time.Minute
)

// A Wait is what a loop waits for. Whichever comes first ends it. With only Until, it is a timer.
type Wait struct {
	// Signals are the names of the signals that end it.
	Signals []string `json:"signals,omitempty"`
	// Input says that input from a person ends it.
	Input bool `json:"input,omitempty"`
	// Until is when it ends anyway. Zero is never.
	Until time.Time `json:"until,omitzero"`
	// RunID is set on a parent's suspension: the agent that waits, at any depth, which is the run to send to.
	RunID string `json:"run_id,omitempty"`
}

// Code is that of a run that is suspended for the wait: [CodeInput], [CodeSignal] or [CodeTimer].
func (w Wait) Code() string {
	switch {
	case w.Input:
		return CodeInput
	case len(w.Signals) > 0:
		return CodeSignal
	default:
		return CodeTimer
	}
}

// Subject names what is waited for, as in `signal "paid" or input`, or "a timer".
func (w Wait) Subject() string {
	var things []string
	for _, name := range w.Signals {
		things = append(things, fmt.Sprintf("signal %q", name))
	}
	if w.Input {
		things = append(things, "input")
	}
	if len(things) == 0 {
		return "a timer"
	}
	return strings.Join(things, " or ")
}

// String adds the time, in Until's zone, as in `signal "paid" until 2027-01-31 09:00:00 UTC`.
func (w Wait) String() string {
	if w.Until.IsZero() {
		return w.Subject()
	}
	return w.Subject() + " until " + w.Until.Format(time.DateTime+" MST")
}

// IsWait reports whether the run is suspended until a person, a signal or a time comes, with nothing wrong.
func (e *Error) IsWait() bool {
	return e != nil && slices.Contains([]string{CodeApproval, CodeInput, CodeSignal, CodeTimer}, e.Code)
}

// A Signal is a named message to a run's loop.
type Signal struct {
	Name  string          `json:"name"`
	Value json.RawMessage `json:"value"`
}
