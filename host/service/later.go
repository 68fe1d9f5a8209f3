package service

import (
	"context"
	"time"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/host/internal/engine"
	"github.com/rssrun/rssrun/journal"
)

// SubmitAt is [Service.Submit] for a run that is suspended with [host.CodeScheduled]
// until start, from when its deadline counts. A start that has passed, or is zero, is now.
func (s Service) SubmitAt(ctx context.Context, task host.Task, start time.Time) (id string, err error) {
	return s.engine.Submit(ctx, engine.Task(task), start)
}

// Unstarted counts an owner's runs that wait for their start time.
func (s Service) Unstarted(ctx context.Context, owner string) (count int, err error) {
	runs, err := s.engine.Runs.Select(ctx, journal.Filter{Owner: owner, Unended: true, Status: journal.Suspended})
	for _, run := range runs {
		if run.LastSeq == 2 && !run.Wake.IsZero() { // only its start and its suspension
			count++
		}
	}
	return count, err
}

// Agenda returns the host's store if it is one, or else nil.
func (s Service) Agenda() journal.Agenda {
	agenda, _ := s.engine.Store.(journal.Agenda)
	return agenda
}
