package cli

import (
	"context"
	"fmt"
	"os"

	"github.com/rssrun/rssrun/cmd/rssrun/internal/display"
	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/internal/realpath"
	"github.com/rssrun/rssrun/journal"
)

// What "last" means in a folder that has no run.
const (
	orNewest = true  // of any workspace, for a command that only reads
	orRefuse = false // for one that changes files
)

// withRunHere is withRun, where "last" is the newest run whose workspace holds the current folder.
func withRunHere(ctx context.Context, ref string, elsewhere bool, use func(h *host.Host, id string) error) error {
	return withRun(ctx, ref, func(h *host.Host, id string) error {
		if ref != "last" {
			return use(h, id)
		}
		here, err := lastHere(ctx, h)
		switch {
		case err != nil:
			return err
		case here != "":
			return use(h, here)
		case !elsewhere:
			return fmt.Errorf("no run has worked in this folder; the newest is %s, in %s", id, printablePath(workspaceOf(ctx, h, id)))
		}
		display.NewScreen(os.Stderr).Note("no run has worked in this folder, so this is run %s, in %s", id, printablePath(workspaceOf(ctx, h, id)))
		return use(h, id)
	})
}

func lastHere(ctx context.Context, h *host.Host) (id string, err error) {
	here := realpath.Of(".")
	for filter := (journal.Filter{Limit: 50}); ; {
		runs, err := h.List(ctx, filter)
		if err != nil || len(runs) == 0 {
			return "", err
		}
		for _, run := range runs {
			if workspace := workspaceOf(ctx, h, run.ID); workspace != "" && realpath.Within(here, workspace) {
				return run.ID, nil
			}
		}
		filter.After = runs[len(runs)-1].ID
	}
}

// workspaceOf is empty for a run that has none, or whose journal is damaged.
func workspaceOf(ctx context.Context, h *host.Host, id string) string {
	settings, _ := h.Settings(ctx, id)
	return settings.Workspace
}
