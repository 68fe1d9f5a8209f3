package journaltest

import (
	"testing"

	"github.com/rssrun/rssrun/journal"
)

func aMovedRunKeepsItsNewProgram(t *testing.T, open func() journal.Store) {
	store, ctx := open(), t.Context()
	mover, ok := store.(journal.Mover)
	if !ok {
		return // it is optional
	}
	lease, other := create(t, store, "a"), create(t, store, "b")
	expect(t, mover.Move(ctx, lease, "mended", batch(2, 2)), journal.ErrNotFound)
	expect(t, store.PutBlob(ctx, "mended", func() ([]byte, error) { return []byte("new"), nil }), nil)
	expect(t, mover.Move(ctx, lease, "mended", batch(3, 3)), journal.ErrFenced)
	expect(t, mover.Move(ctx, lease, "mended", batch(2, 2)), nil)
	expect(t, store.Append(ctx, lease, batch(3, 3)), nil)
	run, err := store.Run(ctx, "a")
	expect(t, err, nil)
	same(t, []any{run.Program, run.LastSeq}, "[mended 3]")

	expect(t, store.RemoveBlob(ctx, "mended"), nil)
	_, err = store.Blob(ctx, "digest")
	expect(t, err, nil)
	expect(t, mover.Move(ctx, other, "mended", batch(2, 2)), nil)
	_, err = store.Blob(ctx, "digest")
	expect(t, err, journal.ErrNotFound)
	expect(t, store.Remove(ctx, other), nil)
	_, err = store.Blob(ctx, "mended")
	expect(t, err, nil)
	expect(t, store.Remove(ctx, lease), nil)
	_, err = store.Blob(ctx, "mended")
	expect(t, err, journal.ErrNotFound)
}
