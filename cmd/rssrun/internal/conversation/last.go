package conversation

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/internal/realpath"
	"github.com/rssrun/rssrun/journal"
)

// LastIn returns the newest run of the first of some workspaces that has any, or "" if
// none has. A draft's folder stands for the runs that work in it. Children do not count.
func LastIn(ctx context.Context, h *host.Host, workspaces ...string) (id string, err error) {
	workspaces, paths := realpath.OfAll(workspaces), realPaths{}
	for run, err := range h.Summaries(ctx, journal.Filter{}) {
		if err != nil {
			return "", err
		}
		at := slices.IndexFunc(workspaces, func(dir string) bool { return dir == paths.of(run.Workspace) || dir == paths.of(run.Draft) })
		if at == 0 {
			return run.ID, nil
		} else if at > 0 {
			id, workspaces = run.ID, workspaces[:at]
		}
	}
	return id, nil
}

// WorkspacesAround returns the folders that may be the workspace of someone who is in dir, nearest
// first. They end at the top of its repository, since a folder above that holds other projects too.
func WorkspacesAround(dir string) []string {
	dir = realpath.Of(dir)
	around := []string{dir}
	for !realpath.Exists(dir, ".git") && dir != filepath.Dir(dir) {
		dir = filepath.Dir(dir)
		around = append(around, dir)
	}
	return around
}
