package command

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rssrun/rssrun/fsconfine/grants"
	"github.com/rssrun/rssrun/fsconfine/sandbox"
	"github.com/rssrun/rssrun/fsconfine/sandbox/sandboxtest"
)

func inBothTiers(t *testing.T, test func(*testing.T)) {
	if testing.Short() {
		t.Skip("slow")
	}
	for name, machine := range map[string]sandboxtest.Machine{"best": {}, "second": {NoNamespaces: true}} {
		t.Run(name, func(t *testing.T) { machine.Run(t, test) })
	}
}

// until is shell text that waits for a condition, for 20 seconds at most.
func until(condition string) string {
	return `n=0; until ` + condition + `; do test $((n += 1)) -lt 400 || exit 9; sleep 0.05; done; `
}

func TestConfinedCommandsPlantsGoWhileItRuns(t *testing.T) {
	inBothTiers(t, func(t *testing.T) {
		const setup = `repo r; script r/lint/pre-commit 'echo linted'`
		f, _ := newGitUser(t, setup, "r")
		f.succeeds(`mkdir -p other/objects other/refs; echo ../other >.git/commondir; `+until("! test -e .git/commondir"), `".git/commondir" was set aside`)
		if tier().Tier != sandbox.TierLandlock {
			return
		}
		const commit = "git commit -q --allow-empty -m x"
		f.succeeds(`cp lint/pre-commit .git/hooks/; `+until("! test -e .git/hooks/pre-commit")+until("! "+commit), "cannot run git's pre-commit hook", "was set aside")
		f, _ = newGitUser(t, setup, "r")
		f.succeeds(`git config core.hooksPath lint; `+until("! grep -qi hookspath .git/config")+commit, "linted", "core.hookspath")
	})
}

func TestConfinedProcessThatRacesTheGuardIsEnded(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	f, _ := newGitUser(t, `repo r`, "r")
	f.expect(f.sh(`mkdir -p other/objects other/refs; while sleep 0.1; do echo ../other >.git/commondir; done`), "", "keeps changing git's hooks or config")
	asUser(t, f.dir, "test ! -e .git/commondir")
	f.sh("true")
	f.succeeds("git status")
}

func TestConfinedCommandKeepsWhatIsHalfDoneWhileItRuns(t *testing.T) {
	inBothTiers(t, func(t *testing.T) {
		f, _ := newGitUser(t, `repo r; cd r; commit second; commit third`, "r")
		put(t, f.dir, "step", "git init -q new; cp step new/.git/hooks/pre-push; test -e waited && exit\n"+
			"touch waited; cp .git/config .git/config.worktree; git config -f .git/config.worktree core.pager theirs\n"+until("! grep -q pager .git/config.worktree"))
		f.succeeds(`git rebase -q --exec 'sh step && echo ran >>log' HEAD~2 && test $(wc -l <log) = 2 && rm new/.git/hooks/pre-push`)
	})
}

func TestConfinedProcessLosesALoginThatComesWhileItRuns(t *testing.T) {
	inBothTiers(t, func(t *testing.T) {
		f, _ := newGitUser(t, `repo r; cd r; git config include.path more; touch .git/more`, "r")
		result := f.meanwhile(t, "git config -f .git/more remote.up.url https://me:CANARY@example.test/a", until("grep -q example .git/more && ! grep -q CANARY .git/more"))
		if tier().Tier == sandbox.TierLandlock {
			f.expect(result, "", "has gained a login", "processes were ended")
			f.sh("true")
		} else {
			f.expect(result, "", "[exit code 0]")
		}
		f.succeeds("! grep -r CANARY .git && git remote get-url up", "https://example.test/a")
	})
}

func TestConfinedCommandsLoseSecretsThatComeLater(t *testing.T) {
	inBothTiers(t, func(t *testing.T) {
		f, home := newGitUser(t, `repo r; cd r; echo '*.tfvars' >.gitignore; mkdir doc; touch doc/d; commit second; script ~/tool/bin/tool true`, "r/app")
		t.Setenv("PATH", home+"/tool/bin:"+os.Getenv("PATH"))
		f.succeeds("tool")
		for _, path := range []string{home + "/tool/bin/.npmrc", home + "/src/r/lib/new/prod.tfvars"} {
			put(t, filepath.Dir(path), filepath.Base(path), "_authToken=CANARY")
			eventually(t, path+" is withheld", func() bool { return strings.Contains(f.sh("sleep 0.05; cat "+path).Content, "Permission denied") })
		}
		result := f.meanwhile(t, "echo CANARY >../doc/.env", until("! cat ../doc/.env >/dev/null"))
		if tier().Tier == sandbox.TierLandlock {
			f.expect(result, "", "may hold a secret", "processes were ended")
		} else {
			f.expect(result, "", "[exit code 0]")
		}
		f.cannotRead("../doc/.env")
	})
}

func TestConfinedConfigWithALoginIsNeverUncoveredByTheGuard(t *testing.T) {
	inBothTiers(t, func(t *testing.T) {
		f, home := newGitUser(t, `repo r; cd r; git config include.path more; git config -f .git/more remote.up.url https://me:CANARY@example.test/a
			git config my.secret CANARY`, "r")
		f.options.Sandbox.LedgerDir = filepath.Join(home, "ledgers")
		config := filepath.Join(f.dir, ".git", "config")
		before, _ := os.Stat(config)
		f.succeeds("git config pull.rebase true")
		asUser(t, f.dir, "git config pull.rebase")
		if after, _ := os.Stat(config); !os.SameFile(before, after) {
			t.Error("the config was replaced, and so lost its cover")
		}
		// An editor that removes the file first leaves its change in doubt.
		f.meanwhile(t, `was=$(cat .git/more); rm .git/more; printf '%s\n[core]\npager = mine\n' "$was" >.git/more`, "true")
		asUser(t, f.dir, "! git config core.pager && git remote get-url up | grep CANARY && grep CANARY ~/ledgers/set-aside/more.* && grep mine ~/ledgers/set-aside/more.*")
		f.succeeds("! grep -r CANARY .")
		f.again(grants.Options{}).succeeds("! grep -r CANARY .")
	})
}

func TestConfinedCommandsThatEachChangeGitOnceLeaveAServerRunning(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	f, _ := newGitUser(t, `repo r`, "r")
	f.succeeds(`mkdir -p other/objects other/refs; sleep 60 >/dev/null 2>&1 & echo $! >server`)
	for range 11 {
		f.succeeds(`echo ../other >.git/commondir; ` + until("! test -e .git/commondir"))
	}
	f.succeeds(`kill $(cat server)`)
}

func TestConfinedCallThatASignalFailedGetsAHint(t *testing.T) {
	inBothTiers(t, func(t *testing.T) {
		newHome(t)
		result := newConfined(t, grants.Options{}).sh(`echo "OSError: [Errno 4] Interrupted system call: 'a'" >&2; exit 1`)
		if strings.Contains(result.Content, "with EINTR") != (tier().Tier == sandbox.TierLandlock) {
			t.Errorf("in the tier %s, the result is %q", tier().Tier, result.Content)
		}
	})
}

func TestConfinedCommandThatMeetsTheProcessLimitIsToldOfItsSetting(t *testing.T) {
	inBothTiers(t, func(t *testing.T) {
		newHome(t)
		f := newConfined(t, grants.Options{MaxProcesses: 20})
		f.expect(f.sh(`for i in $(seq 100); do sleep 20 & done; wait`), "", "the user can raise the limit")
	})
}
