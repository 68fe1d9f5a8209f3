//go:build unix

package command

import (
	"context"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rssrun/rssrun/artifacts"
	"github.com/rssrun/rssrun/fsconfine"
	"github.com/rssrun/rssrun/tool"
)

type object = map[string]any

// A fixture calls the tools as the host does.
type fixture struct {
	testing.TB
	*Runner
	ctx    context.Context
	dir    string
	memory map[string]string
}

func newFixture(t testing.TB, options Options) *fixture {
	t.Helper()
	return newFixtureIn(t, t.TempDir(), options)
}

func newFixtureIn(t testing.TB, dir string, options Options) *fixture {
	t.Helper()
	root, err := fsconfine.Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	store, err := artifacts.Open(t.TempDir(), artifacts.Quotas{PerArtifact: 4 << 20})
	if err != nil {
		t.Fatal(err)
	}
	options.Root, options.Artifacts = root, store.Scope("run")
	f := &fixture{TB: t, Runner: New(options), ctx: t.Context(), dir: root.Dir(), memory: map[string]string{}}
	t.Cleanup(func() {
		if err := f.Close(); err != nil {
			t.Error(err)
		}
		root.Close()
	})
	return f
}

func (f *fixture) call(which int, args object) tool.Result {
	f.Helper()
	arguments, _ := json.Marshal(args)
	recall := func(key string) string { return f.memory[key] }
	action, err := f.Tools()[which].Prepare(f.ctx, tool.Call{Arguments: arguments, Recall: recall})
	if err != nil {
		return tool.Failure(err)
	}
	result := action.Run(f.ctx)
	if result.Content == "" || len(result.Content) > f.options.MaxOutputBytes {
		f.Errorf("%d bytes of content for %.200s", len(result.Content), arguments)
	}
	maps.Copy(f.memory, result.Remember)
	return result
}

func (f *fixture) terminal(args object) tool.Result { return f.call(0, args) }

func shell(script string) []string { return []string{"sh", "-c", script} }

func (f *fixture) sh(script string) tool.Result { return f.terminal(object{"argv": shell(script)}) }

// spawn starts a script, and returns a function that acts on it.
func (f *fixture) spawn(script string) func(action string, more object) tool.Result {
	f.Helper()
	started := f.terminal(object{"argv": shell(script), "background": true})
	id, _ := started.Data["process_id"].(string)
	f.expect(started, "", "process_id: "+id+"\n")
	return func(action string, more object) tool.Result {
		args := object{"action": action, "process_id": id}
		maps.Copy(args, more)
		return f.call(1, args)
	}
}

// expect checks a result's error code ("" for none) and parts of its content.
func (f *fixture) expect(result tool.Result, code string, parts ...string) {
	f.Helper()
	got := ""
	if result.Error != nil {
		got = result.Error.Code
	}
	if got != code || result.OK != (code == "") {
		f.Errorf("got code %q, want %q: %.500s", got, code, result.Content)
	}
	for _, part := range parts {
		if !strings.Contains(result.Content, part) {
			f.Errorf("no %q in %.800q", part, result.Content)
		}
	}
}

func (f *fixture) file(name, content string, mode os.FileMode) {
	f.Helper()
	path := filepath.Join(f.dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		f.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), mode); err != nil {
		f.Fatal(err)
	}
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(20 * time.Second); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting until", what)
		}
	}
}

// sleeper is a command that writes its process ID to the file pid, and stays.
const sleeper = `sh -c 'echo $$ > pid; exec sleep 60'`

func sleeperIn(t testing.TB, dir string) (pid int) {
	t.Helper()
	eventually(t, "the sleeper starts", func() bool {
		text, _ := os.ReadFile(filepath.Join(dir, "pid"))
		pid, _ = strconv.Atoi(strings.TrimSpace(string(text)))
		return pid > 0
	})
	return pid
}

// alive counts a zombie as dead, since a container's first process may reap none.
// State X is a zombie that is being reaped.
func alive(pid int) bool {
	stat, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	return syscall.Kill(pid, 0) == nil && !strings.Contains(string(stat), ") Z ") && !strings.Contains(string(stat), ") X ")
}
