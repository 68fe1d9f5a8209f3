//go:build unix

package crashtest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/journal"
	"github.com/rssrun/rssrun/provider"
)

func promptID(n int) string { return fmt.Sprint("prompt-", n) }

// said is the text of a conversation's message, counted from 0. It is long enough to be stored by reference.
func said(index int) string { return strings.Repeat(fmt.Sprint("message ", index, ". "), 40) }

// driveConversation continues each run with the next. It removes and collects the runs
// before, so that the history lives only in the pieces that they shared.
func (d *driver) driveConversation(ctx context.Context) error {
	h := d.open()
	defer h.Close()
	program := must(h.Load(ctx, shared("loop.wasm")))
	for n := len(d.notes("prompted")); n < d.Prompts; n++ {
		task := host.Task{ID: promptID(n), Program: program, Prompt: said(2 * n), Provider: d, Settings: host.Settings{Model: "m"}}
		if n > 0 {
			task.Continue = promptID(n - 1)
		}
		if last, err := d.follow(ctx, must(h.StartOrResume(ctx, task))); err != nil || last.Text != said(2*n+1) {
			return errors.Join(fmt.Errorf("prompt %d ended with %+v", n, last), err)
		}
		if n > 0 {
			announce("removal")
			if err := h.Remove(ctx, task.Continue); err != nil && !errors.Is(err, journal.ErrNotFound) {
				return err
			}
			must(h.GC(ctx, host.GCOptions{}))
		}
		d.note("prompted", n)
		announce("next prompt")
	}
	return nil
}

func (d *driver) answerConversation(request *provider.Request) *provider.Response {
	d.note("asked", len(request.Messages))
	for i, message := range request.Messages {
		if message.Text() != said(i) {
			d.note("malformed", i)
		}
	}
	return &provider.Response{Message: provider.NewText(provider.Assistant, said(len(request.Messages))), StopReason: provider.StopEnd}
}

func (w world) finishConversation(t tester) {
	w.live(t, life{})
	h := w.open()
	defer h.Close()
	a, id := audit{t: t, world: w}, promptID(w.Prompts-1)
	for event, err := range h.Events(t.Context(), id, 0) {
		a.story = append(a.story, must(event, err))
	}
	a.require(a.last().Text == said(2*w.Prompts-1) && len(a.of(host.ModelCompleted)) == 1, "the last prompt needs its one answer")
	a.require(w.notes("malformed") == nil, "the model got wrong messages at %v", w.notes("malformed"))
	a.require(len(slices.Compact(w.notes("asked"))) == w.Prompts, "the model was asked with histories of %v messages", w.notes("asked"))
	a.require(len(must(h.Runs(t.Context(), 0))) == 1, "a removed run is left")
	_, err := replayer.Replay(t.Context(), must(h.Recording(t.Context(), id)), nil)
	a.require(err == nil, "the run does not replay: %v", err)
}
