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
	// ErrNothingUndone is returned by [Host.Redo] when there is no undo to take back.
	ErrNothingUndone = checkpoint.ErrNothingUndone
)

// Diff says what a run and its children changed in their workspace, whether or not that
// has been undone. Unless patch is nil, it also writes a patch there that `git apply` takes.
// The patch has the files' real content, with no secret redacted. Of a run that is being
// driven, it gives the calls that have ended.
func (h *Host) Diff(ctx context.Context, id string, patch io.Writer) (Changes, error) {
	return h.engine().Diff(ctx, id, patch)
}

// Undo takes back what a run and its children changed after event seq, or all of it if seq
// is 0. What anyone else changed stays: a file that both changed is merged if that is clean,
// and is otherwise left as it is and listed in Conflicts, which is not an error. It works on a
// run that crashed, and fails with [journal.ErrHeld] while the run is being driven. If it fails
// or crashes half way, another Undo finishes it, and [Host.Redo] takes it back.
//
// To rewind both the conversation and the files, call Undo and then [Host.Fork] with the same seq.
func (h *Host) Undo(ctx context.Context, id string, seq int64) (Restored, error) {
	return h.engine().Undo(ctx, id, seq)
}

// Redo takes back a run's last [Host.Undo], with the same care for what others have changed.
func (h *Host) Redo(ctx context.Context, id string) (Restored, error) {
	return h.engine().Redo(ctx, id)
}
