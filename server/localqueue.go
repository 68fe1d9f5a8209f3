package server

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/internal/waketime"
)

// A LocalQueue is the [Queue] of one process. It keeps nothing itself: the
// journal says which runs want a driver.
type LocalQueue struct {
	host        *host.Host
	concurrency int
	changed     chan struct{}
	sweeper     sweeper // belongs to Work

	mu      sync.Mutex
	owners  map[string]*ownerQueue // by name
	queued  map[string]bool        // the runs that wait
	active  map[string]bool        // the runs being driven
	starts  int
	maxRuns func(owner string) int
	alarm   time.Time // when the next sweep is due
}

// An ownerQueue is one owner's part of the queue.
type ownerQueue struct {
	waiting   []string
	driving   int
	lastStart int
}

// NewLocalQueue returns a queue that drives up to concurrency runs at once. A free
// place goes to the oldest run of the owner who has the fewest, and owners who tie take turns.
func NewLocalQueue(h *host.Host, concurrency int) *LocalQueue {
	return &LocalQueue{
		host: h, concurrency: concurrency, changed: make(chan struct{}, 1), sweeper: sweeper{host: h},
		owners: map[string]*ownerQueue{}, queued: map[string]bool{}, active: map[string]bool{},
		maxRuns: func(string) int { return 0 },
	}
}

// Enqueue implements [Queue].
func (q *LocalQueue) Enqueue(ctx context.Context, runID string) error {
	info, err := q.host.Info(ctx, runID)
	if err == nil {
		q.add(info.Owner, runID)
	}
	return err
}

// LimitRuns implements [RunLimiter].
func (q *LocalQueue) LimitRuns(usual int, byOwner map[string]int) {
	q.change(func() {
		q.maxRuns = func(owner string) int {
			if limit, own := byOwner[owner]; own {
				return limit
			}
			return usual
		}
	})
}

// Work also wakes runs when their time comes, and takes up what earlier processes have left.
// It leaves alone the runs that have no owner, such as the command line's.
func (q *LocalQueue) Work(ctx context.Context, drive func(ctx context.Context, runID string) error) error {
	if err := q.sweep(ctx); err != nil && ctx.Err() == nil {
		return err
	}
	var drives sync.WaitGroup
	defer drives.Wait()
	for ctx.Err() == nil {
		if q.untilAlarm() <= 0 {
			_ = q.sweep(ctx) // the next one tries again
		}
		if owner, id := q.take(); id != "" {
			drives.Go(func() {
				defer q.finish(owner, id)
				if drive(context.WithoutCancel(ctx), id) != nil {
					time.AfterFunc(time.Second, func() { q.add(owner, id) })
				} else if info, err := q.host.Info(ctx, id); err == nil {
					q.sweepBy(wakeTime(info))
				}
			})
			continue
		}
		select {
		case <-q.changed:
		case <-time.After(q.untilAlarm()):
		case <-ctx.Done():
		}
	}
	return nil
}

func (q *LocalQueue) sweep(ctx context.Context) error {
	q.change(func() { q.alarm = time.Time{} }) // first, to keep what a drive asks for meanwhile
	due, next, err := q.sweeper.sweep(ctx)
	for _, run := range due {
		q.add(run.Owner, run.ID)
	}
	q.sweepBy(next)
	return err
}

// sweepBy brings the next sweep forward to a time, unless that is zero.
func (q *LocalQueue) sweepBy(at time.Time) {
	q.change(func() { q.alarm = waketime.Earliest(q.alarm, at) })
}

func (q *LocalQueue) untilAlarm() time.Duration {
	q.mu.Lock()
	defer q.mu.Unlock()
	return time.Until(q.alarm)
}

func (q *LocalQueue) add(owner, id string) {
	q.change(func() {
		if q.owners[owner] == nil {
			q.owners[owner] = &ownerQueue{}
		}
		if !q.queued[id] {
			q.owners[owner].waiting, q.queued[id] = append(q.owners[owner].waiting, id), true
		}
	})
}

// take returns the next run that can be driven now, if there is one.
func (q *LocalQueue) take() (owner, id string) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.active) >= q.concurrency {
		return "", ""
	}
	byTurn := func(a, b string) int {
		first, second := q.owners[a], q.owners[b]
		return cmp.Or(first.driving-second.driving, first.lastStart-second.lastStart, cmp.Compare(a, b))
	}
	for _, owner := range slices.SortedFunc(maps.Keys(q.owners), byTurn) {
		queue := q.owners[owner]
		if limit := q.maxRuns(owner); limit > 0 && queue.driving >= limit {
			continue
		}
		if next := slices.IndexFunc(queue.waiting, func(id string) bool { return !q.active[id] }); next >= 0 {
			id := queue.waiting[next]
			q.starts++
			queue.waiting, queue.driving, queue.lastStart = slices.Delete(queue.waiting, next, next+1), queue.driving+1, q.starts
			q.active[id] = true
			delete(q.queued, id)
			return owner, id
		}
	}
	return "", ""
}

func (q *LocalQueue) finish(owner, id string) {
	q.change(func() {
		q.owners[owner].driving--
		delete(q.active, id)
	})
}

func (q *LocalQueue) change(edit func()) {
	q.mu.Lock()
	defer q.mu.Unlock()
	edit()
	select {
	case q.changed <- struct{}{}:
	default:
	}
}
