package workspace

import (
	"errors"
	"slices"

	"github.com/rssrun/rssrun/fsconfine"
	"github.com/rssrun/rssrun/host/api"
	"github.com/rssrun/rssrun/host/internal/draft"
	"github.com/rssrun/rssrun/internal/realpath"
	"github.com/rssrun/rssrun/tool/command"
)

// Original checks a workspace that is to be copied, and returns its real path and the paths that no copy may have.
func (h *Host) Original(given *api.Settings) (dir string, private []string, err error) {
	if given.Workspace == "" {
		return "", nil, errors.New("the run has no workspace to copy")
	}
	root, err := fsconfine.Open(given.Workspace)
	if err != nil {
		return "", nil, err
	}
	defer root.Close()
	bounds, err := newBoundary(h, root.Dir(), given, nil)
	if err != nil {
		return "", nil, err
	}
	return root.Dir(), bounds.private, nil
}

// inDraft returns settings in which each path of the original is that of its copy. Those that are stored name the original.
func inDraft(d *draft.Draft, stored *api.Settings) (*api.Settings, error) {
	stored.Workspace = d.Workspace
	if err := resolveAllowed(&stored.Sandbox); err != nil {
		return nil, err
	}
	copies := func(paths []string) (moved []string) {
		for _, path := range paths {
			if realpath.Exists(d.Path(path)) { // a private one has no copy
				moved = append(moved, d.Path(path))
			}
			if path != d.Top && realpath.Within(d.Top, path) {
				moved = append(moved, d.Root())
			}
		}
		return moved
	}
	given := *stored
	given.Workspace, given.Policy.Rules = d.Dir(), d.Rules(given.Policy.Rules)
	given.Sandbox.AllowRead, given.Sandbox.AllowWrite = copies(given.Sandbox.AllowRead), copies(given.Sandbox.AllowWrite)
	return &given, nil
}

// keepToDraft points commands' variables at a draft. Their sandbox opens it although it is among
// the host's own files, and hides the original although the user has opened a folder above that.
func keepToDraft(commands *command.Options, d *draft.Draft) {
	for i, setting := range commands.Env {
		commands.Env[i] = d.Variable(setting)
	}
	commands.Env, commands.Rewrite = append(commands.Env, d.Env()...), d.Variable
	if box := commands.Sandbox; box != nil {
		box.Draft, box.CacheKey = d.Root(), d.Workspace
		box.Private = append(slices.Clip(box.Private), d.Originals()...)
	}
}

// isPrivate reports whether a real path is no run's business.
func (b *boundary) isPrivate(path string) bool {
	if b.draft != "" && realpath.Within(path, b.draft) {
		return false // nothing private was copied
	}
	return slices.ContainsFunc(b.private, func(dir string) bool { return mayLieIn(path, dir) })
}

// CheckWrite refuses a resolved path that the file tools could not change.
func (w *Workspace) CheckWrite(resolved string) error { return w.root.Guard(resolved, fsconfine.Write) }
