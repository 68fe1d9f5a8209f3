package server

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/host/service"
	"github.com/rssrun/rssrun/internal/waketime"
	"github.com/rssrun/rssrun/journal"
)

const (
	// sweepInterval bounds how long what another process has stored goes unseen.
	sweepInterval = time.Second
	// scanInterval takes its place for a store that is no [journal.Scheduler].
	scanInterval = 30 * time.Second
	// retryInterval spaces out the drives of a run that they do not change, such as a damaged one.
	retryInterval = 30 * time.Second
	// minSweepGap lets runs that are due close together share a sweep.
	minSweepGap = 20 * time.Millisecond
)

// A sweeper finds the runs that a [LocalQueue] should drive though nobody has asked it to.
type sweeper struct {
	host  *host.Host
	found map[runVersion]time.Time // what the last sweep found due, and when each was last returned
}

// A runVersion differs whenever a drive of the run could do something new.
type runVersion struct {
	id           string
	seq, signals int64
	overdue      bool
}

// sweep returns the runs to drive, oldest first, and when to sweep again, even with an error.
func (s *sweeper) sweep(ctx context.Context) (runs []journal.Run, next time.Time, err error) {
	due, next, err := service.Of(s.host).Due(ctx)
	interval := sweepInterval
	if errors.Is(err, errors.ErrUnsupported) {
		if runs, next, err = s.scan(ctx); err == nil {
			interval = scanInterval
		}
	} else if err == nil {
		runs = s.fresh(due)
	}
	now := time.Now()
	return runs, now.Add(max(waketime.Earliest(next, now.Add(interval)).Sub(now), minSweepGap)), err
}

// fresh leaves out the runs that were returned not long ago, just as they are now.
func (s *sweeper) fresh(due []journal.Run) (runs []journal.Run) {
	now, found := time.Now(), make(map[runVersion]time.Time, len(due))
	for _, run := range due {
		version := runVersion{run.ID, run.LastSeq, run.Signals, !run.Wake.After(now)}
		if found[version] = s.found[version]; now.Sub(found[version]) > retryInterval {
			runs, found[version] = append(runs, run), now
		}
	}
	s.found = found
	return runs
}

// scan reads every unended run.
func (s *sweeper) scan(ctx context.Context) (runs []journal.Run, next time.Time, err error) {
	infos, err := s.host.List(ctx, journal.Filter{Unended: true})
	for _, info := range slices.Backward(infos) {
		if info.Owner == "" {
			continue
		}
		// One run's fault must not hold up the rest.
		if wanted, err := wantsDriver(ctx, s.host, info); wanted {
			runs = append(runs, info.Run)
		} else if err == nil {
			next = waketime.Earliest(next, wakeTime(info))
		}
	}
	return runs, next, err
}

// wakeTime is when a suspended run goes on by itself, or zero.
func wakeTime(info host.Info) time.Time {
	if info.Outcome == nil {
		return time.Time{}
	}
	return info.Outcome.WakeAt
}
