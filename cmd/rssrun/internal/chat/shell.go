package chat

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/rssrun/rssrun/cmd/rssrun/internal/display"
	"github.com/rssrun/rssrun/internal/proctree"
	"github.com/rssrun/rssrun/internal/redact"
	"github.com/rssrun/rssrun/provider"
)

const (
	// How long the output may stay open after the command, as one that it left in the background keeps it.
	outputGrace = 500 * time.Millisecond
	longestLine = 64 << 10
)

// runOwn runs the person's own command, with their authority, and keeps its output for the next prompt.
func (c *chat) runOwn(ctx context.Context, line string) error {
	if line = strings.TrimSpace(line); line == "" {
		return errors.New("a command follows the !, as in: !git status")
	}
	reader, process, err := c.startOwn(line)
	if err != nil {
		return fmt.Errorf("cannot run the command: %w", err)
	}
	c.console.SetBusy(true)
	defer c.console.SetBusy(false)
	c.screen.Wait("running your command")
	defer c.screen.Rest()

	output := newOwnOutput(c.screen, c.Redactor(), int(c.Options.MaxToolOutputBytes))
	drained, ended := make(chan struct{}), make(chan string, 1)
	go func() {
		defer close(drained)
		defer reader.Close()
		_, _ = io.Copy(output, reader) // to the end, so that what runs on never finds its output closed
	}()
	go func() {
		state, err := process.Wait()
		select {
		case <-drained:
		case <-time.After(outputGrace):
		}
		if err != nil {
			ended <- err.Error()
		} else {
			ended <- state.String()
		}
	}()
	ending := c.awaitOwn(ctx, process, ended)
	c.ownCommands = append(c.ownCommands, provider.Part{Kind: provider.Text, Text: fmt.Sprintf(
		"Before this prompt, the user ran a command of their own (%s):\n$ %s\n%s", ending, c.Redactor().String(line), output.finish())})
	c.screen.Note("%s · the model gets this with your next prompt", ending)
	return nil
}

func (c *chat) startOwn(line string) (*os.File, *proctree.Process, error) {
	argv := []string{cmp.Or(os.Getenv("SHELL"), "sh"), "-c", line}
	if runtime.GOOS == "windows" && os.Getenv("SHELL") == "" {
		argv = []string{"powershell", "-NoProfile", "-Command", line}
	}
	path, err := exec.LookPath(argv[0])
	if err != nil {
		return nil, nil, err
	}
	nothing, err := os.Open(os.DevNull)
	if err != nil {
		return nil, nil, err
	}
	defer nothing.Close()
	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, nil, err
	}
	defer writer.Close()
	env := (&exec.Cmd{Dir: c.folder()}).Environ() // with PWD
	process, err := c.launcher.Start(proctree.Command{Path: path, Argv: argv, Env: env, Dir: c.folder(), Stdin: nothing, Stdout: writer, Stderr: writer})
	if err != nil {
		return nil, nil, errors.Join(err, reader.Close())
	}
	return reader, process, nil
}

// awaitOwn returns how a command ended. What is entered meanwhile waits for that.
func (c *chat) awaitOwn(ctx context.Context, process *proctree.Process, ended <-chan string) string {
	for {
		input := Input{Action: Interrupt}
		select {
		case ending := <-ended:
			return ending
		case input = <-c.console.Inputs():
		case <-c.interrupts:
		case <-ctx.Done():
		}
		switch {
		case input.Action == Interrupt:
			if err := process.Kill(); err != nil {
				return "interrupted, but " + err.Error()
			}
			<-ended
			return "interrupted"
		case input.Action == Leave:
			c.backlog = append(c.backlog, said("/quit"))
			c.screen.Note("leaving when this command ends; Ctrl-C ends it")
		case input.Text != "":
			c.backlog = append(c.backlog, input)
		}
	}
}

// An ownOutput shows what a command writes, and keeps its start and its end, redacted.
type ownOutput struct {
	mu       sync.Mutex
	screen   *display.Screen
	line     []byte // that is not yet whole
	redacted *redact.Writer
	kept     clipped
	finished bool
}

func newOwnOutput(screen *display.Screen, redactor *redact.Redactor, limit int) *ownOutput {
	o := &ownOutput{screen: screen, kept: clipped{half: limit / 2}}
	o.redacted = redactor.Writer(&o.kept) // before clipping, which could cut a secret in two
	return o
}

func (o *ownOutput) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.finished {
		return len(p), nil
	}
	o.line = append(o.line, p...)
	if len(o.line) > longestLine && !bytes.Contains(p, []byte("\n")) {
		o.pass(len(o.line))
	} else if i := bytes.LastIndexByte(p, '\n'); i >= 0 {
		o.pass(len(o.line) - len(p) + i + 1)
	}
	return len(p), nil
}

func (o *ownOutput) pass(n int) {
	text := display.CommandOutput(string(o.line[:n])) // a colour within a secret would hide it from the redactor
	o.line = o.line[n:]
	o.screen.Output(text)
	_, _ = io.WriteString(o.redacted, text) // memory does not fail
}

// finish returns the text for the model. Later output is dropped.
func (o *ownOutput) finish() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.finished = true; len(o.line) > 0 {
		o.pass(len(o.line))
	}
	_ = o.redacted.Close()
	return o.kept.String()
}

// clipped keeps the first and the last half bytes of a stream.
type clipped struct {
	half, skipped int
	head, tail    []byte
}

func (c *clipped) Write(p []byte) (int, error) {
	room := min(c.half-len(c.head), len(p))
	c.head, c.tail = append(c.head, p[:room]...), append(c.tail, p[room:]...)
	if over := len(c.tail) - c.half; over > 0 {
		c.skipped, c.tail = c.skipped+over, c.tail[over:]
	}
	return len(p), nil
}

func (c *clipped) String() string {
	gap := ""
	if c.skipped > 0 {
		gap = fmt.Sprintf("\n[%d bytes left out]\n", c.skipped)
	}
	return strings.ToValidUTF8(string(c.head)+gap+string(c.tail), "\uFFFD")
}
