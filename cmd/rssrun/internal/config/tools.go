package config

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rssrun/rssrun/internal/realpath"
	"github.com/rssrun/rssrun/internal/textfile"
	"github.com/rssrun/rssrun/tool"
	"github.com/rssrun/rssrun/tool/mcp"
)

// MCPServers returns the servers of config.toml and of each --mcp-config file.
// Of two with one name, the later wins.
func (o *Options) MCPServers() (map[string]mcp.Server, error) {
	servers := map[string]mcp.Server{}
	workspace, err := filepath.Abs(o.Workspace)
	if err != nil {
		return nil, err
	}
	for name, server := range o.MCP {
		server.Workspace = workspace
		servers[name] = o.WithLogin(server, name, "")
	}
	for _, path := range o.MCPConfig {
		listed, err := o.readMCPConfig(path)
		if err != nil {
			return nil, err
		}
		for name, server := range listed {
			servers[name] = o.WithLogin(server, name, path)
		}
	}
	return servers, nil
}

func (o *Options) readMCPConfig(path string) (map[string]mcp.Server, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a plain file; --mcp-config needs one that a resume can read again", path)
	}
	text, err := textfile.Read(path, maxInputBytes)
	if err != nil {
		return nil, fmt.Errorf("%w; --mcp-config takes a file of JSON with mcpServers", err)
	}
	return mcp.ParseConfigFor(o.Workspace, path, text)
}

// AgentPrograms returns the programs that a loop may spawn, by name.
func (o *Options) AgentPrograms() map[string]string {
	programs := map[string]string{}
	for _, agent := range o.Agents {
		name, program, _ := strings.Cut(agent, "=")
		programs[name] = program
	}
	return programs
}

func (o *Options) checkAgents() error {
	for _, agent := range o.Agents {
		if name, program, _ := strings.Cut(agent, "="); name == "" || program == "" {
			return fmt.Errorf("agent %q is not NAME=PROGRAM, such as reviewer=review.wasm", agent)
		}
	}
	return nil
}

// anchorTools makes the paths of MCP files and agents absolute, so that a
// resume finds them from any folder. They are now relative to dir.
func (o *Options) anchorTools(dir string) (err error) {
	anchor := func(path string) string {
		if path = ExpandHome(path); filepath.IsAbs(path) {
			return path
		}
		absolute, failure := filepath.Abs(filepath.Join(dir, path))
		err = errors.Join(err, failure)
		return absolute
	}
	for i, path := range o.MCPConfig {
		if path == "" {
			return errors.New("mcp-config is empty; name a file")
		}
		o.MCPConfig[i] = anchor(path)
	}
	for i, agent := range o.Agents {
		if name, program, _ := strings.Cut(agent, "="); program != "" && !strings.HasPrefix(program, "builtin:") {
			o.Agents[i] = name + "=" + anchor(program)
		}
	}
	return err
}

// guardMCPFiles keeps a run from rewriting a file that names commands, or their environment, for a
// later run or resume to start outside the sandbox.
func (o *Options) guardMCPFiles(rules []tool.Rule) []tool.Rule {
	paths := slices.Clone(o.MCPConfig)
	servers, _ := o.MCPServers() // connecting reports what is wrong
	for _, name := range slices.Sorted(maps.Keys(servers)) {
		if file := servers[name].EnvFile; file != "" {
			paths = append(paths, file)
		}
	}
	for _, path := range paths {
		rule := tool.Rule{Verdict: tool.Deny, Tool: "write_file", Path: realpath.Pattern(path)}
		if !slices.ContainsFunc(rules, func(other tool.Rule) bool { return other.String() == rule.String() }) {
			rules = append(slices.Clip(rules), rule)
		}
	}
	return rules
}
