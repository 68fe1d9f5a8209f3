//go:build unix

package crashtest

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/rssrun/rssrun/fsconfine/grants"
	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/internal/failpoint"
)

const smallDisk = 16 << 20

// A world is one run's surroundings, which outlast the processes that drive it.
type world struct {
	Dir       string
	Script    script
	Program   string   // the shared file of a loop that follows the script, if not the Go one
	Prompts   int      // the runs are a conversation of so many, and have no script
	Ask       bool     // effects need approval
	Refused   []string // the calls that do not get it
	Confined  bool     // commands run in the sandbox
	FanOut    bool     // the loop makes a batch, and spawns children
	Hooked    bool     // the run has hooks
	Waiting   bool     // the run is one of timers and messages, and has no script
	Website   string   // the URL from which the loop fetches, in place of a script
	Draft     bool     // the run works on a draft
	Rewriting bool     // the run has ended, and its changes are taken back and brought in again

	before tree   // the workspace as the run finds it
	folder string // where the run has worked, if not in the workspace
}

// tester is a *testing.T or a *rapid.T.
type tester interface {
	Helper()
	Fatalf(format string, args ...any)
	Cleanup(func())
	Context() context.Context
}

func (w world) create(t tester) world {
	w.Dir = must(os.MkdirTemp("", "world"))
	t.Cleanup(func() { _ = grants.RemoveTree(w.Dir) })
	must(0, os.Mkdir(w.workspace(), 0o700))
	appendLine(filepath.Join(w.workspace(), "patched"), "end")
	for _, name := range []string{"doomed/deep/file", "script", "moved", "swap", "shut/file"} {
		path := filepath.Join(w.workspace(), name)
		must(0, os.MkdirAll(filepath.Dir(path), 0o750))
		appendLine(path, name)
	}
	must(0, os.Symlink("script", filepath.Join(w.workspace(), "link")))
	must(0, os.Chmod(filepath.Join(w.workspace(), "shut"), 0o500))
	w.before = w.tree()
	return w
}

func (w world) state() string     { return filepath.Join(w.Dir, "state") }
func (w world) workspace() string { return cmp.Or(w.folder, filepath.Join(w.Dir, "workspace")) }
func (w world) ballast() string   { return filepath.Join(w.state(), "ballast") }

func (w world) open() *host.Host {
	return must(host.Open(context.Background(), host.Options{StateDir: w.state(), CacheDir: shared("cache")}))
}

// note records what a driver saw or did, apart from the journal that is on trial.
func (w world) note(kind string, value any) {
	appendLine(filepath.Join(w.Dir, "notes"), fmt.Sprint(kind, " ", value))
}

func (w world) notes(kind string) (values []string) {
	all, _ := os.ReadFile(filepath.Join(w.Dir, "notes"))
	for line := range strings.Lines(string(all)) {
		if value, ok := strings.CutPrefix(line, kind+" "); ok {
			values = append(values, strings.TrimSpace(value))
		}
	}
	return values
}

func (w world) command(l life) *exec.Cmd {
	driver := exec.Command(shared("driver"))
	driver.Env = append(os.Environ(), lifeVariable+"="+string(must(json.Marshal([]any{w, l}))), failpoint.Variable+"="+l.CrashAt)
	driver.Stderr = &bytes.Buffer{}
	return driver
}

// live runs a driver, and reports whether it was killed.
func (w world) live(t tester, l life) (killed bool) {
	t.Helper()
	driver := w.command(l)
	return wasKilled(t, driver, driver.Run())
}

func wasKilled(t tester, driver *exec.Cmd, err error) bool {
	t.Helper()
	if err != nil && (driver.ProcessState == nil || driver.ProcessState.Sys().(syscall.WaitStatus).Signal() != syscall.SIGKILL) {
		t.Fatalf("the driver failed: %v\n%s", err, driver.Stderr)
	}
	return err != nil
}

// fails runs a driver that must give up with all of the words.
func (w world) fails(t tester, words ...string) {
	t.Helper()
	driver := w.command(life{})
	err := driver.Run()
	for _, word := range words {
		if err == nil || !strings.Contains(fmt.Sprint(driver.Stderr), word) {
			t.Fatalf("want a failure with %q, got %v: %s", word, err, driver.Stderr)
		}
	}
}
