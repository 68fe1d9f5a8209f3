//go:build unix

package cli

import (
	"syscall"
	"testing"

	"github.com/creack/pty"

	"github.com/rssrun/rssrun/internal/testing/modeltest"
	"github.com/rssrun/rssrun/internal/testing/need"
)

func TestATerminatedRunIsResumedDuringAModelCallOrAQuestion(t *testing.T) {
	u := newUser(t, modeltest.Hang(), modeltest.Call("write_file", map[string]any{"path": "a.txt", "content": "x"}), modeltest.Say("done"))
	terminate := func(s *session) {
		t.Helper()
		if err := s.cmd.Process.Signal(syscall.SIGTERM); err != nil {
			t.Fatal(err)
		}
		s.exits(exitCancelled)
		u.expectLastRun("suspended")
	}
	inChat := u.chat("--mode", "ask").press("go\r")
	u.model.Await(1)
	terminate(inChat)
	terminate(sit(t, u.command(binary, "resume", "last")).see("Allow?"))
	holds(t, u.expect(0, "approve", "last"), "done")
	u.hasFiles("a.txt")
}

func TestEventsForAClosedTerminalEndARunAsSIGHUPDoes(t *testing.T) {
	terminal, tty, err := pty.Open()
	if err != nil {
		need.Missing(t, "no pseudo-terminal:", err)
	}
	defer tty.Close()
	terminal.Close()
	u := newUser(t, modeltest.Hang().Forever())
	cmd := u.task("--json")
	cmd.Stdout = tty
	if err := cmd.Run(); exitStatus(err) != exitCancelled {
		t.Errorf("got %v", err)
	}
	u.expectLastRun("suspended")
}
