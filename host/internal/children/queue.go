package children

import (
	"context"
	"sync"
)

// maxRunning is how many of a run's children work at once.
const maxRunning = 16

// A queue starts children in order as places come free, whatever their parent is doing.
type queue struct {
	mu      sync.Mutex
	running int
	waiting []*handle

	closed context.Context // its cause is how the children are to stop
	cancel context.CancelCauseFunc
}

// enqueue starts a child before it returns if there is a place, so that a draft is of the workspace as it is at the spawn.
func (s *Supervisor) enqueue(ctx context.Context, h *handle) {
	q := &s.queue
	if q.closed == nil {
		q.closed, q.cancel = context.WithCancelCause(context.Background())
	}
	if !q.admit(h) {
		return
	}
	run := s.startOrResume(ctx, h)
	go func() {
		for q.follow(h, run); ; q.follow(h, run) {
			if h, run = q.next(), nil; h == nil {
				return
			}
			if q.closed.Err() == nil {
				run = s.startOrResume(ctx, h)
			}
		}
	}()
}

// admit gives a child a place, or else puts it in line.
func (q *queue) admit(h *handle) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.running == maxRunning {
		q.waiting = append(q.waiting, h)
		return false
	}
	q.running++
	return true
}

// next hands a place on to the first in line, or gives it up and returns nil.
func (q *queue) next() (h *handle) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.waiting) == 0 {
		q.running--
		return nil
	}
	h, q.waiting = q.waiting[0], q.waiting[1:]
	return h
}

// follow returns once a child, if it is at work, has ended or is suspended.
func (q *queue) follow(h *handle, run Run) {
	defer close(h.done)
	if run == nil {
		return
	}
	select {
	case <-run.Done():
	case <-q.closed.Done():
		run.Cancel(context.Cause(q.closed))
	}
	h.last, h.err = run.Wait()
}

// close stops the children that are at work, and starts no more.
func (q *queue) close(cause error) {
	if q.cancel != nil {
		q.cancel(cause)
	}
}
