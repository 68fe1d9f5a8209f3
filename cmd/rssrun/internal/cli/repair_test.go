package cli

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/rssrun/rssrun/internal/testing/modeltest"
	"github.com/rssrun/rssrun/internal/testing/need"
)

func TestRepairsAGoModuleInAGitRepository(t *testing.T) {
	need.Program(t, "git")
	goTest := modeltest.Call("terminal", map[string]any{"argv": []string{"go", "test", "./..."}})
	u := newUser(t,
		goTest,
		modeltest.Call("read_file", map[string]any{"path": "sum.go"}),
		modeltest.Call("patch", map[string]any{"path": "sum.go", "old_string": "a - b", "new_string": "a + b"}),
		goTest,
		modeltest.Say("Sum now adds."))
	if err := os.CopyFS(u.workspace, fstest.MapFS{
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
	}); err != nil {
		t.Fatal(err)
	}
	u.output(u.command("git", "init"))
	u.output(u.command("git", "add", "."))
	u.output(u.command("git", "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-m", "Add Sum"))

	// With an empty build cache, go test would compile the standard library first.
	buildCache, err := exec.Command("go", "env", "GOCACHE").Output()
	if err != nil {
		t.Fatal(err)
	}
	goCache := strings.TrimSpace(string(buildCache))
	u.env = append(u.env, "GOCACHE="+goCache, "OPENAI_API_KEY=test-key")
	program := filepath.Join(t.TempDir(), "agent.wasm")
	u.output(u.command(binary, "build", "builtin:coding", "-o", program))

	if answer := u.output(u.task(program, "--env", "GOCACHE", "--allow-write", goCache)); answer != "Sum now adds.\n" {
		t.Errorf("the answer is %q", answer)
	}
	results := u.model.Results()
	for i, want := range []string{"Sum(2, 3) = -1", "return a - b", "sum.go", "ok  \texample.com/sum"} {
		if !strings.Contains(results[i], want) {
			t.Errorf("result %d lacks %q:\n%s", i+1, want, results[i])
		}
	}
	if got := u.model.Last().Header.Get("Authorization"); got != "Bearer test-key" {
		t.Errorf("the model was sent the key %q", got)
	}
	if changed := u.output(u.command("git", "status", "--porcelain")); changed != " M sum.go\n" {
		t.Errorf("git status: %q", changed)
	}
	u.output(u.command("go", "test", "./..."))
}
