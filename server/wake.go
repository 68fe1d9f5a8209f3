package server

import (
	"context"
	"errors"
	"time"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/host/service"
	"github.com/rssrun/rssrun/journal"
)

// A condition is judged on a run as it stands just then.
type condition func(context.Context, host.Info) (bool, error)

// wakeTop wakes the top run, which drives its agents, if what was just sent answers it.
// A worker looks too after suspending a run, so one of them sees the other.
// It has nothing to tell the client: what it misses, a queue's sweep finds.
func (s *Server) wakeTop(ctx context.Context, info host.Info) {
	id := info.ID
	var err error
	for err == nil && info.Parent != "" {
		info, err = s.host.Info(ctx, info.Parent)
	}
	if err == nil {
		err = s.wake(ctx, info.ID, service.Of(s.host).Answered)
	}
	if err != nil && !errors.Is(err, journal.ErrEnded) {
		s.options.Logger.Warn("cannot wake a run yet", "run", id, "error", err)
	}
}

func (s *Server) wake(ctx context.Context, id string, due condition) error {
	requeued, err := requeueIf(ctx, s.host, id, due)
	if requeued {
		s.enqueue(ctx, id)
	}
	return err
}

// enqueue has nothing to tell the client: the run is stored as queued, where a queue's sweep finds it.
func (s *Server) enqueue(ctx context.Context, id string) {
	if err := s.options.Queue.Enqueue(ctx, id); err != nil {
		s.options.Logger.Warn("cannot queue a run yet", "run", id, "error", err)
	}
}

func requeueIf(ctx context.Context, h *host.Host, id string, due condition) (requeued bool, err error) {
	err = whileHeld(func() error {
		info, err := h.Info(ctx, id)
		if err != nil {
			return err
		}
		if holds, err := due(ctx, info); !holds {
			return err
		}
		err = service.Of(h).Requeue(ctx, id, "", "")
		requeued = err == nil
		return err
	})
	return requeued, err
}

// whileHeld repeats try until the run's driver has let go. It pauses, since a store's Claim need not wait.
func whileHeld(try func() error) error {
	for began := time.Now(); ; time.Sleep(50 * time.Millisecond) {
		if err := try(); !errors.Is(err, journal.ErrHeld) || time.Since(began) > driverTimeout {
			return err
		}
	}
}
