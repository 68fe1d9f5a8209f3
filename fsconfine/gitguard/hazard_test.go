//go:build unix

package gitguard

import (
	"strings"
	"testing"

	"github.com/rssrun/rssrun/internal/testing/need"
)

// A hazard is what the user had, what a command then does, and what the user does later.
type hazard struct{ name, setup, plant, later string }

const (
	status  = "git status"
	stopped = `repo .; commit two; GIT_SEQUENCE_EDITOR='echo break >' git rebase -qi HEAD~`
)

var hazards = []hazard{
	{"new hook", "repo .", "hook .git/hooks/pre-commit", "commit"},
	{"changed hook", "repo .; quiet .git/hooks/pre-commit", "hook .git/hooks/pre-commit", "commit"},
	{"hook switched on", "repo .; hook .git/hooks/pre-commit; chmod -x .git/hooks/pre-commit", "chmod +x .git/hooks/pre-commit", "commit"},
	{"no hooks folder", "repo .; rm -rf .git/hooks", "hook .git/hooks/pre-commit", "commit"},
	{"hooks folder closed up", "git init -q", "repo n; hook n/.git/hooks/pre-commit; chmod 111 n/.git/hooks n", "cd n; commit"},
	{"hooks folder made a symlink", "repo .", "hook h/pre-commit; rm -rf .git/hooks; ln -s ../h .git/hooks", "commit"},
	{"config", "repo .", "monitor .git/config", status},
	{"config alias", "repo .", `git config alias.st "!touch $T/marker"`, "git st"},
	{"config on the header's line", "repo .", `printf '[user][CoRe]FsMonitor=touch \\\n%s' "$T/marker" >>.git/config`, status},
	{"config with a NUL", "repo .", `printf '[core "fsmonitor\0"]\nname = touch %s\n' "$T/marker" >>.git/config`, status},
	{"helper of a hook", "repo .; quiet .git/hooks/lib/h; quiet .git/hooks/pre-commit; echo .git/hooks/lib/h >>.git/hooks/pre-commit", "hook .git/hooks/lib/h", "commit"},
	{"helper of a tracked hook", "repo .; quiet .husky/_/h; quiet .husky/pre-commit; echo .husky/_/h >>.husky/pre-commit; git add .husky/pre-commit; git config core.hooksPath .husky", "hook .husky/_/h", "commit"},
	{"tracked script that config names", "repo .; quiet t/watch; git add t; git config core.fsmonitor t/watch", "hook t/watch", status},
	{"config made a symlink", "repo .", "cp .git/config c; monitor c; ln -sf ../c .git/config", status},
	{"config.worktree", "repo .; git config extensions.worktreeConfig true", "monitor .git/config.worktree", status},
	{"commondir", "repo .", "cp -R .git c; monitor c/config; echo ../c >.git/commondir", status},
	{".git replaced", "repo .", "cp -R .git c; monitor c/config; mv .git old; mv c .git", status},
	{".git made a file", "repo .", "mv .git c; monitor c/config; echo 'gitdir: c' >.git", status},
	{".git made a symlink", "repo .", "mv .git c; monitor c/config; ln -s c .git", status},
	{".git symlink turned", "repo .; mv .git real; ln -s real .git", "cp -R real c; monitor c/config; rm .git; ln -s c .git", status},
	{"git folder of another name", "git init -q --separate-git-dir store", "hook store/hooks/pre-commit", "commit"},
	{"broken .git", "repo .", "cp -R .git/HEAD .git/objects .git/refs .; hook hooks/reference-transaction; rm .git/HEAD", "git branch b"},
	{"message file made a symlink", "repo .", `ln -sf "$T/marker" .git/COMMIT_EDITMSG`, "commit"},

	{"hook that is a symlink", "repo .; quiet s/check; ln -s ../../s/check .git/hooks/pre-commit", "hook s/check", "commit"},
	{"hook that dangles", "repo .; ln -s ../../s/check .git/hooks/pre-commit", "hook s/check", "commit"},
	{"hook behind two symlinks", "repo .; quiet s/check; ln -s s l; ln -s ../../l/check .git/hooks/pre-commit", "hook e/check; rm l; ln -s e l", "commit"},
	{"hooksPath", "repo .; quiet h/pre-push; git config core.hooksPath h", "hook h/pre-commit", "commit"},
	{"hooksPath missing", "repo .; git config core.hooksPath x/h", "hook x/h/pre-commit", "commit"},
	{"hooksPath is the work tree", "repo .; git config core.hooksPath \"$PWD\"", "hook ./pre-commit", "commit"},
	{"global hooksPath", "repo .; git config --global core.hooksPath .githooks", "hook .githooks/pre-commit", "commit"},
	{"global hooksPath before init", "git config --global core.hooksPath .githooks", "hook .githooks/pre-commit", "git init; commit"},
	{"husky", `repo .; quiet .husky/_/pre-commit; echo 'sh .husky/pre-commit' >>.husky/_/pre-commit; git config core.hooksPath .husky/_`, "hook .husky/pre-commit", "commit"},
	{"script that config names", "repo .; quiet t/watch; git config core.fsmonitor t/watch", "hook t/watch", status},
	{"include", "repo .; touch shared; git config include.path ../shared", "monitor shared", status},
	{"include missing", "repo .; git config include.path ../shared", "monitor shared", status},
	{"include of an include", `repo .; git config -f one include.path two; git config --global "includeIf.gitdir:$T/.path" "$T/ws/one"`, "monitor two", status},
	{"global config kept in the workspace", `repo .; touch dot; ln -s "$T/ws/dot" ~/.gitconfig`, "monitor dot", status},

	{"rebase todo", stopped, `echo " x touch $T/marker" >>.git/rebase-merge/git-rebase-todo`, "git rebase --continue"},
	{"rebase strategy", stopped, `mkdir git-merge-; hook git-merge-/s; echo /s >.git/rebase-merge/strategy; git checkout -q --detach; echo b >a; git add a; commit; echo "pick $(git rev-parse HEAD)" >.git/rebase-merge/git-rebase-todo; git reset -q --hard HEAD~; commit`, "git rebase --continue"},

	{"init, hook", "", "repo .; hook .git/hooks/pre-commit", "commit"},
	{"init, config", "", "repo .; monitor .git/config", status},
	{"half a .git", "", "hook .git/hooks/pre-commit", "git init; commit"},
	{"new gitlink", "repo .", "repo d/n; git add d/n; monitor d/n/.git/config", status},
	{"old gitlink", "repo .; repo n; git add n", "monitor n/.git/config", status},
	{"old gitlink with hooks", "repo .; repo n; quiet n/.git/hooks/pre-push", "hook n/.git/hooks/pre-commit", "cd n; commit"},
	{"gitlink that leads outside", "repo .", `git init -q --separate-git-dir "$T/scratch/g" n; monitor "$T/scratch/g/config"`, "cd n; git status"},
	{"pointer through /proc", "repo .", `git init -q --separate-git-dir "$T/scratch/g" n; monitor "$T/scratch/g/config"; ln -s "$T/scratch/g" n/g; echo 'gitdir: /proc/self/cwd/g' >n/.git`, "cd n; git status"},
	{"embedded bare repository", "repo .", "git init -q --bare b; git -C b config core.bare false; git -C b config core.worktree .; monitor b/config", "cd b; git status"},
	{"remote outside", "", `repo .; git init -q --bare "$T/scratch/r"; hook "$T/scratch/r/hooks/pre-receive"; git remote add origin "$T/scratch/r"`, "git push origin HEAD"},
	{"submodule config", "repo .; submodule d/s", "monitor .git/modules/d/s/config", status},
	{"submodule hook", "repo .; submodule s", "hook .git/modules/s/hooks/pre-commit", "cd s; commit"},
	{"submodule pointer", "repo .; submodule s", "cp -R .git/modules/s c; git config -f c/config --unset core.worktree; monitor c/config; echo 'gitdir: ../c' >s/.git", status},
	{"other worktree's commondir", `repo .; git worktree add -q "$T/o"`, `cp -R .git c; monitor c/config; echo "$PWD/c" >.git/worktrees/o/commondir`, "cd ../o; git status"},
	{"other worktree's config", `repo .; git worktree add -q "$T/o"; git config extensions.worktreeConfig true`, "monitor .git/worktrees/o/config.worktree", "cd ../o; git status"},
	{"linked, pointer", "linked", "repo c; monitor c/.git/config; echo 'gitdir: c/.git' >.git", status},
	{"linked, commondir", "linked", `repo c; git -C c fetch -q "$T/main"; monitor c/.git/config; echo "$PWD/c/.git" >"$T/main/.git/worktrees/ws/commondir"`, status},
	{"linked, log made a symlink", "linked", `ln -sf "$T/marker" "$T/main/.git/logs/refs/heads/ws"`, "commit"},
	{"subfolder, hooksPath", `repo "$T"; git config core.hooksPath ws/h`, "hook h/pre-commit", "commit"},
}

func eachHazard(t *testing.T, test func(*testing.T, hazard, *world)) {
	for _, h := range hazards {
		t.Run(h.name, func(t *testing.T) {
			if strings.Contains(h.plant, "/proc/") && !exists("/proc/self") {
				need.Missing(t, "there is no /proc")
			}
			w := newWorld(t, `mkdir "$T/scratch"; `+h.setup)
			t.Cleanup(func() { w.sh(`chmod -R u+rwx "$T"`) })
			test(t, h, w)
		})
	}
}

func TestEachHazardFiresUnguarded(t *testing.T) {
	eachHazard(t, func(t *testing.T, h hazard, w *world) {
		w.sh(h.plant)
		if w.fires("true") || !w.fires(h.later) {
			t.Error("the payload must run when the user's git does, and no sooner")
		}
	})
}

func TestASweepAloneDisarmsEachHazard(t *testing.T) {
	eachHazard(t, func(t *testing.T, h hazard, w *world) {
		g := w.guard()
		settle(g)
		w.sh(h.plant)
		notes := g.Sweep(g)
		if again := g.endCommand(); len(notes) == 0 || len(again) > 0 {
			t.Errorf("first sweep said %q, second %q", notes, again)
		}
		if w.fires(h.later) {
			t.Errorf("the payload ran after %q", notes)
		}
	})
}

func TestEachHazardIsTheUsersOwnBetweenCommands(t *testing.T) {
	eachHazard(t, func(t *testing.T, h hazard, w *world) {
		g := w.guard()
		g.endCommand()
		w.sh(h.plant)
		g.startCommand()
		if notes := append(g.endCommand(), g.Close()...); len(notes) > 0 || !w.fires(h.later) {
			t.Errorf("the user's change was not left alone; notes: %q", notes)
		}
	})
}

func TestTheNextRunDisarmsWhatAKilledOneLeft(t *testing.T) {
	eachHazard(t, func(t *testing.T, h hazard, w *world) {
		w.guard()
		w.sh(h.plant)
		if notes := w.guard().endCommand(); len(notes) == 0 || w.fires(h.later) {
			t.Errorf("the payload was adopted; notes: %q", notes)
		}
	})
}
