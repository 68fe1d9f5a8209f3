// Screenshot runs `rssrun demo` on a terminal, and prints what it showed as the README's picture.
//
//	go build ./cmd/rssrun && go run ./scripts/screenshot ./rssrun >docs/demo.svg
package main

import (
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"

	"github.com/creack/pty"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("usage: screenshot RSSRUN")
	}
	output, err := recordDemo(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(draw(screen("\x1b[1m$ rssrun demo\x1b[0m\r\n" + output)))
}

// recordDemo returns all that the demo writes to its terminal.
func recordDemo(binary string) (string, error) {
	home, err := os.MkdirTemp("", "screenshot")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(home)
	demo := exec.Command(binary, "demo")
	demo.Env = append(os.Environ(), "RSSRUN_HOME="+home, "TERM=xterm-256color", "NO_COLOR=")
	terminal, err := pty.StartWithSize(demo, &pty.Winsize{Cols: columns, Rows: 50})
	if err != nil {
		return "", err
	}
	defer terminal.Close()
	output, _ := io.ReadAll(terminal) // Linux ends a terminal's output with an error
	if err := demo.Wait(); err != nil {
		return "", fmt.Errorf("the demo failed: %w\n%s", err, output)
	}
	return string(output), nil
}
