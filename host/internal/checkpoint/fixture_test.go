//go:build unix

package checkpoint

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rssrun/rssrun/fsconfine/grants"
	"github.com/rssrun/rssrun/host/api"
	"github.com/rssrun/rssrun/internal/realpath"
)

type fixture struct {
	testing.TB
	*Store
	dir     string
	tracker *Tracker
}

func newFixture(t testing.TB) *fixture {
	f := &fixture{TB: t, Store: New(t.TempDir()), dir: realpath.Of(t.TempDir())}
	f.mayRestore = func(string, string) bool { return true }
	f.tracker = f.Track("run", f.dir, nil, 1<<30)
	t.Cleanup(func() { _, _, _ = f.tracker.Close(), f.Close(), grants.RemoveTree(f.dir) })
	return f
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (f *fixture) equal(got, want any) {
	f.Helper()
	if !reflect.DeepEqual(got, want) {
		f.Fatalf("got  %q\nwant %q", got, want)
	}
}

// sh runs a line as the user, and returns what it prints.
func (f *fixture) sh(line string) string {
	f.Helper()
	cmd := exec.Command("sh", "-ec", line)
	cmd.Dir, cmd.Env = f.dir, append(os.Environ(), "GIT_CONFIG_GLOBAL=/dev/null", "GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=A", "GIT_AUTHOR_EMAIL=a@example.test", "GIT_COMMITTER_NAME=A", "GIT_COMMITTER_EMAIL=a@example.test")
	out, err := cmd.CombinedOutput()
	if err != nil {
		f.Fatalf("%s: %v\n%s", line, err, out)
	}
	return string(out)
}

// effect does something as the run.
func (f *fixture) effect(do func()) {
	end := must(f.tracker.Begin(f.Context(), ""))
	do()
	must(0, end(nil))
}

func (f *fixture) run(line string) { f.effect(func() { f.sh(line) }) }

// crash drops the tracker as kill -9 would.
func (f *fixture) crash() {
	if t := f.tracker; t.lock != nil {
		t.heartbeat.stop(false)
		t.tree.close()
		_ = t.lock.Close()
	}
	f.tracker = f.Track("run", f.dir, nil, 1<<30)
}

func (f *fixture) undo() api.Restored {
	must(0, f.tracker.Close())
	return must(f.Undo(f.Context(), "run", time.Time{}, nil, &UserEdits{}))
}

func (f *fixture) redo() api.Restored { return must(f.Redo(f.Context(), "run", nil)) }

func (f *fixture) diff() (api.Changes, string) {
	var patch strings.Builder
	must(0, f.tracker.Close())
	return must(f.Diff(f.Context(), "run", &patch, nil)), patch.String()
}

// tree describes all that is in the workspace, but for .git.
func (f *fixture) tree() map[string]string {
	found := map[string]string{}
	must(0, filepath.WalkDir(f.dir, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == f.dir {
			return err
		} else if entry.Name() == ".git" {
			return fs.SkipDir
		}
		info, content := must(entry.Info()), ""
		if info.Mode().IsRegular() {
			content = string(must(os.ReadFile(name)))
		} else if !info.IsDir() {
			content = must(os.Readlink(name))
		}
		found[name[len(f.dir)+1:]] = info.Mode().String() + " " + content
		return nil
	}))
	return found
}

// crowd makes the tree large enough to be watched.
func (f *fixture) crowd() {
	f.sh("mkdir crowd; cd crowd; seq " + strconv.Itoa(watchFrom) + " | xargs touch")
}

// scannedAndWatched runs a test on a small tree and on a large one.
func scannedAndWatched(t *testing.T, test func(*fixture)) {
	t.Run("scanned", func(t *testing.T) { test(newFixture(t)) })
	t.Run("watched", func(t *testing.T) {
		f := newFixture(t)
		f.crowd()
		test(f)
	})
}
