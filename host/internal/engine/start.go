package engine

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"github.com/rssrun/rssrun/host/api"
	"github.com/rssrun/rssrun/host/internal/blobs"
	"github.com/rssrun/rssrun/host/internal/hooks"
	"github.com/rssrun/rssrun/host/internal/runlog"
	"github.com/rssrun/rssrun/host/internal/settings"
	"github.com/rssrun/rssrun/host/internal/state"
	"github.com/rssrun/rssrun/host/internal/wire"
	"github.com/rssrun/rssrun/internal/redact"
	"github.com/rssrun/rssrun/journal"
	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/tool"
)

// A StoreError means that a task or a program was sound, but could not be stored.
type StoreError struct{ Err error }

func (e *StoreError) Error() string { return e.Err.Error() }
func (e *StoreError) Unwrap() error { return e.Err }

// Start stores a task's run, and drives it in the background.
func (e *Engine) Start(ctx context.Context, task Task) (*Run, error) {
	return e.start(ctx, task, parentage{})
}

func (e *Engine) start(ctx context.Context, task Task, from parentage) (*Run, error) {
	if task.Provider == nil {
		return nil, errors.New("the task has no Provider")
	}
	r, err := e.create(ctx, task, from, journal.Running, time.Time{})
	if err != nil {
		return nil, err
	}
	r.launch(ctx, from)
	return r, nil
}

// Submit stores a task's run as queued, or as suspended until a start that is yet to come.
func (e *Engine) Submit(ctx context.Context, task Task, start time.Time) (id string, err error) {
	task.Session = nil // another process may drive it
	r, err := e.create(ctx, task, parentage{}, journal.Queued, start)
	if err != nil {
		return "", err
	}
	return r.ID, r.leave()
}

// create checks a task, and stores its run.started.
func (e *Engine) create(ctx context.Context, task Task, from parentage, status journal.Status, start time.Time) (_ *Run, err error) {
	var before *state.State
	if task.Continue != "" {
		if before, err = WhileOpen(e, func() (*state.State, error) { return e.Runs.Load(ctx, task.Continue) }); err != nil {
			return nil, err
		}
		task.Settings = settings.After(before.Settings, task.Settings)
	}
	if err := task.check(); err != nil {
		return nil, err
	}
	r, err := e.newRun(ctx, cmp.Or(task.ID, newRunID()))
	if err != nil {
		return nil, err
	}
	defer r.leaveOn(&err)
	if r.program = task.Program; r.program == nil {
		if r.program, err = e.Programs.Load(ctx, "builtin:coding"); err != nil {
			return nil, err
		}
	}
	markerKey, secrets := from.markerKey, map[string][]byte{}
	maps.Copy(secrets, from.promptSecrets)
	if before != nil {
		markerKey, secrets = before.MarkerKey, before.PromptSecrets
	}
	if markerKey == nil {
		markerKey = redact.NewKey()
	}
	r.with, r.owner, r.redactor = task.resumption(), task.Owner, e.newRedactor(&task.Settings, task.Secrets).WithKey(markerKey)
	if task.OutputSchema != nil {
		if _, err := r.schemas.Compile(task.OutputSchema); err != nil {
			return nil, fmt.Errorf("the output schema cannot be used: %w", err)
		}
	}
	added, warnings, err := task.redact(r.redactor, from.parent != "", e.workspaces.Names.Of("Env"))
	if err != nil {
		return nil, err
	}
	attached, err := task.detachMedia(r.redactor)
	if err != nil {
		return nil, err
	}
	maps.Copy(secrets, e.vault.Seal(added))
	given := task.Settings
	given.Limits = settings.FillLimits(given.Limits, api.DefaultLimits())
	setup := &state.Setup{Seed: randomBytes(32), Input: task.Input, OutputSchema: task.OutputSchema, Agent: from.agent, GrantedHosts: from.hosts, MaxSleep: api.MaxWait}
	first := &state.Entry{
		Event:   api.Event{Type: api.RunStarted, Program: r.program.Digest, Name: r.program.Name, Prompt: task.Prompt, Attachments: task.Attachments, Settings: &given},
		Private: state.Private{Setup: setup, MarkerKey: markerKey, PromptSecrets: secrets},
	}
	if task.UserRules != "" {
		if setup.UserRules, err = filepath.Abs(task.UserRules); err != nil {
			return nil, fmt.Errorf("find the user's rules: %w", err)
		}
	}
	order := draftOrder{source: from.draft, copy: from.ownDraft, isChild: from.parent != ""}
	if before != nil {
		if err := e.inherit(task.Continue, task.Owner, before, first); err != nil {
			return nil, err
		}
		if order.source, err = e.draftIn(before.Setup); err != nil {
			return nil, fmt.Errorf("run %s: %w", task.Continue, err)
		}
	}
	stored, err := r.giveDraft(ctx, &first.Event, setup, order)
	if err != nil {
		return nil, err
	}
	defer func() { stored(err) }()
	if task.Session != nil {
		setup.Scratch.Name = newRunID() // if it has none yet; the run's own id may turn out to be taken
	}
	r.inheritArtifacts(setup)
	if err := r.openWorkspace(&given, setup, from.tools); err != nil {
		return nil, err
	}
	r.noteSession(first, setup)
	awaitEnvironment := r.workspace.Survey(ctx, &given, from.skipGit)
	first.Warnings = slices.Concat(r.workspace.ReadRules(ctx, setup), warnings, first.Warnings)
	setup.Tools, setup.Environment = append([]tool.Spec{}, r.workspace.Tools.Specs()...), awaitEnvironment()
	setup.ToolInstructions = r.workspace.Tools.Instructions()
	for source, text := range setup.ToolInstructions {
		setup.ToolInstructions[source] = r.redactor.String(state.ValidText(text))
	}
	if setup.HookScripts = from.hookScripts; from.parent == "" {
		setup.HookScripts = r.workspace.HookScripts()
		named := append(slices.Clip(setup.Tools), tool.Spec{Name: wire.HTTPFetch.Name})
		first.Warnings = slices.Concat(first.Warnings, given.Policy.Unmatched(named), hooks.Unmatched(given.Hooks, named))
	}
	if err := r.storeWithMedia(ctx, attached, func() error { return r.store(ctx, from.parent, status, start, first) }); err != nil {
		return nil, &StoreError{err}
	}
	return r, nil
}

// store creates the run from its first entries. The last of them is new, and sets the deadline.
// If start is yet to come, a suspension until then joins them, so that no worker ever sees the run as queued.
func (r *Run) store(ctx context.Context, parent string, status journal.Status, start time.Time, entries ...*state.Entry) (err error) {
	newest := entries[len(entries)-1]
	r.log.Stamp(newest)
	if start = start.UTC(); start.After(newest.Time) {
		status, entries = journal.Suspended, append(entries, &state.Entry{Event: api.Event{
			Type: api.RunSuspended, RunID: r.ID, Seq: newest.Seq + 1, Time: newest.Time, WakeAt: start, Usage: &provider.Usage{},
			Error: &api.Error{Code: api.CodeScheduled, Message: "the run starts at " + start.Format(time.RFC3339)},
		}})
	} else {
		start = newest.Time
	}
	if timeout := newest.Settings.Limits.Timeout; timeout > 0 {
		newest.Deadline = start.Add(timeout)
	}
	run := journal.Run{ID: r.ID, Owner: r.owner, Parent: parent, Program: r.program.Digest, Needs: entries[0].Setup.Ancestors, Created: state.Now()}
	run = runlog.Index(run, entries[0].Prompt, newest.Settings)
	for range 3 { // the blob goes with the last run that has it, which may be removed meanwhile
		if err = blobs.Store(ctx, r.Engine.Store, r.program); err != nil {
			return err
		}
		if err = r.log.Create(ctx, run, status, entries...); !errors.Is(err, journal.ErrNotFound) {
			break
		}
		entries[0].Setup.Chains = state.Chains{} // so do the pieces
	}
	if errors.Is(err, journal.ErrHeld) {
		err = journal.ErrExists
	}
	return err
}

// inherit gives a new run the conversation of one that has ended.
func (e *Engine) inherit(id, owner string, before *state.State, first *state.Entry) (err error) {
	if !before.Last.Type.Terminal() {
		return fmt.Errorf("run %s has not ended, so it cannot be continued: resume it, or stop it first", id)
	}
	first.From, first.Setup.History, first.Setup.Notes = id, before.Threads[state.MainThread].Messages, before.Notes()
	first.Setup.Chains = before.Setup.Chains
	first.Setup.GrantedHosts = slices.Concat(before.Setup.GrantedHosts, before.GrantedHosts)
	if before.Settings.Model == first.Settings.Model {
		first.Setup.Gauge = before.Gauge
		if before.Settings.ContextWindow == first.Settings.ContextWindow {
			first.Setup.Window = before.LearntWindow
		}
	}
	if notice := e.noticeOfUndo(owner, before); notice != "" {
		first.Setup.History = append(first.Setup.History, provider.NewText(provider.User, notice))
	}
	first.Setup.Ancestors, err = e.lineage(id, before.Setup)
	return err
}

// lineage lists the runs whose artifacts one that goes on from this one may read.
func (e *Engine) lineage(id string, setup *state.Setup) ([]string, error) {
	size, err := e.Artifacts.Size(id)
	if size == 0 {
		return setup.Ancestors, err
	}
	return append(slices.Clip(setup.Ancestors), id), err
}

// newRunID is random from its first character, so that a short prefix is unique.
func newRunID() string { return fmt.Sprintf("%x", randomBytes(8)) }

func randomBytes(count int) []byte {
	random := make([]byte, count)
	_, _ = rand.Read(random) // never fails
	return random
}
