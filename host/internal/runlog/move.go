package runlog

import (
	"context"

	"github.com/rssrun/rssrun/host/internal/state"
	"github.com/rssrun/rssrun/journal"
)

// Move commits a run.moved entry together with the change of program. Nothing else may be pending.
func (l *Log) Move(ctx context.Context, store journal.Mover, moved *state.Entry) error {
	l.Stamp(moved)
	batch, err := l.batchOf([]*state.Entry{moved})
	if err != nil {
		return err
	}
	batch.Status = journal.Queued
	if err := store.Move(ctx, l.lease, moved.Program, batch); err != nil {
		return err
	}
	l.State.Apply(moved)
	l.publish(new(moved.Event))
	return nil
}
