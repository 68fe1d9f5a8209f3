package host

import (
	"context"
	"io"

	"github.com/rssrun/rssrun/host/internal/checkpoint"
	"github.com/rssrun/rssrun/host/internal/engine"
)

var (
	// ErrNoCheckpoints is returned for a run that may have changed files, but whose
	// checkpoints were off, have been freed to make room, or are on another machine.
	ErrNoCheckpoints = engine.ErrNoCheckpoints
	// ErrNoDraft is returned by [Host.Apply] for a run that worked in the workspace itself.
	ErrNoDraft = engine.ErrNoDraft
	// ErrNothingUndone is returned by [Host.Redo] when there is no undo to take back.
	ErrNothingUndone = checkpoint.ErrNothingUndone
)

// Diff says what a run and its children changed in their workspace, whether or not that
// has been undone. Unless patch is nil, it also writes a patch there that `git apply` takes.
// The patch has the files' real content, with no secret redacted. Of a run that is being
// driven, it gives the calls that have ended. Of a run with a draft, it gives the draft's changes.
func (h *Host) Diff(ctx context.Context, id string, patch io.Writer) (Changes, error) {
	return h.engine().Diff(ctx, id, patch)
}

// Undo takes back what a run and its children changed after event seq, or all of it if seq
// is 0. What anyone else changed stays: a file that both changed is merged if that is clean,
// and is otherwise left as it is and listed in Conflicts, which is not an error. It works on a
// run that crashed, and fails with [journal.ErrHeld] while the run is being driven. If it fails
// or crashes half way, another Undo finishes it, and [Host.Redo] takes it back.
//
// For a run with a draft, it works in the draft. But if that has been applied since the
// run began, and seq is 0, it takes the apply back and leaves the draft as it is.
//
// To rewind both the conversation and the files, call Undo and then [Host.Fork] with the same seq.
func (h *Host) Undo(ctx context.Context, id string, seq int64) (Restored, error) {
	return h.engine().Undo(ctx, id, seq)
}

// Redo takes back a run's last [Host.Undo], with the same care for what others have changed.
func (h *Host) Redo(ctx context.Context, id string) (Restored, error) {
	return h.engine().Redo(ctx, id)
}

// Apply brings the changes of a run's draft into the workspace that it is a copy of: see
// [api.Settings.Draft]. A file that has changed there too is merged if that is clean. Otherwise
// it is listed in Conflicts, which is not an error, and nothing at all changes. Git's own state
// is never brought in, so the draft's commits arrive as uncommitted changes.
//
// A change is applied once: a second Apply brings only what is new in the draft. [Host.Undo]
// takes an Apply back. If one crashes half way, another finishes it, and Undo takes it back.
// It fails with [ErrNoDraft], or with [journal.ErrHeld] while a run is at work in the draft.
func (h *Host) Apply(ctx context.Context, id string) (Applied, error) {
	return h.engine().Apply(ctx, id)
}
