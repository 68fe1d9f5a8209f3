package acp

import (
	"fmt"
	"maps"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/rssrun/rssrun/cmd/rssrun/internal/config"
	"github.com/rssrun/rssrun/tool/mcp"
)

// addServers adds the editor's MCP servers to the options. One of the user's own with the
// same name wins, since it may limit the tools. One that cannot be used is left out with a warning.
func addServers(options *config.Options, offered []sdk.McpServer, folder string, warn func(string)) {
	servers := map[string]mcp.Server{}
	for _, entry := range offered {
		name, server := "", mcp.Server{Optional: true, Literal: true}
		switch {
		case entry.Stdio != nil:
			name, server.Command, server.Args, server.Env = entry.Stdio.Name, entry.Stdio.Command, entry.Stdio.Args, map[string]string{}
			for _, variable := range entry.Stdio.Env {
				server.Env[variable.Name] = variable.Value
			}
		case entry.Http != nil:
			name, server.URL, server.Headers = entry.Http.Name, entry.Http.Url, map[string]string{}
			for _, header := range entry.Http.Headers {
				server.Headers[header.Name] = header.Value
			}
		default:
			warn("one of the editor's MCP servers is left out, as only stdio and streamable HTTP are supported")
			continue
		}
		if server, err := server.Resolve(folder); err != nil {
			warn(fmt.Sprintf("MCP server %q is left out: %v", name, err))
		} else {
			servers[name] = server
		}
	}
	maps.Copy(servers, options.MCP)
	options.MCP = servers
}
