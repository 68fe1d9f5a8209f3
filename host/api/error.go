package api

import (
	"fmt"
	"slices"
)

// An Error is why a run, a model call or a bridge request did not succeed.
type Error struct {
	Code      string `json:"code"`
	Message   string `json:"message"`
	Retryable bool   `json:"retryable,omitempty"`
	// Window is the model's context window, when an overflow gave it away.
	Window int `json:"window,omitempty"`
}

// The codes with which the host ends or suspends a run. A provider's failure
// has its [provider.ErrorKind] as the code, and a loop can finish with its own.
const (
	CodeMaxTurns      = "max_turns"
	CodeMaxToolCalls  = "max_tool_calls"
	CodeMaxTokens     = "max_tokens"
	CodeMaxCost       = "max_cost"
	CodeBudget        = "budget" // refused by Options.Budget
	CodeGuestMemory   = "guest_memory"
	CodeGuestTime     = "guest_time"
	CodeBridgeLimit   = "bridge_limit"
	CodeDeadline      = "deadline"
	CodeCancelled     = "cancelled"
	CodeGuestTrap     = "guest_trap"
	CodeInvalidOutput = "invalid_output"
	CodeIncomplete    = "incomplete" // the model's last answer was cut off, blank, or a call written as text
	CodeGuestError    = "guest_error"
	CodeHookFailed    = "hook_failed" // a hook at the finish did not pass
	CodeInternal      = "internal"
	CodeApproval      = "approval_needed" // suspended until someone decides
	CodeInput         = "input_needed"    // suspended until someone sends input
	CodeSignal        = "signal_needed"   // suspended until a signal comes, or the wait for it times out
	CodeTimer         = "sleeping"        // suspended until a timer is due
	CodeScheduled     = "scheduled"       // suspended until the start time that a server was given
	CodeDiverged      = "diverged"        // suspended, because the loop did not repeat its past
	CodeShutdown      = "shutdown"        // suspended, because the Host was closed or its process had to end
)

// Error returns the message, without the code.
func (e *Error) Error() string { return e.Message }

// IsLimit reports whether the run ended because it used up one of its [Limits],
// other than the deadline.
func (e *Error) IsLimit() bool {
	return slices.Contains([]string{
		CodeMaxTurns, CodeMaxToolCalls, CodeMaxTokens, CodeMaxCost, CodeBudget, CodeGuestMemory, CodeGuestTime, CodeBridgeLimit,
	}, e.Code)
}

// A Divergence is the first step at which a loop does not do what the journal says.
type Divergence struct {
	Step int // bridge calls count from 1
	// Want and Got are the two requests, or else say in brackets how the loop stopped.
	Want, Got string
}

// Error names the step, and leaves out the requests.
func (d *Divergence) Error() string {
	return fmt.Sprintf("the loop differs from its journal at step %d", d.Step)
}
