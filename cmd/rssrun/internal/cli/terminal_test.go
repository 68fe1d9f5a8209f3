//go:build unix

package cli

import (
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/rssrun/rssrun/internal/testing/modeltest"
)

// onTerminal returns all that a command sends to its terminal.
func onTerminal(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	s := sit(t, cmd)
	defer s.exits(0)
	return s.rest()
}

func TestATerminalShowsTheRunOnce(t *testing.T) {
	for _, noColor := range []string{"", "1"} {
		u := newUser(t,
			modeltest.Refuse(503, "overloaded").WithHeader("Retry-After", "0"),
			modeltest.Call("write_file", map[string]any{"path": "a.txt", "content": "fresh\n"}),
			modeltest.Say("the whole answer"))
		u.env = append(u.env, "NO_COLOR="+noColor)
		shown := onTerminal(t, u.task())
		for _, want := range []string{"retrying in", "• write_file", "+fresh", "the whole answer", "200 tokens in, 40 out"} {
			if strings.Count(shown, want) != 1 {
				t.Errorf("want %q once in %q", want, shown)
			}
		}
		if strings.Contains(shown, "\x1b") != (noColor == "") {
			t.Errorf("NO_COLOR=%s: %q", noColor, shown)
		}
	}
}

func TestUntrustedTextCannotControlATerminal(t *testing.T) {
	const hostile = "\x1b]0;title\x07\u009b2J\u202eMARK"
	u := newUser(t,
		modeltest.Call("write_file", map[string]any{"path": "name" + hostile, "content": strings.Repeat(hostile+"\n", 100)}),
		shell("cat name*"),
		modeltest.Stream(modeltest.Text("\x1b"), modeltest.Text(hostile[1:]), modeltest.Finish("stop"), modeltest.Done))
	u.env = append(u.env, "NO_COLOR=1")
	check := func(cmd *exec.Cmd) {
		t.Helper()
		shown := onTerminal(t, cmd)
		if strings.ContainsAny(shown, "\x1b\x07\u009b\u202e") || !strings.Contains(shown, "MARK") {
			t.Errorf("%s showed %q", cmd.Args[1:], shown)
		}
	}
	check(u.task("-p", hostile, "--max-tool-output-bytes", "1KiB"))
	artifact := regexp.MustCompile(`artifact://[\w-]+`).FindString(u.model.Results()[1])
	for _, args := range [][]string{{"show", "last"}, {"show", "last", "--json"}, {"runs"}, {"runs", "--json"}, {"artifact", "cat", "last", artifact}} {
		check(u.command(binary, args...))
	}
}

func TestAPipeGetsExactBytes(t *testing.T) {
	const answer = "\x1b[1mbold\r\n"
	u := newUser(t, shell("i=0; while [ $i -lt 999 ]; do echo line; i=$((i+1)); done"), modeltest.Say(answer))
	if got := u.output(u.task("--max-tool-output-bytes", "1KiB")); got != answer+"\n" {
		t.Errorf("the answer is %q", got)
	}
	artifact := regexp.MustCompile(`artifact://([\w-]+)`).FindStringSubmatch(u.model.Results()[0])[1]
	if got := u.output(u.command(binary, "artifact", "cat", "last", artifact)); got != strings.Repeat("line\n", 999) {
		t.Errorf("the artifact is %q", got)
	}
}

func TestAPersonApprovesAtTheTerminal(t *testing.T) {
	u := newUser(t,
		modeltest.Call("write_file", map[string]any{"path": "yes.txt", "content": "wanted\n"}),
		shell("touch no.txt"), modeltest.Say("done"))
	s := sit(t, u.task("--mode", "ask"))
	s.see("+wanted").see("Allow?").press("what?\n").see("Allow?").press("y\n")
	s.see("touch no.txt").see("Allow?").press("n\n").see("completed").exits(0)
	u.hasFiles("yes.txt")
}
