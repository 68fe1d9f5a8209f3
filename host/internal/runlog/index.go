package runlog

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/rssrun/rssrun/host/api"
	"github.com/rssrun/rssrun/host/internal/state"
	"github.com/rssrun/rssrun/journal"
)

// maxSearchable is how many characters of a prompt a search looks at.
const maxSearchable = 8000

// Index gives a run what lists show of it, and find it by.
func Index(run journal.Run, prompt string, settings *api.Settings) journal.Run {
	prompt = strings.TrimSpace(prompt)
	line, _, _ := strings.Cut(prompt, "\n")
	run.Title, run.Text = fmt.Sprintf("%.1000s", strings.TrimSpace(line)), fmt.Sprintf("%s\n%.*s", run.ID, maxSearchable, prompt)
	run.Workspace, run.Labels, run.Indexed = settings.Workspace, settings.Labels, true
	return run
}

// Indexed is [Index] for a stored run, from its first event. One that is damaged or gone is found only by its id and title.
func (r Reader) Indexed(ctx context.Context, run journal.Run) (journal.Run, error) {
	records, err := r.Store.Read(ctx, run.ID, 0, 1)
	if len(records) == 1 {
		records[0].Private = nil // which may hold a whole conversation
		if first, err := state.Decode(records[0]); err == nil && first.Settings != nil {
			return Index(run, first.Prompt, first.Settings), nil
		}
	} else if err != nil && !errors.Is(err, journal.ErrDamaged) && !errors.Is(err, journal.ErrNotFound) {
		return run, err
	}
	return Index(run, run.Title, &api.Settings{}), nil
}

// IndexAll indexes the runs that an earlier release stored: one owner's, or everyone's. A store that is no [journal.Indexer] is left as it is.
func (r Reader) IndexAll(ctx context.Context, owner string) error {
	indexer, ok := r.Store.(journal.Indexer)
	for ok {
		runs, err := indexer.Unindexed(ctx, owner, 256)
		for i := 0; err == nil && i < len(runs); i++ {
			runs[i], err = r.Indexed(ctx, runs[i])
		}
		if len(runs) == 0 || err != nil {
			return err
		}
		if err := indexer.Index(ctx, runs); err != nil {
			return err
		}
	}
	return nil
}

// search is Select for a filter that needs an index.
func (r Reader) search(ctx context.Context, filter journal.Filter) (found []journal.Run, err error) {
	if _, ok := r.Store.(journal.Indexer); ok {
		if err := r.IndexAll(ctx, filter.Owner); err != nil {
			return nil, err
		}
		return r.Store.List(ctx, filter)
	}
	runs, err := r.Select(ctx, journal.Filter{Prefix: filter.Prefix, Parent: filter.Parent, Owner: filter.Owner, Unended: filter.Unended, After: filter.After, Status: filter.Status})
	for i := 0; err == nil && i < len(runs) && (filter.Limit == 0 || len(found) < filter.Limit); i++ {
		if runs[i], err = r.Indexed(ctx, runs[i]); err == nil && filter.Finds(runs[i]) {
			found = append(found, runs[i])
		}
	}
	return found, err
}
