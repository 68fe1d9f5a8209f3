package service

import (
	"context"
	"errors"
	"time"

	"github.com/rssrun/rssrun/journal"
)

// Due is [journal.Scheduler.Due]. It fails with [errors.ErrUnsupported] if the host's store is no Scheduler.
func (s Service) Due(ctx context.Context) (runs []journal.Run, next time.Time, err error) {
	if scheduler, ok := s.engine.Store.(journal.Scheduler); ok {
		return scheduler.Due(ctx)
	}
	return nil, next, errors.ErrUnsupported
}

// Dismiss is [journal.Scheduler.Dismiss], for a run that [Service.Answered] has found nothing
// for since seen was read. It does nothing if the host's store is no Scheduler.
func (s Service) Dismiss(ctx context.Context, seen journal.Run) error {
	if scheduler, ok := s.engine.Store.(journal.Scheduler); ok {
		return scheduler.Dismiss(ctx, seen)
	}
	return nil
}
