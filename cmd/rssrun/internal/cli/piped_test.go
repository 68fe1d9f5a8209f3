//go:build unix

package cli

import (
	"bufio"
	"errors"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/rssrun/rssrun/internal/testing/modeltest"
)

// firstPrompt is the user's message in the first request.
func (u *user) firstPrompt() string { return u.model.Requests()[0].Messages[1].Content }

func TestPipedInputJoinsThePrompt(t *testing.T) {
	const joined = "review\n\nPiped input:\n```\n{}\n```"
	for line, want := range map[string]string{
		"cat in | run -p review":                    joined,
		"run -p review <in":                         joined,
		"run -p in <in":                             "in" + strings.TrimPrefix(joined, "review"),
		"echo '```' | run -p review":                "review\n\nPiped input:\n````\n```\n````",
		"run -p review </dev/null":                  "review",
		"run -p review <&-":                         "review",
		"true | run -p review":                      "review",
		"echo | run -p review":                      "review",
		"cat in | run -p -":                         "{}",
		"run -p review --input /dev/stdin <in":      "review",
		"cat in | run -p review --input /dev/stdin": "review",
	} {
		u := newUser(t, modeltest.Say("done"))
		output := u.output(u.command("sh", "-c", `run() { "$0" run --model test-model "$@" 2>&1; }; echo {} >in; `+line, binary))
		if holds(t, output, "!warning"); u.firstPrompt() != want {
			t.Errorf("%s: the prompt is %q", line, u.firstPrompt())
		}
	}
}

func TestBinaryInputStartsNoRun(t *testing.T) {
	u := newUser(t)
	cmd := u.task()
	cmd.Stdin = strings.NewReader("\x00\x01")
	output, err := cmd.CombinedOutput()
	if holds(t, string(output), "standard input is binary", "</dev/null"); exitStatus(err) != 2 {
		t.Errorf("got %v", err)
	}
}

func TestAnOpenSocketDoesNotHangARun(t *testing.T) {
	if testing.Short() {
		t.Skip("it waits for idle input")
	}
	for sent, want := range map[string]string{"": "do the task", "half": "may be incomplete:\n```\nhalf\n```"} {
		t.Run(sent, func(t *testing.T) {
			t.Parallel()
			pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM, 0)
			if err != nil {
				t.Fatal(err)
			}
			ours, theirs := os.NewFile(uintptr(pair[0]), "ours"), os.NewFile(uintptr(pair[1]), "theirs")
			defer ours.Close()
			defer theirs.Close()
			if _, err := ours.WriteString(sent); err != nil {
				t.Fatal(err)
			}
			u := newUser(t, modeltest.Say("done"))
			cmd := u.task()
			cmd.Stdin = theirs
			output, err := cmd.CombinedOutput()
			if holds(t, string(output), "warning: standard input stayed open"); err != nil || !strings.HasSuffix(u.firstPrompt(), want) {
				t.Errorf("got %v, and the prompt %q", err, u.firstPrompt())
			}
		})
	}
}

func TestASlowCommandInAPipelineIsAwaited(t *testing.T) {
	if testing.Short() || runtime.GOOS != "linux" {
		t.Skip("it waits for slow input, whose source only Linux tells")
	}
	t.Parallel()
	u := newUser(t, modeltest.Say("done"))
	slow, cmd := exec.Command("sh", "-c", "sleep 6; echo 3 tests failed"), u.task()
	cmd.Stdin, _ = slow.StdoutPipe()
	if err := slow.Start(); err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(cmd.Run(), slow.Wait()); err != nil {
		t.Fatal(err)
	}
	holds(t, u.firstPrompt(), "3 tests failed")
}

func TestAnInterruptEndsTheWaitForInput(t *testing.T) {
	u := newUser(t)
	cmd := u.task()
	stdin, _ := cmd.StdinPipe()
	stderr, _ := cmd.StderrPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	_, _ = stdin.Write([]byte("some"))
	notice, _ := bufio.NewReader(stderr).ReadString('\n')
	holds(t, notice, "Waiting for standard input")
	_ = cmd.Process.Signal(os.Interrupt)
	if err := cmd.Wait(); exitStatus(err) != exitCancelled || len(u.model.Requests()) > 0 {
		t.Errorf("got %v, after %d requests", err, len(u.model.Requests()))
	}
}

func TestATerminalIsNotTakenForPipedInput(t *testing.T) {
	u := newUser(t, modeltest.Say("done"))
	s := sit(t, u.task())
	s.press("typed ahead\n")
	holds(t, s.rest(), "!standard input")
	if s.exits(0); u.firstPrompt() != "do the task" {
		t.Errorf("the prompt is %q", u.firstPrompt())
	}
}
