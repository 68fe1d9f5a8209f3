package host

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/rssrun/rssrun/fsconfine"
	"github.com/rssrun/rssrun/fsconfine/grants"
	"github.com/rssrun/rssrun/host/internal/repository"
	"github.com/rssrun/rssrun/internal/realpath"
	"github.com/rssrun/rssrun/tool"
	"github.com/rssrun/rssrun/tool/command"
	"github.com/rssrun/rssrun/tool/files"
)

// A toolbox is everything through which a run touches the world.
type toolbox struct {
	root     *fsconfine.Root
	policy   func() tool.Policy // with symlinks followed, when first needed
	commands *command.Runner
	registry *tool.Registry

	boundary   *boundary
	writable   []string               // the workspace, and the paths that the user has opened
	repository *repository.Repository // nil if there is none
	warned     map[string]bool
}

// openToolbox gives the run its tools, or only the named ones if that is not nil.
// It also makes the paths in settings absolute.
func (r *Run) openToolbox(settings *Settings, setup *setup, extra []tool.Tool, only []string) error {
	if err := settings.check(); err != nil {
		return err
	}
	root, err := fsconfine.Open(cmp.Or(settings.Workspace, "."))
	if err != nil {
		return err
	}
	settings.Workspace = root.Dir()
	edge, err := r.host.newBoundary(root.Dir(), settings)
	if err != nil {
		return errors.Join(err, root.Close())
	}
	root.Guard = edge.guard
	confinement, err := r.host.confine(&settings.Sandbox, edge)
	if err != nil {
		return errors.Join(err, root.Close())
	}

	r.artifacts = r.host.artifacts.Scope(r.id, setup.Ancestors...)
	limit := settings.Limits.MaxToolOutputBytes
	given := settings.Policy
	policy := sync.OnceValue(func() tool.Policy { return askAboutTargets(root.Dir(), given) })
	r.tools = &toolbox{root: root, policy: policy, commands: command.New(command.Options{
		Root: root, Artifacts: r.artifacts, MaxOutputBytes: limit, Redactor: r.redactor, Env: lookUp(settings.Env), Sandbox: confinement,
	})}
	r.tools.boundary, r.tools.warned = edge, map[string]bool{}
	r.tools.writable = append([]string{root.Dir()}, settings.Sandbox.AllowWrite...)
	home, _ := os.UserHomeDir()
	r.tools.repository = repository.Find(repository.Options{
		Workspace: root.Dir(), Homes: realpath.Homes(home), Writable: r.tools.writable, Scratch: realpath.Of(r.host.options.CacheDir),
	})
	tools := files.Tools(files.Options{Root: root, Artifacts: r.artifacts, MaxOutputBytes: limit, Redactor: r.redactor, Policy: policy})
	if len(settings.Paths) == 0 { // only the file tools can be held to them
		tools = slices.Concat(tools, r.tools.commands.Tools(), extra)
	}
	if r.extraTools = extra; only != nil {
		tools = slices.DeleteFunc(tools, func(t tool.Tool) bool { return !slices.Contains(only, t.Name) })
	}
	if setup.Tools != nil {
		tools = tool.Restore(setup.Tools, tools)
	}
	r.tools.registry, err = tool.NewRegistry(tools...)
	return err
}

// confine says what commands may reach. It returns nil if the sandbox is off.
func (h *Host) confine(sandbox *Sandbox, edge *boundary) (*grants.Options, error) {
	if sandbox.Off {
		return nil, nil
	}
	for _, allowed := range []*[]string{&sandbox.AllowRead, &sandbox.AllowWrite} {
		*allowed = slices.Clone(*allowed)
		for i, path := range *allowed {
			if _, err := os.Stat(path); err != nil {
				return nil, fmt.Errorf("cannot let commands reach %q: %w", path, errors.Unwrap(err))
			}
			(*allowed)[i] = realpath.Of(path)
		}
	}
	return &grants.Options{
		Workspace: edge.workspace, CacheDir: h.buildCaches(), LedgerDir: filepath.Join(h.options.StateDir, "git"), Private: edge.private,
		Network: sandbox.Network, AllowRead: sandbox.AllowRead, AllowWrite: sandbox.AllowWrite,
		Denied: func() (hidden, readOnly []string, err error) {
			return edge.denied().hidden, slices.Concat(edge.denied().readOnly, edge.denied().links), nil
		},
	}, nil
}

func (h *Host) buildCaches() string {
	return filepath.Join(realpath.Of(h.options.CacheDir), "workspaces")
}

// close ends the run's processes.
func (b *toolbox) close() error {
	if b == nil {
		return nil
	}
	return errors.Join(b.commands.Close(), b.root.Close())
}

func lookUp(names []string) (settings []string) {
	for _, name := range names {
		if value, ok := os.LookupEnv(name); ok {
			settings = append(settings, name+"="+value)
		}
	}
	return settings
}
