package watch

import (
	"context"
	"encoding/json"
	"errors"
	"iter"
	"slices"
	"sync"

	"github.com/rssrun/rssrun/host/api"
	"github.com/rssrun/rssrun/host/internal/runlog"
	"github.com/rssrun/rssrun/journal"
)

// maxUnreadBytes bounds the deltas that wait for a slow follower.
const maxUnreadBytes = 1 << 20

// errUnwanted ends a follower whose caller wants no more.
var errUnwanted = errors.New("the reader has left")

// A Following says what to follow.
type Following struct {
	RunID string
	After int64
	// Local returns the run's events after a seq if this process drives it, and otherwise nil.
	Local func(after int64) iter.Seq2[api.Event, error]
	// GoesOn reports whether to wait through a suspension.
	GoesOn func(suspension *api.Event) bool
	// Closed is the error if the hub is closed first.
	Closed error
}

// A follower is one reader of a run.
type follower struct {
	Following
	hub   *Hub
	yield func(api.Event, error) bool
	seen  int64
	// nextDelta is the index of the delta that joins on to what has been yielded, or -1 if any will do.
	nextDelta int

	arrived     chan struct{}
	mu          sync.Mutex
	unread      []journal.Notice
	unreadBytes int
	told        int64 // the highest seq in any notice
}

// Follow yields a run's events as they happen, until it has come to rest. An error comes last.
func (h *Hub) Follow(ctx context.Context, what Following) iter.Seq2[api.Event, error] {
	return func(yield func(api.Event, error) bool) {
		f, id := &follower{Following: what, hub: h, yield: yield, seen: what.After, arrived: make(chan struct{}, 1)}, what.RunID
		h.change(func() { h.followers[id] = append(h.followers[id], f) })
		defer h.change(func() {
			// A copy, since a recheck may be reading the list.
			if h.followers[id] = slices.DeleteFunc(slices.Clone(h.followers[id]), func(other *follower) bool { return other == f }); len(h.followers[id]) == 0 {
				delete(h.followers, id)
			}
		})
		if err := f.follow(ctx); err != nil && !errors.Is(err, errUnwanted) {
			yield(api.Event{}, err)
		}
	}
}

// add never waits. It drops deltas rather than fall far behind, and joins the notices of commits.
func (f *follower) add(notice journal.Notice) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.unreadBytes+len(notice.Live) > maxUnreadBytes {
		notice.Live = nil
	}
	switch last := len(f.unread) - 1; {
	case notice.RunID != "" && notice.Live == nil && notice.Seq <= f.told:
		return
	case last >= 0 && f.unread[last].Live == nil && notice.Live == nil && f.unread[last].RunID == notice.RunID:
		f.unread[last] = notice
	default:
		f.unread, f.unreadBytes = append(f.unread, notice), f.unreadBytes+len(notice.Live)
	}
	f.told = max(f.told, notice.Seq)
	ring(f.arrived)
}

func (f *follower) take() (notices []journal.Notice) {
	f.mu.Lock()
	defer f.mu.Unlock()
	notices, f.unread, f.unreadBytes = f.unread, nil, 0
	return notices
}

func (f *follower) runs() runlog.Reader { return runlog.Reader{Store: f.hub.store} }

func (f *follower) follow(ctx context.Context) error {
	for {
		info, err := f.runs().Info(ctx, f.RunID)
		if err != nil {
			return err
		}
		before, events := f.seen, f.Local(f.seen)
		local := events != nil
		if !local {
			events = f.runs().Events(ctx, f.RunID, f.seen)
		}
		if _, err := f.pass(events, 0); err != nil {
			return err
		}
		if last := info.Outcome; last != nil && f.seen >= last.Seq && (last.Type.Terminal() || f.seen == last.Seq && !f.GoesOn(last)) {
			return nil
		}
		if local || f.seen > max(before, info.LastSeq) {
			continue
		}
		if err := f.relay(ctx); err != nil {
			return err
		}
	}
}

// pass yields events, up to a seq unless that is 0, and returns the type of the last.
func (f *follower) pass(events iter.Seq2[api.Event, error], upTo int64) (last api.EventType, _ error) {
	for event, err := range events {
		if err != nil {
			return last, err
		}
		if !f.yield(event, nil) {
			return last, errUnwanted
		}
		if last, f.seen = event.Type, max(f.seen, event.Seq); upTo > 0 && f.seen >= upTo {
			break
		}
	}
	return last, nil
}

// relay yields what notices tell of, until the run may have come to rest or to this process.
// It reads the journal no further than they say, so that deltas keep their places among the events.
func (f *follower) relay(ctx context.Context) error {
	f.nextDelta = -1
	for {
		select {
		case <-f.arrived:
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-f.hub.open.Done():
			return f.Closed
		}
		for _, notice := range f.take() {
			if notice.RunID == "" || f.Local(f.seen) != nil {
				return nil
			}
			if notice.Seq > f.seen {
				last, err := f.pass(f.runs().Events(ctx, f.RunID, f.seen), notice.Seq)
				if f.nextDelta = 0; err != nil || last.Terminal() || last == api.RunSuspended {
					return err
				}
			}
			if event, ok := f.deltaIn(notice); ok && !f.yield(event, nil) {
				return errUnwanted
			}
		}
	}
}

// deltaIn leaves out a delta that the journal has overtaken, and the rest of an answer that has lost a piece.
func (f *follower) deltaIn(notice journal.Notice) (api.Event, bool) {
	var d delta
	if notice.Seq != f.seen || json.Unmarshal(notice.Live, &d) != nil {
		return api.Event{}, false
	}
	joins := f.nextDelta < 0 || d.Index == f.nextDelta
	if joins {
		f.nextDelta = d.Index + 1
	}
	d.Event.Unfinished = d.Unfinished
	return d.Event, joins || d.Event.Type != api.ModelDelta
}
