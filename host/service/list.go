package service

import (
	"context"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/journal"
)

// List is [host.Host.List], with each run's Workspace and Labels even if the store does not have them.
func (s Service) List(ctx context.Context, filter journal.Filter) ([]host.Info, error) {
	if err := s.engine.Runs.IndexAll(ctx, filter.Owner); err != nil {
		return nil, err
	}
	infos, err := s.engine.Runs.List(ctx, filter)
	for i := 0; err == nil && i < len(infos); i++ {
		if !infos[i].Indexed {
			infos[i].Run, err = s.engine.Runs.Indexed(ctx, infos[i].Run)
		}
	}
	return infos, err
}

// LastQuestion is [host.Host.Question] for a run that is suspended for an approval. It seldom reads more than a few events.
func (s Service) LastQuestion(ctx context.Context, run journal.Run) (question *host.Event, err error) {
	const tail = 8
	for event, err := range s.engine.Runs.Events(ctx, run.ID, max(run.LastSeq-tail, 0)) {
		switch {
		case err != nil:
			return nil, err
		case event.Type == host.ApprovalRequested:
			question = &event
		case event.Type == host.ApprovalDecided:
			question = nil
		}
	}
	if question != nil {
		return question, nil
	}
	return s.host.Question(ctx, run.ID)
}
