package host

import (
	"context"
	"io"

	"github.com/rssrun/rssrun/host/internal/bridge"
	"github.com/rssrun/rssrun/host/internal/engine"
	"github.com/rssrun/rssrun/host/internal/replay"
	"github.com/rssrun/rssrun/programcache"
)

// A Recording is a run's journal and program: all that [Host.Replay] needs.
type Recording struct{ recording *replay.Recording }

func asRecording(recording *replay.Recording, err error) (*Recording, error) {
	if err != nil {
		return nil, err
	}
	return &Recording{recording}, nil
}

// Recording reads a run as it stands, ended or not.
func (h *Host) Recording(ctx context.Context, id string) (*Recording, error) {
	return asRecording(replay.Record(ctx, h.engine().Runs, h.engine().Store, h.engine().Artifacts, id))
}

// ReadRecording reads a file that [Recording.Export] wrote, in this release or an earlier
// one. It fails with [journal.ErrDamaged] if the file's parts are altered or missing.
func ReadRecording(path string) (*Recording, error) { return asRecording(replay.ReadRecording(path)) }

// RunID returns the id of the run that was recorded.
func (r *Recording) RunID() string { return r.recording.RunID() }

// Export writes the recording as one zip file, for [ReadRecording] on any
// machine. It holds the whole conversation with its images and PDFs, but no other artifacts
// and no keys. Those are read as it writes, so call it before the host is closed.
func (r *Recording) Export(w io.Writer) error { return r.recording.Export(w) }

// Replay runs a loop against a recording, with no model, workspace or effect,
// and returns the number of steps. The loop is the run's own unless program is
// set. If it behaves differently, the error is a [*Divergence]. Requests that
// differ only in the order of fields or in spacing are the same.
func (h *Host) Replay(ctx context.Context, recording *Recording, program *programcache.Program) (steps int, err error) {
	e := h.engine()
	return engine.WhileOpen(e, func() (int, error) { return recording.recording.Replay(ctx, e.Programs, program, bridge.View) })
}
