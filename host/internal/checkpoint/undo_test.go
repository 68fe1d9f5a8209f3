//go:build unix

package checkpoint

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rssrun/rssrun/host/api"
	"github.com/rssrun/rssrun/internal/testing/need"
)

const oddFiles = `printf 'a\0b' >bin; printf 'no newline' >'sp ace'; printf 'crlf\r\n' >"$(printf 'caf\351\n"x')"; : >empty; echo x >exe; chmod 750 exe
	ln -s exe link; ln -s /nowhere dangling; mkdir -p d/e hollow; echo deep >d/e/f; echo SECRET=1 >.env; echo .env >.gitignore`

func TestUndoAndRedoCoverAnyNameBytesModeOrKind(t *testing.T) {
	for _, line := range []string{
		`find . -mindepth 1 -delete`,
		`for f in bin sp* caf* empty .env; do printf 'more\0' >>"$f"; done; chmod 600 exe; chmod 700 d; ln -sfn bin link`,
		`rm -r d exe link; echo file >d; mkdir exe; echo y >exe/y; echo z >link; rm bin; ln -s d bin`,
		`mv d moved; mkdir -p d/e; echo other >d/e/f; echo later >>moved/e/f`,
		`mkdir -p shut/in; echo x >shut/in/x; rm d/e/f; chmod 555 shut/in shut d/e`,
		`touch -r exe stamp; echo y >exe; touch -r stamp exe; rm stamp`,
	} {
		scannedAndWatched(t, func(f *fixture) {
			f.sh(oddFiles)
			before := f.tree()
			f.run(line)
			f.run("true")
			after := f.tree()
			f.equal(f.undo().Conflicts, []string(nil))
			f.equal(f.tree(), before)
			f.redo()
			f.equal(f.tree(), after)
			f.undo()
			f.equal(f.tree(), before)
		})
	}
}

func TestGitAppliesThePatch(t *testing.T) {
	need.Program(t, "git")
	f := newFixture(t)
	f.sh("git init -q; mkdir sub")
	f.dir += "/sub"
	f.tracker = f.Track("run", f.dir, nil, 1<<30)
	f.sh(oddFiles + "; rmdir hollow; chmod 755 exe; echo x >plain; echo x >turns")
	f.run(`for f in bin sp* caf*; do echo more >>"$f"; done; seq 3000 | gzip >new; rm -r d empty turns; : >blank; chmod 755 plain; ln -sfn bin link; ln -s x turns`)
	after := f.tree()
	changes, patch := f.diff()
	f.undo()
	file := filepath.Join(t.TempDir(), "patch")
	must(0, os.WriteFile(file, []byte(patch), 0o600))
	f.sh("git apply " + file)
	f.equal(f.tree(), after)
	f.equal(len(changes.Files), 10)
}

func TestWhatTheUserChangedStays(t *testing.T) {
	scannedAndWatched(t, func(f *fixture) {
		f.sh("seq 9 >both; echo a >clash; echo a >gone")
		f.run("sed -i.bak s/1/run1/ both; rm both.bak; echo run >clash; echo run >gone; mkdir made; echo run >made/run")
		f.sh("sed -i.bak s/5/between/ both; rm both.bak; echo mine >between")
		f.run("sed -i.bak s/3/run3/ both; rm both.bak")
		_, patch := f.diff()
		f.equal(strings.Contains(patch, "+between"), false)
		f.sh("echo after >>both; echo mine >clash; rm gone; echo mine >made/mine")

		report := f.undo()
		f.equal([][]string{report.Files, report.Conflicts}, [][]string{{"both", "made/run"}, {"clash", "gone"}})
		f.equal(f.sh("cat both clash between made/*"), "1\n2\n3\n4\nbetween\n6\n7\n8\n9\nafter\nmine\nmine\nmine\n")
		f.sh("echo run >clash")
		f.equal(f.undo().Files, []string{"clash"})
	})
}

func TestUndoStopsAtATime(t *testing.T) {
	f := newFixture(t)
	f.run("echo 1 >a")
	between := time.Now()
	f.run("echo 2 >a; echo 2 >b")
	must(0, f.tracker.Close())
	must(f.Undo(t.Context(), "run", between, nil, &UserEdits{}))
	f.equal(f.sh("ls; cat a"), "a\n1\n")
	f.undo()
	f.redo()
	f.equal(f.sh("ls; cat a"), "a\n1\n")
	f.redo()
	f.equal(f.sh("cat a b"), "2\n2\n")
	_, err := f.Redo(t.Context(), "run", nil)
	f.equal(err, ErrNothingUndone)
}

func TestUndoGoesThroughNoLink(t *testing.T) {
	f, outside := newFixture(t), t.TempDir()
	f.sh("mkdir out in other; echo a >out/a; echo a >in/a")
	f.run("rm out/a in/a")
	f.sh("rmdir out in; ln -s other in; ln -s " + outside + " out")
	f.equal(f.undo().Conflicts, []string{"in/a", "out/a"})
	f.equal(f.sh("ls -A other; ls -A "+outside), "")
}

func TestGitsStateIsTakenBack(t *testing.T) {
	need.Program(t, "git")
	const state = "git for-each-ref; git ls-files -s; git stash list; git status -sb; git fsck --no-dangling --no-progress; git stash show -p; git show -s side"
	for _, line := range []string{
		"git add -A; git commit -qm run; git checkout -qb new",
		"git reset -q --hard; git branch -qD side; git stash clear; git reflog expire --expire=now --all; git gc -q --prune=now",
		"rm -rf .git",
	} {
		f := newFixture(t)
		f.sh(`git init -qb main; head -c 2000000 /dev/urandom >big; echo 1 >a; git add .; git commit -qm one; git checkout -qb side; git commit -qm unpushed --allow-empty
			git checkout -q main; git gc -q; echo 2 >a; git stash -q; echo 3 >a; git add a; echo 4 >a`)
		before := f.sh(state)
		f.run(line)
		f.sh("touch a big; git status >/dev/null 2>&1 || true")
		report := f.undo()
		f.equal([]any{report.Git, report.Conflicts, report.LeftOut}, []any{true, []string(nil), []string(nil)})
		f.equal(f.sh(state), before)
	}
}

func TestTheUsersLaterGitWorkSurvives(t *testing.T) {
	need.Program(t, "git")
	for _, c := range [][4]string{
		{"git init -qb main; git commit -qm one --allow-empty", "echo r >r; git add r", "echo u >u; git add u", "A  u\none\n"},
		{"git init -qb main; git commit -qm one --allow-empty", "git branch new", "sleep 0.05; git checkout -q new", "one\n"},
		{"git init -qb main; git commit -qm one --allow-empty", "git commit -qm run --allow-empty", "git commit -qm mine --allow-empty", "mine\nrun\none\n"},
		{"true", "git init -qb main", "git commit -qm mine --allow-empty", "mine\n"},
	} {
		f := newFixture(t)
		f.sh(c[0])
		f.run(c[1])
		f.sh(c[2])
		f.undo()
		f.equal(f.sh("git fsck --no-dangling --no-progress; git status -s; git log --format=%s"), c[3])
	}
	f := newFixture(t)
	f.run("git init -q; echo a >a; git add a; git commit -qm run")
	f.sh("touch a; git status")
	f.undo()
	f.equal(f.sh("ls -A"), "")
}

func TestALookAtGitIsNoChange(t *testing.T) {
	need.Program(t, "git")
	f := newFixture(t)
	f.sh("git init -q; echo a >a; git add a; touch -t 200101010000 a")
	f.run("git status")
	changes, _ := f.diff()
	f.equal(changes, api.Changes{})
}

func TestWhatIsTooLargeIsNamedAndLeft(t *testing.T) {
	scannedAndWatched(t, func(f *fixture) {
		f.sh("mkdir -p node_modules/a/b target; cd node_modules/a/b; seq 1001 | xargs touch; echo old >1; echo small >../../../target/x; sleep 0.05")
		must(0, os.Truncate(must(os.Create(f.dir+"/huge")).Name(), maxFileBytes+1))
		end := must(f.tracker.Begin(t.Context(), "node_modules/a/b/1"))
		f.sh("echo edited >node_modules/a/b/1")
		must(0, end(nil))
		f.run("echo x >>huge; echo x >node_modules/a/b/2; rm -r target")
		changes, _ := f.diff()
		f.equal(changes.LeftOut, []string{"huge", "node_modules"})
		f.equal(f.undo().LeftOut, changes.LeftOut)
		f.equal(f.sh("cat node_modules/a/b/[12] target/x"), "old\nx\nsmall\n")
	})
}

func TestAfterACrashOnlyLaterChangesAreTheUsers(t *testing.T) {
	scannedAndWatched(t, func(f *fixture) {
		f.sh("echo thesis >thesis; echo a >a")
		f.run("echo 1 >one")
		f.sh("echo mine >>a")
		must(f.tracker.Begin(t.Context(), ""))
		f.sh("rm thesis; echo run >a; mkdir made; touch made/staged")
		f.crash()
		time.Sleep(2 * afterLastBeat)
		f.sh("echo mine >later; rm made/staged")
		f.equal(f.undo().Files, []string{"a", "one", "thesis"})
		f.equal(f.sh("cat thesis a later; test ! -e made"), "thesis\na\nmine\nmine\n")
	})
}

func TestTheFileThatACrashedRunWasWritingIsItsOwnThoughItsHeartbeatStalled(t *testing.T) {
	f := newFixture(t)
	must(f.tracker.Begin(t.Context(), "written"))
	f.crash()
	time.Sleep(2 * afterLastBeat)
	f.sh("echo run >written; echo mine >later")
	f.equal(f.undo().Files, []string{"written"})
}

func TestWhatABackgroundProcessChangesIsTheRuns(t *testing.T) {
	f := newFixture(t)
	var alive atomic.Bool
	alive.Store(true)
	must(0, must(f.tracker.Begin(t.Context(), ""))(alive.Load))
	f.sh("echo x >by-the-process")
	alive.Store(false)
	f.tracker.checkProcesses()
	f.sh("echo x >mine")
	f.equal(f.undo().Files, []string{"by-the-process"})
}

func TestAnUndoThatWasCutShortIsFinishedOrTakenBack(t *testing.T) {
	for _, finish := range []bool{true, false} {
		f := newFixture(t)
		f.sh("echo 1 | tee a b")
		want := f.tree()
		f.run("echo 2 | tee a b c")
		if !finish {
			want = f.tree()
		}
		f.undo()
		must(f.db.Exec(`UPDATE undos SET state = ?`, unfinished))
		f.sh("echo 2 | tee b c; echo half >" + stagedName("b"))
		if finish {
			f.undo()
		} else {
			f.redo()
		}
		f.equal(f.tree(), want)
	}
}

func TestTheOldestCheckpointsMakeRoom(t *testing.T) {
	f := newFixture(t)
	const maxSize = 1 << 20
	for n := range 12 {
		f.tracker = f.Track(strconv.Itoa(n), f.dir, nil, maxSize)
		f.run("head -c 200000 /dev/urandom >a")
		must(0, f.tracker.Close())
		f.equal(must(f.size()) <= maxSize, true)
	}
	_, err := f.Undo(t.Context(), "0", time.Time{}, nil, &UserEdits{})
	f.equal(err, ErrNoRecord)
	f.equal(must(f.Undo(t.Context(), "11", time.Time{}, nil, &UserEdits{})).Files, []string{"a"})

	f.sh("head -c 2000000 /dev/urandom >b")
	_, err = f.tracker.Begin(t.Context(), "")
	f.equal(errors.Is(err, ErrFull), true)
	f.sh("rm b")
	f.run("true")
}

func TestForgettingARunFreesItsContent(t *testing.T) {
	f := newFixture(t)
	f.sh("echo secret >a; mkdir own; echo x >own/x")
	f.tracker = f.Track("run", f.dir, []string{f.dir + "/own"}, 1<<30)
	f.run("rm a own/x")
	f.equal(errors.Is(f.Forget("run"), ErrBusy), true)
	f.equal(f.undo().Files, []string{"a"})
	must(0, errors.Join(f.Forget("run"), f.Sweep()))
	f.equal(must(query(f.Store, scanOne[int], `SELECT count(*) FROM objects`)), []int{0})
}

func TestAModeThatShutsTheUserOutIsTakenBack(t *testing.T) {
	f := newFixture(t)
	f.sh("mkdir d; echo a | tee a d/a")
	before := f.tree()
	f.run("echo b | tee a d/a; chmod 000 a")
	f.run("chmod 000 d")
	f.equal(f.undo().Files, []string{"a", "d/a"})
	f.equal(f.tree(), before)
}

func TestAChangeInAFolderThatIsThenShutIsTakenBack(t *testing.T) {
	scannedAndWatched(t, func(f *fixture) {
		f.sh("mkdir d e; echo a | tee d/a e/a")
		before := f.tree()
		f.run("mkdir new; echo b | tee d/a e/a new/a; chmod 000 d new; chmod 644 e")
		f.equal(f.undo().Files, []string{"d/a", "e/a", "new/a"})
		f.equal(f.tree(), before)
	})
}

func TestAfterACrashBetweenCommandsAllLaterChangesAreTheUsers(t *testing.T) {
	f := newFixture(t)
	f.run("echo 1 >one")
	f.run("echo 2 >two")
	f.crash()
	f.sh("echo mine >later")
	f.equal(f.undo().Files, []string{"one", "two"})
}
