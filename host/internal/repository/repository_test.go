//go:build unix

package repository

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/rssrun/rssrun/internal/realpath"
)

// A machine has a home, and in dir a repository called repo with one commit.
type machine struct {
	*testing.T
	dir string
}

func newMachine(t *testing.T, initFlags string) *machine {
	m := &machine{t, realpath.Of(t.TempDir())}
	t.Setenv("HOME", filepath.Join(m.dir, "home"))
	t.Setenv("XDG_CONFIG_HOME", "")
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	t.Setenv("DIR", m.dir)
	if err := os.Mkdir(filepath.Join(m.dir, "repo"), 0o755); err != nil {
		t.Fatal(err)
	}
	m.sh(`mkdir $HOME; git config --global user.name n; git config --global user.email n@example.com
		git init -q -b main ` + initFlags + `; mkdir sub; echo 1 >f; echo 1 >sub/g; git add .; git commit -qm one`)
	return m
}

func (m *machine) sh(script string) string {
	m.Helper()
	cmd := exec.CommandContext(m.Context(), "sh", "-ec", script)
	cmd.Dir = filepath.Join(m.dir, "repo")
	output, err := cmd.CombinedOutput()
	if err != nil {
		m.Fatalf("%s: %v\n%s", script, err, output)
	}
	return strings.TrimSpace(string(output))
}

func (m *machine) find(workspace string) *Repository {
	return Find(Options{Workspace: filepath.Join(m.dir, workspace), Homes: []string{os.Getenv("HOME")}, Scratch: m.TempDir()})
}

// snapshot describes every file of the machine.
func (m *machine) snapshot() (all string) {
	_ = filepath.Walk(m.dir, func(path string, info fs.FileInfo, _ error) error {
		all += fmt.Sprintln(path, info.Size(), info.ModTime())
		return nil
	})
	return all
}

func TestState(t *testing.T) {
	const conflict = "git checkout -qb other; echo 2 >f; git commit -qam two; git checkout -q main; echo 3 >f; git commit -qam three; "
	const submodule = "git clone -q . ../lib; git -c protocol.file.allow=always submodule -q add $DIR/lib; git commit -qm lib; "
	for _, c := range []struct{ name, script, workspace, want string }{
		{"clean", "", "repo", "clean main"},
		{"from a subfolder", "echo 22 >f", "repo/sub", "changed main"},
		{"staged", "echo 2 >f; git add f", "repo", "changed main"},
		{"untracked", "git config status.showUntrackedFiles no; touch new", "repo", "changed main"},
		{"only touched", "touch -t 200101010000 f", "repo", "clean main"},
		{"packed", "git checkout -qb a/b; git gc -q", "repo", "clean a/b"},
		{"ignored by default", "mkdir -p ~/.config/git; echo a >~/.config/git/ignore; echo b >>.git/info/exclude; touch a b", "repo", "clean main"},
		{"ignored by a setting", "git config --global core.excludesFile '~/list'; echo a >~/list; touch a", "repo", "clean main"},
		{"modes do not count", "git config core.fileMode false; chmod +x f", "repo", "clean main"},
		{"line endings do not count", `git config --global core.autocrlf true; rm f; git checkout -q f; touch -t 200101010000 f`, "repo", "clean main"},
		{"sparse", "git sparse-checkout set --cone --sparse-index other", "repo", "clean main"},
		{"no commit yet", "rm -rf .git; git init -q -b fresh", "repo", "changed fresh"},
		{"detached", "git checkout -q --detach", "repo", "clean HEAD"},
		{"merge", conflict + "! git merge other", "repo", "changed main merge"},
		{"rebase", conflict + "! git rebase other", "repo", "changed main HEAD rebase"},
		{"cherry-pick", conflict + "! git cherry-pick other", "repo", "changed main cherry-pick"},
		{"bisect", "git bisect start", "repo", "clean main bisect"},
		{"worktree", "git worktree add -q -b side ../tree; echo 22 >f", "tree", "clean side"},
		{"inside a submodule", submodule + "touch lib/new", "repo/lib", "changed main"},
		{"touched under a filter", `git config filter.up.clean 'tr 1 2'; echo 'f filter=up' >.gitattributes
			git add --renormalize .; git add .; git commit -qm up; touch -t 200101010000 f`, "repo", "unknown main"},
		{"edited beside a filter", "git config filter.up.clean cat; echo 22 >f", "repo", "changed main"},
		{"damaged", "echo junk >.git/index", "repo", "unknown main"},
		{"a pointer to another's repository", "mkdir ../mine; echo gitdir: ../repo/.git >../mine/.git", "mine", "unknown"},
		{"a link to another's repository", "mkdir ../mine; ln -s ../repo/.git ../mine/.git", "mine", "unknown"},
	} {
		t.Run(c.name, func(t *testing.T) {
			m := newMachine(t, "")
			m.sh(c.script)
			want := strings.Replace(c.want, "HEAD", m.sh("git rev-parse --short=12 HEAD 2>/dev/null || true"), 1)
			before := m.snapshot()
			s := m.find(c.workspace).State(t.Context())
			if got := strings.Join(strings.Fields(fmt.Sprintln(s.Status, s.Branch, s.Commit, s.Operation)), " "); got != want {
				t.Errorf("got %q, want %q", got, want)
			}
			if m.snapshot() != before {
				t.Error("a file was changed")
			}
		})
	}
}

func TestOtherFormats(t *testing.T) {
	for _, flag := range []string{"--object-format=sha256", "--ref-format=reftable"} {
		t.Run(flag, func(t *testing.T) {
			if exec.CommandContext(t.Context(), "git", "init", "-q", flag, t.TempDir()).Run() != nil {
				t.Log("this git lacks the format, so the default stands in")
				flag = ""
			}
			if got := newMachine(t, flag).find("repo").State(t.Context()); got != (State{Status: Clean, Branch: "main"}) {
				t.Errorf("got %+v", got)
			}
		})
	}
}

func TestNothingThatARepositoryNamesIsRun(t *testing.T) {
	const attributes = "echo '* filter=x' >.gitattributes; "
	for name, script := range map[string]string{
		"fsmonitor":       "git config core.fsmonitor $DIR/mark",
		"hook":            "cp $DIR/mark .git/hooks/post-index-change",
		"clean filter":    attributes + "git config filter.x.clean $DIR/mark",
		"filter process":  attributes + "git config filter.x.process $DIR/mark",
		"user's filter":   attributes + "git config --global filter.x.clean $DIR/mark",
		"included":        "git config -f more core.fsmonitor $DIR/mark; git config include.path ../more",
		"worktree config": "git config extensions.worktreeConfig true; git config --worktree core.fsmonitor $DIR/mark",
		"submodule": `git clone -q . ../lib; git -c protocol.file.allow=always submodule -q add $DIR/lib; git commit -qm lib
			git config -f .gitmodules submodule.lib.ignore none; git -C lib config core.fsmonitor $DIR/mark`,
		"git on PATH": "mkdir bin; cp $DIR/mark bin/git",
	} {
		t.Run(name, func(t *testing.T) {
			m := newMachine(t, "")
			m.sh(`printf '#!/bin/sh\ntouch %s/ran\n' $DIR >$DIR/mark; chmod +x $DIR/mark; ` + script + "; touch -t 200101010000 f")
			t.Setenv("PATH", filepath.Join(m.dir, "repo/bin")+":"+os.Getenv("PATH"))
			r := m.find("repo")
			if r.State(t.Context()).Status == Unknown || !r.Tracks(t.Context(), filepath.Join(r.Top, "f")) || r.Tracks(t.Context(), filepath.Join(r.Top, "*")) {
				t.Error("git gave no answer, or a wrong one")
			}
			// Plain git does run it, so the case is a real one.
			m.sh("test ! -e $DIR/ran; git status || true; test -e $DIR/ran")
		})
	}
}

func TestASlowOrMissingGitLeavesOnlyTheStatusUnknown(t *testing.T) {
	m := newMachine(t, "")
	m.sh("mkdir $DIR/bin; printf '#!/bin/sh\nexec sleep 600\n' >$DIR/bin/git; chmod +x $DIR/bin/git")
	for _, path := range []string{filepath.Join(m.dir, "bin") + ":" + os.Getenv("PATH"), ""} {
		t.Setenv("PATH", path)
		ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
		if got := m.find("repo").State(ctx); got != (State{Status: Unknown, Branch: "main"}) {
			t.Errorf("got %+v", got)
		}
		cancel()
	}
}

func TestSomeRepositoriesAboveAreNotTheWorkspaces(t *testing.T) {
	m := newMachine(t, "")
	m.sh("git init -q ~; mkdir ~/project")
	if r := m.find("home/project"); r != nil {
		t.Errorf("found the home's, at %s", r.Top)
	}
	if os.Geteuid() == 0 {
		if m.sh("chown 65534 .git"); m.find("repo/sub") != nil {
			t.Error("found another user's")
		}
	}
}
