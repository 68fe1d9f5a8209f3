package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/rssrun/rssrun/host/api"
	"github.com/rssrun/rssrun/host/internal/bridge"
	"github.com/rssrun/rssrun/host/internal/fault"
	"github.com/rssrun/rssrun/host/internal/replay"
	"github.com/rssrun/rssrun/host/internal/settings"
	"github.com/rssrun/rssrun/host/internal/state"
	"github.com/rssrun/rssrun/internal/redact"
	"github.com/rssrun/rssrun/journal"
	"github.com/rssrun/rssrun/programcache"
	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/tool"
)

// Resumption is host.Resumption, which documents it.
type Resumption struct {
	Provider        provider.Provider
	Tools           []tool.Tool
	Programs        map[string]*programcache.Program
	Approver        api.Approver
	NetworkApprover api.NetworkApprover
	FetchTransport  http.RoundTripper
	Prompter        api.Prompter
	SuspendAfter    time.Duration
	ToolDeltas      bool
	Session         *Session
	Secrets         []string
	Settings        *api.Settings
	Decision        api.Decision
	CallID          string
	Rewind          bool
}

// ErrNotWaiting is returned for a decision on a call that is not waiting for one.
var ErrNotWaiting = errors.New("not waiting for an approval")

// Resume drives a stored run that has not ended.
func (e *Engine) Resume(ctx context.Context, id string, with Resumption) (*Run, error) {
	return e.resume(ctx, id, with, parentage{})
}

func (e *Engine) resume(ctx context.Context, id string, with Resumption, from parentage) (_ *Run, err error) {
	stored, err := e.Store.Run(ctx, id)
	if err != nil {
		return nil, fmt.Errorf("run %s: %w", id, err)
	}
	if stored.Parent != from.parent && !stored.Status.Ended() {
		return nil, fmt.Errorf("run %s is an agent of run %s: resume that one", id, stored.Parent)
	}
	r, err := e.claim(ctx, id)
	if err != nil {
		return nil, err
	}
	defer r.leaveOn(&err)
	r.owner, r.notice = stored.Owner, e.noticeOfUndo(stored.Owner, r.log.State)
	resumed, err := r.reopen(ctx, with, r.resumeDraft)
	if err != nil {
		return nil, err
	}
	question, err := r.checkDecision(with.Decision, with.CallID)
	if err != nil {
		return nil, err
	}
	if stored.Status != journal.Queued || r.log.State.Seq > 1 || with.Settings != nil || with.Session != nil || resumed.MarkerKey != nil { // or else this is its first start
		resumed.Deadline = r.log.State.Deadline
		r.log.Record(resumed)
	}
	r.closeModelCalls()
	if question != nil {
		r.log.Emit(state.Decided(question, with.Decision, r.redactor))
	}
	r.launch(ctx, from)
	return r, nil
}

// StartOrResume returns the run with the task's id, wherever it stands.
func (e *Engine) StartOrResume(ctx context.Context, task Task) (*Run, error) {
	if task.ID == "" {
		return nil, errors.New("the task has no ID to find its run by")
	}
	// A run is held before it is live, so callers in this process take turns.
	unlock, err := e.lockID(ctx, task.ID)
	if err != nil {
		return nil, err
	}
	defer unlock()
	stored, err := e.Store.Run(ctx, task.ID)
	if errors.Is(err, journal.ErrNotFound) {
		if r, err := e.Start(ctx, task); !errors.Is(err, journal.ErrExists) {
			return r, err
		}
		if stored, err = e.Store.Run(ctx, task.ID); errors.Is(err, journal.ErrNotFound) {
			err = journal.ErrHeld // another process is still storing it
		}
	}
	if err != nil {
		return nil, fmt.Errorf("run %s: %w", task.ID, err)
	}
	if stored.Owner != task.Owner {
		return nil, fmt.Errorf("run %s has another owner: %w", task.ID, journal.ErrExists)
	}
	if r := e.Live(task.ID); r != nil {
		return r, nil
	}
	r, err := e.Resume(ctx, task.ID, task.resumption())
	if live := e.Live(task.ID); errors.Is(err, journal.ErrHeld) && live != nil {
		return live, nil // a plain Start or Resume was first
	} else if errors.Is(err, journal.ErrEnded) {
		return e.ended(ctx, task.ID)
	}
	return r, err
}

// lockID waits until no other caller holds the id.
func (e *Engine) lockID(ctx context.Context, id string) (unlock func(), err error) {
	mine := make(chan struct{})
	for {
		theirs, held := e.idLocks.LoadOrStore(id, mine)
		if !held {
			return func() { e.idLocks.Delete(id); close(mine) }, nil
		}
		select {
		case <-theirs.(chan struct{}):
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

// ended returns a Run that has only its last event to give.
func (e *Engine) ended(ctx context.Context, id string) (*Run, error) {
	info, err := e.Runs.Info(ctx, id)
	if err != nil {
		return nil, err
	}
	r := &Run{ID: id, Engine: e, resumedAfter: info.Outcome.Seq - 1, cancel: func(error) {}, done: make(chan struct{}), outcome: *info.Outcome}
	r.feed.Publish(info.Outcome)
	r.feed.Close()
	close(r.done)
	return r, nil
}

// Fork is a resume of a copy of a run's first entries.
func (e *Engine) Fork(ctx context.Context, id string, seq int64, with Resumption) (_ *Run, err error) {
	entries, err := e.Runs.Entries(ctx, id)
	if err != nil {
		return nil, err
	}
	if seq < 1 || seq > int64(len(entries)) {
		return nil, fmt.Errorf("run %s has events 1 to %d, and no event %d", id, len(entries), seq)
	}
	for _, entry := range slices.Backward(entries) {
		if with.Settings == nil && entry.Settings != nil { // the latest, as a resume after seq may have taken something away
			with.Settings = entry.Settings
		}
	}
	at, later := entries[seq-1].Time, entries[seq:]
	if entries = entries[:seq]; entries[seq-1].Type.Terminal() {
		entries = entries[:seq-1]
	}
	r, err := e.newRun(ctx, newRunID())
	if err != nil {
		return nil, err
	}
	defer r.leaveOn(&err)
	if entries, err = e.carryMoves(ctx, entries, later); err != nil {
		return nil, err
	}
	for _, entry := range entries {
		entry.RunID = r.ID
	}
	if err := r.restore(entries); err != nil {
		return nil, err
	}
	setup := r.log.State.Setup
	if setup.Ancestors, err = e.lineage(id, setup); err != nil {
		return nil, err
	}
	r.with, setup.Scratch.Name = with, "" // only a session lets a fork share those folders
	r.inheritArtifacts(setup)
	stored := func(error) {}
	defer func() { stored(err) }()
	resumed, err := r.reopen(ctx, with, func(event *api.Event) (err error) {
		stored, err = r.forkDraft(ctx, event, id, at)
		return err
	})
	if err != nil {
		return nil, err
	}
	resumed.From, entries[0].Draft = id, resumed.Draft
	if err := r.store(ctx, "", journal.Running, time.Time{}, append(slices.Clip(entries), resumed)...); err != nil {
		return nil, err
	}
	r.closeModelCalls()
	r.launch(ctx, parentage{})
	return r, nil
}

// claim makes this process the driver of a stored run that has not ended.
func (e *Engine) claim(ctx context.Context, id string) (_ *Run, err error) {
	r, err := e.newRun(ctx, id)
	if err != nil {
		return nil, err
	}
	defer r.leaveOn(&err)
	if err := r.log.Claim(ctx); err != nil {
		return nil, fmt.Errorf("run %s: %w", id, err)
	}
	if !r.takeKept(ctx) {
		if err := r.load(ctx); err != nil {
			return nil, err
		}
	}
	s := r.log.State
	if s.Last.Type.Terminal() {
		return nil, fmt.Errorf("run %s: %w", id, journal.ErrEnded)
	}
	r.redactor, r.artifacts = e.newRedactor(&s.Settings, nil), e.Artifacts.Scope(id, s.Setup.Ancestors...)
	return r, nil
}

// load reads the whole journal, for a guest that starts afresh.
func (r *Run) load(ctx context.Context) error {
	r.discardGuest()
	entries, err := r.Engine.Runs.Entries(ctx, r.ID)
	if err != nil {
		return err
	}
	return r.restore(entries)
}

func (r *Run) restore(entries []*state.Entry) (err error) {
	if r.log.State, err = state.Fold(entries); err == nil {
		r.inbox.Restore(r.log.State)
	}
	r.past, r.resumedAfter = replay.NewPast(entries, bridge.View), int64(len(entries))
	return err
}

// reopen readies a stored run to go on, and returns the entry that says so. SettleDraft gets that entry's event.
func (r *Run) reopen(ctx context.Context, with Resumption, settleDraft func(*api.Event) error) (resumed *state.Entry, err error) {
	if with.Provider == nil {
		return nil, errors.New("the resumption has no Provider")
	}
	s, e := r.log.State, r.Engine
	given := s.Settings
	if with.Settings != nil {
		given = *with.Settings
		given.Workspace, given.Limits = cmp.Or(given.Workspace, s.Settings.Workspace), settings.FillLimits(given.Limits, s.Settings.Limits)
	}
	resumed = &state.Entry{Event: api.Event{Type: api.RunResumed, Settings: &given}}
	markerKey := s.MarkerKey
	if markerKey == nil {
		markerKey = redact.NewKey()
		resumed.MarkerKey = markerKey
	}
	if was := s.Settings.Limits; r.guest != nil && (given.Limits.MaxMemory != was.MaxMemory || given.Limits.MaxGuestTime != was.MaxGuestTime) {
		if err := r.load(ctx); err != nil { // a guest keeps the limits that it started with
			return nil, err
		}
		s = r.log.State
	}
	r.with, r.redactor = with, e.newRedactor(&given, with.Secrets).WithKey(markerKey)
	if err := settleDraft(&resumed.Event); err != nil {
		return nil, err
	}
	if err := r.openWorkspace(&given, s.Setup, nil); err != nil {
		return nil, err
	}
	r.noteSession(resumed, s.Setup)
	r.program, err = e.storedProgram(ctx, r.ID, s.Program)
	return resumed, err
}

// closeModelCalls accounts for the requests whose answers never reached the journal.
func (r *Run) closeModelCalls() {
	for _, thread := range slices.Clone(r.log.State.Asking) {
		r.log.Emit(api.Event{Type: api.ModelFailed, Thread: thread, MaybeDelivered: true,
			Error: fault.New(tool.Interrupted, "the run was interrupted during the model call")})
	}
}

// checkDecision returns the question that a decision answers, or nil if there is no decision.
func (r *Run) checkDecision(decision api.Decision, callID string) (*api.Event, error) {
	question := r.log.State.Question()
	switch {
	case decision == "":
		return nil, nil
	case !decision.Valid():
		return nil, fmt.Errorf("%q is not a decision", decision)
	case question == nil:
		return nil, fmt.Errorf("run %s is %w", r.ID, ErrNotWaiting)
	case callID != "" && callID != question.CallID:
		return nil, fmt.Errorf("run %s asks about call %s, not %s, which is %w", r.ID, question.CallID, callID, ErrNotWaiting)
	}
	return question, nil
}
