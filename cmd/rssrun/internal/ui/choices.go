package ui

import (
	"context"
	"os"
	"slices"
	"time"

	"github.com/rssrun/rssrun/internal/realpath"
	"github.com/rssrun/rssrun/journal"
)

// recentRuns is how far back the page's folders come from.
const recentRuns = 500

// Folders implements [server.Local]: the current folder, and then those of recent runs.
func (d *Driver) Folders(ctx context.Context) ([]string, error) {
	folders := []string{realpath.Of(d.Options.Workspace)}
	for run, err := range d.Host.Summaries(ctx, journal.Filter{Limit: recentRuns}) {
		if err != nil {
			return nil, err
		}
		if !slices.Contains(folders, run.Workspace) {
			folders = append(folders, run.Workspace)
		}
	}
	return slices.DeleteFunc(folders, func(folder string) bool {
		info, err := os.Stat(folder)
		return err != nil || !info.IsDir()
	}), nil
}

// Models implements [server.Local]: the user's own, and those that their keys can use.
func (d *Driver) Models() (usual string, offered []string) {
	offered = slices.Clone(d.Options.Server.Models)
	for _, offer := range d.Options.Offers(time.Now(), false) {
		for _, model := range offer.Models {
			// The page sends only the name, so that must lead to the provider.
			if other := d.Options.WithModel(model.Name); other.Provider == offer.Provider {
				offered = append(offered, model.Name)
			}
		}
	}
	if usual = d.Options.Settings().Model; usual != "" {
		offered = append(offered, usual)
	}
	slices.Sort(offered)
	return usual, slices.Compact(offered)
}
