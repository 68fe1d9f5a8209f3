package mcp

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/rssrun/rssrun/internal/proctree"
)

const (
	// exitGrace is how long a server gets to leave by itself once its input has ended.
	exitGrace = 500 * time.Millisecond
	// logGrace is how long its last words are awaited, while its children hold the pipe.
	logGrace = 200 * time.Millisecond
	// exitTimeout bounds a wait for what has all but happened, on a busy machine.
	exitTimeout = 2 * time.Second
)

// A process is a stdio server, and the SDK's transport and connection to it.
// The SDK's own would give up at a stray line of output, and wait for ever on
// a server that has stopped reading.
type process struct {
	launcher proctree.Launcher
	stdin    *os.File
	writing  chan struct{}
	lines    *bufio.Scanner
	log      tail
	tasks    *taskTools

	exited chan struct{}
	state  *os.ProcessState // set once exited is closed
	ended  atomic.Bool      // it has exited, or its output has ended
	stop   func() error
}

func startProcess(server Server) (*process, error) {
	program, err := command(server)
	if err != nil {
		return nil, err
	}
	p := &process{writing: make(chan struct{}, 1), exited: make(chan struct{})}
	var stdout, stderr *os.File
	var failures [4]error
	program.Stdin, p.stdin, failures[0] = os.Pipe()
	stdout, program.Stdout, failures[1] = os.Pipe()
	stderr, program.Stderr, failures[2] = os.Pipe()
	defer closeAll(program.Stdin, program.Stdout, program.Stderr)
	if server.Dir == "" {
		program.Dir, failures[3] = emptyFolder(server.ScratchDir)
	}
	release := func() error {
		err := p.launcher.Close()
		closeAll(p.stdin, stdout, stderr)
		if server.Dir == "" {
			_ = os.Remove(program.Dir) // unless the server saved something there
		}
		return err
	}
	var started *proctree.Process
	if err = cmp.Or(failures[:]...); err == nil {
		started, err = p.launcher.Start(program)
	}
	if err != nil {
		return nil, errors.Join(err, release())
	}
	p.lines = bufio.NewScanner(stdout)
	p.lines.Buffer(nil, maxMessageBytes)
	p.stop = sync.OnceValue(func() error {
		_ = p.stdin.Close()
		closesWithin(p.exited, exitGrace)
		return release()
	})
	go p.follow(started, stderr)
	return p, nil
}

// follow keeps the server's log until it exits.
func (p *process) follow(started *proctree.Process, stderr io.Reader) {
	logged := make(chan struct{})
	go func() {
		defer close(logged)
		_, _ = io.Copy(&p.log, stderr)
	}()
	p.state, _ = started.Wait()
	p.ended.Store(true)
	closesWithin(logged, logGrace)
	_ = started.Kill() // its children would hold the output open; stop reports a failure
	closesWithin(logged, exitTimeout)
	close(p.exited)
}

func closeAll(pipes ...*os.File) {
	for _, pipe := range pipes {
		_ = pipe.Close()
	}
}

func closesWithin(done <-chan struct{}, patience time.Duration) bool {
	select {
	case <-done:
		return true
	case <-time.After(patience):
		return false
	}
}

// explain gives the exit status in place of an error that only reports a broken pipe.
func (p *process) explain(cause error) string {
	_, broken := errors.AsType[*os.PathError](cause)
	if broken = broken || errors.Is(cause, io.EOF) || errors.Is(cause, sdk.ErrConnectionClosed); broken && closesWithin(p.exited, exitTimeout) {
		return fmt.Sprintf("its process ended (%s)", p.state)
	}
	return cause.Error()
}

func (p *process) Connect(context.Context) (sdk.Connection, error) { return p, nil }
func (p *process) SessionID() string                               { return "" }
func (p *process) Close() error                                    { return p.stop() }

// Read returns the next message. Any other line, such as a banner, goes to the log.
func (p *process) Read(context.Context) (jsonrpc.Message, error) {
	for p.lines.Scan() {
		line := bytes.TrimPrefix(p.lines.Bytes(), []byte("\ufeff"))
		if bytes.Contains(line, []byte("jsonrpc")) {
			if message, err := jsonrpc.DecodeMessage(bytes.Clone(line)); err == nil {
				p.tasks.note(line)
				return message, nil
			}
		}
		_, _ = fmt.Fprintf(&p.log, "%s\n", line)
	}
	p.ended.Store(true)
	if errors.Is(p.lines.Err(), bufio.ErrTooLong) {
		return nil, fmt.Errorf("it sent a message of over %d MiB", maxMessageBytes>>20)
	}
	return nil, io.EOF
}

// Write returns when ctx ends, but a line that was begun is still finished.
func (p *process) Write(ctx context.Context, message jsonrpc.Message) error {
	line, err := jsonrpc.EncodeMessage(message)
	if err = errors.Join(err, ctx.Err()); err != nil {
		return err
	}
	select {
	case p.writing <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	written := make(chan error, 1)
	go func() {
		_, err := p.stdin.Write(append(line, '\n'))
		<-p.writing
		written <- err
	}()
	select {
	case err := <-written:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// A tail keeps the end of what is written to it.
type tail struct {
	mu   sync.Mutex
	kept []byte
}

func (t *tail) Write(text []byte) (int, error) {
	const keep = 16 << 10
	t.mu.Lock()
	defer t.mu.Unlock()
	t.kept = append(t.kept, text[max(0, len(text)-keep):]...)
	t.kept = t.kept[:copy(t.kept, t.kept[max(0, len(t.kept)-keep):])]
	return len(text), nil
}

func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return string(t.kept)
}
