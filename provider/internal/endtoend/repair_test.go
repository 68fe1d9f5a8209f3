// Only on Linux are commands sandboxed, and does SSL_CERT_FILE say whom to trust.

//go:build linux

package endtoend

import (
	"encoding/json"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/rssrun/rssrun/internal/testing/protocoltest"
	"github.com/rssrun/rssrun/internal/testing/testcache"
	"github.com/rssrun/rssrun/internal/testing/testhome"
	"github.com/rssrun/rssrun/provider"
)

var brokenModule = fstest.MapFS{
	"go.mod": {Data: []byte("module example.com/sum\n\ngo 1.22\n")},
	"sum.go": {Data: []byte("package sum\n\nfunc Sum(a, b int) int { return a - b }\n")},
	"sum_test.go": {Data: []byte(`package sum

import "testing"

func TestSum(t *testing.T) {
	if got := Sum(2, 3); got != 5 {
		t.Fatalf("Sum(2, 3) = %d", got)
	}
}
`)},
}

func repair() []protocoltest.Answer {
	step := func(id, name, arguments string) protocoltest.Answer {
		return protocoltest.Answer{Reasoning: "Next: " + name, Text: "Working.", Calls: []protocoltest.Call{{ID: id, Name: name, Arguments: arguments}}}
	}
	const goTest = `{"argv":["go","test","./..."]}`
	return []protocoltest.Answer{
		step("call_1", "terminal", goTest),
		step("call_2", "read_file", `{"path":"sum.go"}`),
		step("call_3", "patch", `{"path":"sum.go","old_string":"a - b","new_string":"a + b"}`),
		step("call_4", "terminal", goTest),
		{Text: "Sum now adds."},
	}
}

// The mocks fail the test on any request that their vendor would refuse.
func TestAModelsNameAndAKeyRepairAGoModule(t *testing.T) {
	binary := filepath.Join(t.TempDir(), "rssrun")
	output(t, exec.Command("go", "build", "-buildvcs=false", "-o", binary, "../../../cmd/rssrun"))
	cache := testcache.Dir(t.TempDir())
	// With an empty build cache, each go test would compile the standard library first.
	goCache := strings.TrimSpace(output(t, exec.Command("go", "env", "GOCACHE")))

	vendors := map[string]struct{ model, keyVariable, hostname, path, keyHeader, asks string }{
		"responses": {"gpt-6.2-sol", "OPENAI_API_KEY", "api.openai.com", "/v1/responses", "Authorization", `"store":false`},
		"anthropic": {"claude-opus-5-5", "ANTHROPIC_API_KEY", "api.anthropic.com", "/v1/messages", "X-Api-Key", `"max_tokens":128000`},
		"openai":    {"grok-4.7", "XAI_API_KEY", "api.x.ai", "/v1/chat/completions", "Authorization", `"include_usage":true`},
	}
	for _, protocol := range protocoltest.Protocols() {
		t.Run(protocol.Name, func(t *testing.T) {
			vendor, workspace, home := vendors[protocol.Name], t.TempDir(), testhome.New(t)
			if err := os.CopyFS(workspace, brokenModule); err != nil {
				t.Fatal(err)
			}
			server := protocol.Serve(t, repair()...)
			run := exec.CommandContext(t.Context(), binary, "run", "--model", vendor.model, "-p", "Fix the failing test",
				"--json", "--env", "GOCACHE", "--allow-write", goCache)
			run.Dir, run.Env = workspace, append(standIn(t, vendor.hostname, vendor.path, server.URL),
				"PATH="+os.Getenv("PATH"), "HOME="+home, "RSSRUN_CACHE="+cache, "GOCACHE="+goCache, vendor.keyVariable+"=test-key")

			var outcome struct {
				Type, Text string
				Usage      provider.Usage
			}
			events := strings.Split(strings.TrimSpace(output(t, run)), "\n")
			if err := json.Unmarshal([]byte(events[len(events)-1]), &outcome); err != nil || outcome.Type != "run.completed" || outcome.Text != "Sum now adds." {
				t.Fatalf("the run ended with %s", events[len(events)-1])
			}
			price, _ := provider.ListPrice("", vendor.model)
			if want := price.Of(outcome.Usage); want == 0 || math.Abs(outcome.Usage.Cost-want) > 1e-12 {
				t.Errorf("%+v, want a cost of %v", outcome.Usage, want)
			}
			if got := server.Header().Get(vendor.keyHeader); strings.TrimPrefix(got, "Bearer ") != "test-key" {
				t.Errorf("the vendor was sent the key %q", got)
			}
			bodies := server.Bodies()
			for i, want := range []string{vendor.asks, "Sum(2, 3) = -1", "return a - b", "a + b", `ok  \texample.com/sum`} {
				if !strings.Contains(bodies[i], want) {
					t.Errorf("request %d lacks %s:\n%s", i+1, want, bodies[i])
				}
			}
			check := exec.Command("go", "test", "./...")
			check.Dir = workspace
			output(t, check)
		})
	}
}

func output(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	var stderr strings.Builder
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", cmd, err, stdout, &stderr)
	}
	return string(stdout)
}
