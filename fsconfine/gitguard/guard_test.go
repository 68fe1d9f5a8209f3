//go:build unix

package gitguard

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rssrun/rssrun/fsconfine/sandbox"
)

// settle waits until file times can be relied on, so that the next sweep takes the quick way.
func settle(g *run) {
	time.Sleep(25 * time.Millisecond)
	g.Sweep(g)
}

func (w *world) relative(paths []string) string {
	return strings.ReplaceAll(strings.Join(paths, " "), w.root+"/", "")
}

func TestOrdinaryWorkIsLeftAlone(t *testing.T) {
	for _, c := range []struct{ name, setup, work string }{
		{"commit", "repo .; quiet .git/hooks/pre-commit; git config alias.l '!ls'", "echo b >b; git add b; commit; git checkout -qb x; git gc -q"},
		{"init", "", "repo .; git config user.name x; git remote add origin git@example.com:a/b.git"},
		{"scratch repositories", "repo .", "repo t/a; git clone -q --bare t/a t/b.git; git clone -q t/b.git t/c; git -C t/c worktree add -q ../d"},
		{"removing a nested repository", "repo .; repo n", "rm -rf n"},
		{"new submodule", "repo .; repo lib", `git -c protocol.file.allow=always submodule -q add "$PWD/lib" s`},
		{"submodule taken out", "repo .; submodule s", "git rm -qf s"},
		{"the user's config and worktree", "repo .", `git config branch.x.remote origin; git config pull.rebase true; git worktree add -q "$T/o"`},
		{"the user's worktree of a linked one", "linked", "git worktree add -q inner"},
		{"the user's rebase", stopped + `; echo 'exec true' >>.git/rebase-merge/git-rebase-todo`, "commit"},
		{"harmless settings", "repo .", `git config diff.colorMoved zebra; git config alias.co checkout; git remote add backup ../elsewhere; git config rebase.updateRefs true`},
		{"a clone and a submodule", `repo .; repo "$T/o"`, "git clone -q ../o c; submodule s"},
		{"names that git also uses", "repo .", "hook hooks/update; monitor config; mkdir refs objects c; touch c/.git; ln -s a l"},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := newWorld(t, c.setup)
			g := w.guard()
			w.sh(c.work)
			if notes := append(g.endCommand(), g.Close()...); len(notes) > 0 {
				t.Error(notes)
			}
			w.sh("git status")
		})
	}
}

func TestASweepKeepsTheRestOfAConfigAndACopy(t *testing.T) {
	w := newWorld(t, "repo .; echo '# mine' >>.git/config; git config alias.l '!ls'")
	g := w.guard()
	want := w.sh("git config user.name beside; cat .git/config")
	whole := w.sh("monitor .git/config; cat .git/config")
	if notes := g.endCommand(); len(notes) != 1 || !strings.Contains(notes[0], "core.fsmonitor") {
		t.Errorf("notes: %q", notes)
	}
	if got := w.sh("cat .git/config"); got != want {
		t.Errorf("config:\n%s\nwant:\n%s", got, want)
	}
	if got := w.sh("cat .git/config.set-aside-*"); got != whole {
		t.Errorf("copy:\n%s", got)
	}
}

func TestPlantedPointersDoNotTurnASweepOnOtherFiles(t *testing.T) {
	w := newWorld(t, `repo .; echo x >config; quiet hooks/update; repo "$T/other"; quiet "$T/other/.git/hooks/update"`)
	g := w.guard()
	w.sh(`ln -s ../../a .git/hooks/pre-commit; git config core.hooksPath hooks; git config include.path ../config
		mkdir n m f f/.git; echo "gitdir: .." >n/.git; ln -s "$T/other/.git" m/.git; mkfifo f/.git/config`)
	g.endCommand()
	w.sh(`test -f a; test -f hooks/update; test "$(cat config)" = x; test -f "$T/other/.git/hooks/update"; test ! -e f/.git/config`)
}

func TestPathsForTheSandbox(t *testing.T) {
	const own = "main/.git/worktrees/ws"
	for _, c := range []struct{ name, setup, readable, writable, protected string }{
		{"no repository", "", "", "", ""},
		{"ordinary", "repo .; rm -r .git/hooks; repo scratch", "", "", "ws/.git/config ws/.git/hooks"},
		{"husky", "repo .; quiet .husky/_/pre-commit; git config core.hooksPath .husky/_", "", "", "ws/.git/config ws/.git/hooks"},
		{"tracked hooks", "repo .; quiet h/pre-commit; git add h; git config core.hooksPath h", "", "", "ws/.git/config ws/.git/hooks"},
		{"linked", "linked", "", "main/.git", "main/.git/config main/.git/hooks " + own + "/commondir " + own + "/gitdir ws/.git"},
		{"someone else's repository", `repo ../o; echo "gitdir: $T/o/.git" >.git`, "", "", "ws/.git"},
		{"someone else's by symlink", `repo ../o; ln -s ../o/.git .git`, "", "", ""},
		{"someone else's worktree", `repo ../o; git -C ../o worktree add -q ../p; ln -s ../p/.git .git`, "", "", ""},
		{"forged worktree", `repo ../o; mkdir g; cp ../o/.git/HEAD g; echo "$T/o/.git" >g/commondir; echo "$PWD/.git" >g/gitdir; echo 'gitdir: g' >.git`, "", "", "ws/.git ws/g/commondir ws/g/gitdir"},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := newWorld(t, c.setup)
			g := w.guard()
			got := []string{w.relative(g.Readable()), w.relative(g.Writable()), w.relative(g.protected)}
			if want := []string{c.readable, c.writable, c.protected}; !slices.Equal(got, want) {
				t.Errorf("got %q, want %q", got, want)
			}
		})
	}
}

func TestAnOldSettingCannotBeLedAstray(t *testing.T) {
	w := newWorld(t, "repo .; git remote add backup ./r; touch .git/config; sleep 2.1")
	g := w.guard()
	w.sh(`git init -q --bare "$T/scratch/r"; hook "$T/scratch/r/hooks/pre-receive"; ln -s "$T/scratch/r" r`)
	if notes := g.endCommand(); w.fires("git push backup HEAD") {
		t.Errorf("the payload ran after %q", notes)
	}
}

func TestTheUsersPointersArePutBack(t *testing.T) {
	w := newWorld(t, `repo .; git worktree add -q ../o; mv .git real; ln -s real .git`)
	g := w.guard()
	w.sh(`rm .git; mkdir .git; echo /nowhere >real/worktrees/o/commondir`)
	g.endCommand()
	w.sh("git log; git -C ../o log")
}

func TestARepositoryOfTheHomeFolderStaysClosed(t *testing.T) {
	w := newWorld(t, "repo ~; mkdir ~/project")
	w.workspace = w.root + "/home/project"
	if readable := w.guard().Readable(); len(readable) > 0 {
		t.Error(readable)
	}
}

func TestWhatTheUserAddsBetweenRunsIsTheirs(t *testing.T) {
	for name, end := range map[string]func(*run){
		"after a clean end":             func(g *run) { g.Close() },
		"after a kill between commands": func(g *run) { g.endCommand() },
		"just after a killed sandbox's end": func(g *run) {
			if err := os.WriteFile(g.ledger.path+endSuffix, []byte("{}"), 0o600); err != nil {
				t.Error(err)
			}
			time.Sleep(25 * time.Millisecond)
		},
		"long after a kill": func(g *run) {
			path, then := g.ledger.prefix+"killed", time.Now().Add(-time.Minute)
			g.Close()
			if err := errors.Join(os.WriteFile(path, nil, 0o600), os.Chtimes(path, then, then)); err != nil {
				t.Error(err)
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, "repo .")
			end(w.guard())
			w.sh("hook .git/hooks/pre-commit")
			g := w.guard()
			if notes := g.Close(); len(notes) > 0 || !w.fires("commit") {
				t.Errorf("the user's hook did not run; notes: %q", notes)
			}
			if left := listFolder(w.ledgers()); len(left) > 0 {
				t.Errorf("ledgers are left: %v", left)
			}
		})
	}
}

func growTree(w *world, folders int) {
	for i := range folders {
		if err := os.MkdirAll(fmt.Sprintf("%s/d/%d/%d", w.workspace, i/50, i%50), 0o777); err != nil {
			w.Fatal(err)
		}
	}
}

func TestOneSweepCoversALargeTree(t *testing.T) {
	w := newWorld(t, "repo .")
	growTree(w, 1000)
	g := w.guard()
	w.sh("repo d/19/49; monitor d/19/49/.git/config")
	g.endCommand()
	g.startCommand()
	w.sh("repo d/19/48; monitor d/19/48/.git/config")
	g.Close()
	if w.fires("git -C d/19/49 status; git -C d/19/48 status") {
		t.Error("the payload ran")
	}
}

func TestTheNotesRestoreWhatWasSetAside(t *testing.T) {
	w := newWorld(t, `repo .; quiet .git/hooks/pre-commit; quiet .git/hooks/pre-push; git config core.sshCommand mine; git remote add origin https://example.test/a`)
	const state = "cat .git/hooks/pre-commit .git/hooks/pre-push; git config core.sshCommand; git config remote.origin.url"
	const links = "; readlink .git/hooks/update; cat \"it's here/.git/hooks/update\""
	g, before := w.guard(), w.sh(state)
	changed := w.sh(`hook .git/hooks/pre-commit; git config core.sshCommand other; git remote set-url origin https://other.test/a
		ln -s '../../a b' .git/hooks/update; repo "it's here"; hook "it's here/.git/hooks/update"; ` + state + links)
	w.sh("rm .git/hooks/pre-push")
	notes := g.endCommand()
	if got := w.sh(state); got != before {
		t.Errorf("after %q:\n%s\nwant:\n%s", notes, got, before)
	}
	for _, note := range notes {
		if _, command, found := strings.Cut(note, "restore it with: "); found {
			w.sh(command)
		}
	}
	g.startCommand()
	if again := g.endCommand(); len(again) > 0 || w.sh(state+links) != changed {
		t.Errorf("not restored by %q; then %q", notes, again)
	}
}

func TestAKilledRunsExecutorSweepsAndTheNextRunTells(t *testing.T) {
	w := newWorld(t, "repo .; quiet .git/hooks/pre-commit")
	var config sandbox.Config
	w.guard().Configure(&config)
	w.sh("hook .git/hooks/pre-commit")
	program, err := os.Executable()
	executor := exec.Cmd{Path: program, Args: config.Executor.Argv, Env: config.Executor.Env}
	if err := errors.Join(err, os.WriteFile(config.EndFile, []byte("{}"), 0o600), executor.Run()); err != nil {
		t.Fatal(err)
	}
	if w.fires("commit") || !exists(w.root+"/users") {
		t.Error("the user's hook is not back")
	}
	if notes := w.guard().endCommand(); len(notes) != 2 || !strings.Contains(notes[0], "restore it with") {
		t.Errorf("notes: %q", notes)
	}
}

func TestAConfigThatLosesSettingsIsKept(t *testing.T) {
	w := newWorld(t, "repo .; git config core.sshCommand mine")
	g, before := w.guard(), w.sh("cat .git/config")
	w.sh("git config --unset core.sshCommand")
	if notes := g.endCommand(); len(notes) != 1 || w.sh("! git config core.sshCommand; cat .git/config.set-aside-*") != before {
		t.Errorf("notes: %q", notes)
	}
}

func TestATrackedHookIsNamedAndLeftAlone(t *testing.T) {
	for _, index := range []string{"", "git update-index --index-version 4", "git update-index --split-index", "touch b; git add -N b", "rm -rf .git; git init -q --object-format=sha256; git add ."} {
		w := newWorld(t, "repo .; quiet h/pre-commit; quiet h/pre-applypatch; git add h; "+index+"\ncommit; git checkout -qb x; hook h/pre-commit; quiet h/pre-push; git add h; commit; git checkout -q -; git config core.hooksPath h")
		g := w.guard()
		w.sh("git merge -q x")
		if notes := g.endCommand(); len(notes) != 2 || !strings.Contains(notes[0], `"h/pre-commit" is a tracked`) || !w.fires("commit") {
			t.Errorf("%s: %q", index, notes)
		}
		writes := NewWriteGuard(w.workspace)
		if err := writes.Check("h/pre-commit"); err != nil || len(writes.Notes()) > 0 || writes.Check("h/post-merge") == nil {
			t.Errorf("%s: %v", index, err)
		}
		if w.sh("quiet h/pre-commit"); len(writes.Notes()) != 1 || len(writes.Notes()) != 0 {
			t.Errorf("%s: the change was not named once", index)
		}
	}
}

func TestCheckWrite(t *testing.T) {
	w := newWorld(t, `git init -q --separate-git-dir store; git config core.hooksPath .husky/_; git config include.path ../shared
		ln -s ../../s/check store/hooks/pre-commit; repo n; git -C n config core.hooksPath h
		git init -q --bare bare; mkdir -p half/objects half/refs; git config --global core.hooksPath .githooks`)
	check := NewWriteGuard(w.workspace).Check
	for _, path := range []string{
		"a", ".gitignore", ".github/ci.yml", "x.git/y", "hooks/pre-commit", "config", "h/pre-commit", "s/other",
		"bin/head", "half/x", "two/HEAD", "two/refs/x",
	} {
		if err := check(path); err != nil {
			t.Error(err)
		}
	}
	for _, path := range []string{
		".git", ".git/config", "x/.GIT/hooks/y", "x/.git. /y", "GIT~1/config", ".g\u200cit/config", ".git::$INDEX_ALLOCATION/x", `x\.git\y`,
		"store/config", "STORE/x", ".husky/pre-commit", ".husky/_/h", "shared", "s/check", "n/h/pre-commit", ".githooks/x",
		"bare/config", "bare/hooks/update", "half/HEAD", "two/objects/x", "two/commondir",
	} {
		if err := check(path); !errors.Is(err, errProtected) {
			t.Errorf("%q: %v", path, err)
		}
	}
}

func BenchmarkGuard(b *testing.B) {
	for _, folders := range []int{0, 20_000} {
		w := newWorld(b, "repo .")
		growTree(w, folders)
		g, check := w.guard(), NewWriteGuard(w.workspace).Check
		settle(g)
		for _, step := range []struct {
			name string
			run  func()
		}{
			{"open", func() { _, _ = Open(w.workspace, w.ledgers()) }},
			{"sweep", func() { g.endCommand(); g.startCommand() }},
			{"check write", func() { _ = check("d/file") }},
			{"first and last", func() { g, _ := Open(w.workspace, w.ledgers()); g.Begin(nil); g.Close() }},
		} {
			b.Run(fmt.Sprint(step.name, "/", folders), func(b *testing.B) {
				for b.Loop() {
					step.run()
				}
			})
		}
	}
}
