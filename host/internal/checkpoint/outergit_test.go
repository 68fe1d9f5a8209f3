//go:build unix

package checkpoint

import (
	"os"
	"testing"
	"time"

	"github.com/rssrun/rssrun/internal/testing/need"
)

// inRepository makes a repository "main" with the worktree "linked", and moves the workspace to one of its folders.
func inRepository(t *testing.T, workspace string) *fixture {
	need.Program(t, "git")
	f := newFixture(t)
	f.sh(`git init -qb main --template= main; cd main; git config gc.auto 0; git config maintenance.auto false; mkdir sub
		for n in 1 2; do echo $n > sub/a; git add .; git commit -qm $n; done
		git branch packed HEAD~; git pack-refs --all; git branch loose $(git commit-tree -m unmerged HEAD^{tree})
		echo stashed > sub/a; git stash -q; git worktree add -q ../linked`)
	f.dir += "/" + workspace
	f.tracker = f.Track("run", f.dir, nil, 1<<30)
	return f
}

func (f *fixture) gitState() string {
	return f.sh("git for-each-ref; git symbolic-ref HEAD; git stash list; git ls-files -s; git status --short; git fsck --no-dangling")
}

func TestGitOutsideTheWorkspaceIsTakenBack(t *testing.T) {
	const work = `git stash drop -q; git branch -qD loose packed; git reset -q --hard HEAD~; git switch -qc new/branch
		echo b > b; git add b; git commit -qm b; echo c > b; git stash -q; echo d > d; git add d`
	for name, c := range map[string]struct {
		workspace, line string
		crowded         bool
	}{
		"a subfolder":            {"main/sub", work, false},
		"a worktree":             {"linked", work, true},
		"a worktree's subfolder": {"linked/sub", work + "; git reflog expire --expire=now --all; git gc -q --prune=now", false},
	} {
		t.Run(name, func(t *testing.T) {
			f := inRepository(t, c.workspace)
			if c.crowded {
				f.crowd()
			}
			before := f.gitState()
			f.run(c.line)
			after := f.gitState()
			undone := f.undo()
			f.equal([]any{undone.Git, len(undone.Conflicts), len(undone.LeftOut), f.gitState()}, []any{true, 0, 0, before})
			f.equal([]any{len(f.redo().Conflicts), f.gitState()}, []any{0, after})
		})
	}
}

func TestGitOutsideTheWorkspaceIsTakenBackAfterACrash(t *testing.T) {
	f := inRepository(t, "linked")
	before := f.gitState()
	must(f.tracker.Begin(f.Context(), ""))
	f.sh("git stash drop -q; git branch -qD loose packed; git reset -q --hard HEAD~")
	f.tracker.Beat()
	f.crash()
	f.undo()
	f.equal(f.gitState(), before)
}

func TestWorkInAnotherWorktreeStays(t *testing.T) {
	f := inRepository(t, "linked")
	const theirs = "cd ../main; git rev-parse main left; git stash list; git status --short"
	f.run(`git commit -qm run --allow-empty; git branch -qD loose; cd ../main; git branch unsure
		git switch -qc left; git commit -qm left --allow-empty; git switch -q main; git commit -qm main --allow-empty
		echo more > sub/a; git stash -q; touch staged; git add staged`)
	want := f.sh(theirs)
	const heads = "../main/.git/refs/heads/"
	f.equal(f.undo().Uncertain, []string{heads + "linked", heads + "loose", heads + "unsure"})
	f.equal(f.sh(theirs), want)
	f.redo()
	must(f.Undo(f.Context(), "run", time.Time{}, nil, &UserEdits{Paths: []string{heads + "unsure"}}))
	f.equal(f.sh("git log -1 --format=%s; git reflog unsure --format=%gs"), "2\nbranch: Created from main\n")
}

func TestNoBranchIsMovedFromUnderAnotherWorktree(t *testing.T) {
	f := inRepository(t, "linked")
	f.run("git branch taken; cd ../main; git commit -qm theirs --allow-empty")
	f.sh("cd ../main; git worktree add -q ../third taken")
	f.equal(f.undo().Conflicts, []string{"../main/.git/refs/heads/taken"})

	f = inRepository(t, "linked")
	f.run("cd ../main; git commit -qm theirs --allow-empty; git pack-refs --all")
	f.equal(f.undo().Conflicts, []string{"../main/.git/packed-refs"})
	f.equal(f.sh("git log -1 --format=%s main"), "theirs\n")
}

func TestABranchThatTheRunMovedFromUnderAnotherWorktreeComesBack(t *testing.T) {
	f := inRepository(t, "linked")
	f.run("git update-ref refs/heads/main main~")
	f.undo()
	f.equal(f.sh("git log -1 --format=%s main"), "2\n")
}

func TestAnUndoFindsTheGitFolderAgain(t *testing.T) {
	f := inRepository(t, "linked")
	f.run("git branch -qD loose")
	f.sh("git init -q --template= ../other; mv .git ../pointer; echo gitdir: ../other/.git > .git")
	f.equal(f.undo().Conflicts, []string{"../main/.git/refs/heads/loose"})
	f.equal(f.sh("git for-each-ref; git -C ../main branch --list loose; mv ../pointer .git"), "")
	f.undo()
	f.equal(f.sh("git branch --list loose"), "  loose\n")
}

func TestACrashDoesNotMakeTheRepositoryAboveTheRuns(t *testing.T) {
	f := inRepository(t, "main/sub")
	before := f.gitState()
	f.sh("git init -q --template=")
	must(f.tracker.Begin(f.Context(), ""))
	must(0, os.RemoveAll(f.dir+"/.git"))
	f.crash()
	f.undo()
	f.sh("rm -r .git")
	f.equal(f.gitState(), before)
}

func TestAConfinedUndoOnlyNamesGitOutsideTheWorkspace(t *testing.T) {
	f := inRepository(t, "main/sub")
	f.mayRestore = nil
	f.run("git branch -qD loose")
	changes, _ := f.diff()
	f.equal([]any{changes.LeftOut, f.undo().LeftOut}, []any{[]string{"../.git"}, []string{"../.git"}})
	f.equal(f.sh("git branch --list loose"), "")
}

func TestOnlyTheCheckoutsOwnGitStateIsCovered(t *testing.T) {
	g := &outerGit{name: "../main/.git", own: "worktrees/mine"}
	for name, want := range map[string]bool{
		"refs/heads/a": true, "logs/refs/stash": true, "worktrees/mine/index": true, "worktrees/mine/MERGE_HEAD": true,
		"HEAD": false, "index": false, "logs/HEAD": false, "worktrees/other/HEAD": false, "refs/bisect/bad": false,
		"config": false, "refs/../hooks/pre-commit": false, "objects/info/alternates": false, "worktrees/mine/commondir": false,
	} {
		if got := g.covers(g.name + "/" + name); got != want {
			t.Errorf("%s: covered is %t", name, got)
		}
	}
}
