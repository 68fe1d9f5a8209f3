//go:build unix

package cli

import (
	"syscall"
	"testing"

	"github.com/rssrun/rssrun/internal/testing/modeltest"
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
