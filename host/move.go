package host

import (
	"context"

	"github.com/rssrun/rssrun/programcache"
)

// Move gives a run that crashed or is suspended another program, such as a mended one, and leaves
// it queued for [Host.Resume]. The program must repeat every request in the journal, and the one
// that was under way. If it does not, the error is a [*Divergence], and nothing has changed.
// Requests that differ only in the order of fields or in spacing are the same.
//
// From then on, resumes, replays, forks and exports of the run use that program, and the old
// one is no longer kept for it. Agents that have started keep theirs. A move to the run's own program does nothing.
//
// Move fails with [journal.ErrHeld] while the run is being driven, with [journal.ErrEnded]
// if it has ended, and with [errors.ErrUnsupported] if the store is not a [journal.Mover].
func (h *Host) Move(ctx context.Context, id string, program *programcache.Program) error {
	return h.engine().Move(ctx, id, program)
}
