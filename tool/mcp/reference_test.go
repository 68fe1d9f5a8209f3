package mcp_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/rssrun/rssrun/internal/testing/need"
	"github.com/rssrun/rssrun/tool/mcp"
)

func reference(t *testing.T, name string, args ...string) *mcp.Set {
	dir := os.Getenv("RSSRUN_MCP_REFERENCE")
	if dir == "" {
		need.Missing(t, "set RSSRUN_MCP_REFERENCE to a folder in which you ran: npm install @modelcontextprotocol/server-{everything,filesystem}")
	}
	set := connect(t, mcp.Server{Command: filepath.Join(dir, "node_modules", ".bin", name), Args: args})
	if warnings := set.Warnings(); len(warnings) > 0 {
		t.Error(warnings)
	}
	t.Log(names(set))
	return set
}

// try logs a call's result, and checks it.
func try(t *testing.T, set *mcp.Set, name, arguments string, want ...string) {
	t.Helper()
	result := call(t.Context(), set, name, arguments)
	t.Logf("%s: %.500s", name, result.Content)
	holds(t, result.Content, want...)
}

func TestReferenceEverything(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", "provider-key")
	set := reference(t, "mcp-server-everything")
	try(t, set, "echo", `{"message": "héllo"}`, "Echo: héllo")
	try(t, set, "get-sum", `{"a": 1, "b": "two"}`, "invalid_arguments")
	try(t, set, "get-env", `{}`, "PATH", "!provider-key")
	try(t, set, "get-tiny-image", `{}`, "[image 1 follows]")
	try(t, set, "get-structured-content", `{"location": "Chicago"}`, `"temperature":`)
	try(t, set, "get-resource-links", `{"count": 2}`, "[link to")
	try(t, set, "get-resource-reference", `{"resourceType": "Blob"}`, "This is a base64 blob")
	try(t, set, "list_resources", `{}`, "demo://resource/static/", "template demo://resource/dynamic/text/{resourceId}")
	try(t, set, "read_resource", `{"uri": "demo://resource/dynamic/text/2"}`, "Resource 2")
	try(t, set, "trigger-elicitation-request", `{}`, "declined", "nobody is there")
	holds(t, callAsking(t, set, "trigger-elicitation-request", fillIn(t, map[string]string{"name": "Ada", "titledMultipleSelectEnum": "salmon, 3"})).Content,
		"Name: Ada", "Favorite Integer: 42", "fish-2", "fish-3")
	holds(t, set.Tools()[0].Instructions, "Everything Server")
	try(t, set, "toggle-simulated-logging", `{}`, "!Error")
	try(t, set, "trigger-long-running-operation", `{"duration": 1, "steps": 2}`, "completed")
	holds(t, names(set), "!sampling", "!simulate-research-query", "!roots")
}

func TestReferenceFilesystem(t *testing.T) {
	dir := must(filepath.EvalSymlinks(t.TempDir()))
	set := reference(t, "mcp-server-filesystem", dir)
	path := func(name string) string { return fmt.Sprintf(`{"path": %q`, filepath.Join(dir, name)) }
	try(t, set, "write_file", path("a.png")+`, "content": "one\n\"two\"\n"}`, "Successfully")
	try(t, set, "read_text_file", path("a.png")+`}`, "one\n\"two\"\n")
	try(t, set, "read_media_file", path("a.png")+`}`, "[image 1 (image/png, 10 bytes), not shown", "!b25l")
	try(t, set, "list_directory", path("")+`}`, "[FILE] a.png")
	try(t, set, "read_text_file", path("absent")+`}`, "Error (tool_error)", "ENOENT")
}
