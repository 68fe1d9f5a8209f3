package conversation

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/rssrun/rssrun/cmd/rssrun/internal/config"
	"github.com/rssrun/rssrun/cmd/rssrun/internal/interruptible"
	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/internal/realpath"
	"github.com/rssrun/rssrun/programcache"
	"github.com/rssrun/rssrun/programcache/source"
	"github.com/rssrun/rssrun/tool"
	"github.com/rssrun/rssrun/tool/mcp"
)

// A Loader loads programs and tools. Only [Loader.Build] works without a Host.
type Loader struct {
	Host     *host.Host
	Options  config.Options
	Progress Progress
}

// Load returns the program that ref names, first building it if it is source.
// If ctx ends during the compile, it returns [interruptible.ErrCancelled].
func (l *Loader) Load(ctx context.Context, ref string) (*programcache.Program, error) {
	compile := func() (*programcache.Program, error) { return l.Host.Load(ctx, ref) }
	if source.Is(ref) {
		built, err := l.open(ctx, ref)
		if err != nil {
			return nil, err
		}
		compile = func() (*programcache.Program, error) { return l.Host.AddBuilt(ctx, ref, built) }
	}
	l.Progress.Wait("compiling " + ref + " (only the first time)")
	defer l.Progress.Rest()
	return interruptible.Do(ctx, compile)
}

// Build returns the Wasm of a source file or folder. The build is confined unless the sandbox is off.
func (l *Loader) Build(ctx context.Context, ref string) ([]byte, error) {
	built, err := l.open(ctx, ref)
	if err != nil {
		return nil, err
	}
	return built.Wasm()
}

func (l *Loader) open(ctx context.Context, ref string) (*programcache.Built, error) {
	defer l.Progress.Rest()
	dirs := l.Options.Dirs
	return source.Open(ctx, ref, source.Options{
		Unconfined: !l.Options.Sandbox.On, CacheDir: dirs.Cache, Private: append(dirs.Private(), dirs.State, dirs.Cache),
		Building: func() { l.Progress.Wait("building " + ref) },
	})
}

// WarnOfShutdown warns if the model is past its listed shutdown date.
func (l *Loader) WarnOfShutdown() {
	if warning := l.Options.ShutdownWarning(time.Now()); warning != "" {
		l.Progress.Warn(warning)
	}
}

// Extensions are what a run needs in each process that drives it, since no
// journal can keep them: the agents' programs, and the tools of MCP servers.
type Extensions struct {
	Programs map[string]*programcache.Program
	Tools    []tool.Tool
	// Servers is what Tools were connected from.
	Servers map[string]mcp.Server

	connected *mcp.Set
}

// Extensions loads the agents and starts the MCP servers of the options. If it fails, there is nothing to close.
func (l *Loader) Extensions(ctx context.Context) (*Extensions, error) {
	for _, name := range l.Options.SharedKeys() {
		l.Progress.Warn("--env gives commands the key in " + name + "; it is redacted from their output, but they can use it")
	}
	servers, err := mcpServers(&l.Options)
	if err != nil {
		return nil, err
	}
	e, refs := &Extensions{Programs: map[string]*programcache.Program{}, Servers: servers}, l.Options.AgentPrograms()
	for _, name := range slices.Sorted(maps.Keys(refs)) {
		if e.Programs[name], err = l.Load(ctx, refs[name]); err != nil {
			return nil, fmt.Errorf("agent %s: %w", name, err)
		}
	}
	if len(servers) == 0 {
		return e, nil
	}
	l.Progress.Wait("connecting to " + english.Plural(len(servers), "MCP server", ""))
	defer l.Progress.Rest()
	if e.connected, err = mcp.Connect(ctx, servers); err != nil {
		return nil, err
	}
	for _, warning := range e.connected.Warnings() {
		l.Progress.Warn(warning)
	}
	e.Tools = e.connected.Tools()
	return e, nil
}

// mcpServers has the servers start in rssrun's cache, where no other user can leave
// files above them. If the run could, the temporary folder is the lesser risk.
func mcpServers(options *config.Options) (map[string]mcp.Server, error) {
	servers, err := options.MCPServers()
	if err != nil || len(servers) == 0 {
		return nil, err
	}
	writable := realpath.OfAll(slices.DeleteFunc(append([]string{options.Workspace}, options.AllowWrite...), func(dir string) bool { return dir == "" }))
	safe := slices.DeleteFunc([]string{filepath.Join(options.Dirs.Cache, "mcp"), os.TempDir()}, func(dir string) bool {
		return realpath.Within(realpath.Of(dir), writable...)
	})
	for _, name := range slices.Sorted(maps.Keys(servers)) {
		server := servers[name]
		if server.Command == "" || server.Dir != "" || server.Disabled {
			continue
		}
		if len(safe) == 0 {
			return nil, fmt.Errorf("MCP server %q would obey files that the run writes, since rssrun's cache and the "+
				"temporary folder are both in its reach; set the server's cwd", name)
		}
		server.ScratchDir = safe[0]
		servers[name] = server
	}
	return servers, nil
}

// Close stops the MCP servers. It does nothing to a nil value.
func (e *Extensions) Close() {
	if e != nil && e.connected != nil {
		_ = e.connected.Close() // how a server exits says nothing about the run
	}
}
