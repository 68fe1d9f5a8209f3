package cli

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/rssrun/rssrun/cmd/rssrun/internal/conversation"
	"github.com/rssrun/rssrun/cmd/rssrun/internal/display"
	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/internal/realpath"
	"github.com/rssrun/rssrun/journal"
)

// A lastRule says where "last" is looked for.
type lastRule struct {
	// workspaces are tried in order. The default is those around the current folder.
	workspaces []string
	// elsewhere takes the newest run of all, if they have none.
	elsewhere bool
}

var (
	orNewest = lastRule{elsewhere: true} // for a command that only reads or resumes
	orRefuse = lastRule{}                // for any other
)

// withRun calls use with the id of the run that ref names.
func withRun(ctx context.Context, ref string, last lastRule, use func(h *host.Host, id string) error) error {
	return withHost(ctx, nil, func(h *host.Host) error {
		id, err := findRun(ctx, h, ref, last)
		if err != nil {
			return err
		}
		return use(h, id)
	})
}

func findRun(ctx context.Context, h *host.Host, ref string, last lastRule) (string, error) {
	id, err := h.Find(ctx, ref)
	if errors.Is(err, journal.ErrNotFound) {
		err = fmt.Errorf("%w; `rssrun runs` lists them", err)
	}
	if err != nil || ref != "last" {
		return id, err
	}
	place := "this folder"
	if last.workspaces == nil {
		last.workspaces = conversation.WorkspacesAround(".")
	} else {
		place = printablePath(realpath.Of(last.workspaces[0]))
	}
	if here, err := conversation.LastIn(ctx, h, last.workspaces...); err != nil || here != "" {
		return here, err
	}
	newest := id
	if workspace := workspaceOf(ctx, h, id); workspace != "" {
		newest += ", in " + printablePath(workspace)
	}
	if !last.elsewhere {
		return "", fmt.Errorf("no run has worked in %s; the newest is %s. Give its id if you mean that one", place, newest)
	}
	display.NewScreen(os.Stderr).Note("no run has worked in %s, so this is run %s", place, newest)
	return id, nil
}

// workspaceOf is empty for a run that has none, or that cannot be read.
func workspaceOf(ctx context.Context, h *host.Host, id string) string {
	summary, _ := h.Summary(ctx, id)
	return summary.Workspace
}
