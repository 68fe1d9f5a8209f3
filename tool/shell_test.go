package tool

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/rssrun/rssrun/internal/testing/need"
)

// TestMain seeds the property tests. Try more with -rapid.seed=0.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
}

var linePolicy = Policy{Mode: AskMode, Rules: []Rule{
	{Verdict: Allow, Argv: []string{"go", "test"}},
	{Verdict: Allow, Argv: []string{"tail"}},
	{Verdict: Allow, Argv: []string{"printf"}},
	{Verdict: Deny, Argv: []string{"git", "push"}},
}}

var lines = map[Verdict][]string{
	Allow: {
		"go test ./...", `'go' "test" -run 'A|B' *.go $PKG "${PKG}"`, "go test 2>&1 | tail -n 5", "(go test a; go test b) >/dev/null",
		"go test \\\n  ./... # all of them", `go test -run "git push"`, "printf a",
	},
	Ask: {
		"go test && rm -rf x", "go test; rm x", "go test\nrm x", "go test & rm x", "go test | sh", "go test $(rm x)", "go test `rm x`",
		"go test <(rm x)", "go test > main.go", "go test >& main.go", "PATH=. go test", "PATH=.; go test", "export A=1; go test", "./go test",
		"go $x", "go tes?", "go() { tail; }; go test", "go test ${PATH:=.}", "go test $((PATH=1))", "go test &>/dev/null rm x",
		"go test \\\r\nrm x", "go test # \\\nrm x", "go test 'open", "# nothing", "printf -v PATH .; go test", "for PATH in .; do go test; done",
		"echo git push", `git commit -m "git push"`, "git log --grep push", "git stash push", "cat <<EOF\ngit push\nEOF", "git status # git push",
		"timeout 5 make && echo 'now git push'", "$PYTHON push.py", "command -v git push", "git -C push status", "git -C x stash push", "git -C push",
	},
	Deny: {
		"git push", "cd x && git push origin", "false || git push", "a | git push", "(git push)", "{ git push; }", "echo $(git push)",
		"echo \"`git push`\"", "cat <(git push)", "a=$(git push)", "A=1 git push", "/usr/bin/git  push", `g"i"t 'push'`, `\git pu\sh`, "git \\\npush",
		"git 2>&1 push", "! git push &", "if a; then git push; fi", "f() { git push; }; f", "time git push", "env A=1 git push", "command git push",
		`eval "git push"`, `bash -c 'cd x; git push'`, "echo git push | sh", "sh <<EOF\ngit push\nEOF", "cat <<EOF\n$(git push)\nEOF",
		`find . -exec git push \;`, "trap 'git push' EXIT", "g=git; $g push", "$(which git) push", `c="git push"; $c`, `c="git push"; eval "$c"`,
		"git -C x push", `git -C "$PWD" -c a=b --no-pager push`, "sh -c 'git --git-dir=x push'",
		"git {push,origin}", "echo push | xargs git", "git $empty push", "git push\n)", "a \\\r\n'git' pu\\sh", `sh -c 'g"i"t push'`, "go test # \\\ngit push",
	},
}

func judgeLine(line string) Verdict {
	verdict, _ := linePolicy.Judge("/work", Spec{Name: "terminal"}, &Action{Command: line})
	return verdict
}

func TestRulesBindEachCommandOfALine(t *testing.T) {
	for want, lines := range lines {
		for _, line := range lines {
			if got := judgeLine(line); got != want {
				t.Errorf("%q: got %s, want %s", line, got, want)
			}
		}
	}
	if got, _ := linePolicy.Judge("/work", Spec{Name: "terminal"}, &Action{Command: "cd x && sh", Input: "git push"}); got != Deny {
		t.Errorf("a script on standard input: got %s", got)
	}
}

// The only programs on PATH are stand-ins that record how they were called.
func TestVerdictsAgreeWithWhatAShellRuns(t *testing.T) {
	if filepath.Separator != '/' {
		t.Skip("the stand-ins are for Unix")
	}
	bash := need.Program(t, "bash")
	bin, work := t.TempDir(), t.TempDir()
	record := filepath.Join(bin, "record")
	for _, name := range []string{"go", "git", "other"} {
		if err := os.WriteFile(filepath.Join(bin, name), []byte("#!/bin/sh\necho \""+name+" $1\" >>\"$RECORD\"\n"), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	commands := rapid.SampledFrom([]string{"go test", "go test a", "git push", "'git' pu\\sh", "other"})
	joints := rapid.SampledFrom([]string{"; ", " && ", " | ", "\n", " ", " \\\n", " # ", " # \\\n", " \\\r\n", "\\; ", " 2>&1 ", " '", "' ", ` "`, `" `, " $(", ") ", " `"})
	rapid.Check(t, func(r *rapid.T) {
		line := commands.Draw(r, "command")
		for range rapid.IntRange(0, 3).Draw(r, "length") {
			line += joints.Draw(r, "joint") + commands.Draw(r, "command")
		}
		_ = os.Remove(record)
		shell := exec.Command(bash, "-c", line)
		shell.Dir, shell.Env = work, []string{"PATH=" + bin, "RECORD=" + record}
		_ = shell.Run()
		ran, _ := os.ReadFile(record)
		verdict := judgeLine(line)
		if strings.Contains(string(ran), "git push\n") && verdict != Deny || verdict == Allow && strings.Count(string(ran), "go test") != strings.Count(string(ran), "\n") {
			r.Fatalf("%q got %s, and ran %q", line, verdict, ran)
		}
	})
}

func FuzzALineThatStartsWithADeniedCommandIsDenied(f *testing.F) {
	for _, lines := range lines {
		for _, line := range lines {
			f.Add(line)
		}
	}
	f.Fuzz(func(t *testing.T, line string) {
		judgeLine(line)
		if got := judgeLine("git push\n" + line); got != Deny {
			t.Fatalf("got %s", got)
		}
	})
}
