package gc

import (
	"context"
	"maps"

	"github.com/rssrun/rssrun/journal"
)

// pieceShare returns the share of a piece, which uses that of its base. It is nil if the piece cannot be read.
func (c *collector) pieceShare(ctx context.Context, digest string) *share {
	const prefix = "piece " // which no run's id has
	if sharer, ok := c.stores.Store.(journal.Sharer); ok && c.shares[prefix+digest] == nil {
		pieces, _ := sharer.Pieces(ctx, digest)
		for _, piece := range pieces {
			if c.shares[prefix+piece.Digest] != nil {
				continue
			}
			added := &share{bytes: int64(len(piece.Data)), base: c.shares[prefix+piece.Base]}
			if added.base != nil {
				added.base.users++
			}
			c.shares[prefix+piece.Digest] = added
			c.report.KeptBytes += added.bytes
		}
	}
	return c.shares[prefix+digest]
}

// release drops one user, and returns the bytes that go with it.
func (s *share) release() (freed int64) {
	for ; s != nil; s = s.base {
		if s.users--; s.users > 0 {
			break
		}
		freed += s.bytes
	}
	return freed
}

// A link is what a [Meter] remembers of a piece.
type link struct {
	base  string
	bytes int64
}

// weighPieces returns the bytes of the pieces that the runs refer to, with their bases, each counted once.
func (m *Meter) weighPieces(ctx context.Context, runs []journal.Run) (total int64) {
	sharer, ok := m.Stores.Store.(journal.Sharer)
	if !ok {
		return 0
	}
	known, counted := map[string]link{}, map[string]link{}
	maps.Copy(known, m.links)
	for _, run := range runs { // newest first, so one read serves a whole conversation
		for _, digest := range m.runs[run.ID].pieces {
			if known[digest].bytes == 0 {
				pieces, _ := sharer.Pieces(ctx, digest)
				for _, piece := range pieces {
					known[piece.Digest] = link{piece.Base, int64(len(piece.Data))}
				}
			}
			for ; known[digest].bytes > 0 && counted[digest].bytes == 0; digest = known[digest].base {
				counted[digest], total = known[digest], total+known[digest].bytes
			}
		}
	}
	m.links = counted
	return total
}
