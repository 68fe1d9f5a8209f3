// Package runlog is a run's journal as entries: a [Log] writes one, and a [Reader] reads any.
package runlog

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/rssrun/rssrun/host/api"
	"github.com/rssrun/rssrun/host/internal/budget"
	"github.com/rssrun/rssrun/host/internal/state"
	"github.com/rssrun/rssrun/journal"
)

// lingerTime is how long events wait for others to share their commit.
const lingerTime = 10 * time.Millisecond

// A Log is a driver's hold on a run. Emitting an event applies it to the State at
// once. The Log gathers events into commits, and publishes each once it is durable.
// After a failed commit it writes and publishes nothing.
//
// The last event of a bridge call always shares a commit with that call's step,
// so a resume never finds a call that was carried out but not answered.
type Log struct {
	RunID string
	// State belongs to the goroutine that emits, but for its Prompt and Setup, which never change.
	State *state.State
	// OnFailure hears why the journal cannot be written.
	OnFailure func(error)
	// Now is the run's clock.
	Now func() time.Time

	account *budget.Account
	store   journal.Writer
	lease   journal.Lease
	publish func(*api.Event)

	mu        sync.Mutex
	pending   []*state.Entry
	flushable int       // how many of them the timer may commit
	due       time.Time // when it will
	armed     bool
	steps     []state.Step // waiting for an entry to ride on
	stepBytes int
	err       error
}

// New returns a log that needs a lease, from [Log.Create] or [Log.Claim].
func New(store journal.Writer, runID string, publish func(*api.Event)) *Log {
	return &Log{RunID: runID, State: state.New(), OnFailure: func(error) {}, Now: state.Now, account: budget.New(), store: store, publish: publish}
}

// Budget returns the run's account, brought up to date with the State.
func (l *Log) Budget() *budget.Account {
	l.account.Update(l.State)
	return l.account
}

// SpendFrom gives a child the account that its parent has opened for it.
func (l *Log) SpendFrom(account *budget.Account) { l.account = account }

// Emit applies an event and queues it for the journal.
func (l *Log) Emit(event api.Event) { l.Record(&state.Entry{Event: event}) }

// EmitWith is [Log.Emit] with a private part.
func (l *Log) EmitWith(event api.Event, private state.Private) {
	l.Record(&state.Entry{Event: event, Private: private})
}

// Record is [Log.Emit] for a whole entry, which it numbers and returns.
func (l *Log) Record(e *state.Entry) *state.Entry {
	l.Stamp(e)
	l.State.ApplyNew(e)
	l.add(e)
	return e
}

// Stamp makes an entry the run's next.
func (l *Log) Stamp(e *state.Entry) { e.Seq, e.RunID, e.Time = l.State.Seq+1, l.RunID, l.Now() }

func (l *Log) add(e *state.Entry) {
	l.mu.Lock()
	defer l.mu.Unlock()
	e.Steps, l.steps = l.steps, nil
	l.pending = append(l.pending, e)
}

// AddStep stores an answered request. It reports whether so much is waiting that it is time for a commit.
func (l *Log) AddStep(s state.Step) (full bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if n := len(l.pending); n > 0 {
		l.pending[n-1].Steps = append(l.pending[n-1].Steps, s)
	} else {
		l.steps = append(l.steps, s)
	}
	l.stepBytes += len(s.Reply) + 100
	return l.stepBytes > 1<<20
}

// Commit makes everything so far durable.
func (l *Log) Commit() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.write(len(l.pending), nil)
	return l.err
}

// CommitLast is [Log.Commit] for a driver's last entry. Revise may still change that entry: it is
// called within the commit, perhaps more than once, with all the signals that came before it.
func (l *Log) CommitLast(revise func(unhandled []journal.Signal)) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.write(len(l.pending), revise)
	return l.err
}

// Err is why nothing more can be written, or nil.
func (l *Log) Err() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.err
}

// CommitSoon commits in a moment, unless a commit comes first.
func (l *Log) CommitSoon() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.flushable == 0 {
		l.due = time.Now().Add(lingerTime)
	}
	if l.flushable = len(l.pending); l.flushable > 0 && !l.armed {
		l.armed = true
		time.AfterFunc(lingerTime, l.commitIfDue)
	}
}

// commitIfDue usually finds that a commit came first. Leaving the timer to run
// out costs less than stopping it and starting another twice a turn.
func (l *Log) commitIfDue() {
	l.mu.Lock()
	defer l.mu.Unlock()
	left := time.Until(l.due)
	if l.armed = l.flushable > 0 && left > 0; l.armed {
		time.AfterFunc(left, l.commitIfDue)
	} else {
		l.write(l.flushable, nil)
	}
}

func (l *Log) write(count int, revise func([]journal.Signal)) {
	entries := l.pending[:count]
	l.pending, l.flushable = append([]*state.Entry(nil), l.pending[count:]...), 0
	if count == 0 || l.err != nil {
		return
	}
	l.stepBytes = 0
	batch, err := l.batchOf(entries)
	if revise != nil {
		batch.Revise = func(unhandled []journal.Signal) (journal.Batch, error) {
			revise(unhandled)
			return l.batchOf(entries)
		}
	}
	if err == nil {
		// A cancelled run still has its ending to write.
		err = l.store.Append(context.Background(), l.lease, batch)
	}
	if err != nil {
		l.halt(err)
		return
	}
	for _, e := range entries {
		event := e.Event
		l.publish(&event)
	}
}

func (l *Log) halt(cause error) {
	if l.err == nil {
		l.err = fmt.Errorf("run %s stopped, because its journal could not be written: %w", l.RunID, cause)
		l.OnFailure(l.err)
	}
}

func (l *Log) batchOf(entries []*state.Entry) (journal.Batch, error) {
	last := entries[len(entries)-1]
	batch := journal.Batch{Records: make([]journal.Record, len(entries)), Status: statusAfter(last.Type)}
	batch.Interrupted = last.Type == api.RunSuspended && last.Error != nil && last.Error.Code == api.CodeShutdown
	batch.Wake = last.WakeAt
	for i, e := range entries {
		batch.Handled = append(batch.Handled, e.Handled...)
		var err error
		if batch.Records[i], err = e.WithoutRepeats(l.State.Prompt, l.State.Setup).Record(); err != nil {
			return journal.Batch{}, err
		}
	}
	return batch, nil
}

func statusAfter(last api.EventType) journal.Status {
	switch last {
	case api.RunQueued:
		return journal.Queued
	case api.RunSuspended:
		return journal.Suspended
	case api.RunCompleted:
		return journal.Completed
	case api.RunFailed:
		return journal.Failed
	case api.RunCancelled:
		return journal.Cancelled
	default:
		return journal.Running
	}
}
