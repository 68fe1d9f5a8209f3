package command

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rssrun/rssrun/fsconfine/grants"
	"github.com/rssrun/rssrun/fsconfine/sandbox"
	"github.com/rssrun/rssrun/fsconfine/sandbox/sandboxtest"
	"github.com/rssrun/rssrun/internal/realpath"
	"github.com/rssrun/rssrun/internal/testing/need"
)

// gitPrelude fixes the dates, so that the same work gives the same commits.
const gitPrelude = `set -e; export GIT_AUTHOR_DATE='1700000000 +0000' GIT_COMMITTER_DATE='1700000000 +0000'
commit() { git add -A; git commit -q --allow-empty -m "$1"; }
repo() { git init -q -b main "$1"; (cd "$1"; mkdir app lib; echo a >app/a; echo l >lib/l; commit first); }
script() { mkdir -p "$(dirname "$1")"; printf '#!/bin/sh\n%s\n' "$2" >"$1"; chmod +x "$1"; }
`

// newGitUser makes a home, runs setup in a folder of it, and returns a run in a workspace there.
func newGitUser(t *testing.T, setup, workspace string) (f *fixture, home string) {
	home = realpath.Of(newHome(t))
	need.Program(t, "git")
	t.Setenv("GIT_CONFIG_GLOBAL", "")
	os.Unsetenv("GIT_CONFIG_GLOBAL")
	asUser(t, home, gitPrelude+"git config --global user.name t; git config --global user.email t@example.test; mkdir src; cd src; "+setup)
	dir := filepath.Join(home, "src", workspace)
	return newFixtureIn(t, dir, Options{Sandbox: &grants.Options{Workspace: dir}}), home
}

func TestConfinedGitDoesWhatItDoesOutside(t *testing.T) {
	const branches = `git branch old; git pack-refs --all; git switch -qc fix; echo f >f; commit fix; git switch -q main; echo m >m; commit more`
	for _, c := range []struct{ name, needs, setup, workspace, work string }{
		{"ignore and attributes", "", `repo r; mkdir -p ~/.config/git; echo .envrc >~/.config/git/ignore; echo '*.txt text' >~/.config/git/attributes`,
			"r", `touch .envrc; printf 'a\r\n' >a.txt; commit x`},
		{"includes", "", `repo r; echo '*.log' >~/ignored; git config -f ~/one core.excludesFile '~/ignored'; git config --global include.path one
			git config -f ~/work user.email work@example.test; git config --global 'includeIf.gitdir:~/src/.path' '~/work'
			git config -f ~/topic user.name topic; git config --global includeIf.onbranch:topic.path topic; printf '[commit]\nverbose\n' >>~/one`,
			"r", `touch a.log; commit x; git switch -qc topic; commit y; git config --bool commit.verbose >out`},
		{"aliases, filters, hooks and templates", "", `repo r; script ~/s/up 'tr a-z A-Z'; git config --global filter.up.clean '~/s/up'
			git config --global alias.ci 'commit -q'; script ~/s/msg 'echo Checked >>"$1"'; mkdir ~/hooks; ln -s ../s/msg ~/hooks/commit-msg
			git config --global core.hooksPath '~/hooks'; mkdir ~/template; echo mine >~/template/description; git config --global init.templateDir '~/template'`,
			"r", `echo '*.up filter=up' >.gitattributes; echo a >a.up; git add .; git ci -m x; git init -q "$TMPDIR/n"; cp "$TMPDIR/n/.git/description" .; commit y`},
		{"linked hook", "", `repo r; script ~/dotfiles/msg 'echo Checked >>"$1"'; ln -s ~/dotfiles ~/d; ln -s ~/d/msg r/.git/hooks/commit-msg`, "r", `commit x`},
		{"hooks folder elsewhere", "", `repo r; script ~/hooks/commit-msg '. "$(dirname "$0")/lib"'; echo 'echo Checked >>"$1"' >~/hooks/lib; git -C r config core.hooksPath ../../hooks`, "r", `commit x`},
		{"hooks folder in the home", "", `repo r; script ~/hooks/commit-msg 'echo Checked >>"$1"'; git -C r config core.hooksPath '~/hooks'`, "r", `commit x`},
		{"submodule's linked hook", "", `repo l; repo r; cd r; git -c protocol.file.allow=always submodule -q add ../l s; commit s
			script ~/dotfiles/msg 'echo Checked >>"$1"'; ln -s ~/dotfiles/msg .git/modules/s/hooks/commit-msg`, "r", `(cd s; commit x); commit y`},
		{"lfs", "git-lfs", `repo r; cd r; git lfs install; git lfs track '*.bin'; echo one >a.bin; commit one`,
			"r", `echo two >a.bin; commit two; git reset -q --hard HEAD~; cp a.bin was; echo three >a.bin; commit three`},
		{"config", "", `repo r; cd r; ` + branches + `; git remote add origin https://example.test/a; git update-ref refs/remotes/origin/t HEAD; git config branch.old.description d`,
			"r", `git config pull.rebase true; git branch -d old; git switch -q --track origin/t; git remote add up https://example.test/b; git branch -m t u`},
		{"init again, and a copy", "", `repo r`, "r", `cp -a . "$TMPDIR/c"; git -C "$TMPDIR/c" config user.name other; git init -q; script s true; commit x`},
		{"linked worktree", "", `repo r; cd r; git worktree add -q ../w; ` + branches,
			"w", `git cherry-pick fix; git rebase main; git branch -d old; git config pull.rebase true; git worktree prune; git gc -q`},
		{"prune", "", `repo r; cd r; git worktree add -q ../w; git worktree add -q ../gone; rm -r ../gone`, "r", `git worktree prune; git gc -q; ls .git/worktrees >out; commit x`},
		{"subfolder", "", `repo r; echo changed >r/lib/l`, "r/app", `git status -s >status; git diff >diff; cat ../lib/l >a; git add .; git commit -qam x`},
		{"submodule", "", `repo l; repo r; cd r; git -c protocol.file.allow=always submodule -q add ../l s; commit s`,
			"r", `(cd s; git config user.name sub; commit x); commit y; git checkout -q HEAD~; git submodule -q update --init`},
		{"husky", "", `repo r; cd r; script .husky/_/commit-msg 'sh .husky/commit-msg "$1"'; echo '*' >.husky/_/.gitignore
			echo 'echo Checked >>"$1"' >.husky/commit-msg; git config core.hooksPath .husky/_; commit h`,
			"r", `git config core.hooksPath .husky/_; script .husky/_/commit-msg 'sh .husky/commit-msg "$1"'; commit x`},
	} {
		t.Run(c.name, func(t *testing.T) {
			if c.needs != "" {
				need.Program(t, c.needs)
			}
			var states [2]string
			for i := range states {
				f, home := newGitUser(t, c.setup, c.workspace)
				if i == 0 {
					asUser(t, f.dir, gitPrelude+"TMPDIR="+t.TempDir()+"; "+c.work)
				} else if result := f.sh(gitPrelude + c.work); !strings.HasSuffix(strings.TrimSpace(result.Content), "[exit code 0]") {
					t.Error(result.Content)
				}
				if err := f.Close(); err != nil {
					t.Error(err)
				}
				show := exec.Command("sh", "-c", `git log --all --format='%H %d %ae %B'; git status; git config --local -l; cat out; ls "$(git rev-parse --git-common-dir)" | grep config`)
				show.Dir = f.dir
				output, _ := show.CombinedOutput()
				states[i] = strings.ReplaceAll(string(output), home, "~")
			}
			if states[0] != states[1] || !strings.Contains(states[0], "first") {
				t.Errorf("outside:\n%s\ninside:\n%s", states[0], states[1])
			}
		})
	}
}

func TestConfinedGitHasNoLogins(t *testing.T) {
	f, _ := newGitUser(t, `repo r; cat >~/logins <<'END'
# CANARY
[credential "https://example.test"]
helper = !echo CANARY
[http]
extraHeader = X-Id: CANARY
proxy = me:CANARY@proxy.example.test
[url "https://CANARY@example.test/"]
insteadOf = https://example.test/
[remote "r"]
url = ssh://me:CANARY@example.test/a
[github]
token = CANARY
user = kept ; CANARY
[sendemail]
smtpPass = CANARY
[alias]
release = !TOKEN=CANARY publish
END
git config --global include.path logins; git config --global includeIf.onbranch:main.path logins; git config --global commit.gpgSign true; git config --global gpg.format ssh`, "r")
	result := f.sh(`git config -l; cat ~/.gitconfig "$(git config includeIf.onbranch:main.path)"; git release`)
	f.expect(result, "", "github.user=kept", "holds a login")
	if strings.Contains(result.Content, "CANARY") {
		t.Error(result.Content)
	}
	f.hints(f.sh("git commit --allow-empty -m x 2>&1 | tail"), "set to sign")
}

func TestConfinedGitSaysWhatItCannotDo(t *testing.T) {
	f, _ := newGitUser(t, `repo r; cd r; echo x >lib/l; commit second; touch ~/check; ln -s ~/check .git/hooks/pre-commit`, "r/app")
	f.succeeds("true", "check", "goes without")
	f.hints(f.sh("git checkout HEAD~ -- ../lib"), "outside the workspace")
	asUser(t, f.dir, "grep x ../lib/l")
}

func TestConfinedConfigTakesOnlyHarmlessChanges(t *testing.T) {
	f, _ := newGitUser(t, `repo r; cd r; git remote add origin https://example.test/a; git config core.pager mine`, "r")
	f.succeeds("git config core.pager theirs; git remote set-url origin https://example.test/b; git config pull.rebase true", "core.pager")
	const check = `test "$(git config core.pager) $(git remote get-url origin) $(git config pull.rebase)" = "mine https://example.test/a true"`
	asUser(t, f.dir, check)
	f.succeeds(check)
	f.succeeds(`cp -a . "$TMPDIR/copy"; mv "$TMPDIR/copy" .`)
	asUser(t, f.dir, "test ! -L copy/.git/config && git -C copy config pull.rebase")
	if tier().Tier != sandbox.TierNamespaces {
		return
	}
	f.hints(f.sh("touch new; mv new .git/config"), "use git config")
	f.hints(f.sh("sed -i s/mine/theirs/ .git/config; cat .git/config"), "use git config")
	f.meanwhile(t, "git config core.editor users", awaitMount(".git/config")+"git config user.name runs")
	asUser(t, f.dir, `test "$(git config core.editor) $(git config user.name)" = "users runs"`)
	asUser(t, f.dir, "git worktree add -q ../late")
	f.sh("git worktree prune")
	asUser(t, f.dir, "git -C ../late diff --cached --exit-code")
}

func TestConfinedSubfolderLacksWhatIsPrivateAroundIt(t *testing.T) {
	f, _ := newGitUser(t, `repo l; (cd l; echo tracked >.env; commit env); repo r; cd r; git -c protocol.file.allow=always submodule -q add ../l s
		printf '%s\n' .env .npmrc '*.tfvars' private/ node_modules/ '**/dist/*' '*.pb.go' local_settings.py trees/ >.gitignore
		mkdir -p private node_modules lib/dist lib/a/b/c/d ~/.config/git; echo '*.pem' >~/.config/git/ignore; echo notes >.git/info/exclude
		echo tracked | tee lib/.env.test lib/a/b/c/d/e lib/forced.tfvars; git add -f lib/forced.tfvars; commit second; git worktree add -q trees/w
		echo CANARY | tee .env notes private/db lib/.env lib/id.pem lib/local_settings.py lib/a/b/c/d/prod.tfvars s/id.pem; echo _auth=CANARY >lib/.npmrc
		echo built | tee node_modules/m lib/dist/data lib/api.pb.go; echo own >app/.env; echo new >lib/new`, "r/app")
	f.succeeds("true", "go without", ".env")
	f.cannotRead("../.env", "../notes", "../private/db", "../lib/.env", "../lib/.npmrc", "../lib/id.pem", "../lib/local_settings.py", "../lib/a/b/c/d/prod.tfvars", "../s/id.pem")
	f.hints(f.sh("cat ../private/db"), "AllowRead")
	f.succeeds(`cat ../lib/.env.test ../lib/forced.tfvars ../s/.env ../node_modules/m ../lib/dist/data ../lib/api.pb.go .env &&
		test "$(git status --short 2>&1)" = "?? ../lib/new" && git add -A && git commit -qm x && git worktree prune`, "own")
	asUser(t, f.dir, `test -z "$(git status --short)" && git -C ../trees/w status`)
}

func TestConfinedGitLacksTheRepositorysLogins(t *testing.T) {
	const setup = `repo l; repo r; cd r; git -c protocol.file.allow=always submodule -q add ../l s; commit s; repo app/clone
		for dir in . s app/clone; do git -C $dir remote add up https://me:CANARY@example.test/a; done; git remote add other https://example.test/b
		git config http.https://example.test/.extraheader 'AUTHORIZATION: basic CANARY'; git config credential.helper '!echo CANARY'
		git config extensions.worktreeConfig true; git config --worktree github.token CANARY; git config -f .git/more a.password CANARY; git config include.path more`
	for _, c := range []struct {
		workspace string
		readOnly  bool
	}{{"r", false}, {"r/app", false}, {"r", true}} {
		f, _ := newGitUser(t, setup, c.workspace)
		f.options.Sandbox.ReadOnly = c.readOnly
		lacksLogins := func() {
			t.Helper()
			f.succeeds(`cd "$(git rev-parse --show-toplevel)" && git status && git remote get-url up && ! grep -r CANARY .git`, "https://example.test/a")
		}
		lacksLogins()
		asUser(t, f.dir, "git config my.secret CANARY")
		lacksLogins()
		if !c.readOnly {
			f.succeeds(`cd "$(git rev-parse --show-toplevel)/app/clone" && git config pull.rebase true && ! grep -r CANARY .git`)
			f.succeeds("git init -q new && git -C new remote add up https://me@example.test/a")
			f.succeeds("git -C new config pull.rebase true && rm -rf new")
			f.succeeds("git config pull.rebase true && git remote remove up && git remote remove other", "holds a login")
			lacksLogins()
			asUser(t, f.dir, `git config pull.rebase && git config remote.up.fetch && test "$(git remote) $(git config -l | grep -c CANARY)" = "up 6"`)
		}
	}
}

func TestConfinedGitLacksALoginThatComesLater(t *testing.T) {
	for name, machine := range map[string]sandboxtest.Machine{"best": {}, "second": {NoNamespaces: true}} {
		t.Run(name, func(t *testing.T) {
			machine.Run(t, func(t *testing.T) {
				f, _ := newGitUser(t, `repo r; git -C r remote add other https://example.test/b`, "r")
				f.succeeds("true")
				asUser(t, f.dir, "git remote add up https://me:CANARY@example.test/a")
				if result := f.sh("! grep -r CANARY .git"); !strings.Contains(result.Content, "[exit code 0]") &&
					!strings.Contains(result.Content, "has gained a login") {
					t.Error(result.Content)
				}
				f.succeeds("! grep -r CANARY .git && git remote get-url up && git remote remove other", "https://example.test/a", "lacks the file's logins")
				asUser(t, f.dir, "grep CANARY .git/config && grep example.test/b .git/config.set-aside-* && ! grep CANARY .git/config.set-aside-*")
			})
		})
	}
}

func TestConfinedGitLacksCredentialStoresAndCommitsNoCopy(t *testing.T) {
	const setup = `repo r; cd r; echo logins >.gitignore; git config -f shared a.password public; git config include.path ../shared; commit second
		git config --global credential.helper 'store --file .git/mine'; git config credential.helper 'store --file=app/logins'`
	const logIn = `printf 'url=https://me:CANARY%s@example.test\n\n' $$ | git credential approve`
	for _, workspace := range []string{"r", "r/app"} {
		f, home := newGitUser(t, setup+"; "+logIn, workspace)
		for range 2 { // git saves a store by renaming
			f.succeeds(`cd "$(git rev-parse --show-toplevel)" && test -z "$(git status --short)" && ! grep -r CANARY .`)
			asUser(t, filepath.Join(home, "src", "r"), "grep CANARY .git/mine && grep CANARY app/logins && "+logIn)
		}
	}
}

func TestConfinedGitSaysThatItsNeighboursAreOutOfReach(t *testing.T) {
	f, _ := newGitUser(t, `repo origin; git clone -q origin r; cd r; git worktree add -q ../w; script .git/hooks/pre-push true`, "r")
	f.hints(f.sh("git fetch"), "AllowRead")
	f.hints(f.sh("git worktree add ../trees/x"), "AllowWrite")
	f.hints(f.sh("git worktree remove ../w"), "other worktrees")
	if tier().Tier == sandbox.TierNamespaces {
		f.hints(f.sh(`(echo "OSError: [Errno 30] Read-only file system: '.git/hooks/pre-push'"; false)`), "install one outside")
	}
}

func TestConfinedGitHasTheSettingsOfTheEnvironmentLessLogins(t *testing.T) {
	f, home := newGitUser(t, `repo r; echo '*.log' >~/ignored; git config -f ~/more user.name included; git config -f ~/more a.token CANARY`, "r")
	settings := []string{"http.extraHeader=X-Id: CANARY", "User.Email=work@example.test", "core.excludesFile=~/ignored", "include.path=" + home + "/more",
		"url.https://me:CANARY@example.test/.insteadOf=x"}
	t.Setenv("GIT_CONFIG_COUNT", strconv.Itoa(len(settings)))
	for i, setting := range settings {
		key, value, _ := strings.Cut(setting, "=")
		t.Setenv("GIT_CONFIG_KEY_"+strconv.Itoa(i), key)
		t.Setenv("GIT_CONFIG_VALUE_"+strconv.Itoa(i), value)
	}
	f.succeeds(`git check-ignore a.log && git var GIT_AUTHOR_IDENT && ! (env; git config -l) | grep 'CANAR[Y]'`, "included <work@example.test>")
}

func TestConfinedGitSaysThatStoresElsewhereAreOutOfReach(t *testing.T) {
	f, _ := newGitUser(t, `repo origin; git clone -q --shared origin r`, "r")
	f.hints(f.sh("git log"), "AllowRead")

	need.Program(t, "git-lfs")
	for _, storage := range []string{"mkdir ~/lfs; git config --global lfs.storage ~/lfs", "git config lfs.storage ~/new/lfs", "git config lfs.storage ../../lfs"} {
		f, _ = newGitUser(t, `repo r; cd r; git lfs install; git lfs track '*.bin'; echo one >a.bin; `+storage, "r")
		f.hints(f.sh("git add a.bin"), "AllowWrite")
		asUser(t, f.dir, `test -z "$(git ls-files a.bin)"`)
	}
}

func TestConfinedGitHooksAreToldWhatToSkip(t *testing.T) {
	f, _ := newGitUser(t, `repo r; script r/.git/hooks/pre-commit 'test "$SKIP" = lint'`, "r")
	t.Setenv("SKIP", "lint")
	f.succeeds("git commit --allow-empty -m x")
}

func TestConfinedSubfolderGitChangesAllItsFilesOrNone(t *testing.T) {
	f, _ := newGitUser(t, `repo r; cd r; echo k | tee app/kept lib/kept; commit kept; git config --global alias.sw switch; git branch near
		git switch -qc other; echo o | tee app/a app/new lib/l; commit other; git switch -qc adds main; mkdir new; echo n | tee app/new new/n; commit adds
		git switch -q main; echo stashed >lib/l; git stash -q; echo mine | tee app/kept lib/kept app/untracked`, "r/app")
	state := func() string {
		show := exec.Command("sh", "-c", `git status; git diff; git for-each-ref; git stash list; grep -r . .`)
		show.Dir = f.dir
		output, _ := show.CombinedOutput()
		return string(output)
	}
	before := state()
	for _, work := range []string{"sw other", "-C .. checkout -b new adds", "reset --hard other", "stash -u", "stash pop", "merge other",
		"switch other", "checkout -f adds", "stash --include-untracked", "merge --ff other", "cherry-pick other"} {
		result := f.sh("git " + work + " && git commit -am reversal")
		f.expect(result, "", "[exit code 128]")
		f.hints(result, "was stopped")
		if after := state(); after != before {
			t.Fatalf("git %s said:\n%s\nbefore:\n%s\nafter:\n%s", work, result.Content, before, after)
		}
	}
	f.hints(f.sh("sh -lc 'git rebase --autostash other'"), "was stopped")
	if after := state(); after != before {
		t.Fatalf("before the rebase:\n%s\nafter:\n%s", before, after)
	}
	f.expect(f.sh("git switch other"), "", "would change lib/l, and did not run")

	// The hook stands for a user who saves files while git runs.
	asUser(t, f.dir, gitPrelude+`script ../.git/hooks/post-checkout 'echo edit | tee -a app/kept app/a app/fresh; echo staged >app/added; git add app/added'`)
	f.expect(f.sh("git sw other"), "", "was taken back:", "left as it is: app/a")
	asUser(t, f.dir, `set -e; grep edit kept; grep edit a; grep edit fresh; test ! -e new; git show TAKEN_BACK~:app/added; rm ../.git/hooks/post-checkout; git restore a`)
	f.succeeds("git switch near && git reset -q other && git restore kept && grep -x k kept")
	f.hints(f.sh(`"$(git --exec-path)/git" reset --hard adds`), "check git status")
}

func TestConfinedGitSaysThatTheHomesRepositoryIsClosed(t *testing.T) {
	f, _ := newGitUser(t, `git init -q ~; mkdir project`, "project")
	result := f.sh("git status")
	if f.hints(result, "git init"); strings.Contains(result.Content, "AllowRead") {
		t.Error(result.Content)
	}
	f.succeeds("git init -q && git status")
}

func TestConfinedLoginsStayHiddenUnderOtherNames(t *testing.T) {
	const setup = `repo r; cd r; git worktree add -q ../w; git remote add up https://me:CANARY@example.test/a; git switch -qc side; echo s >app/s; commit side; git switch -q main`
	for _, workspace := range []string{"r", "r/app", "w"} {
		f, _ := newGitUser(t, setup, workspace)
		result := f.sh(`G=$(git rev-parse --git-common-dir); ln -s $G/config soft; ln $G/config hard; ln -s /proc/self/cwd here; mv $G/config $G/moved
			cat soft hard here/$G/config $G/moved $G/config | tr A-Z a-z; rm -f soft hard here; git remote -v | tr A-Z a-z`)
		if f.expect(result, "", `url = "https://example.test/a"`); strings.Contains(result.Content, "canary") {
			t.Error(result.Content)
		}
		f.succeeds(`set -e; mkdir new; cp /bin/true new/a; ln new/a new/b; mv new/ built; built/b; rm -r built
			echo x >x; git add x; git commit -qm x; git rebase -q side; git gc -q; git config pull.rebase true; git config pull.rebase`)
		if result := f.sh(`cp -rL "$(git rev-parse --git-common-dir)" "$TMPDIR/copy"`); !strings.Contains(result.Content, "[exit code 0]") {
			f.hints(result, "holds a login")
		}
		asUser(t, f.dir, "git config pull.rebase && git remote get-url up | grep CANARY && git fsck")
	}
}

func TestConfinedCommitsNeverPassOverAHook(t *testing.T) {
	const stubs = `script .husky/_/pre-commit 'sh .husky/pre-commit'; echo '*' >.husky/_/.gitignore`
	const husky = `repo r; cd r; mkdir .husky; echo 'echo linted' >.husky/pre-commit; commit husky; git worktree add -q ../w`
	const commit = "git commit --allow-empty -m x"
	for _, workspace := range []string{"r", "w"} {
		f, _ := newGitUser(t, husky, workspace)
		f.succeeds(gitPrelude+"git config core.hooksPath .husky/_; "+stubs, "core.hookspath")
		f.succeeds(commit, "linted")
		f.succeeds(`git init -q "$TMPDIR/other" && ! git -C "$TMPDIR/other" config core.hooksPath`)
		asUser(t, f.dir, "! git config core.hooksPath")
	}

	f, _ := newGitUser(t, husky+"; git config core.hooksPath .husky/_", "r")
	f.succeeds(gitPrelude+stubs, "set aside")
	f.expect(f.sh(commit), "", "cannot run git's pre-commit hook", "[exit code 1]")
	asUser(t, f.dir, gitPrelude+stubs)
	f.succeeds(commit, "linted")

	f, _ = newGitUser(t, `repo r; script ~/check true; script r/.git/hooks/pre-commit 'echo linted'`, "r")
	f.succeeds("true")
	asUser(t, f.dir, "ln -s ~/check .git/hooks/commit-msg")
	f.expect(f.sh(commit), "", "linted", "cannot run git's commit-msg hook", "AllowRead", "[exit code 1]")

	// A link that came with a commit opens nothing.
	f, home := newGitUser(t, `repo r; cd r; script ~/private 'echo CANARY'; ln -s ~/private lib/pre-commit; commit link; git config core.hooksPath lib`, "r/app")
	f.cannotRead(home + "/private")
	f.expect(f.sh(commit), "", "cannot run git's pre-commit hook", "[exit code 1]")
}
