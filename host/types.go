package host

import (
	"github.com/rssrun/rssrun/host/api"
	"github.com/rssrun/rssrun/host/internal/settings"
)

// The data that a host shares with its caller. Package [api] describes each field.
type (
	// An Event is one step of a run.
	Event = api.Event
	// EventType says what happened, and so which fields of an Event are set.
	EventType = api.EventType
	// An Error is why a run, a model call or a request did not succeed.
	Error = api.Error
	// A Splice is a change to a thread, in an Event.
	Splice = api.Splice
	// A Draft is a message of a Splice.
	Draft = api.Draft
	// Settings are kept with a run: its workspace, model, policy and limits.
	Settings = api.Settings
	// Sandbox widens what commands may reach.
	Sandbox = api.Sandbox
	// A Hook is a command that runs round tool calls, or at the finish.
	Hook = api.Hook
	// A HookPoint says when.
	HookPoint = api.HookPoint
	// Checkpoints say whether a run's changes are kept, and in how much space.
	Checkpoints = api.Checkpoints
	// Changes are what a run did to its workspace.
	Changes = api.Changes
	// A ChangedFile is one of them.
	ChangedFile = api.ChangedFile
	// Restored says what an undo or a redo did.
	Restored = api.Restored
	// Applied says what became of a draft's changes.
	Applied = api.Applied
	// Limits bound a run.
	Limits = api.Limits
	// A Rate limits the model calls of all the runs that share its key.
	Rate = api.Rate
	// An Approver decides on a call that the policy asks about.
	Approver = api.Approver
	// A NetworkApprover decides on a host that a command asks for.
	NetworkApprover = api.NetworkApprover
	// A NetworkRequest is what it is asked about.
	NetworkRequest = api.NetworkRequest
	// Hosts say what commands have asked of the network.
	Hosts = api.Hosts
	// ContextUsage says how full the model's window is.
	ContextUsage = api.ContextUsage
	// A Decision answers an approval.
	Decision = api.Decision
	// A Prompter asks a person for input.
	Prompter = api.Prompter
	// A Wait is what a loop waits for.
	Wait = api.Wait
	// A Signal is a named message to a loop.
	Signal = api.Signal
	// A Budget is asked before each attempt at a model call.
	Budget = api.Budget
	// An Estimate is what a Budget is asked about.
	Estimate = api.Estimate
	// An Admission is a Budget's answer.
	Admission = api.Admission
	// Info is where a stored run stands.
	Info = api.Info
	// A Summary is an [Info] and an [Overview].
	Summary = api.Summary
	// An Overview says where a run works, where it comes from and what it has cost.
	Overview = api.Overview
	// A Divergence is the first step at which a loop does not do what its journal says.
	Divergence = api.Divergence
	// GCOptions say what [Host.GC] frees.
	GCOptions = api.GCOptions
	// A GCReport says what it did.
	GCReport = api.GCReport
	// Garbage is one thing that it freed.
	Garbage = api.Garbage
	// GarbageKind is a kind of Garbage.
	GarbageKind = api.GarbageKind
)

// The types of event: see [api.EventType].
const (
	RunStarted        = api.RunStarted
	RunResumed        = api.RunResumed
	RunMoved          = api.RunMoved
	RunQueued         = api.RunQueued
	RunSuspended      = api.RunSuspended
	RunCompleted      = api.RunCompleted
	RunFailed         = api.RunFailed
	RunCancelled      = api.RunCancelled
	ModelRequested    = api.ModelRequested
	ModelWaiting      = api.ModelWaiting
	ModelDelta        = api.ModelDelta
	ModelRetrying     = api.ModelRetrying
	ModelCompleted    = api.ModelCompleted
	ModelFailed       = api.ModelFailed
	ToolRequested     = api.ToolRequested
	ToolStarted       = api.ToolStarted
	ToolDelta         = api.ToolDelta
	ToolOutput        = api.ToolOutput
	ToolCompleted     = api.ToolCompleted
	ToolFailed        = api.ToolFailed
	ApprovalRequested = api.ApprovalRequested
	ApprovalDecided   = api.ApprovalDecided
	AgentSpawned      = api.AgentSpawned
	AgentCompleted    = api.AgentCompleted
	InputReceived     = api.InputReceived
	SignalReceived    = api.SignalReceived
	WaitStarted       = api.WaitStarted
	WaitEnded         = api.WaitEnded
	ThreadCreated     = api.ThreadCreated
	ThreadAppended    = api.ThreadAppended
	ThreadSpliced     = api.ThreadSpliced
	HookStarted       = api.HookStarted
	HookCompleted     = api.HookCompleted
	GuestLog          = api.GuestLog
	GuestEvent        = api.GuestEvent
	GuestCheckpoint   = api.GuestCheckpoint
)

// The codes with which the host ends or suspends a run: see [api.CodeMaxTurns].
const (
	CodeMaxTurns      = api.CodeMaxTurns
	CodeMaxToolCalls  = api.CodeMaxToolCalls
	CodeMaxTokens     = api.CodeMaxTokens
	CodeMaxCost       = api.CodeMaxCost
	CodeBudget        = api.CodeBudget
	CodeGuestMemory   = api.CodeGuestMemory
	CodeGuestTime     = api.CodeGuestTime
	CodeBridgeLimit   = api.CodeBridgeLimit
	CodeDeadline      = api.CodeDeadline
	CodeCancelled     = api.CodeCancelled
	CodeGuestTrap     = api.CodeGuestTrap
	CodeInvalidOutput = api.CodeInvalidOutput
	CodeIncomplete    = api.CodeIncomplete
	CodeGuestError    = api.CodeGuestError
	CodeHookFailed    = api.CodeHookFailed
	CodeInternal      = api.CodeInternal
	CodeApproval      = api.CodeApproval
	CodeInput         = api.CodeInput
	CodeSignal        = api.CodeSignal
	CodeTimer         = api.CodeTimer
	CodeScheduled     = api.CodeScheduled
	CodeDiverged      = api.CodeDiverged
	CodeShutdown      = api.CodeShutdown
)

// When a [Hook] runs: see [api.BeforeTool].
const (
	BeforeTool = api.BeforeTool
	AfterTool  = api.AfterTool
	AtFinish   = api.AtFinish
)

// CheckHooks reports a hook that cannot mean anything, as starting a run with it would.
func CheckHooks(hooks []Hook) error { return settings.CheckHooks(hooks) }

// The decisions: see [api.Decision].
const (
	ApproveOnce   = api.ApproveOnce
	ApproveForRun = api.ApproveForRun
	Refuse        = api.Refuse
)

// LoopApproval is the Name of an approval that the loop asks for: see [api.LoopApproval].
const LoopApproval = api.LoopApproval

// RefuseBecause is [Refuse] with the person's reason, which the model reads: see [api.RefuseBecause].
func RefuseBecause(reason string) Decision { return api.RefuseBecause(reason) }

// The kinds of garbage.
const (
	EndedRun          = api.EndedRun
	OrphanedArtifacts = api.OrphanedArtifacts
	OrphanedProgram   = api.OrphanedProgram
	OrphanedDraft     = api.OrphanedDraft
	OrphanedScratch   = api.OrphanedScratch
	BuildCache        = api.BuildCache
	SourceBuild       = api.SourceBuild
	CompiledProgram   = api.CompiledProgram
)

// Unlimited lifts MaxTurns, MaxToolCalls, MaxTokens, MaxCost or Timeout.
const Unlimited = api.Unlimited

// DefaultLimits returns the limits of a run that sets none.
func DefaultLimits() Limits { return api.DefaultLimits() }
