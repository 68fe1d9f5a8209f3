// Package watch tells a host what other processes do: it brings signals to the runs that
// the host drives, and the events of any run to its followers. While nothing happens, its cost
// does not grow with their number.
package watch

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/rssrun/rssrun/host/internal/inbox"
	"github.com/rssrun/rssrun/host/internal/runlog"
	"github.com/rssrun/rssrun/journal"
)

// retryInterval spaces out the looks at a store that fails.
const retryInterval = 250 * time.Millisecond

// A Hub watches one store, while it has an inbox or a follower. It is safe for concurrent use.
type Hub struct {
	store   journal.Store
	watcher journal.Watcher
	wake    chan struct{}
	open    context.Context
	close   context.CancelFunc
	working sync.WaitGroup

	mu        sync.Mutex
	active    bool
	inboxes   map[string]*inbox.Inbox
	followers map[string][]*follower
	signalled map[string]*inbox.Inbox // those that may have something to fetch
	stale     bool                    // any run may have changed
}

// New returns a hub, which must be closed before its store is.
func New(store journal.Store) *Hub {
	h := &Hub{
		store: store, watcher: poller{store}, wake: make(chan struct{}, 1),
		inboxes: map[string]*inbox.Inbox{}, followers: map[string][]*follower{}, signalled: map[string]*inbox.Inbox{},
	}
	if watcher, ok := store.(journal.Watcher); ok {
		h.watcher = watcher
	}
	h.open, h.close = context.WithCancel(context.Background())
	return h
}

// Close ends the followers with an error.
func (h *Hub) Close() {
	h.mu.Lock()
	h.close()
	h.mu.Unlock()
	h.working.Wait()
}

// AddInbox has a run's signals delivered, those that it has already too.
func (h *Hub) AddInbox(runID string, box *inbox.Inbox) {
	h.change(func() { h.inboxes[runID], h.signalled[runID] = box, box })
}

// RemoveInbox undoes AddInbox, unless the run has been given another inbox since.
func (h *Hub) RemoveInbox(runID string, box *inbox.Inbox) {
	h.change(func() {
		if h.inboxes[runID] == box {
			delete(h.inboxes, runID)
		}
	})
}

// Signalled tells a run's driver of a signal that has been stored.
func (h *Hub) Signalled(runID string) {
	if notifier, ok := h.store.(journal.Notifier); ok {
		notifier.Notify(journal.Notice{RunID: runID, Signal: true})
	}
}

func (h *Hub) change(edit func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if edit(); !h.active && h.wanted() {
		h.active = true
		stop := h.watcher.Watch(h.hear) // before the caller reads the store
		h.working.Go(func() {
			defer stop()
			h.work()
		})
	}
	ring(h.wake)
}

func (h *Hub) wanted() bool { return len(h.inboxes)+len(h.followers) > 0 && h.open.Err() == nil }

func ring(bell chan struct{}) {
	select {
	case bell <- struct{}{}:
	default:
	}
}

func (h *Hub) hear(notice journal.Notice) {
	h.mu.Lock()
	defer h.mu.Unlock()
	switch id := notice.RunID; {
	case id == "":
		h.stale = true
		ring(h.wake)
	case !notice.Signal:
		for _, f := range h.followers[id] {
			f.add(notice)
		}
	case h.inboxes[id] != nil:
		h.signalled[id] = h.inboxes[id]
		ring(h.wake)
	}
}

func (h *Hub) work() {
	for {
		select {
		case <-h.wake:
		case <-h.open.Done():
		}
		inboxes, followed, active := h.takeWork()
		if !active {
			return
		}
		if errors.Join(h.deliver(inboxes), h.recheck(followed)) != nil {
			select {
			case <-time.After(retryInterval):
			case <-h.open.Done():
			}
			h.hear(journal.Notice{})
		}
	}
}

// takeWork returns what to ask the store about.
func (h *Hub) takeWork() (inboxes map[string]*inbox.Inbox, followed map[string][]*follower, active bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if inboxes = h.signalled; h.stale {
		inboxes, followed = maps.Clone(h.inboxes), maps.Clone(h.followers)
	}
	h.signalled, h.stale, h.active = map[string]*inbox.Inbox{}, false, h.wanted()
	return inboxes, followed, h.active
}

func (h *Hub) deliver(inboxes map[string]*inbox.Inbox) error {
	if len(inboxes) == 0 {
		return nil
	}
	return inbox.Deliver(h.store, inboxes)
}

// recheck makes up for lost notices, with one query for all followers.
func (h *Hub) recheck(followed map[string][]*follower) error {
	if len(followed) == 0 {
		return nil
	}
	seqs, err := h.watcher.LastSeqs(h.open, slices.Collect(maps.Keys(followed))...)
	for id, followers := range followed {
		for _, f := range followers {
			if seq, found := seqs[id]; found {
				f.add(journal.Notice{RunID: id, Seq: seq})
			} else {
				f.add(journal.Notice{}) // it finds out for itself what is wrong
			}
		}
	}
	return err
}

// A poller makes a [journal.Watcher] of any store.
type poller struct{ store journal.Reader }

func (poller) Watch(hear func(journal.Notice)) (stop func()) {
	ctx, stop := context.WithCancel(context.Background())
	go func() {
		for tick := time.Tick(runlog.PollInterval); ; {
			select {
			case <-ctx.Done():
				return
			case <-tick:
				hear(journal.Notice{})
			}
		}
	}()
	return stop
}

func (p poller) LastSeqs(ctx context.Context, runIDs ...string) (map[string]int64, error) {
	seqs := map[string]int64{}
	for _, id := range runIDs {
		if run, err := p.store.Run(ctx, id); err == nil {
			seqs[id] = run.LastSeq
		} else if !errors.Is(err, journal.ErrNotFound) {
			return seqs, err
		}
	}
	return seqs, nil
}
