package children

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/rssrun/rssrun/host/api"
	"github.com/rssrun/rssrun/host/internal/fault"
	"github.com/rssrun/rssrun/host/internal/state"
)

// tendInterval is how often a parent that waits asks the store about its suspended children.
const tendInterval = 250 * time.Millisecond

// Tend is for a parent that waits. It resumes each suspended child whose time or message has
// come. Busy says that a child is at work or soon will be, so the parent must not suspend yet.
func (s *Supervisor) Tend(ctx context.Context) (busy bool, err error) {
	if err := s.StartOpen(ctx); err != nil {
		return false, err
	}
	var resting []*state.Child
	for _, c := range s.Log.State.OpenChildren() {
		if h := s.handles[c.Name]; !h.atRest() {
			busy = true
		} else {
			resting, busy = append(resting, c), busy || s.isDueSoon(h.last)
		}
	}
	if busy && time.Since(s.tended) < tendInterval {
		return true, nil
	}
	s.tended = time.Now()
	var failure error
	for _, c := range resting {
		answered, err := s.isAnswered(ctx, c)
		if err != nil {
			failure = fault.Suspend(fault.New(api.CodeInternal, "agent %s: %v", c.Name, err))
		} else if answered {
			s.handles[c.Name], busy = s.newHandle(c), true
			s.enqueue(context.WithoutCancel(ctx), s.handles[c.Name])
		}
	}
	if busy {
		return true, nil
	}
	return false, cmp.Or(context.Cause(ctx), failure)
}

// atRest reports whether the child has ended or is suspended, after which the handle's fields may be read.
func (h *handle) atRest() bool {
	select {
	case <-h.done:
		return true
	default:
		return false
	}
}

func (s *Supervisor) isDueSoon(last api.Event) bool {
	return last.Wait != nil && !last.Wait.Until.IsZero() && last.Wait.Until.Sub(s.Log.Now()) <= s.SuspendAfter
}

// isAnswered reports whether a child that is at rest has something to go on with.
func (s *Supervisor) isAnswered(ctx context.Context, c *state.Child) (bool, error) {
	h := s.handles[c.Name]
	if h.err != nil && !s.neverStarted(c) {
		return false, h.err
	}
	if h.last.Type != api.RunSuspended {
		return false, nil
	}
	info, err := s.Runs.Info(ctx, h.child.ID)
	if err != nil || info.Status.Ended() { // someone has stopped it
		return err == nil, err
	}
	return s.Answered(ctx, info)
}

// staysAsleep reports whether a stored child would only be suspended again, for its signal or its timer.
func (s *Supervisor) staysAsleep(ctx context.Context, info api.Info) bool {
	if last := info.Outcome; last == nil || last.Wait == nil || last.Wait.Input {
		return false
	}
	answered, err := s.Answered(ctx, info)
	return !answered && err == nil
}

// mostPressing picks the suspended child for its parent to tell of: one that something
// went wrong for, then one that needs a person, and then the one that is due first.
func (s *Supervisor) mostPressing(suspended []*state.Child) *state.Child {
	order := []string{api.CodeApproval, api.CodeInput, api.CodeSignal, api.CodeTimer}
	return slices.MinFunc(suspended, func(a, b *state.Child) int {
		first, second := s.handles[a.Name].last, s.handles[b.Name].last
		return cmp.Or(slices.Index(order, first.Error.Code)-slices.Index(order, second.Error.Code), compareWakes(first.WakeAt, second.WakeAt))
	})
}

// WakeAt returns the earliest wake time of the run's children, once all are at rest. Zero is never.
func (s *Supervisor) WakeAt() (earliest time.Time) {
	for _, h := range s.handles {
		if h.atRest() && compareWakes(h.last.WakeAt, earliest) < 0 {
			earliest = h.last.WakeAt
		}
	}
	return earliest
}

// compareWakes puts the zero time, which is never, last.
func compareWakes(a, b time.Time) int {
	if a.IsZero() || b.IsZero() {
		return b.Compare(a)
	}
	return a.Compare(b)
}
