package server

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/journal"
)

const (
	firingStarted, firingSkipped, firingRefused = "started", "skipped", "refused"
	// keptFirings is how many a schedule remembers.
	keptFirings = 20
)

// A firing is what came of one of a schedule's times.
type firing struct {
	At      time.Time `json:"at"`
	Outcome string    `json:"outcome"`
	// RunID is the run that was started, or the one that was still going.
	RunID string      `json:"run_id,omitempty"`
	Error *host.Error `json:"error,omitempty"`
}

// fire makes the run of a schedule that is due, and then moves the schedule on past now, so one firing stands for all that were missed.
func (s *Server) fire(ctx context.Context, who *owner, item journal.Item) error {
	due, err := bodyOf[schedule](item)
	if err != nil {
		return err
	}
	fired, err := s.startScheduled(ctx, who, &due)
	if err != nil {
		return err
	}
	if fired.Error != nil {
		s.options.Logger.Warn("a schedule's run was refused", "schedule", due.ID, "owner", who.name, "error", fired.Error.Message)
	}
	_, err = s.editSchedule(ctx, who, due.ID, func(c *schedule) error {
		// Two servers can attend to one firing, if the schedule is changed meanwhile. If either made the run, that is what counts.
		same := func(other firing) bool { return other.At.Equal(fired.At) }
		if fired.Outcome == firingStarted || !slices.ContainsFunc(c.Firings, same) {
			c.Firings = slices.Insert(slices.DeleteFunc(c.Firings, same), 0, fired)
			c.Firings = c.Firings[:min(len(c.Firings), keptFirings)]
		}
		if fired.Outcome == firingStarted {
			c.LastRun = fired.RunID
		}
		if c.NextAt.Equal(fired.At) {
			return c.plan(latest(s.now(), fired.At))
		}
		return nil
	})
	if errors.Is(err, errNoSchedule) {
		return nil
	}
	return err
}

// startScheduled fails only if it is worth trying again. The run's id follows from the schedule and the time, so no firing can make two.
func (s *Server) startScheduled(ctx context.Context, who *owner, c *schedule) (firing, error) {
	id := digestOf(scheduleKind, c.ID, c.NextAt.Format(time.RFC3339))
	started := firing{At: c.NextAt, Outcome: firingStarted, RunID: id}
	if _, err := s.host.Info(ctx, id); err == nil || errors.Is(err, journal.ErrDamaged) {
		return started, nil
	} else if !errors.Is(err, journal.ErrNotFound) {
		return firing{}, err
	}
	if c.LastRun != "" {
		last, err := s.host.Info(ctx, c.LastRun)
		if err == nil && !last.Status.Ended() {
			return firing{At: c.NextAt, Outcome: firingSkipped, RunID: c.LastRun}, nil
		} else if err != nil && !errors.Is(err, journal.ErrNotFound) && !errors.Is(err, journal.ErrDamaged) {
			return firing{}, err
		}
	}
	err := s.createRun(ctx, who, id, c.labelled())
	if errors.Is(err, journal.ErrNotFound) || errors.Is(err, journal.ErrDamaged) {
		err = invalid("the run to continue is gone or damaged")
	}
	if refused, ok := errors.AsType[*refusal](err); ok && refused.status < http.StatusInternalServerError {
		return firing{At: c.NextAt, Outcome: firingRefused, Error: &host.Error{Code: refused.code(), Message: refused.message}}, nil
	}
	return started, err
}
