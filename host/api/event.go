// Package api holds the data that a host shares with its callers and among its own
// parts: events, settings and errors. Package host has each of these names too, so a
// program need not import this one.
package api

import (
	"encoding/json"
	"time"

	"github.com/rssrun/rssrun/internal/plainjson"
	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/tool"
)

// EventType says what happened, and so which fields of an [Event] are set.
type EventType string

// The types of event, each with its fields.
const (
	RunStarted   EventType = "run.started"   // Program, Name, Prompt, Attachments, Settings, Deadline, Warnings; From if it continues a run
	RunResumed   EventType = "run.resumed"   // Settings, Deadline; From at the start of a fork
	RunMoved     EventType = "run.moved"     // Program, Name: the run has been given another program, and wants a driver
	RunQueued    EventType = "run.queued"    // a suspended run wants a driver again
	RunSuspended EventType = "run.suspended" // the totals, Error, Wait, WakeAt; Agent and Child if it waits for one
	RunCompleted EventType = "run.completed" // Text, Value and the totals: Turns, ToolCalls, Usage
	RunFailed    EventType = "run.failed"    // the same, and Error
	RunCancelled EventType = "run.cancelled" // the same, and Error

	ModelRequested EventType = "model.requested" // Thread, Model, Attempt
	ModelWaiting   EventType = "model.waiting"   // Thread, WaitMS: a budget or the shared rate holds the call back
	ModelDelta     EventType = "model.delta"     // Thread, Text, Reasoning; live only, with no Seq
	ModelRetrying  EventType = "model.retrying"  // Thread, Model, Attempt, Error, WaitMS; earlier deltas are void
	ModelCompleted EventType = "model.completed" // Thread, Model, Message, StopReason, Usage; Context on main; Window and Warnings if the server cut the request
	ModelFailed    EventType = "model.failed"    // Thread, Error, MaybeDelivered; Text so far, if the run stopped during the answer

	ToolRequested EventType = "tool.requested" // CallID, Name, Thread (as in all tool events), Arguments
	ToolStarted   EventType = "tool.started"   // Summary, Diff
	ToolDelta     EventType = "tool.delta"     // Text: whole lines of a running command's output, and Unfinished; live only, with no Seq, and only if the task asks
	ToolOutput    EventType = "tool.output"    // Result
	ToolCompleted EventType = "tool.completed" // Warnings of what the git guard set aside, as on ToolFailed; Result on either, if hooks added to it
	ToolFailed    EventType = "tool.failed"    // Error; Result too if the call never started

	ApprovalRequested EventType = "approval.requested" // CallID, Name, Arguments, Summary, Diff, Input
	ApprovalDecided   EventType = "approval.decided"   // CallID, Name, Decision, Reason

	HookStarted   EventType = "hook.started"   // Hook, Summary; CallID, Name and Thread unless it is at the finish
	HookCompleted EventType = "hook.completed" // the same, and Result; a hook that is cut off has none of these

	AgentSpawned   EventType = "agent.spawned"   // Agent, Child, Program, Name, Prompt; CallID of the model's call that the loop is serving, if any
	AgentCompleted EventType = "agent.completed" // Agent, Child, Text, Value, the totals, Error, EndedAt

	InputReceived  EventType = "input.received"  // Text
	SignalReceived EventType = "signal.received" // Name, Value
	WaitStarted    EventType = "wait.started"    // Wait; CallID as on AgentSpawned
	WaitEnded      EventType = "wait.ended"      // Wait; only if no message was taken, so mostly because its time came

	ThreadCreated  EventType = "thread.created"  // Thread, Splice
	ThreadAppended EventType = "thread.appended" // Thread, Splice
	ThreadSpliced  EventType = "thread.spliced"  // Thread, Splice

	GuestLog        EventType = "guest.log"        // Text
	GuestEvent      EventType = "guest.event"      // Name, Value
	GuestCheckpoint EventType = "guest.checkpoint" // carries bridge calls that made no event of their own; Warnings about a folder's rules
)

// Terminal reports whether a run ends for good with an event of this type.
func (t EventType) Terminal() bool {
	return t == RunCompleted || t == RunFailed || t == RunCancelled
}

// An Event is one step of a run. What it points to is shared: do not change it.
type Event struct {
	Seq   int64     `json:"seq,omitempty"`
	RunID string    `json:"run_id"`
	Type  EventType `json:"type"`
	Time  time.Time `json:"time"`

	Program  string    `json:"program,omitempty"` // the digest
	Name     string    `json:"name,omitempty"`
	From     string    `json:"from,omitempty"` // a run's id
	Prompt   string    `json:"prompt,omitempty"`
	Settings *Settings `json:"settings,omitempty"`
	// Attachments are the parts of the first message that follow Prompt.
	Attachments []provider.Part `json:"attachments,omitempty"`
	Deadline    time.Time       `json:"deadline,omitzero"`
	Warnings    []string        `json:"warnings,omitempty"`

	Thread     string              `json:"thread,omitempty"`
	Model      string              `json:"model,omitempty"`
	Attempt    int                 `json:"attempt,omitempty"`
	WaitMS     int64               `json:"wait_ms,omitempty"`
	Window     int                 `json:"window,omitempty"`
	Reasoning  bool                `json:"reasoning,omitempty"`
	Message    *provider.Message   `json:"message,omitempty"`
	StopReason provider.StopReason `json:"stop_reason,omitempty"`
	// MaybeDelivered marks a call that was cut off here, but that the provider may have served and billed.
	MaybeDelivered bool    `json:"maybe_delivered,omitempty"`
	Splice         *Splice `json:"splice,omitempty"`

	Agent string `json:"agent,omitempty"` // a child's name in its parent; on an approval or a suspension, the one that waits
	Child string `json:"child,omitempty"` // its run id
	// EndedAt is when a child ended, which may be long before its parent collects it.
	EndedAt time.Time `json:"ended_at,omitzero"`

	CallID    string       `json:"call_id,omitempty"`
	Arguments string       `json:"arguments,omitempty"` // the exact text that was sent
	Summary   string       `json:"summary,omitempty"`
	Diff      string       `json:"diff,omitempty"`
	Input     string       `json:"input,omitempty"` // what a command is fed
	Decision  Decision     `json:"decision,omitempty"`
	Reason    string       `json:"reason,omitempty"` // for a refusal, in the user's words
	Result    *tool.Result `json:"result,omitempty"`
	// Question is set for an [Approver] if a running call asks, rather than the policy.
	Question *tool.Question `json:"-"`
	// Unfinished is on a ToolDelta: the end of the output that is no whole line yet, such as
	// a progress bar or a prompt. It follows Text, and the next delta takes its place.
	Unfinished string `json:"unfinished,omitempty"`
	// Hook says when the hook of a HookStarted or a HookCompleted runs.
	Hook HookPoint `json:"hook,omitempty"`
	// Hosts is on ToolCompleted, ToolFailed and a run's last event, if commands have used the proxy since the one before.
	Hosts *Hosts `json:"hosts,omitempty"`

	Text      string          `json:"text,omitempty"`
	Value     json.RawMessage `json:"value,omitempty"`
	Turns     int             `json:"turns,omitempty"`
	ToolCalls int             `json:"tool_calls,omitempty"`
	// AgentTurns and AgentToolCalls are those of the run's children. Usage includes theirs.
	AgentTurns     int             `json:"agent_turns,omitempty"`
	AgentToolCalls int             `json:"agent_tool_calls,omitempty"`
	Usage          *provider.Usage `json:"usage,omitempty"`
	Error          *Error          `json:"error,omitempty"`
	// Context is on ModelCompleted for the main thread, on a run's last event and on a suspension.
	Context *ContextUsage `json:"context,omitempty"`
	// FilesChanged and GitChanged sum up the run's [Changes], on its last event or a suspension.
	FilesChanged int  `json:"files_changed,omitempty"`
	GitChanged   bool `json:"git_changed,omitempty"`
	// Draft is the folder of the run's draft, on its first and last events, a suspension and a resume.
	Draft string `json:"draft,omitempty"`
	// Unread is input that was sent to the run, and that its loop never took.
	Unread []string `json:"unread,omitempty"`
	// UnreadSignals are the same for signals.
	UnreadSignals []Signal `json:"unread_signals,omitempty"`
	// Wait is what the loop waits for. On a suspension with a Child, it is what that agent waits for.
	Wait *Wait `json:"wait,omitempty"`
	// WakeAt is when a suspended run should be resumed, if nothing is sent to it before: the earliest
	// of its wait's end, its agents' wake times and its deadline. Zero is never.
	WakeAt time.Time `json:"wake_at,omitzero"`
}

// MarshalJSON spells out a run's outcome even where it is empty or zero.
func (e Event) MarshalJSON() ([]byte, error) {
	type fields Event
	if !e.Type.Terminal() && e.Type != RunSuspended {
		return plainjson.Marshal((*fields)(&e))
	}
	return plainjson.Marshal(struct {
		*fields
		Text      string          `json:"text"`
		Value     json.RawMessage `json:"value"`
		Turns     int             `json:"turns"`
		ToolCalls int             `json:"tool_calls"`
	}{(*fields)(&e), e.Text, e.Value, e.Turns, e.ToolCalls})
}

// ContextUsage says how full the model's window is.
type ContextUsage struct {
	// Tokens estimates the main thread with its system prompt and tools, from the server's last count.
	Tokens int `json:"tokens"`
	// Window is the model's window in tokens, or 0 if it is not known.
	Window int `json:"window,omitempty"`
}

// Hosts say what commands have asked of the network.
type Hosts struct {
	// Reached and Refused hold each HOST:PORT once, up to 1,024 and 64 of them.
	Reached []string `json:"reached,omitempty"`
	Refused []string `json:"refused,omitempty"`
	// Granted are those for which a [NetworkApprover] said [ApproveForRun].
	Granted []string `json:"granted,omitempty"`
}

// A Splice replaces the messages of a thread from Start up to End.
type Splice struct {
	Start    int     `json:"start"`
	End      int     `json:"end"`
	Messages []Draft `json:"messages"`
	// From is the thread that a new thread copies from.
	From string `json:"from,omitempty"`
}

// A Draft is a message as a loop gives it: a role and a text, or the index of a
// message to copy, so that the journal does not hold that one again. A copy
// with a text has its text replaced.
type Draft struct {
	Role provider.Role `json:"role,omitempty"`
	Text string        `json:"text,omitempty"`
	Copy *int          `json:"copy,omitempty"`
	// Parts take the place of Text in a message that has calls, a result, images or PDFs.
	Parts []provider.Part `json:"parts,omitempty"`
}
