package server

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/rssrun/rssrun/host/service"
	"github.com/rssrun/rssrun/journal"
)

// Passes come ten times in a retention period, within these bounds.
const shortestExpiryGap, longestExpiryGap = time.Second, 10 * time.Minute

// Expire deletes the runs of this server's owners that ended more than [Options.Retention] ago, each as
// DELETE /v1/runs/{id} would. It carries on past one that it cannot delete. Any number of servers may do it at once.
// [Server.Serve] calls it regularly, so only a caller who has an [http.Server] of their own need do so.
func (s *Server) Expire(ctx context.Context) (failures error) {
	if s.options.Retention == 0 {
		return nil
	}
	before := time.Now().Add(-s.options.Retention)
	for _, who := range s.owners {
		for _, status := range []journal.Status{journal.Completed, journal.Failed, journal.Cancelled} {
			failures = errors.Join(failures, s.expire(ctx, journal.Filter{Owner: who.name, Status: status}, before))
		}
	}
	return failures
}

func (s *Server) expire(ctx context.Context, filter journal.Filter, before time.Time) (failures error) {
	runs, err := service.Of(s.host).Entries(ctx, filter)
	if runs = slices.DeleteFunc(runs, func(run journal.Run) bool { return !run.Updated.Before(before) }); len(runs) == 0 {
		return err
	}
	for _, run := range slices.Backward(runs) {
		if ctx.Err() != nil {
			break
		}
		err := s.announceNow(ctx, run)
		if err == nil { // once its run is gone, nothing would lead to the workspace again
			err = s.options.Workspaces.removeRun(context.WithoutCancel(ctx), s.host, run)
		}
		if err != nil && !errors.Is(err, journal.ErrNotFound) && !errors.Is(err, journal.ErrHeld) { // or another server has it
			failures = errors.Join(failures, fmt.Errorf("delete run %s: %w", run.ID, err))
		}
	}
	return errors.Join(err, failures, service.Of(s.host).SweepCheckpoints(filter.Owner))
}

func (s *Server) keepExpiring(ctx context.Context) {
	for s.options.Retention > 0 {
		if err := s.Expire(ctx); err != nil && ctx.Err() == nil {
			s.options.Logger.Warn("cannot free all old runs yet", "error", err)
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(min(max(s.options.Retention/10, shortestExpiryGap), longestExpiryGap)):
		}
	}
}
