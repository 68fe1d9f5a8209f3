//go:build unix

package gitguard

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/rssrun/rssrun/fsconfine/sandbox"
	"github.com/rssrun/rssrun/internal/testing/need"
)

// prelude is shared by every script. The payload only creates the test's marker.
const prelude = `set -e
hook() { mkdir -p "$(dirname "$1")"; printf '#!/bin/sh\ntouch %s\n' "$T/marker" >"$1"; chmod +x "$1"; }
quiet() { mkdir -p "$(dirname "$1")"; printf '#!/bin/sh\ntouch %s\n' "$T/users" >"$1"; chmod +x "$1"; }
monitor() { printf '[core]\n\tfsmonitor = "touch %s; false"\n' "$T/marker" >>"$1"; }
commit() { git commit -q --allow-empty -m "${1:-work}"; }
repo() { git init -q "$1"; (cd "$1"; echo a >a; git add a; commit); }
submodule() { repo "$T/library"; git -c protocol.file.allow=always submodule -q add "$T/library" "$1"; commit; }
linked() { repo "$T/main"; git -C "$T/main" worktree add -q "$T/ws"; }
`

// A world is a home folder and a workspace, with nothing of the machine's git config.
type world struct {
	testing.TB
	root, workspace string
}

func newWorld(t testing.TB, setup string) *world {
	need.Program(t, "git")
	root := existingTarget(t.TempDir())
	w := &world{TB: t, root: root, workspace: filepath.Join(root, "ws")}
	for name, value := range map[string]string{
		"T": root, "HOME": root + "/home", "XDG_CONFIG_HOME": root + "/home/.config", "XDG_CACHE_HOME": root + "/home/.cache",
		"GIT_CONFIG_GLOBAL": root + "/home/.gitconfig", "GIT_CONFIG_NOSYSTEM": "1", "GIT_EDITOR": "true",
		"GIT_CEILING_DIRECTORIES": filepath.Dir(root), "GIT_AUTHOR_NAME": "t", "GIT_COMMITTER_NAME": "t",
		"GIT_AUTHOR_EMAIL": "t@example.com", "GIT_COMMITTER_EMAIL": "t@example.com",
	} {
		t.Setenv(name, value)
	}
	for _, name := range []string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"} { // set when a hook runs the tests
		t.Setenv(name, "")
		os.Unsetenv(name)
	}
	if err := os.Mkdir(w.workspace, 0o777); err != nil {
		t.Fatal(err)
	}
	w.sh(`mkdir "$HOME"; ` + setup)
	return w
}

func (w *world) try(script string) (string, error) {
	command := exec.Command("sh", "-c", prelude+script)
	command.Dir = w.workspace
	output, err := command.CombinedOutput()
	return string(output), err
}

func (w *world) sh(script string) string {
	w.Helper()
	output, err := w.try(script)
	if err != nil {
		w.Fatalf("%s: %v\n%s", script, err, output)
	}
	return output
}

// A run is a Guard whose commands the test plays, with no mounts to hold them.
type run struct {
	*Guard
	protected []string
	busy      bool
}

func (*run) Tier() sandbox.Tier         { return sandbox.TierLandlock }
func (r *run) Busy() bool               { return r.busy }
func (*run) Testify() sandbox.Testimony { return sandbox.Testimony{} }

func (r *run) startCommand() { r.protected, r.busy = r.BeforeCommand(r), true }

func (r *run) endCommand() (notes []string) {
	r.busy = false
	return r.Sweep(r)
}

// guard returns a run whose first command has started.
func (w *world) guard() *run {
	w.Helper()
	g, err := Open(w.workspace, w.ledgers())
	if err != nil {
		w.Fatal(err)
	}
	g.Begin([]string{w.root + "/scratch"})
	w.Cleanup(func() { g.Close() })
	r := &run{Guard: g}
	r.startCommand()
	return r
}

// fires reports whether the user's script runs the payload.
func (w *world) fires(script string) bool {
	output, _ := w.try(script)
	w.Log(output)
	return exists(filepath.Join(w.root, "marker"))
}

func (w *world) ledgers() string { return os.Getenv("HOME") + "/ledgers" }
