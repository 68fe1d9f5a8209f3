package engine

import (
	"context"
	"sync"
	"time"

	"github.com/rssrun/rssrun/host/api"
	"github.com/rssrun/rssrun/host/internal/state"
)

const (
	// minKeptEvents is the length below which a replay costs about as little as any wake.
	minKeptEvents = 64
	// keptPerEvent is thousands of times what an event costs to replay. So a run is replayed only after
	// a wait beside which that is nothing, and its wakes cost no more than its length, however many they are.
	keptPerEvent = 100 * time.Millisecond
	maxKeptBytes = 256 << 20
	// bytesPerEvent is a guess at what a state holds besides its threads.
	bytesPerEvent = 200
)

// keptRuns are the guests and states of long runs that wait. They are only a cache: such
// a run is suspended like any other, has no lease, and can be resumed anywhere from its journal.
type keptRuns struct {
	mu    sync.Mutex
	runs  map[string]*keptRun
	bytes int64
}

type keptRun struct {
	guest  *guest
	state  *state.State
	bytes  int64
	expiry *time.Timer
}

// put keeps a run, in place of shorter ones if there is no room, or else discards it.
func (k *keptRuns) put(id string, run *keptRun, lasting time.Duration) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.remove(id).discard()
	for k.bytes+run.bytes > maxKeptBytes {
		shortest, least := "", run.state.Seq
		for other, kept := range k.runs {
			if kept.state.Seq < least {
				shortest, least = other, kept.state.Seq
			}
		}
		if shortest == "" || run.bytes > maxKeptBytes {
			run.discard()
			return
		}
		k.remove(shortest).discard()
	}
	if k.runs == nil {
		k.runs = map[string]*keptRun{}
	}
	k.runs[id], k.bytes = run, k.bytes+run.bytes
	run.expiry = time.AfterFunc(lasting, func() {
		k.mu.Lock()
		defer k.mu.Unlock()
		if k.runs[id] == run {
			k.remove(id).discard()
		}
	})
}

// take hands a run over, or returns nil.
func (k *keptRuns) take(id string) *keptRun {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.remove(id)
}

func (k *keptRuns) remove(id string) *keptRun {
	run := k.runs[id]
	if run != nil {
		delete(k.runs, id)
		k.bytes -= run.bytes
		run.expiry.Stop()
	}
	return run
}

func (k *keptRuns) discardAll() {
	k.mu.Lock()
	defer k.mu.Unlock()
	for id := range k.runs {
		k.remove(id).discard()
	}
}

func (run *keptRun) discard() {
	if run != nil {
		run.guest.discard()
	}
}

// keepGuest sets a paused guest aside with its state, if the run's last entry is stored and it may soon go on.
// It comes before the lease is released, so that the next claim finds it.
func (r *Run) keepGuest() {
	s := r.log.State
	if r.guest == nil || r.log.Err() != nil || s.Last.Type != api.RunQueued && !s.Last.Error.IsWait() {
		return
	}
	lasting := time.Duration(s.Seq) * keptPerEvent
	if last := s.Last; last.Wait != nil && last.Wait.Code() == api.CodeTimer && last.WakeAt.Sub(last.Time) > lasting {
		return
	}
	kept := &keptRun{guest: r.guest, state: s, bytes: r.guest.memory + s.Seq*bytesPerEvent}
	for _, thread := range s.Threads {
		kept.bytes += 2 * int64(thread.Bytes) // a message also keeps its form for the wire
	}
	r.guest = nil
	r.Engine.kept.put(r.ID, kept, lasting)
}

// takeKept gives a run that has just been claimed its paused guest and its state, unless another driver has moved it on.
func (r *Run) takeKept(ctx context.Context) bool {
	kept := r.Engine.kept.take(r.ID)
	if kept == nil || !r.Engine.Runs.CatchUp(ctx, r.ID, kept.state) {
		kept.discard()
		return false
	}
	r.guest, r.log.State, r.resumedAfter = kept.guest, kept.state, kept.state.Seq
	r.inbox.Restore(kept.state)
	return true
}

func (r *Run) discardGuest() {
	r.guest.discard()
	r.guest = nil
}
