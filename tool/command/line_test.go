//go:build unix

package command

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rssrun/rssrun/internal/realpath"
	"github.com/rssrun/rssrun/tool"
)

// prepare takes a call to terminal through the registry, and runs nothing.
func (f *fixture) prepare(arguments string) (*tool.Action, error) {
	registry, err := tool.NewRegistry(f.Tools()...)
	if err != nil {
		f.Fatal(err)
	}
	return registry.Prepare(f.ctx, "terminal", tool.Call{Arguments: json.RawMessage(arguments)})
}

func TestALineRunsInBashOrElseInSh(t *testing.T) {
	f := newFixture(t, Options{})
	f.file("sub/env.sh", "WHO=world\n", 0o644)
	f.expect(f.terminal(object{"command": `source env.sh && [[ -n $WHO ]] && echo "$(cat) $WHO" | tr a-z A-Z`, "cwd": "sub", "stdin": "hello"}), "", "HELLO WORLD")

	sh, _ := exec.LookPath("sh")
	bin := t.TempDir()
	if err := os.Symlink(sh, filepath.Join(bin, "sh")); err != nil {
		t.Fatal(err)
	}
	f = newFixture(t, Options{Env: []string{"PATH=" + bin}})
	f.expect(f.terminal(object{"command": "echo in $0; exit 3"}), "", "in sh\n[exit code 3]")
}

func TestCommandAndArgvAreTakenAsMeant(t *testing.T) {
	f := newFixture(t, Options{})
	for arguments, want := range map[string]string{
		`{"command":"ls  'a b' |\n wc"}`:                    "line: ls  'a b' |\n wc",
		`{"command":"ls","cwd":"a b"}`:                      "line: cd 'a b' && ls",
		`{"command":"ls\r"}`:                                `line: bash -c $'ls\015'`,
		`{"command":"ls","argv":[],"cwd":"null"}`:           "line: ls",
		`{"command":"ls","argv":[""]}`:                      "line: ls",
		`{"command":"ls | wc","argv":["ls","|","wc"]}`:      "line: ls | wc",
		`{"command":"[ \"a\" ]"}`:                           `line: [ "a" ]`,
		`{"argv":["ls -l | wc"]}`:                           "line: ls -l | wc",
		`{"argv":"ls -l | wc","timeout_ms":"5"}`:            "line: ls -l | wc",
		`{"command":["ls -l"]}`:                             "line: ls -l",
		`{"command":["sleep",1],"argv":null}`:               "argv: sleep 1",
		`{"command":"[\"ls\", \"a b\"]"}`:                   "argv: ls 'a b'",
		`{"argv":"[\"ls\", \"a b\"]"}`:                      "argv: ls 'a b'",
		`{"command":"","argv":["ls"]}`:                      "argv: ls",
		`{"command":"None","argv":["ls"]}`:                  "argv: ls",
		`{"command":"ls -l","argv":["ls","-l"]}`:            "argv: ls -l",
		`{"command":"ls","argv":["-l"]}`:                    "refused: only one",
		`{"command":["ls","a"],"argv":["ls","b"]}`:          "refused: /command",
		`{"command":["rm","a","&&","cat","b"]}`:             "refused: no shell reads argv",
		`{"argv":"['ls', '-l']"}`:                           "refused: not JSON",
		`{"command":"a\u0000"}`:                             "refused: NUL",
		`{"command":" "}`:                                   "refused: give command",
		`{"command":null,"argv":null,"background":"false"}`: "refused: give command",
	} {
		action, err := f.prepare(arguments)
		if cause, refused := strings.CutPrefix(want, "refused: "); refused || err != nil {
			if err == nil || !refused || !strings.Contains(err.Error(), cause) {
				t.Errorf("%s: got %v, want %s", arguments, err, want)
			}
			continue
		}
		got := "argv: " + action.Summary
		if action.Command != "" {
			got = "line: " + action.Summary
		}
		if got != want || (action.Command == "") == (action.Argv == nil) {
			t.Errorf("%s: got %q, with argv %q", arguments, got, action.Argv)
		}
	}
}

func TestShellOperatorsInArgvAreRefused(t *testing.T) {
	f := newFixture(t, Options{})
	f.file("b", "kept", 0o644)
	for _, line := range []string{
		"rm -f a && cat b", "rm -f a || cat b", "rm a ; cat b", "rm a | tee b", "rm a & cat b", "rm a |& cat b", "rm -rf && unheard-of b",
		"rm a > b", "rm a >> b", "rm a 2> b", "rm a &> b", "rm a < b", "rm a >log", "rm a 2>&1", "rm a; cat b", "rm a &&cat b", "rm a&&cat b", "rm a;cat b",
		"/bin/rm a && cat b", "env A=1 timeout 5s rm a && unheard-of b", "mv a c && cat b", "git rm a && unheard-of b", "sed -i s/x/y/ a > b",
		"ls -l | wc", "ls -t | head", "grep -r x . | head", "cut -d , -f1 a | sort", "cd sub && ls", "make 2>/dev/null", "sort a > b.txt", "sleep 9 &",
		"cc a.c && ./a.out", "find . -exec rm {} && cat b ;", "find . -exec ls {} ; | wc", "sh -c true && ls", "rm -f a # not b",
	} {
		f.expect(f.terminal(object{"argv": strings.Fields(line)}), tool.InvalidArguments, "nothing was run", "as command")
	}
	if !realpath.Exists(filepath.Join(f.dir, "b")) {
		t.Error("b was deleted")
	}
}

func TestProgramsStillGetOperatorsThatAreMeantAsText(t *testing.T) {
	f := newFixture(t, Options{})
	f.file(">", "", 0o644)
	for _, line := range []string{
		"find . -exec cat {} ; -exec grep | {} ; -print", "find . -name > -o -name ; -exec ls {} +", "timeout 5 find . -exec ls {} ; -print",
		"expr 1 < 2 | 3 & 4", "test a > b.txt", "[ a < b ]", "tr ; |", "echo a && ls", "printf %s > a.txt",
		"grep | a", "grep -r && test", "grep -A 3 > a.txt", "grep -e x -e | test", "rg -g *.sh 2>&1 .", "git grep -n && test", "git -C sub grep | src",
		"cut -d | -f1", "cut -f1 -d > a.txt", "sort -t ; test", "paste -sd | test", "awk -F | {print} a", "column -t -s | a", "xargs -d ; rm",
		"git commit -am ;", "git log -S && src", "git log --grep > a.txt", "git log --format=%h|%s", "sed -e s/a/b/; test", "sed s/a/b/;s/c/d/ test",
		"./calc 1 > 2.5", "./tool a | b", "./tool --separator > a.txt", "jq --arg s | . a", "pip install a>=1 b<2", "node -e a&&b",
		"sh -c ls$@ sh | ls", "python3 -c print(sys.argv) && ls", "rm >", "mv > name", "touch a;b c", "git config core.commentChar #", "grep -v # a",
	} {
		arguments, _ := json.Marshal(object{"argv": strings.Fields(line)})
		if _, err := f.prepare(string(arguments)); err != nil {
			t.Errorf("%s: %v", line, err)
		}
	}
}

func TestAnOperatorThatWasPassedAsTextIsPointedOut(t *testing.T) {
	f := newFixture(t, Options{})
	for line, want := range map[string]bool{
		"echo hi > f": true, "printf %s hi >> f": true, "echo a && ls": true, "cat a > out": true, "test -f a || ls": true,
		"expr 2 > 1": false, "grep -c | a": false, "cut -f1 -d | a": false, "echo a >": false,
	} {
		result := f.terminal(object{"argv": strings.Fields(line)})
		if !result.OK || strings.Contains(result.Content, "passed on as text") != want {
			t.Errorf("%s: got %q", line, result.Content)
		}
	}
}
