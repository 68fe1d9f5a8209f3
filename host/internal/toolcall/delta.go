package toolcall

import (
	"bytes"
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/rssrun/rssrun/host/api"
	"github.com/rssrun/rssrun/host/internal/state"
	"github.com/rssrun/rssrun/tool"
	"github.com/rssrun/rssrun/tool/command"
)

const (
	deltaInterval = 50 * time.Millisecond
	// deltaRate is in bytes a second. It is more than a person reads, and a fleet sends each delta to every node.
	deltaRate          = 16 << 10
	maxDeltaBytes      = 8 << 10
	maxUnfinishedBytes = 1 << 10
)

// runShowingOutput is runAction, with a tool.delta now and then for what a command has written.
func (r *Runner) runShowingOutput(ctx context.Context, c *state.Call, action *tool.Action) tool.Result {
	if r.ShowDelta == nil || r.onlyReads(c) {
		return r.runAction(ctx, action)
	}
	hide := r.hider(c)
	var lines latestLines
	wholeOnly := len(r.Log.State.PromptSecrets) > 0 // hide knows no half of a secret
	shown := ""
	show := func(final bool) (pause time.Duration) {
		text, unfinished := lines.take(final), ""
		if !final && !wholeOnly {
			unfinished = r.Redactor.String(lines.peek())
			unfinished = strings.ToValidUTF8(unfinished[max(len(unfinished)-maxUnfinishedBytes, 0):], "")
		}
		if text != "" || unfinished != shown {
			delta := c.Event(api.ToolDelta)
			delta.Unfinished, shown = unfinished, unfinished
			delta.RunID, delta.Time, delta.Text = r.Log.RunID, state.Now(), r.Redactor.String(hide(state.ValidText(text)))
			r.ShowDelta(&delta)
		}
		return max(deltaInterval, time.Duration(len(text))*time.Second/deltaRate)
	}
	done := make(chan struct{})
	var showing sync.WaitGroup
	showing.Go(func() {
		for pause := deltaInterval; ; {
			select {
			case <-time.After(pause):
				pause = show(false)
			case <-done:
				show(true)
				return
			}
		}
	})
	defer showing.Wait()
	defer close(done)
	return r.runAction(command.WithWatcher(ctx, &lines), action)
}

// latestLines keeps the end of a stream. It gives and drops only whole lines, so that no secret is cut in two.
type latestLines struct {
	mu      sync.Mutex
	text    []byte
	skipped int  // bytes that were dropped since the last take
	cut     bool // text begins in the middle of a line

	unfinished func() string
}

func (l *latestLines) Follow(unfinished func() string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.unfinished = unfinished
}

// peek returns what follows the lines that were taken, as it stands now.
func (l *latestLines) peek() string {
	l.mu.Lock()
	start, unfinished := string(l.text), l.unfinished
	l.mu.Unlock() // Write is called under the lock that unfinished takes
	if unfinished == nil {
		return start
	}
	return start + unfinished()
}

func (l *latestLines) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.text = append(l.text, p...); len(l.text) > 2*maxDeltaBytes { // trimming seldom keeps small writes cheap
		l.drop(len(l.text) - maxDeltaBytes)
	}
	return len(p), nil
}

func (l *latestLines) drop(n int) {
	if n > 0 {
		l.skipped, l.cut = l.skipped+n, l.text[n-1] != '\n'
		l.text = append(l.text[:0], l.text[n:]...)
	}
}

// take returns the lines since the last take, with an unfinished one only if it is final.
func (l *latestLines) take(final bool) (text string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.drop(len(l.text) - maxDeltaBytes); l.cut {
		_, rest, _ := bytes.Cut(l.text, []byte("\n"))
		l.drop(len(l.text) - len(rest))
	}
	end := len(l.text)
	if !final {
		end = bytes.LastIndexByte(l.text, '\n') + 1
	}
	if l.skipped > 0 && (end > 0 || final) {
		text, l.skipped = fmt.Sprintf("[%d bytes skipped]\n", l.skipped), 0
	}
	text += string(l.text[:end])
	l.text = append(l.text[:0], l.text[end:]...)
	return text
}
