//go:build unix

package crashtest

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"

	"github.com/rssrun/rssrun/host"
)

// rewriteCount is even, so the workspace ends as the run left it.
const rewriteCount = 16

// nthRewrite takes turns between undo and redo, or for a draft between apply and undo.
func (w world) nthRewrite(n int) interruption {
	if w.Draft {
		return []interruption{apply, undo}[n%2]
	}
	return []interruption{undo, redo}[n%2]
}

func (lines tree) digest() string { return fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, lines))) }

// driveRewrites does them all, and notes what each leaves in the workspace.
func (d *driver) driveRewrites(ctx context.Context) error {
	h := d.open()
	defer h.Close()
	id := must(h.Find(ctx, "last"))
	for n := len(d.notes("rewritten")); n < rewriteCount; n++ {
		how := d.nthRewrite(n)
		announce("the start of " + string(how))
		if report, err := rewrite(ctx, h, id, how); err != nil || len(report.Conflicts)+len(report.LeftOut) > 0 {
			return errors.Join(fmt.Errorf("%s gave %+v", how, report), err)
		}
		d.note("rewritten", d.tree().digest())
	}
	return nil
}

// finishRewrites checks that each gave exactly the tree from before the run, or that with its changes.
func (w world) finishRewrites(t tester, changed tree) {
	w.live(t, life{})
	for n, got := range w.notes("rewritten") {
		want := changed
		if w.nthRewrite(n) == undo {
			want = w.before
		}
		if got != want.digest() {
			t.Fatalf("rewrite %d, %s, left another tree than\n%v\nThe last left\n%v", n, w.nthRewrite(n), want, w.tree())
		}
	}
}

// finishDraft lets a run on a draft end, and returns the draft's tree.
func (w world) finishDraft(t tester) tree {
	w.live(t, life{})
	h := w.open()
	defer h.Close()
	a, id := audit{t: t, world: w}, must(h.Find(t.Context(), "last"))
	for event, err := range h.Events(t.Context(), id, 0) {
		a.story = append(a.story, must(event, err))
	}
	a.require(a.last().Type == host.RunCompleted && slices.Equal(w.tree(), w.before), "the run must complete, and change only its draft")
	a.folder = must(h.Diff(t.Context(), id, nil)).Draft
	a.checkOrder()
	a.checkModelCalls()
	a.checkToolCalls()
	return a.tree()
}
