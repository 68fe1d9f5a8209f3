package host

import (
	"context"
	"encoding/json"
	"iter"
	"net/http"
	"time"

	"github.com/rssrun/rssrun/host/internal/engine"
	"github.com/rssrun/rssrun/programcache"
	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/tool"
)

// A Task is a job for a loop.
type Task struct {
	// ID, if set, is the run's id: up to 64 lower-case letters, digits, - and _, starting with
	// a letter or digit. Using one twice fails with [journal.ErrExists]; see [Host.StartOrResume].
	ID string
	// Owner is kept with the run and its children, for a [journal.Filter]. Each owner has checkpoints of their own.
	Owner string
	// Program is the loop. The default is builtin:coding.
	Program *programcache.Program
	// Prompt is the first message of the conversation. It may be up to 16 MiB of UTF-8.
	Prompt string
	// Attachments follow Prompt in the first message. They are text, images and PDFs,
	// as package provider/media makes them.
	Attachments []provider.Part
	// Input is JSON for the loop.
	Input json.RawMessage
	// OutputSchema is a JSON Schema. The run completes only with a value that meets it.
	OutputSchema json.RawMessage
	// Continue is the id of an ended run, whose conversation and artifacts this one starts with. Where
	// Settings leave the mode, the rules or Paths unset, that run's hold. If they name no Workspace,
	// the run gets that one's, and also its Sandbox, Env and Checkpoints where those are unset.
	Continue string
	// Session, if set, keeps the run's processes, temporary files and approvals for the next run that is given it.
	Session *Session
	// UserRules is the path of a Markdown file with the user's own rules. They go to
	// the run and its children, ahead of the repository's AGENTS.md. The file may be
	// missing, and may import Markdown files in its folder. It needs a workspace.
	UserRules string
	// Provider is the model. It is required.
	Provider provider.Provider
	// Tools join the six built-in ones, which a run has if Settings.Workspace is set.
	// A run with Settings.Paths does not get them.
	Tools []tool.Tool
	// Programs are loops that this one may spawn by name, besides itself and the built-in ones.
	Programs map[string]*programcache.Program
	// Approver decides on the calls that the policy asks about. Without one, such a call suspends the run.
	Approver Approver
	// NetworkApprover decides on a host that Settings.Sandbox does not allow. Without one, such a host is refused at once.
	NetworkApprover NetworkApprover
	// FetchTransport, if set, answers the loop's http.fetch in place of the network, as a test's stub does. It gets
	// each request and redirect, to any host and with no credentials. The policy and the bounds still hold.
	FetchTransport http.RoundTripper
	// Prompter is asked when the loop waits for input. Without one, waiting suspends the run.
	Prompter Prompter
	// SuspendAfter is how long a timer or a timeout may have left to go, and still be waited for in this
	// process. A longer wait suspends the run, whose last event says when to resume it. The default is
	// [api.DefaultSuspendAfter], and below zero every wait suspends. While a command is still
	// running in the background, which a suspension would end, a wait of up to five minutes stays.
	SuspendAfter time.Duration
	// ToolDeltas adds [ToolDelta] events to [Run.Events], with the output of a command that is being waited for.
	ToolDeltas bool
	// Secrets join those of the Options, for this run and its children. Unlike
	// other secrets in the Prompt, they are never stored or given to a tool.
	Secrets []string
	// Settings give the workspace, the model, the policy and the limits. They are stored with the run.
	Settings Settings
}

// A Resumption supplies what a journal cannot keep. Its fields are as in [Task].
type Resumption struct {
	Provider provider.Provider
	// Tools implement the run's extra tools, by name. The run keeps the
	// descriptions and schemas that it started with, and gains no tool.
	Tools           []tool.Tool
	Programs        map[string]*programcache.Program
	Approver        Approver
	NetworkApprover NetworkApprover
	FetchTransport  http.RoundTripper
	Prompter        Prompter
	SuspendAfter    time.Duration
	ToolDeltas      bool
	Session         *Session
	Secrets         []string
	// Settings, if set, replace those that [Host.Settings] returns. They cannot move the
	// deadline. An empty Workspace, or a limit of zero, stays as it was.
	Settings *Settings
	// Decision answers the approval that the run waits for. With CallID, it
	// does so only if that is the call in question. It may come from [RefuseBecause].
	Decision Decision
	CallID   string
	// Rewind is for a [Host.Fork] that works on a draft. It takes the files of the fork's own
	// copy back to the event, and leaves those of the run that is forked as they are.
	Rewind bool
}

// Start checks a task and runs it in the background. If it fails, nothing was
// stored. Cancelling ctx cancels the run for good; to leave it resumable, give
// [ErrSuspend] as the cause, call [Run.Suspend], or close the Host.
func (h *Host) Start(ctx context.Context, task Task) (*Run, error) {
	return asRun(h.engine().Start(ctx, engine.Task(task)))
}

// StartOrResume is for a caller that may be run again, such as a queue's handler. It
// starts the task if no run has its ID, which must be set. Otherwise it returns that run:
// resumed, with its stored prompt and settings; as it is, if this Host drives it; or with
// only its outcome, if it has ended. It fails with [journal.ErrHeld] while another process
// drives the run, and with [journal.ErrExists] if the run has another Owner.
func (h *Host) StartOrResume(ctx context.Context, task Task) (*Run, error) {
	return asRun(h.engine().StartOrResume(ctx, engine.Task(task)))
}

// Resume carries on a run that crashed or is suspended. It starts the run's own
// program afresh and feeds it the journal, so nothing is done twice. It fails
// with [journal.ErrHeld] while another driver lives, and with [journal.ErrEnded]
// if there is nothing left to do.
func (h *Host) Resume(ctx context.Context, id string, with Resumption) (*Run, error) {
	return asRun(h.engine().Resume(ctx, id, engine.Resumption(with)))
}

// Fork starts a new run that shares the journal of run id up to event seq, and
// goes on live from there. The workspace is not rewound, and a run's draft is copied. The fork has used the
// same turns and tokens, but its deadline counts from now. Its settings are by default the run's latest.
func (h *Host) Fork(ctx context.Context, id string, seq int64, with Resumption) (*Run, error) {
	return asRun(h.engine().Fork(ctx, id, seq, engine.Resumption(with)))
}

// ErrSuspend has the effect of [Run.Suspend] when it is the cause with which a run's
// context is cancelled. See [context.WithCancelCause].
var ErrSuspend = engine.ErrSuspend

// ErrNotWaiting is returned for a decision on a call that is not waiting for one.
var ErrNotWaiting = engine.ErrNotWaiting

// Stop cancels a run, whichever process drives it or if none does, and returns
// its terminal event: run.cancelled, unless it ended otherwise first. If ctx
// ends before the run does, the request stands, across a crash too.
func (h *Host) Stop(ctx context.Context, id string) (Event, error) { return h.engine().Stop(ctx, id) }

// A Run is one loop at work. Its methods are safe for concurrent use.
type Run struct{ run *engine.Run }

func asRun(run *engine.Run, err error) (*Run, error) {
	if err != nil {
		return nil, err
	}
	return &Run{run}, nil
}

// ID returns the run's id.
func (r *Run) ID() string { return r.run.ID }

// Events yields the run's events from where this process took it up, and ends
// after the terminal event or run.suspended. A slow reader never slows the run:
// it may lose deltas, but no journaled event. The error, if any, comes last.
func (r *Run) Events(ctx context.Context) iter.Seq2[Event, error] { return r.run.Events(ctx) }

// Wait returns the run's terminal event, or run.suspended, once its processes
// have ended or passed to its [Session]. A run that failed is not an error: see the event's Error. An error
// means that the run stopped without such an event, and can be resumed.
func (r *Run) Wait() (Event, error) { return r.run.Wait() }

// Stop cancels the run, and returns without waiting for it.
func (r *Run) Stop() { r.run.Cancel(context.Canceled) }

// Suspend stops the run and its children so that [Host.Resume] can carry them on, and returns without
// waiting. Commands are ended as for [Run.Stop], and the last event is run.suspended with [CodeShutdown].
func (r *Run) Suspend() { r.run.Cancel(ErrSuspend) }
