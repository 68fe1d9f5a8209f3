//go:build unix

package cli

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/rssrun/rssrun/internal/testing/modeltest"
)

func (u *user) expectLastRun(status string) {
	u.t.Helper()
	if runs := u.output(u.command(binary, "runs", "--json")); !strings.Contains(runs, `"status":"`+status+`"`) {
		u.t.Errorf("want a %s run, got %s", status, runs)
	}
}

func closedPipe(t *testing.T) *os.File {
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	reader.Close()
	t.Cleanup(func() { writer.Close() })
	return writer
}

func TestSignalsEndARun(t *testing.T) {
	for signal, want := range map[syscall.Signal]struct {
		exit   int
		status string
	}{
		syscall.SIGINT:  {exitCancelled, "cancelled"},
		syscall.SIGTERM: {exitCancelled, "suspended"},
		syscall.SIGKILL: {-1, "crashed"},
	} {
		t.Run(signal.String(), func(t *testing.T) {
			u := newUser(t, modeltest.Hang(modeltest.Text("thinking")))
			cmd := u.task()
			if err := cmd.Start(); err != nil {
				t.Fatal(err)
			}
			u.model.Await(1)
			if err := cmd.Process.Signal(signal); err != nil {
				t.Fatal(err)
			}
			if err := cmd.Wait(); exitStatus(err) != want.exit {
				t.Errorf("got %v, want exit status %d", err, want.exit)
			}
			u.expectLastRun(want.status)
		})
	}
}

func TestAnInterruptBeforeTheRunStartsDoesNotWait(t *testing.T) {
	u := newUser(t)
	input := filepath.Join(t.TempDir(), "input.json")
	if err := syscall.Mkfifo(input, 0o600); err != nil {
		t.Fatal(err)
	}
	cmd := u.task("--input", input)
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	stalled, err := os.OpenFile(input, os.O_WRONLY, 0) // returns once rssrun is reading
	if err != nil {
		t.Fatal(err)
	}
	defer stalled.Close()
	if err := cmd.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	if err := cmd.Wait(); exitStatus(err) != exitCancelled {
		t.Errorf("got %v", err)
	}
}

func TestAClosedStderrDoesNotDisturbARun(t *testing.T) {
	cmd := newUser(t, shell("echo hi"), modeltest.Say("done")).task()
	cmd.Stderr = closedPipe(t)
	if answer, err := cmd.Output(); err != nil || string(answer) != "done\n" {
		t.Errorf("got %q, %v", answer, err)
	}
}

func TestAClosedEventStreamStopsTheRunCleanly(t *testing.T) {
	u := newUser(t, modeltest.Hang().Forever())
	cmd := u.task("--json")
	cmd.Stdout = closedPipe(t)
	if err := cmd.Run(); exitStatus(err) != exitFailed {
		t.Errorf("got %v", err)
	}
	u.expectLastRun("cancelled")
}
