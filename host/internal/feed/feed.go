// Package feed hands a live run's events to any number of readers, and never waits for one.
package feed

import (
	"context"
	"iter"
	"sync"

	"github.com/rssrun/rssrun/host/api"
)

// length is how many recent events a live run keeps for its readers.
const length = 512

// A Feed holds the recent events of one run. The zero value is ready.
type Feed struct {
	mu      sync.Mutex
	recent  []*api.Event
	dropped int   // how many events have left recent
	gone    int64 // the seq of the last journaled one among them
	closed  bool
	changed chan struct{} // made by a reader that wants waking
}

// Publish adds an event, which must be durable if it has a Seq.
func (f *Feed) Publish(event *api.Event) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.closed {
		return
	}
	if len(f.recent) == 2*length {
		for _, old := range f.recent[:length] {
			f.gone = max(f.gone, old.Seq)
		}
		f.recent, f.dropped = append([]*api.Event(nil), f.recent[length:]...), f.dropped+length
	}
	f.recent = append(f.recent, event)
	f.wake()
}

// Close ends the readers, once they have caught up.
func (f *Feed) Close() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.closed = true
	f.wake()
}

func (f *Feed) wake() {
	if f.changed != nil {
		close(f.changed)
		f.changed = nil
	}
}

// A page is what a reader has not seen yet.
type page struct {
	gone   int64 // up to this seq, it must read the journal
	events []*api.Event
	next   int
	more   <-chan struct{} // nil once the feed is closed
}

func (f *Feed) read(position int) page {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.changed == nil && !f.closed {
		f.changed = make(chan struct{})
	}
	return page{f.gone, f.recent[max(position-f.dropped, 0):], f.dropped + len(f.recent), f.changed}
}

// Events yields the events after seq after, until the feed is closed. Those up to
// seq before, which the feed never had, and those that it has dropped come from stored.
func (f *Feed) Events(ctx context.Context, after, before int64, stored func(after int64) iter.Seq2[api.Event, error]) iter.Seq2[api.Event, error] {
	return func(yield func(api.Event, error) bool) {
		seen, passed := after, int64(0)
		behind := false // has lost some of an answer's deltas, so that the rest would not join on
		for position := 0; ; {
			page := f.read(position)
			behind = behind || position > 0 && position < page.next-len(page.events)
			page.gone = max(page.gone, before)
			if passed = max(passed, page.gone); seen < page.gone {
				for event, err := range stored(seen) {
					if !yield(event, err) || err != nil {
						return
					}
					if seen = event.Seq; seen == page.gone {
						break
					}
				}
			}
			for _, event := range page.events {
				if passed = max(passed, event.Seq); passed < after || event.Seq == after && after > 0 {
					continue
				}
				if behind = behind && event.Seq == 0; behind && event.Type == api.ModelDelta {
					continue
				}
				if seen = max(seen, event.Seq); !yield(*event, nil) {
					return
				}
			}
			if position = page.next; page.more == nil {
				return
			}
			select {
			case <-page.more:
			case <-ctx.Done():
				yield(api.Event{}, context.Cause(ctx))
				return
			}
		}
	}
}
