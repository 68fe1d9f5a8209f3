package server

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/rssrun/rssrun/journal"
)

// The kinds of [journal.Item].
const (
	subscriptionKind = "subscription"
	deliveryKind     = "delivery"
	scheduleKind     = "schedule"
)

const (
	// claimTerm is how long a server has an item to itself. After a crash or an error, the item is then due again.
	claimTerm = 30 * time.Second
	// laneWidth is how many items of one lane a server attends to at once.
	laneWidth = 4
	// maxSending bounds the deliveries of one owner that a server has under way, over all lanes.
	maxSending = 256
)

// Dispatch delivers webhooks and fires schedules until ctx ends. [Server.Serve] calls it, so it is for a
// caller who has an [http.Server] of their own. Any number of servers may do so on one store.
func (s *Server) Dispatch(ctx context.Context) {
	if s.agenda == nil {
		return
	}
	var attending sync.WaitGroup
	defer attending.Wait()
	lanes, finished := &lanes{busy: map[lane]int{}}, make(chan struct{}, 1)
	for {
		due, _ := s.agenda.DueItems(ctx, s.now(), laneWidth) // the next look tries again, and /readyz tells of a store that is away
		for _, item := range due {
			if who := s.ownerNamed(item.Owner); who != nil && lanes.enter(item) {
				attending.Go(func() {
					err := s.attend(ctx, who, item)
					lanes.leave(item)
					if err != nil && ctx.Err() == nil {
						s.options.Logger.Warn("cannot attend to a "+item.Kind+" yet", "owner", item.Owner, "id", item.ID, "error", err)
						return
					}
					select {
					case finished <- struct{}{}:
					default:
					}
				})
			}
		}
		select {
		case <-ctx.Done():
			return
		case <-finished:
			time.Sleep(minSweepGap)
		case <-time.After(sweepInterval):
		}
	}
}

// attend claims an item that is due, and does its work. Each kind's can be done twice with no harm.
func (s *Server) attend(ctx context.Context, who *owner, item journal.Item) (err error) {
	item.Due = s.now().Add(claimTerm)
	if item.Version, err = s.agenda.PutItem(ctx, item); err == nil {
		switch item.Kind {
		case subscriptionKind:
			err = s.announce(ctx, item)
		case deliveryKind:
			err = s.attempt(ctx, item)
		case scheduleKind:
			err = s.fire(ctx, who, item)
		}
	}
	if errors.Is(err, journal.ErrChanged) { // whoever changed it has also said when it is due
		return nil
	}
	return err
}

func (s *Server) ownerNamed(name string) *owner {
	for _, who := range s.owners {
		if who.name == name {
			return who
		}
	}
	return nil
}

// putItem stores an item with a value as its body.
func (s *Server) putItem(ctx context.Context, item journal.Item, body any) (err error) {
	if item.Body, err = json.Marshal(body); err == nil {
		_, err = s.agenda.PutItem(ctx, item)
	}
	return err
}

func bodyOf[T any](item journal.Item) (body T, err error) {
	if err := json.Unmarshal(item.Body, &body); err != nil {
		return body, fmt.Errorf("read %s %s: %w", item.Kind, item.ID, err)
	}
	return body, nil
}

// A lane with no name stands for all of an owner's items of a kind.
type lane struct{ owner, kind, name string }

// lanes count the items under way, so that those which are slow hold up only their own lane.
type lanes struct {
	mu   sync.Mutex
	busy map[lane]int
}

func lanesOf(item journal.Item) (own, all lane) {
	return lane{item.Owner, item.Kind, item.Lane}, lane{owner: item.Owner, kind: item.Kind}
}

func (l *lanes) enter(item journal.Item) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	own, all := lanesOf(item)
	if l.busy[own] >= laneWidth || l.busy[all] >= maxSending {
		return false
	}
	l.busy[own]++
	l.busy[all]++
	return true
}

func (l *lanes) leave(item journal.Item) {
	l.mu.Lock()
	defer l.mu.Unlock()
	own, all := lanesOf(item)
	l.busy[all]--
	if l.busy[own]--; l.busy[own] == 0 {
		delete(l.busy, own)
	}
}
