package gc

import (
	"context"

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
