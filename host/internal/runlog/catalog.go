package runlog

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/rssrun/rssrun/host/api"
	"github.com/rssrun/rssrun/host/internal/state"
	"github.com/rssrun/rssrun/journal"
)

// Find turns an id, a unique prefix of one, or "last" into an id.
func (r Reader) Find(ctx context.Context, ref string) (string, error) {
	filter := journal.Filter{Prefix: ref, Limit: 2}
	if ref == "last" {
		filter = journal.Filter{Limit: 1}
	} else if _, err := r.Store.Run(ctx, ref); err == nil {
		return ref, nil // though it may be the start of another id too
	}
	runs, err := r.Store.List(ctx, filter)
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

// Select is the store's List, but holds to the filter's Status and index even if the store ignores them.
func (r Reader) Select(ctx context.Context, filter journal.Filter) ([]journal.Run, error) {
	if filter.NeedsIndex() {
		return r.search(ctx, filter)
	}
	runs, err := r.Store.List(ctx, filter)
	other := func(run journal.Run) bool { return filter.Status != "" && run.Status != filter.Status }
	if err != nil || !slices.ContainsFunc(runs, other) {
		return runs, err
	}
	limit := filter.Limit
	if filter.Limit = 0; len(runs) == limit {
		runs, err = r.Store.List(ctx, filter)
	}
	if runs = slices.DeleteFunc(runs, other); limit > 0 && len(runs) > limit {
		runs = runs[:limit]
	}
	return runs, err
}

// List describes the runs that a filter selects.
func (r Reader) List(ctx context.Context, filter journal.Filter) ([]api.Info, error) {
	runs, err := r.Select(ctx, filter)
	if err != nil {
		return nil, err
	}
	infos := make([]api.Info, 0, len(runs))
	for _, run := range runs {
		info, _, err := r.describe(ctx, run)
		if errors.Is(err, journal.ErrNotFound) {
			continue // removed meanwhile
		} else if errors.Is(err, journal.ErrDamaged) {
			info = api.Info{Run: run, Damaged: true}
		} else if err != nil {
			return nil, err
		}
		infos = append(infos, info)
	}
	return infos, nil
}

// Info describes one run.
func (r Reader) Info(ctx context.Context, id string) (api.Info, error) {
	run, err := r.Store.Run(ctx, id)
	if err != nil {
		return api.Info{}, fmt.Errorf("run %q: %w", id, err)
	}
	info, _, err := r.describe(ctx, run)
	return info, err
}

// describe also returns the entry of the run's Outcome, if it has one.
func (r Reader) describe(ctx context.Context, run journal.Run) (api.Info, *state.Entry, error) {
	if run.Status == journal.Running {
		if held, err := r.Store.Held(ctx, run.ID); held || err != nil {
			return api.Info{Run: run}, nil, err
		}
		// Its driver may have finished, rather than died, since run was read.
		var err error
		if run, err = r.Store.Run(ctx, run.ID); err != nil || run.Status == journal.Running {
			return api.Info{Run: run, Crashed: true}, nil, err
		}
	}
	if run.Status == journal.Queued {
		return api.Info{Run: run}, nil, nil
	}
	last, err := r.Entry(ctx, run.ID, run.LastSeq)
	if err != nil {
		return api.Info{}, nil, err
	}
	return api.Info{Run: run, Outcome: &last.Event}, last, nil
}
