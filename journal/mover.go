package journal

import "context"

// A Mover is a [Store] whose runs can be given another program. It is optional: on any other
// store, a run keeps the program that it started with. Package journaltest checks it where it is there.
type Mover interface {
	// Move is [Writer.Append], and in the same commit makes a blob the run's Program. It fails with
	// ErrNotFound, and stores nothing, if there is no such blob. The run no longer refers to its old one.
	Move(ctx context.Context, lease Lease, program string, batch Batch) error
}
