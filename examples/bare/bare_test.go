// Package bare_test runs the two loops that use no SDK.
package bare_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/internal/testing/need"
	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/provider/script"
)

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(content), "\r\n", "\n")
}

func TestTheReferenceShowsTheLoopWhole(t *testing.T) {
	if !strings.Contains(read(t, "../../docs/guest-interface.md"), "```go\n"+read(t, "streams/main.go")+"```\n") {
		t.Error("docs/guest-interface.md does not show streams/main.go as it is")
	}
}

func TestWAT(t *testing.T) {
	need.Program(t, "wat2wasm")
	wasm := filepath.Join(t.TempDir(), "loop.wasm")
	checkLoop(t, wasm, exec.Command("wat2wasm", "loop.wat", "-o", wasm))
}

func TestStreams(t *testing.T) {
	wasm := filepath.Join(t.TempDir(), "loop.wasm")
	build := exec.Command("go", "build", "-buildvcs=false", "-o", wasm, "./streams")
	build.Env = append(os.Environ(), "GOOS=wasip1", "GOARCH=wasm")
	checkLoop(t, wasm, build)
}

func checkLoop(t *testing.T, wasm string, build *exec.Cmd) {
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", build, err, output)
	}
	h, err := host.Open(t.Context(), host.Options{StateDir: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	defer h.Close()
	program, err := h.Load(t.Context(), wasm)
	if err != nil {
		t.Fatal(err)
	}
	workspace := t.TempDir()
	run := func(turns ...script.Turn) host.Event {
		agent, err := h.Start(t.Context(), host.Task{
			Program: program, Prompt: "go", Provider: script.New(turns...), Settings: host.Settings{Workspace: workspace},
		})
		if err != nil {
			t.Fatal(err)
		}
		outcome, err := agent.Wait()
		if err != nil {
			t.Fatal(err)
		}
		return outcome
	}

	outcome := run(
		script.Turn{Calls: []script.Call{{Name: "write_file", Arguments: `{"path":"out.txt","content":"héllo"}`}}},
		// The reply for these is over a page of memory.
		script.Turn{Calls: slices.Repeat([]script.Call{{Name: "read_file", Arguments: `{"path":"out.txt"}`}}, 500)},
		script.Turn{Expect: "héllo", Text: `the "id" is 7`},
	)
	if outcome.Error != nil || outcome.Text != `the "id" is 7` {
		t.Errorf("got %q, %v", outcome.Text, outcome.Error)
	}
	if outcome := run(script.Turn{Error: provider.ContextOverflow}); outcome.Error == nil {
		t.Errorf("a failed model call completed the run with %q", outcome.Text)
	}
}
