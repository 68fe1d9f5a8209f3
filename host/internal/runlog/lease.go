package runlog

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/rssrun/rssrun/host/internal/state"
	"github.com/rssrun/rssrun/journal"
)

// PollInterval is how often the store is asked about what another process does.
const PollInterval = 50 * time.Millisecond

// Create stores a run with its first entries, and so takes its lease. The State must
// hold all of them but the last, which is then applied and published.
func (l *Log) Create(ctx context.Context, run journal.Run, status journal.Status, entries ...*state.Entry) (err error) {
	stored := slices.Clone(entries)
	if _, canShare := l.store.(journal.Sharer); canShare && entries[0].From != "" {
		if stored[0], err = share(&run, entries[0]); err != nil {
			return err
		}
	}
	batch, err := l.batchOf(stored)
	if err != nil {
		return err
	}
	batch.Status = status
	if l.lease, err = l.store.Create(ctx, run, batch); err != nil {
		return err
	}
	for _, entry := range entries[l.State.Seq:] { // a fork's state has the rest already
		l.State.Apply(entry)
		l.publish(new(entry.Event))
	}
	return nil
}

// Claim takes the lease of a stored run.
func (l *Log) Claim(ctx context.Context) (err error) {
	l.lease, err = l.store.Claim(ctx, l.RunID)
	return err
}

// Release gives the lease back.
func (l *Log) Release() error { return l.store.Release(context.Background(), l.lease) }

// WatchLease calls [Log.CheckLease] when the lease lapses, until stop is called.
func (l *Log) WatchLease() (stop func() bool) {
	return context.AfterFunc(l.store.Tenure(l.lease), func() { _ = l.CheckLease() })
}

// CheckLease stops the run if its lease has lapsed, as it does during a long pause of the process.
func (l *Log) CheckLease() error {
	lapse := context.Cause(l.store.Tenure(l.lease))
	if lapse == nil {
		return nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.halt(lapse)
	return l.err
}

// WhileHeld tries again, at intervals, for as long as the error is [journal.ErrHeld]
// and ctx lasts. A store's Claim need not wait.
func WhileHeld(ctx context.Context, try func() error) error {
	for {
		err := try()
		if !errors.Is(err, journal.ErrHeld) {
			return err
		}
		select {
		case <-time.After(PollInterval):
		case <-ctx.Done():
			return fmt.Errorf("%w: %w", err, ctx.Err())
		}
	}
}
