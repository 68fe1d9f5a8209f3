package mcp_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/rssrun/rssrun/tool/mcp"
)

func TestEachClientsFileGivesTheSameServer(t *testing.T) {
	workspace := t.TempDir()
	const entry = `{"command": "serve", "args": ["http://a//b", "/*",], "env": {"N": "1"},}`
	for client, text := range map[string]string{
		"comments":         "\ufeff/* mine */{\r\n// one\r\n" + `"mcpServers": {"s": ` + entry + `, "off": {"command": 1, "disabled": true}},} // end`,
		"VS Code settings": `{"editor.tabSize": 2, "mcp": {"inputs": [], "servers": {"s": ` + entry + `}}}`,
		"Claude Code":      fmt.Sprintf(`{"mcpServers": {}, "projects": {%q: {"mcpServers": {"s": %s}}, "/other": {"mcpServers": {"t": {}}}}}`, workspace, entry),
		"Zed":              `{"context_servers": {"s": ` + entry + `, "extension": {"source": "extension", "settings": {}}}}`,
		"older Zed":        `{"context_servers": {"s": {"command": {"path": "serve", "args": ["http://a//b", "/*"], "env": {"N": 1}}, "settings": {}}}}`,
		"OpenCode":         `{"mcp": {"s": {"type": "local", "command": ["serve", "http://a//b", "/*"], "environment": {"N": "1"}}, "off": {"enabled": false}}}`,
	} {
		servers, err := mcp.ParseConfigFor(workspace, "mcp.json", []byte(text))
		if got := fmt.Sprintln(err, len(servers), servers["s"].Command, servers["s"].Args, servers["s"].Env); got != "<nil> 1 serve [http://a//b /*] map[N:1]\n" {
			t.Errorf("%s gave %s", client, got)
		}
	}
}

func TestEditorsVariablesAreFilledIn(t *testing.T) {
	project, workspace, home := t.TempDir(), t.TempDir(), must(os.UserHomeDir())
	t.Setenv("MCP_INPUT_THE_PIN", "typed-pin")
	must(0, os.WriteFile(filepath.Join(project, ".env"), []byte("\ufeff# keys\r\nexport DB_PASSWORD=\"a $B c\"\r\nMODE=file\r\n"), 0o600))
	server := must(mcp.ParseConfigFor(workspace, filepath.Join(project, ".vscode", "mcp.json"), []byte(`{
		"inputs": [{"id": "the-pin", "password": true}, {"id": "port", "default": 80}],
		"servers": {"s": {"command": "serve", "envFile": ".env", "env": {"MODE": "own"},
			"args": ["${workspaceFolder}${/}a", "${workspaceFolderBasename}", "${userHome}", "${input:the-pin}", "${input:port}", "${1}"]}}}`)))["s"]
	holds(t, server.Args, fmt.Sprint([]string{filepath.Join(project, "a"), filepath.Base(project), home, "typed-pin", "80", "${1}"}))
	holds(t, server.Env, "map[DB_PASSWORD:a $B c MODE:own]")
	holds(t, server.Secrets(), "typed-pin", "a $B c", "!80", "!"+project)

	for _, dir := range []string{project, filepath.Join(home, ".cursor")} {
		servers := must(mcp.ParseConfigFor(workspace, filepath.Join(dir, "mcp.json"), []byte(`{"servers": {"s": {"command": "a", "cwd": "${workspaceFolder}"}}}`)))
		if got := servers["s"].Dir; got != workspace {
			t.Errorf("a file in %s names the folder %s", dir, got)
		}
	}
}

func TestASyntaxErrorQuotesNoValue(t *testing.T) {
	_, err := mcp.ParseConfig("mcp.json", []byte("{\n"+`"key": "hunter2\q"}`))
	holds(t, err, "mcp.json:2", "!hunter2")
}
