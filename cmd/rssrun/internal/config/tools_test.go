package config

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestServersAndAgentsAreFoundAgainFromAnotherFolder(t *testing.T) {
	const secret, file = "damsonjam5521", "[mcp.first]\ncommand = 'sh'"
	t.Chdir(t.TempDir())
	servers := `{"mcpServers": {"second": {"command": "sh", "env": {"API_TOKEN": "` + secret + `"}}}}`
	if err := os.WriteFile("mcp.json", []byte(servers), 0o600); err != nil {
		t.Fatal(err)
	}
	program, _ := filepath.Abs("review.wasm")
	first, err := resolve(t, file, "", "--mcp-config=mcp.json", "--agent=review=review.wasm", "--agent=code=builtin:coding")
	if err != nil {
		t.Fatal(err)
	}
	if kept, _ := json.Marshal(first.Settings()); strings.Contains(string(kept), secret) {
		t.Errorf("the run keeps a secret: %s", kept)
	}
	if !slices.Contains(first.Secrets(), secret) {
		t.Error("a new run would not redact the server's secret")
	}

	t.Chdir(t.TempDir())
	resumed := later(t, Restore, first, file, "", "")
	if got, err := resumed.MCPServers(); err != nil || sortedNames(got) != "first, second" {
		t.Errorf("servers: %v, %v", got, err)
	}
	if got := resumed.AgentPrograms(); !maps.Equal(got, map[string]string{"review": program, "code": "builtin:coding"}) {
		t.Errorf("agents: %v", got)
	}
	if !slices.Contains(resumed.Secrets(), secret) {
		t.Error("a resume would not redact the server's secret")
	}
}
