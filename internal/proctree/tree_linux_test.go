package proctree

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/rssrun/rssrun/internal/testing/need"
)

// startDaemon runs script in a session of its own, with no parent. Its output
// ends when the last of its processes does.
func startDaemon(t *testing.T, l *Launcher, script string) (output *os.File) {
	t.Helper()
	need.Program(t, "setsid")
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "daemon"), []byte(script), 0o600); err != nil {
		t.Fatal(err)
	}
	output, held, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer held.Close()
	t.Cleanup(func() { output.Close() })
	p, err := l.Start(Command{
		Path: "/bin/sh", Argv: []string{"sh", "-c", "setsid sh daemon &"}, Dir: dir, Stdout: held,
		// The mark comes late in an environment of the usual size.
		Env: []string{"PATH=" + os.Getenv("PATH"), "FILLER=" + strings.Repeat("x", 4<<10)},
	})
	if err != nil {
		t.Fatal(err)
	}
	if _, err := p.Wait(); err != nil {
		t.Fatal(err)
	}
	return output
}

func TestCloseEndsADaemonAtAnyMomentOfItsLife(t *testing.T) {
	for name, script := range map[string]string{
		"replacing its program": `[ $# = 0 ] && echo; exec sh daemon again`,
		"leaving its parent":    `echo; ( ( ( (sleep 60 &) &) &) &) &`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for round := range 40 {
				var l Launcher
				output := startDaemon(t, &l, script)
				if _, err := output.Read(make([]byte, 1)); err != nil {
					t.Fatal(err)
				}
				time.Sleep(time.Duration(round) * 25 * time.Microsecond)
				if err := l.Close(); err != nil {
					t.Fatal(err)
				}
				_ = output.SetReadDeadline(time.Now().Add(10 * time.Second))
				if _, err := io.ReadAll(output); err != nil {
					t.Fatalf("the daemon outlived Close in round %d: %v", round, err)
				}
			}
		})
	}
}
