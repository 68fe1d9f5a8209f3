package mcp

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/rssrun/rssrun/internal/realpath"
	"github.com/rssrun/rssrun/internal/textfile"
	"github.com/rssrun/rssrun/internal/wordlist"
)

const maxConfigBytes = 16 << 20

// ParseConfig is [ParseConfigFor] the current folder.
func ParseConfig(name string, data []byte) (map[string]Server, error) {
	return ParseConfigFor(".", name, data)
}

// ParseConfigFor reads a file of servers as editors and other clients write it, with any
// comments and trailing commas, and returns its enabled servers, resolved. name is the file's path.
// ${workspaceFolder} is the project whose .vscode, .cursor or the like holds the file, or else workspace.
func ParseConfigFor(workspace, name string, data []byte) (map[string]Server, error) {
	text, err := textfile.ReadAll(name, bytes.NewReader(data), maxConfigBytes)
	if err != nil {
		return nil, err
	}
	if text, err = standardJSON(name, text); err != nil {
		return nil, err
	}
	dir, dirErr := filepath.Abs(filepath.Dir(name))
	if workspace, err = filepath.Abs(workspace); err != nil || dirErr != nil {
		return nil, cmp.Or(err, dirErr)
	}
	project := projectOf(dir)
	workspace = cmp.Or(project, workspace)
	var file serverFile
	err = json.Unmarshal(text, &file)
	entries, inputs := file.entries(workspace)
	if err != nil || entries == nil {
		return nil, fmt.Errorf(`%s must look like {"mcpServers": {"NAME": {"command": "...", "args": []}}}`, name)
	}
	servers := map[string]Server{}
	for _, serverName := range slices.Sorted(maps.Keys(entries)) {
		server, err := parseEntry(entries[serverName])
		if err == nil {
			server.Workspace, server.inputs, server.project = workspace, inputs, project
			server, err = server.Resolve(dir)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: MCP server %q: %w", name, serverName, err)
		}
		if !server.Disabled {
			servers[serverName] = server
		}
	}
	return servers, nil
}

// standardJSON takes out comments and trailing commas.
func standardJSON(name string, text []byte) ([]byte, error) {
	const maxNesting = 500_000 // the parser recurses
	if bytes.Count(text, []byte("["))+bytes.Count(text, []byte("{")) > maxNesting {
		return nil, fmt.Errorf("%s holds too many lists and objects", name)
	}
	// The line break ends a last comment.
	standard, err := hujson.Standardize(append(slices.Clip(text), '\n'))
	if err == nil {
		return standard, nil
	}
	line := 1
	_, _ = fmt.Sscanf(err.Error(), "hujson: line %d", &line)
	cause := cmp.Or(errors.Unwrap(err), err).Error()
	if strings.HasPrefix(cause, "invalid literal") { // which goes on to quote what may be a key
		cause = `a value is not valid; text goes in double quotes, with \\ for each \`
	}
	return nil, fmt.Errorf("%s:%d: the file must hold one JSON value: %s", name, min(line, 1+bytes.Count(text, []byte("\n"))), cause)
}

// projectOf returns the project whose editor settings are in dir, or "". Those in the home folder are for every project.
func projectOf(dir string) string {
	home, _ := os.UserHomeDir()
	if parent := filepath.Dir(dir); wordlist.Has(".vscode .cursor .zed .gemini .roo", filepath.Base(dir)) && realpath.Of(parent) != realpath.Of(home) {
		return parent
	}
	return ""
}

// A serverFile has the places in which clients keep their servers.
type serverFile struct {
	MCPServers, Servers map[string]json.RawMessage
	ContextServers      map[string]json.RawMessage `json:"context_servers"` // Zed
	Inputs              []input
	// MCP is a serverFile in VS Code's settings, and the servers themselves in OpenCode's.
	MCP json.RawMessage
	// Projects holds a serverFile for each folder, in Claude Code's.
	Projects json.RawMessage
}

// entries is nil if the file has no place for servers.
func (f serverFile) entries(workspace string) (all map[string]json.RawMessage, inputs []input) {
	var nested serverFile
	var direct map[string]json.RawMessage
	var projects map[string]serverFile
	// Other programs give these keys other meanings.
	_, _ = json.Unmarshal(f.MCP, &nested), json.Unmarshal(f.Projects, &projects)
	if nested.Servers == nil && f.MCPServers == nil && f.Servers == nil {
		_ = json.Unmarshal(f.MCP, &direct)
	}
	for _, some := range []map[string]json.RawMessage{direct, nested.Servers, f.ContextServers, f.Servers, f.MCPServers, projects[workspace].MCPServers} {
		if all == nil {
			all = some
		}
		maps.Copy(all, some)
	}
	return all, slices.Concat(f.Inputs, nested.Inputs)
}
