package api

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/rssrun/rssrun/provider"
)

// A Decision answers an approval.
type Decision string

// The decisions. Anything else is no answer at all.
const (
	ApproveOnce Decision = "once"
	// ApproveForRun also covers the run's later calls of the same kind: edits to
	// the same file, the very same command, or any use of a tool that has neither.
	ApproveForRun Decision = "run"
	Refuse        Decision = "no"
)

// LoopApproval is the Name of an approval that a loop asks for with approval.ask, which no tool can have.
// Its Summary is the title, its Value the payload, and its Input the payload as text.
const LoopApproval = "approval.ask"

const reasonPrefix = string(Refuse) + ": "

// RefuseBecause is [Refuse] with the person's reason, which is redacted, journaled and given
// to the model as the call's result. With a blank reason, it is Refuse itself.
func RefuseBecause(reason string) Decision {
	if reason = strings.TrimSpace(reason); reason == "" {
		return Refuse
	}
	return Decision(reasonPrefix + reason)
}

// Split undoes [RefuseBecause]. Any other decision comes back as it is. Those in events are already split.
func (d Decision) Split() (plain Decision, reason string) {
	if reason, found := strings.CutPrefix(string(d), reasonPrefix); found {
		return Refuse, reason
	}
	return d, ""
}

// Valid reports whether d is one of the decisions, or comes from [RefuseBecause].
func (d Decision) Valid() bool {
	d, _ = d.Split()
	return slices.Contains([]Decision{ApproveOnce, ApproveForRun, Refuse}, d)
}

// An Approver decides on a call that the policy asks about. It gets the
// approval.requested event, which is already in the journal. If it returns an
// error, the run is suspended until someone decides.
//
// A call may also ask while it runs, as an MCP server does. That request has a Question, and is not
// journaled. The approver may set its fields before it approves; otherwise their defaults are sent.
// An error leaves the question unanswered, and the run goes on.
type Approver func(ctx context.Context, request Event) (Decision, error)

// A NetworkApprover decides on a host that a command asks for, and that the settings do not allow. The
// command waits meanwhile, and ctx ends with its call. [ApproveOnce] holds for that call. [ApproveForRun]
// holds for the run, its later children and the runs that continue it. [Refuse] holds while this process
// drives the run. An error refuses the host for that call. It is called from many runs at once.
type NetworkApprover func(ctx context.Context, request NetworkRequest) (Decision, error)

// A NetworkRequest is what a [NetworkApprover] is asked about.
type NetworkRequest struct {
	// RunID is the run, or the child, whose command asks.
	RunID string
	// Host is what a yes allows, as an entry of [Sandbox.AllowHosts].
	Host string
}

// A Prompter asks a person for input, when a loop waits for some. Its context
// ends if input arrives by Host.Send first, or the wait ends otherwise. If it returns an error, the run is
// suspended until there is input.
type Prompter func(ctx context.Context) (string, error)

// A Budget is asked before each attempt at a model call that the run's own limits
// allow, retries and fallbacks included. It is called from many runs at once.
type Budget func(ctx context.Context, estimate Estimate) Admission

// An Estimate describes a model call that is about to be made.
type Estimate struct {
	RunID string
	Model string
	// InputTokens is corrected by what the server counted for the call before.
	InputTokens int
	// Used is what the run has used so far. In a batch, it also counts the calls under way at the most
	// that they can use, and a refusal is asked about again when one of those returns.
	Used provider.Usage
}

// An Admission is a budget's answer. The zero value means go.
type Admission struct {
	// Refuse ends the run with [CodeBudget], for this reason.
	Refuse string
	// Wait holds the call back, after which the budget is asked again.
	Wait time.Duration
	// Model is a cheaper one to use for this call.
	Model string
}
