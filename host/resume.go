package host

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/rssrun/rssrun/journal"
	"github.com/rssrun/rssrun/programcache"
	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/tool"
)

// A Resumption supplies what a journal cannot keep. Its fields are as in [Task].
type Resumption struct {
	Provider provider.Provider
	// Tools implement the run's extra tools, by name. The run keeps the
	// descriptions and schemas that it started with, and gains no tool.
	Tools    []tool.Tool
	Programs map[string]*programcache.Program
	Approver Approver
	Prompter Prompter
	Secrets  []string
	// Settings, if set, replace those that [Host.Settings] returns. They cannot move the deadline.
	Settings *Settings
	// Decision answers the approval that the run waits for. With CallID, it
	// does so only if that is the call in question.
	Decision Decision
	CallID   string
}

// Resume carries on a run that crashed or is suspended. It starts the run's own
// program afresh and feeds it the journal, so nothing is done twice. It fails
// with [journal.ErrHeld] while another driver lives, and with [journal.ErrEnded]
// if there is nothing left to do.
func (h *Host) Resume(ctx context.Context, id string, with Resumption) (*Run, error) {
	return h.resume(ctx, id, with, "")
}

func (h *Host) resume(ctx context.Context, id string, with Resumption, parent string) (_ *Run, err error) {
	stored, err := h.store.Run(ctx, id)
	if err != nil {
		return nil, fmt.Errorf("run %s: %w", id, err)
	}
	if stored.Parent != parent && !stored.Status.Ended() {
		return nil, fmt.Errorf("run %s is an agent of run %s: resume that one", id, stored.Parent)
	}
	r, err := h.claim(ctx, id)
	if err != nil {
		return nil, err
	}
	defer r.abandonOn(&err)
	r.owner = stored.Owner
	resumed, err := r.equip(ctx, with)
	if err != nil {
		return nil, err
	}
	question, err := r.checkDecision(with.Decision, with.CallID)
	if err != nil {
		return nil, err
	}
	if stored.Status != journal.Queued || r.state.seq > 1 || with.Settings != nil {
		r.emit(resumed)
	}
	r.closeModelCall()
	if question != nil {
		r.decide(question, with.Decision)
	}
	r.launch(ctx)
	return r, nil
}

// Fork starts a new run that shares the journal of run id up to event seq, and
// goes on live from there. The workspace is not rewound. The fork has used the
// same turns and tokens, but its deadline counts from now.
func (h *Host) Fork(ctx context.Context, id string, seq int64, with Resumption) (_ *Run, err error) {
	entries, err := h.allEntries(ctx, id)
	if err != nil {
		return nil, err
	}
	if seq < 1 || seq > int64(len(entries)) {
		return nil, fmt.Errorf("run %s has events 1 to %d, and no event %d", id, len(entries), seq)
	}
	if entries = entries[:seq]; entries[seq-1].Type.Terminal() {
		entries = entries[:seq-1]
	}
	r, err := h.newRun(ctx, newRunID())
	if err != nil {
		return nil, err
	}
	defer r.abandonOn(&err)
	for _, e := range entries {
		e.RunID = r.id
	}
	if r.state, r.past, err = fold(entries); err != nil {
		return nil, err
	}
	if r.state.setup.Ancestors, err = h.lineage(id, r.state.setup); err != nil {
		return nil, err
	}
	resumed, err := r.equip(ctx, with)
	if err != nil {
		return nil, err
	}
	first := &entry{Event: resumed}
	first.From, first.Deadline = id, time.Time{}
	r.stamp(first)
	if timeout := first.Settings.Limits.Timeout; timeout > 0 {
		first.Deadline = first.Time.Add(timeout)
	}
	if err := r.create(ctx, "", journal.Running, append(entries[:len(entries):len(entries)], first)...); err != nil {
		return nil, err
	}
	r.takenUpAfter = r.state.seq
	r.state.apply(first)
	r.publish(new(first.Event))
	r.closeModelCall()
	r.launch(ctx)
	return r, nil
}

// claim makes this process the driver of a stored run that has not ended.
func (h *Host) claim(ctx context.Context, id string) (_ *Run, err error) {
	r, err := h.newRun(ctx, id)
	if err != nil {
		return nil, err
	}
	defer r.abandonOn(&err)
	if r.writer.lease, err = h.store.Claim(ctx, id); err != nil {
		return nil, fmt.Errorf("run %s: %w", id, err)
	}
	if r.state, r.past, err = h.load(ctx, id); err != nil {
		return nil, err
	}
	if r.state.last.Type.Terminal() {
		return nil, fmt.Errorf("run %s: %w", id, journal.ErrEnded)
	}
	r.redactor = h.newRedactor(r.state.settings.Env)
	r.takenUpAfter, r.artifacts = r.state.seq, h.artifacts.Scope(id, r.state.setup.Ancestors...)
	return r, nil
}

// equip readies a stored run to go on, and returns the event that says so.
func (r *Run) equip(ctx context.Context, with Resumption) (resumed Event, err error) {
	if with.Provider == nil {
		return resumed, errors.New("the resumption has no Provider")
	}
	r.provider, r.programs, r.approver, r.prompter = with.Provider, with.Programs, with.Approver, with.Prompter
	settings := r.state.settings
	if with.Settings != nil {
		settings = *with.Settings
		settings.Limits = settings.Limits.or(r.state.settings.Limits)
	}
	r.secrets, r.redactor = with.Secrets, r.host.newRedactor(settings.Env, with.Secrets...)
	if err := r.openToolbox(&settings, r.state.setup, with.Tools, nil); err != nil {
		return resumed, err
	}
	wasm, err := r.host.storedProgram(ctx, r.id, r.state.program)
	if err != nil {
		return resumed, err
	}
	r.program, err = r.host.programs.Add(ctx, "the program of run "+r.id, wasm)
	return Event{Type: RunResumed, Settings: &settings, Deadline: r.state.deadline}, err
}

// closeModelCall accounts for a request whose answer never reached the journal.
func (r *Run) closeModelCall() {
	if thread := r.state.asking; thread != "" {
		r.emit(Event{Type: ModelFailed, Thread: thread, MaybeDelivered: true,
			Error: errorf(tool.Interrupted, "the run was interrupted during the model call")})
	}
}
