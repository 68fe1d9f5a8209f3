package host

import (
	"context"
	"io"
	"iter"

	"github.com/rssrun/rssrun/host/internal/engine"
	"github.com/rssrun/rssrun/journal"
)

// Find turns an id, a unique prefix of one, or "last", the newest run of any workspace,
// into an id. When there is no such run, the error is [journal.ErrNotFound].
func (h *Host) Find(ctx context.Context, ref string) (string, error) {
	return h.engine().Runs.Find(ctx, ref)
}

// Runs lists up to limit runs, newest first. A limit of 0 lists them all.
func (h *Host) Runs(ctx context.Context, limit int) ([]Info, error) {
	return h.List(ctx, journal.Filter{Limit: limit})
}

// List is [Host.Runs] with a filter.
func (h *Host) List(ctx context.Context, filter journal.Filter) ([]Info, error) {
	return h.engine().Runs.List(ctx, filter)
}

// Summaries is [Host.List] with each run's workspace, model, cost and origin. It reads
// a run only when the caller gets to it. An error comes last.
func (h *Host) Summaries(ctx context.Context, filter journal.Filter) iter.Seq2[Summary, error] {
	return h.engine().Runs.Summaries(ctx, filter)
}

// Summary is that of the run with exactly this id, or fails with [journal.ErrNotFound].
func (h *Host) Summary(ctx context.Context, id string) (Summary, error) {
	return h.engine().Runs.Summary(ctx, id)
}

// Info describes the run with exactly this id, or fails with [journal.ErrNotFound].
func (h *Host) Info(ctx context.Context, id string) (Info, error) {
	return h.engine().Runs.Info(ctx, id)
}

// Events yields the events that the journal holds after seq after, and then ends. An
// error, such as [journal.ErrDamaged], comes last.
func (h *Host) Events(ctx context.Context, id string, after int64) iter.Seq2[Event, error] {
	return h.engine().Runs.Events(ctx, id, after)
}

// Settings returns the settings that a run would be resumed with.
func (h *Host) Settings(ctx context.Context, id string) (Settings, error) {
	return h.engine().Runs.Settings(ctx, id)
}

// Question returns the approval.requested event that a stored run waits on, be it
// its own or a child's, or nil. A decision given to [Host.Resume] answers that one.
func (h *Host) Question(ctx context.Context, id string) (*Event, error) {
	return h.engine().Runs.Question(ctx, id)
}

// Artifact opens an artifact that the run may read. Any other is [artifacts.ErrNotFound].
func (h *Host) Artifact(ctx context.Context, runID, id string) (io.ReadCloser, error) {
	first, err := h.engine().Runs.Entry(ctx, runID, 1)
	if err != nil {
		return nil, err
	}
	reader, err := h.engine().Artifacts.Scope(runID, first.Setup.Ancestors...).Open(id)
	if err != nil {
		return nil, err
	}
	return reader, nil
}

// Remove deletes a run, its children, and the artifacts that no kept run needs. It fails with
// [journal.ErrHeld] while the run is being driven.
func (h *Host) Remove(ctx context.Context, id string) error {
	return h.engine().Stores().Remove(ctx, id)
}

// GC frees ended runs, artifacts, programs and caches. It keeps
// every run that can still go on or holds an unapplied draft or files rescued from its private folders,
// what a kept run needs, and the caches of live runs.
// It carries on past what it cannot free, so the report holds even with an error.
func (h *Host) GC(ctx context.Context, options GCOptions) (GCReport, error) {
	return engine.WhileOpen(h.engine(), func() (GCReport, error) { return h.engine().Stores().Collect(ctx, options) })
}
