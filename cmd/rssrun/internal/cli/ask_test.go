//go:build unix

package cli

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/creack/pty"

	"github.com/rssrun/rssrun/internal/testing/modeltest"
	"github.com/rssrun/rssrun/internal/testing/need"
)

func TestOnlyAScriptCanApproveAhead(t *testing.T) {
	for _, script := range []bool{false, true} {
		u := newUser(t, shell("while [ ! -e go ]; do sleep 0.05; done"), shell("touch made"), modeltest.Say("done"))
		terminal, tty, err := pty.Open()
		if err != nil {
			need.Missing(t, "no pseudo-terminal:", err)
		}
		defer terminal.Close()
		screen, shown := bufio.NewReader(terminal), ""
		see := func(want string) {
			for shown = ""; !strings.HasSuffix(shown, want); {
				next, err := screen.ReadByte()
				if shown += string(next); err != nil {
					t.Fatalf("%v after %q", err, shown)
				}
			}
		}
		if script {
			fmt.Fprint(terminal, "y\ny\n")
			see("y\r\ny\r\n")
		}
		cmd := u.task("--mode", "ask")
		cmd.Stdin, cmd.Stdout, cmd.Stderr = tty, tty, tty
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		tty.Close()
		if see("or n REASON:"); !script {
			fmt.Fprint(terminal, "y\nyes\n")
			see("yes\r\n")
		}
		if err := os.WriteFile(filepath.Join(u.workspace, "go"), nil, 0o644); err != nil {
			t.Fatal(err)
		}
		if see("or n REASON:"); !script {
			fmt.Fprint(terminal, "n\n")
		}
		_, _ = io.Copy(io.Discard, screen)
		if err := cmd.Wait(); err != nil {
			t.Fatal(err)
		}
		if _, err := os.Stat(filepath.Join(u.workspace, "made")); (err == nil) != script {
			t.Errorf("with answers from a script: %t, the second command left: %v", script, err)
		}
	}
}
