package cli

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/rssrun/rssrun/cmd/rssrun/internal/config"
	"github.com/rssrun/rssrun/cmd/rssrun/internal/display"
	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/internal/realpath"
	"github.com/rssrun/rssrun/programcache"
	"github.com/rssrun/rssrun/tool"
	"github.com/rssrun/rssrun/tool/mcp"
)

// Equipment is what a run needs in each process that drives it, since no
// journal can keep it: the agents' programs, and the tools of MCP servers.
type equipment struct {
	programs map[string]*programcache.Program
	tools    []tool.Tool
	servers  *mcp.Set
	// configured is what servers was connected from.
	configured map[string]mcp.Server
}

// equip starts servers last, so that it has nothing to close when it fails.
func equip(ctx context.Context, h *host.Host, options *config.Options, screen *display.Screen) (*equipment, error) {
	defer screen.Rest()
	for _, name := range options.SharedKeys() {
		screen.Warn("--env gives commands the key in " + name + "; it is redacted from their output, but they can use it")
	}
	refs := options.AgentPrograms()
	servers, err := mcpServers(options)
	if err != nil {
		return nil, err
	}
	e := &equipment{programs: map[string]*programcache.Program{}, configured: servers}
	for _, name := range slices.Sorted(maps.Keys(refs)) {
		if e.programs[name], err = load(ctx, h, refs[name], options.Sandbox, screen); err != nil {
			return nil, fmt.Errorf("agent %s: %w", name, err)
		}
	}
	if len(servers) == 0 {
		return e, nil
	}
	screen.Wait("connecting to " + display.Count(len(servers), "MCP server"))
	if e.servers, err = mcp.Connect(ctx, servers); err != nil {
		return nil, err
	}
	for _, warning := range e.servers.Warnings() {
		screen.Warn(warning)
	}
	e.tools = e.servers.Tools()
	return e, nil
}

// mcpServers has the servers start in rssrun's cache, where no other user can leave
// files above them. If the run could, the temporary folder is the lesser risk.
func mcpServers(options *config.Options) (map[string]mcp.Server, error) {
	servers, err := options.MCPServers()
	if err != nil || len(servers) == 0 {
		return nil, err
	}
	dirs, err := config.FindDirs()
	if err != nil {
		return nil, err
	}
	writable := realpath.OfAll(slices.DeleteFunc(append([]string{options.Workspace}, options.AllowWrite...), func(dir string) bool { return dir == "" }))
	safe := slices.DeleteFunc([]string{filepath.Join(dirs.Cache, "mcp"), os.TempDir()}, func(dir string) bool {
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

func (e *equipment) close() {
	if e != nil && e.servers != nil {
		_ = e.servers.Close() // how a server exits says nothing about the run
	}
}
