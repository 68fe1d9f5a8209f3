package host

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"

	"github.com/rssrun/rssrun/journal"
)

// Info is where a stored run stands.
type Info struct {
	journal.Run
	// Crashed means that the run is marked as running, but nothing drives it.
	Crashed bool
	// Damaged means that its last event cannot be read, so there is no Outcome.
	// Only [Host.Runs] and [Host.List] set it.
	Damaged bool
	// Outcome is the last event of a run that has ended or is suspended.
	Outcome *Event
}

// Find turns an id, a unique prefix of one, or "last" into an id. When there
// is no such run, the error is [journal.ErrNotFound].
func (h *Host) Find(ctx context.Context, ref string) (string, error) {
	filter := journal.Filter{Prefix: ref, Limit: 2}
	if ref == "last" {
		filter = journal.Filter{Limit: 1}
	} else if _, err := h.store.Run(ctx, ref); err == nil {
		return ref, nil // though it may be the start of another id too
	}
	runs, err := h.store.List(ctx, filter)
	switch {
	case err != nil:
		return "", err
	case len(runs) == 0 || ref == "":
		return "", fmt.Errorf("run %q: %w", ref, journal.ErrNotFound)
	case len(runs) > 1:
		return "", fmt.Errorf("%q could be run %s or %s: give more of the id", ref, runs[0].ID, runs[1].ID)
	}
	return runs[0].ID, nil
}

// Runs lists up to limit runs, newest first. A limit of 0 lists them all.
func (h *Host) Runs(ctx context.Context, limit int) ([]Info, error) {
	return h.List(ctx, journal.Filter{Limit: limit})
}

// List is [Host.Runs] with a filter.
func (h *Host) List(ctx context.Context, filter journal.Filter) ([]Info, error) {
	runs, err := h.store.List(ctx, filter)
	if err != nil {
		return nil, err
	}
	infos := make([]Info, 0, len(runs))
	for _, run := range runs {
		info, err := h.describe(ctx, run)
		if errors.Is(err, journal.ErrNotFound) {
			continue // removed meanwhile
		} else if errors.Is(err, journal.ErrDamaged) {
			info = Info{Run: run, Damaged: true}
		} else if err != nil {
			return nil, err
		}
		infos = append(infos, info)
	}
	return infos, nil
}

// Info describes one run.
func (h *Host) Info(ctx context.Context, id string) (Info, error) {
	run, err := h.store.Run(ctx, id)
	if err != nil {
		return Info{}, fmt.Errorf("run %q: %w", id, err)
	}
	return h.describe(ctx, run)
}

func (h *Host) describe(ctx context.Context, run journal.Run) (Info, error) {
	if run.Status == journal.Running {
		if held, err := h.store.Held(ctx, run.ID); held || err != nil {
			return Info{Run: run}, err
		}
		// Its driver may have finished, rather than died, since run was read.
		var err error
		if run, err = h.store.Run(ctx, run.ID); err != nil || run.Status == journal.Running {
			return Info{Run: run, Crashed: true}, err
		}
	}
	if run.Status == journal.Queued {
		return Info{Run: run}, nil
	}
	last, err := h.entry(ctx, run.ID, run.LastSeq)
	if err != nil {
		return Info{}, err
	}
	return Info{Run: run, Outcome: &last.Event}, nil
}

// Events yields the events that the journal holds after seq after, and then ends.
func (h *Host) Events(ctx context.Context, id string, after int64) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		for e, err := range h.entries(ctx, id, after) {
			if err != nil {
				yield(Event{}, err)
				return
			}
			if !yield(e.Event, nil) {
				return
			}
		}
	}
}

// Artifact opens an artifact that the run may read. Any other is [artifacts.ErrNotFound].
func (h *Host) Artifact(ctx context.Context, runID, id string) (io.ReadCloser, error) {
	first, err := h.entry(ctx, runID, 1)
	if err != nil {
		return nil, err
	}
	reader, err := h.artifacts.Scope(runID, first.Setup.Ancestors...).Open(id)
	if err != nil {
		return nil, err
	}
	return reader, nil
}

// Settings returns the settings that a run would be resumed with.
func (h *Host) Settings(ctx context.Context, id string) (settings Settings, err error) {
	for record, err := range h.records(ctx, id, 0) {
		if err != nil {
			return Settings{}, err
		}
		// Decoding every event of a long run would cost as much as resuming it.
		const head = 160 // holds the seq, the longest id and the type
		if bytes.Contains(record.Event[:min(len(record.Event), head)], []byte(`"type":"run.`)) {
			if e, err := decodeEntry(record); err != nil {
				return Settings{}, err
			} else if e.Settings != nil {
				settings = *e.Settings
			}
		}
	}
	return settings, nil
}
