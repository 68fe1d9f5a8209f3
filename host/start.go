package host

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/rssrun/rssrun/journal"
	"github.com/rssrun/rssrun/tool"
)

// Start admits a task and runs it in the background. If it fails, nothing was
// stored. Cancelling ctx cancels the run.
func (h *Host) Start(ctx context.Context, task Task) (*Run, error) {
	return h.start(ctx, task, &kinship{id: task.ID})
}

func (h *Host) start(ctx context.Context, task Task, kin *kinship) (*Run, error) {
	if task.Provider == nil {
		return nil, errors.New("the task has no Provider")
	}
	r, err := h.admitTask(ctx, task, kin, journal.Running)
	if err != nil {
		return nil, err
	}
	r.launch(ctx)
	return r, nil
}

// admitTask checks a task, and stores its run.started.
func (h *Host) admitTask(ctx context.Context, task Task, kin *kinship, status journal.Status) (_ *Run, err error) {
	if err := task.check(); err != nil {
		return nil, err
	}
	if task.Program == nil {
		if task.Program, err = h.Load(ctx, "builtin:coding"); err != nil {
			return nil, err
		}
	}
	r, err := h.newRun(ctx, cmp.Or(kin.id, newRunID()))
	if err != nil {
		return nil, err
	}
	defer r.abandonOn(&err)

	r.program, r.provider, r.approver, r.prompter = task.Program, task.Provider, task.Approver, task.Prompter
	r.programs, r.owner, r.redactor = task.Programs, task.Owner, h.newRedactor(task.Settings.Env, task.Secrets...)
	r.secrets = task.Secrets
	if task.OutputSchema != nil {
		if _, err := r.compileSchema(task.OutputSchema); err != nil {
			return nil, fmt.Errorf("the output schema cannot be used: %w", err)
		}
	}
	warnings, err := r.redactTask(&task)
	if err != nil {
		return nil, err
	}
	settings := task.Settings
	settings.Limits = settings.Limits.or(DefaultLimits())
	first := &entry{
		Event:   Event{Type: RunStarted, Program: task.Program.Digest, Name: task.Program.Name, Prompt: task.Prompt, Settings: &settings},
		private: private{Setup: &setup{Seed: randomBytes(32), Input: task.Input, OutputSchema: task.OutputSchema, Agent: kin.agent}},
	}
	if task.UserRules != "" {
		if first.Setup.UserRules, err = filepath.Abs(task.UserRules); err != nil {
			return nil, fmt.Errorf("find the user's rules: %w", err)
		}
	}
	if task.Continue != "" {
		if err := h.inherit(ctx, task.Continue, first); err != nil {
			return nil, err
		}
	}
	if err := r.openToolbox(&settings, first.Setup, task.Tools, kin.tools); err != nil {
		return nil, err
	}
	awaitEnvironment := r.surveyEnvironment(ctx, &settings, kin.skipGit)
	first.Warnings = append(r.readGuides(ctx, first.Setup), warnings...)
	first.Setup.Tools, first.Setup.Environment = append([]tool.Spec{}, r.tools.registry.Specs()...), awaitEnvironment()
	if kin.parent == "" {
		first.Warnings = append(first.Warnings, settings.Policy.Unmatched(first.Setup.Tools)...)
	}
	r.stamp(first)
	if timeout := settings.Limits.Timeout; timeout > 0 {
		first.Deadline = first.Time.Add(timeout)
	}
	if err := r.create(ctx, kin.parent, status, first); err != nil {
		return nil, &StoreError{err}
	}
	r.state.apply(first)
	r.publish(new(first.Event))
	return r, nil
}

// create stores the program and the first entries, and so takes the run's lease.
func (r *Run) create(ctx context.Context, parent string, status journal.Status, entries ...*entry) error {
	batch, err := batchOf(entries)
	if err != nil {
		return err
	}
	batch.Status = status
	run := journal.Run{ID: r.id, Owner: r.owner, Parent: parent, Title: title(entries[0].Prompt), Program: r.program.Digest, Needs: entries[0].Setup.Ancestors, Created: now()}
	for range 3 { // the blob goes with the last run that has it, which may be removed meanwhile
		if err = r.host.storeProgram(ctx, r.program); err != nil {
			return err
		}
		if r.writer.lease, err = r.host.store.Create(ctx, run, batch); !errors.Is(err, journal.ErrNotFound) {
			break
		}
	}
	if errors.Is(err, journal.ErrHeld) {
		err = journal.ErrExists
	}
	return err
}

func title(prompt string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(prompt), "\n")
	return fmt.Sprintf("%.120s", strings.TrimSpace(line))
}

// newRunID is random from its first character, so that a short prefix is unique.
func newRunID() string { return fmt.Sprintf("%x", randomBytes(8)) }

func randomBytes(count int) []byte {
	bytes := make([]byte, count)
	_, _ = rand.Read(bytes) // never fails
	return bytes
}
