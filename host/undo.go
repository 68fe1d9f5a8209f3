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

// An UndoOption adjusts [Host.Undo].
type UndoOption func(*undoOptions)

type undoOptions struct{ user checkpoint.UserEdits }

// WithUserEdits says that the user made the uncertain changes to these files or folders, which are absolute or
// relative to the workspace. Those changes stay, and are listed in Spared. What write_file and patch did
// there is taken back all the same. The undo fails, with nothing changed, if a path has had no uncertain change.
func WithUserEdits(paths ...string) UndoOption {
	return func(o *undoOptions) { o.user.Paths = append(o.user.Paths, paths...) }
}

// WithEditsQuestion lets a person say which of the uncertain paths they changed, before any is written. The answer
// counts as for [WithUserEdits], and an error calls the undo off. Ask is called only if something changed during
// a command or process that ran for two seconds or more, or that a crash cut off.
func WithEditsQuestion(ask func(ctx context.Context, uncertain []string) (edited []string, err error)) UndoOption {
	return func(o *undoOptions) { o.user.Ask = ask }
}

// Undo takes back what a run and its children changed after event seq, or all of it if seq
// is 0. What anyone else changed stays: a file that both changed is merged if that is clean,
// and is otherwise left as it is and listed in Conflicts, which is not an error. It works on a
// run that crashed, and fails with [journal.ErrHeld] while the run is being driven. If it fails
// or crashes half way, another Undo finishes it, and [Host.Redo] takes it back.
//
// A change that someone made while one of the run's commands was alive cannot be told from the command's.
// So all such changes are uncertain: they are taken back and listed in Uncertain, unless an option spares them.
//
// For a run with a draft, it works in the draft. But if that has been applied since the
// run began, and seq is 0, it takes the apply back and leaves the draft as it is.
//
// To rewind both the conversation and the files, call Undo and then [Host.Fork] with the same seq.
func (h *Host) Undo(ctx context.Context, id string, seq int64, options ...UndoOption) (Restored, error) {
	var settled undoOptions
	for _, apply := range options {
		apply(&settled)
	}
	return h.engine().Undo(ctx, id, seq, settled.user)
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
