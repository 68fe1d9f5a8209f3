//go:build unix

package proctree

import (
	"io"
	"os"
	"testing"
)

func TestTheWatchdogWritesToTheLatestEndLockOnceTheCommandsHaveEnded(t *testing.T) {
	var l Launcher
	defer l.Close()
	// start gives a command a pipe as both its output and its EndLock, so that their order shows.
	start := func(script string) *os.File {
		output, lock, err := os.Pipe()
		if err != nil {
			t.Fatal(err)
		}
		defer lock.Close()
		t.Cleanup(func() { output.Close() })
		p, err := l.Start(Command{Path: "/bin/sh", Argv: []string{"sh", "-c", script}, Env: os.Environ(), Stdout: lock, EndLock: lock})
		if err != nil {
			t.Fatal(err)
		}
		go p.Wait() //nolint:errcheck // only to reap it
		return output
	}
	first := start("true")
	second := start(`trap 'sleep 0.1; printf late; exit' TERM; printf up; sleep 600 & wait`)
	if _, err := io.ReadFull(second, make([]byte, len("up"))); err != nil {
		t.Fatal(err)
	}
	l.groups.orders.Close() // as this process's death would
	replaced, _ := io.ReadAll(first)
	// On a busy machine, the command may be killed before its last word.
	if got, _ := io.ReadAll(second); len(replaced) > 0 || string(got) != "late\n" && string(got) != "\n" {
		t.Errorf("the first lock got %q, and the second %q", replaced, got)
	}
}
