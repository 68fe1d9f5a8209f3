package engine

import (
	"context"
	"iter"
	"log/slog"

	"github.com/rssrun/rssrun/host/api"
)

// publish shows an event that has just become durable. A resume publishes only what is new.
func (r *Run) publish(event *api.Event) {
	if logger := r.Engine.options.Logger; logger != nil {
		logEvent(r.values, logger, event)
	}
	if observe := r.Engine.options.Observe; observe != nil {
		observe(r.values, *event)
	}
	r.show(event)
}

// show hands an event or a delta to its readers, in this process and in others.
func (r *Run) show(event *api.Event) {
	r.feed.Publish(event)
	r.announcer.Announce(r.Engine.Store, event)
}

// logEvent leaves out prompts, arguments and results.
func logEvent(ctx context.Context, logger *slog.Logger, event *api.Event) {
	level, attributes := slog.LevelDebug, []slog.Attr{slog.String("run", event.RunID), slog.Int64("seq", event.Seq)}
	switch event.Type {
	case api.RunStarted, api.RunResumed, api.RunSuspended, api.RunCompleted, api.RunFailed, api.RunCancelled:
		level = slog.LevelInfo
	case api.ModelRetrying, api.ModelFailed:
		level = slog.LevelWarn
	}
	if event.Name != "" {
		attributes = append(attributes, slog.String("name", event.Name))
	}
	if event.Error != nil {
		attributes = append(attributes, slog.String("code", event.Error.Code))
	}
	logger.LogAttrs(ctx, level, string(event.Type), attributes...)
}

// Events yields the run's events from where this process took it up.
func (r *Run) Events(ctx context.Context) iter.Seq2[api.Event, error] {
	return r.EventsAfter(ctx, r.resumedAfter)
}

// EventsAfter yields the run's events after a seq, with deltas, until it stops.
func (r *Run) EventsAfter(ctx context.Context, after int64) iter.Seq2[api.Event, error] {
	return r.feed.Events(ctx, after, r.resumedAfter, func(after int64) iter.Seq2[api.Event, error] { return r.Engine.Runs.Events(ctx, r.ID, after) })
}
