package journal

import "context"

// A Sharer is a [Store] that keeps once what the runs of a conversation have in common. It is optional:
// on any other store, each run's first record holds all of the conversation before it.
//
// Its Create stores the run's NewPieces, unless it has them, in the same commit as the run. That fails with
// ErrNotFound, and stores nothing, if one of the run's Pieces or a new piece's Base is missing. A piece lasts as long as
// a run or another piece refers to it, and goes in the same commit as the last that does.
type Sharer interface {
	// Pieces returns the piece with a digest and all of its bases, the
	// first base first. It fails with ErrNotFound if there is no such piece.
	Pieces(ctx context.Context, digest string) ([]Piece, error)
}

// A Piece is one link of a chain of data that runs share. It never changes.
type Piece struct {
	Digest string // stands for the other fields
	Base   string // the digest of the piece that it follows, if any
	Data   []byte
	// Needs lists runs that are [Collector.Needed] while the piece is kept. Only Create looks at it.
	Needs []string
}
