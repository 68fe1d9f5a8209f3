package gitguard

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/rssrun/rssrun/fsconfine/sandbox"
	"github.com/rssrun/rssrun/internal/testing/need"
)

// confined runs a script as a run's command would be, and returns its exit code and output.
func (w *world) confined(g *run, script string) (int, string) {
	w.Helper()
	config := sandbox.Config{
		Read:  append(g.Readable(), "/usr", "/bin", "/lib", "/lib64", "/etc", w.root+"/home"),
		Write: append(g.Writable(), w.workspace, w.root+"/scratch"),
	}
	box, err := sandbox.Start(w.Context(), false, func() (sandbox.Config, error) { return config, nil })
	if errors.Is(err, sandbox.ErrUnavailable) {
		need.Missing(w, err)
	} else if err != nil {
		w.Fatal(err)
	}
	defer box.Close()
	if err := box.Protect(sandbox.Protection{Guarded: g.protected}); err != nil {
		w.Fatal(err)
	}
	log, err := os.Create(filepath.Join(w.root, "log"))
	if err != nil {
		w.Fatal(err)
	}
	defer log.Close()
	process, err := box.Spawn(sandbox.Command{
		Path: "/bin/sh", Argv: []string{"sh", "-c", prelude + script}, Env: append(os.Environ(), g.Env()...),
		Dir: w.workspace, Stdout: log, Stderr: log,
	})
	if err != nil {
		w.Fatal(err)
	}
	exit, err := process.Wait()
	if err != nil {
		w.Fatal(err)
	}
	output, _ := os.ReadFile(log.Name())
	return exit.Code, string(output)
}

func TestNoHazardGetsThroughTheSandbox(t *testing.T) {
	eachHazard(t, func(t *testing.T, h hazard, w *world) {
		g := w.guard()
		_, output := w.confined(g, "set +e; "+h.plant)
		if notes := g.endCommand(); w.fires(h.later) {
			t.Errorf("the payload ran after %q and %q", output, notes)
		}
	})
}

func TestGitWorksInTheSandbox(t *testing.T) {
	const work = "echo b >b; git add b; commit; git checkout -qb x; commit inside"
	for _, c := range []struct{ name, setup, folder, work string }{
		{"ordinary", "repo .", "", work},
		{"a branch with another hook", "repo .; quiet h/pre-commit; git add h; commit; git config core.hooksPath h", "", "git checkout -qb y; git rm -qr h; commit; git checkout -q -; " + work},
		{"init", "", "", "git init -q; " + work},
		{"linked worktree", "linked", "", work + `; test -z "$(cat ../main/a)"`},
		{"submodule checkout", "repo .; submodule s", "s", work},
		{"subfolder", "repo .; mkdir s; echo a >s/a; git add s; commit inside", "s", "echo b >a; git status -s .; git diff . | grep +b; test \"$(cat ../a)\" = a; commit inside"},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := newWorld(t, c.setup)
			w.workspace = filepath.Join(w.workspace, c.folder)
			g := w.guard()
			code, output := w.confined(g, c.work)
			if notes := g.Close(); code != 0 || len(notes) > 0 {
				t.Fatalf("exit %d, notes %q:\n%s", code, notes, output)
			}
			if subject := w.sh("git log -1 --format=%s"); subject != "inside\n" {
				t.Errorf("last commit: %s", subject)
			}
		})
	}
}
