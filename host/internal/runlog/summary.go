package runlog

import (
	"context"
	"errors"
	"fmt"
	"iter"

	"github.com/rssrun/rssrun/host/api"
	"github.com/rssrun/rssrun/host/internal/state"
	"github.com/rssrun/rssrun/journal"
)

// Summaries yields the runs that a filter selects, and reads each only when it is wanted.
func (r Reader) Summaries(ctx context.Context, filter journal.Filter) iter.Seq2[api.Summary, error] {
	return func(yield func(api.Summary, error) bool) {
		runs, err := r.Select(ctx, filter)
		if err != nil {
			yield(api.Summary{}, err)
			return
		}
		for _, run := range runs {
			summary, err := r.summarize(ctx, run)
			if errors.Is(err, journal.ErrNotFound) {
				continue // removed meanwhile
			}
			if !yield(summary, err) || err != nil {
				return
			}
		}
	}
}

// Summary is one run's.
func (r Reader) Summary(ctx context.Context, id string) (api.Summary, error) {
	run, err := r.Store.Run(ctx, id)
	if err != nil {
		return api.Summary{}, fmt.Errorf("run %q: %w", id, err)
	}
	return r.summarize(ctx, run)
}

// summarize makes what it can of a damaged journal, so that the run is still found in its workspace.
func (r Reader) summarize(ctx context.Context, run journal.Run) (summary api.Summary, err error) {
	var last *state.Entry
	if summary.Info, last, err = r.describe(ctx, run); err == nil {
		summary.Overview, err = r.overview(ctx, run.ID, last)
	} else {
		summary.Info = api.Info{Run: run, Damaged: true}
	}
	if summary.Status.Ended() {
		summary.Question, summary.Wait = "", nil
	} else if last != nil && last.Wait != nil {
		summary.Wait = last.Wait
	}
	if !errors.Is(err, journal.ErrDamaged) {
		return summary, err
	}
	if first, err := r.Entry(ctx, run.ID, 1); err == nil {
		state.Outline(&summary.Overview, &first.Event)
	}
	return summary, nil
}

// overview reads the journal only if the run has no last entry, or one from before those had an overview.
func (r Reader) overview(ctx context.Context, id string, last *state.Entry) (overview api.Overview, err error) {
	switch {
	case last == nil:
		s, err := r.loadOutline(ctx, id)
		if err != nil {
			return overview, err
		}
		return s.Overview(), nil
	case last.Overview != nil:
		return *last.Overview, nil
	case last.Usage != nil:
		overview.Cost = last.Usage.Cost
	}
	err = r.eachRunEvent(ctx, id, func(e *api.Event) { state.Outline(&overview, e) })
	return overview, err
}

// loadOutline is [Reader.Load] less what may be long and no overview needs: the prompts, and what replies repeat.
func (r Reader) loadOutline(ctx context.Context, id string) (*state.State, error) {
	var entries []*state.Entry
	for record, err := range r.records(ctx, id, 0) {
		var e *state.Entry
		if err == nil {
			e, err = state.DecodeOutline(record)
		}
		if err == nil {
			err = r.readShared(ctx, id, e.Setup)
		}
		if err != nil {
			return nil, err
		}
		entries = append(entries, e)
	}
	return state.Fold(entries)
}
