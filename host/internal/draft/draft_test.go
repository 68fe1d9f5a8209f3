//go:build unix

package draft

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/rssrun/rssrun/internal/realpath"
	"github.com/rssrun/rssrun/internal/testing/need"
	"github.com/rssrun/rssrun/tool"
)

func sh(t *testing.T, dir, line string) string {
	t.Helper()
	cmd := exec.Command("sh", "-ec", line)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "GIT_CONFIG_GLOBAL=/dev/null", "GIT_CONFIG_NOSYSTEM=1", "GIT_ALLOW_PROTOCOL=file",
		"GIT_AUTHOR_NAME=A", "GIT_AUTHOR_EMAIL=a@example.test", "GIT_COMMITTER_NAME=A", "GIT_COMMITTER_EMAIL=a@example.test")
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", line, err, out)
	}
	return string(out)
}

func TestEveryRepositoryInADraftStandsAlone(t *testing.T) {
	need.Program(t, "git")
	dir := realpath.Of(t.TempDir())
	sh(t, dir, `git init -q lib; git -C lib commit -q --allow-empty -m lib; git init -q main; cd main; git submodule add -q ../lib lib; git commit -qm main
		git worktree add -q ../linked; git -C ../linked submodule update -q --init
		for top in . ../linked; do git init -q $top/nested; git -C $top/nested commit -q --allow-empty -m nested; mkdir $top/private; done; git worktree add -q inner`)
	const describe = "find . -type f -exec cksum {} + | sort"
	before := sh(t, dir, describe)
	for top, wantLeftOut := range map[string][]string{"main": {dir + "/main/inner"}, "linked": nil} {
		d, leftOut, err := Store{t.TempDir()}.Create(t.Context(), "", filepath.Join(dir, top), []string{filepath.Join(dir, top, "private")})
		if err != nil || !slices.Equal(leftOut, wantLeftOut) {
			t.Fatal(top, leftOut, err)
		}
		got := sh(t, d.Dir(), `ls; git status --short; for r in lib nested .; do git -C $r commit -qa --allow-empty -m more; git -C $r log --format=%s; git -C $r fsck; done`)
		if want := "lib\nnested\n?? nested/\nmore\nlib\nmore\nnested\nmore\nmain\n"; got != want {
			t.Errorf("%s: got %q, want %q", top, got, want)
		}
	}
	if sh(t, dir, describe) != before {
		t.Error("the original changed")
	}
}

func TestAbsoluteRulesCoverTheSameFilesInADraft(t *testing.T) {
	d := &Draft{Workspace: "/nowhere/me/[app]/sub", Top: "/nowhere/me/[app]", home: "/state/drafts/x"}
	for _, pattern := range []string{
		`/nowhere/me/[[]app]/sub/a`, "/nowhere/*/*/sub/b/", "/nowhere", "/**/c", "/nowhere/**/sub/*.key", "/{nowhere/me,else}/*/sub/{a,b/c}", "/else/**", "/a",
	} {
		rule := tool.Rule{Verdict: tool.Deny, Path: pattern}
		for _, name := range []string{"a", "b/c", "c", "d.key", "b/d.key"} {
			got := slices.ContainsFunc(d.Rules([]tool.Rule{rule}), func(r tool.Rule) bool { return r.Covers(d.Dir(), name) })
			if want := rule.Covers(d.Workspace, name); got != want {
				t.Errorf("%s covers %s: got %v, want %v", pattern, name, got, want)
			}
		}
	}
}

func TestOnlyAWholePathIsReplaced(t *testing.T) {
	got := replacePath(`#!/app/bin -I/app "/app" /app2 /app.old /usr/app file:///app`, "/app", "/d")
	if want := `#!/d/bin -I/d "/d" /app2 /app.old /usr/app file:///d`; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
