package command

import (
	"context"
	"errors"
	"io"
	"os"
	"sync"
	"time"

	"github.com/rssrun/rssrun/artifacts"
	"github.com/rssrun/rssrun/internal/redact"
)

// An output is the one way that a command's bytes travel: pipe, cleaner,
// redactor, capture. Cleaning comes first, since a colour code can split a secret.
type output struct {
	capture *artifacts.Capture

	mu       sync.Mutex
	cleaner  cleaner
	redactor *redact.Writer
	watcher  Watcher // gets a copy, if set
	closed   bool
	rest     artifacts.Preview // what was unseen at close
}

func newOutput(capture *artifacts.Capture, redactor *redact.Redactor) *output {
	o := &output{capture: capture}
	o.redactor = redactor.Writer(redactedOutput{o})
	o.cleaner.next = o.redactor
	return o
}

// redactedOutput is the end of the chain, which runs under the output's lock.
type redactedOutput struct{ *output }

func (o redactedOutput) Write(p []byte) (int, error) {
	if o.watcher != nil {
		_, _ = o.watcher.Write(p)
	}
	return o.capture.Write(p)
}

// A Watcher follows the output of a command.
type Watcher interface {
	io.Writer
	// Follow comes before a command's first write. Unfinished returns, cleaned and redacted, what is not written yet
	// because the command may still redraw it or add to it, such as a progress bar. Write and Follow must not call it.
	Follow(unfinished func() string)
}

type watcherKey struct{}

// WithWatcher returns a context under which a call that waits for a command copies its output to w as it
// comes, cleaned and redacted. The command waits for each write. There is none after the call has returned.
func WithWatcher(ctx context.Context, w Watcher) context.Context {
	return context.WithValue(ctx, watcherKey{}, w)
}

// watch copies later output to the context's watcher, until unwatch.
func (o *output) watch(ctx context.Context) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.watcher, _ = ctx.Value(watcherKey{}).(Watcher); o.watcher != nil {
		o.watcher.Follow(o.unfinished)
	}
}

func (o *output) unfinished() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.redactor.Peek(o.cleaner.held)
}

func (o *output) unwatch() { o.watch(context.Background()) }

const (
	// Most commands say little, so the buffer grows only once it has been filled.
	firstBuffer, fullBuffer = 2 << 10, 64 << 10
	// maxPipeBytes is the most that an unprivileged process can make a pipe hold.
	maxPipeBytes = 1 << 20
)

// readFrom takes output until the pipe ends or passes its read deadline, and
// reports whether other processes still hold it.
func (o *output) readFrom(pipe *os.File) (held bool) {
	buffer := make([]byte, firstBuffer)
	for {
		n, err := pipe.Read(buffer)
		o.write(buffer[:n])
		if errors.Is(err, os.ErrDeadlineExceeded) {
			break
		}
		if err != nil {
			pipe.Close()
			return false
		}
		if n == firstBuffer && len(buffer) < fullBuffer {
			buffer = make([]byte, fullBuffer)
		}
	}
	// On a busy machine the deadline can pass with the command's own last
	// words still in the pipe.
	for taken := 0; taken < maxPipeBytes; {
		n, ended := readReady(pipe, buffer)
		if ended {
			pipe.Close()
			return false
		}
		if n == 0 {
			break
		}
		o.write(buffer[:n])
		taken += n
	}
	go discard(pipe)
	return true
}

// discard keeps a pipe drained, so that its writers neither block nor die of SIGPIPE.
func discard(pipe *os.File) {
	defer pipe.Close()
	if pipe.SetReadDeadline(time.Time{}) == nil {
		_, _ = io.Copy(io.Discard, pipe)
	}
}

// The chain's errors are dropped below because a Capture has none while it is open.

func (o *output) write(p []byte) {
	o.mu.Lock()
	defer o.mu.Unlock()
	_, _ = o.cleaner.Write(p)
}

// flush passes on an unfinished line, such as a prompt.
func (o *output) flush() {
	o.mu.Lock()
	defer o.mu.Unlock()
	_ = o.cleaner.flush()
	_ = o.redactor.Flush()
}

func (o *output) close() {
	o.mu.Lock()
	defer o.mu.Unlock()
	_ = o.cleaner.Close()
	_ = o.redactor.Close()
	o.rest, o.closed = o.capture.Close(), true
}

// next previews the output since the last call.
func (o *output) next() artifacts.Preview {
	o.flush()
	o.mu.Lock()
	defer o.mu.Unlock()
	if !o.closed {
		return o.capture.Next()
	}
	preview := o.rest
	o.rest = artifacts.Preview{Total: preview.Total}
	return preview
}
