package server

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/rssrun/rssrun/journal"
)

const (
	maxSchedules = 100
	// maxScheduledBytes bounds a schedule's submission, and so a list of schedules.
	maxScheduledBytes = 256 << 10
	// scheduleLabel gives each of a schedule's runs its id.
	scheduleLabel = "schedule"
)

// A schedule is stored as clients see it.
type schedule struct {
	ID         string     `json:"id"`
	Cron       string     `json:"cron"`
	TimeZone   string     `json:"time_zone"`
	Paused     bool       `json:"paused"`
	Submission submission `json:"submission"`
	Created    time.Time  `json:"created"`
	NextAt     time.Time  `json:"next_at,omitzero"`
	LastRun    string     `json:"last_run,omitempty"`
	Firings    []firing   `json:"firings"` // newest first
}

// A scheduleChange makes or changes a schedule.
type scheduleChange struct {
	Cron       *string     `json:"cron"`
	TimeZone   *string     `json:"time_zone"`
	Paused     *bool       `json:"paused"`
	Submission *submission `json:"submission"`
}

// labelled returns what the schedule submits.
func (c *schedule) labelled() *submission {
	body := c.Submission
	body.Labels = map[string]string{}
	maps.Copy(body.Labels, c.Submission.Labels)
	body.Labels[scheduleLabel] = c.ID
	return &body
}

// plan sets the next firing to the first after now.
func (c *schedule) plan(now time.Time) error {
	times, err := parseTimetable(c.Cron, c.TimeZone)
	if err != nil {
		return err
	}
	if c.NextAt = times.next(now); c.NextAt.IsZero() {
		return invalid("cron %q names no time in the next five years", c.Cron)
	}
	if c.Paused {
		c.NextAt = time.Time{}
	}
	return nil
}

// applyChange checks only what changes, so a schedule whose workspace is gone can be paused.
func (s *Server) applyChange(ctx context.Context, who *owner, c *schedule, change *scheduleChange) error {
	before := *c
	c.Cron, c.Paused = *cmp.Or(change.Cron, &c.Cron), *cmp.Or(change.Paused, &c.Paused)
	c.TimeZone = cmp.Or(*cmp.Or(change.TimeZone, &c.TimeZone), "UTC")
	if c.Cron != before.Cron || c.TimeZone != before.TimeZone || c.Paused != before.Paused {
		if err := c.plan(s.now()); err != nil {
			return err
		}
	}
	if change.Submission == nil {
		return nil
	}
	c.Submission = *change.Submission
	if !c.Submission.StartAt.IsZero() {
		return invalid("a schedule's submission cannot have a start_at")
	}
	if text, _ := json.Marshal(c.Submission); len(text) > maxScheduledBytes { // it came from JSON
		return refuse(http.StatusRequestEntityTooLarge, "a schedule's submission may be %d KiB at most", maxScheduledBytes>>10)
	}
	_, err := s.taskOf(ctx, who, c.ID, c.labelled())
	return err
}

func (s *Server) createSchedule(w http.ResponseWriter, r *http.Request, who *owner) error {
	key, err := idempotencyKey(r)
	if err != nil {
		return err
	}
	return withJSON(r, who, func(change *scheduleChange) error {
		if change.Cron == nil || change.Submission == nil {
			return invalid("a schedule needs a cron and a submission")
		}
		ctx := r.Context()
		c := schedule{ID: digestOf(scheduleKind, runIDOf(who, key)), Created: s.now().UTC(), Firings: []firing{}}
		if err := s.applyChange(ctx, who, &c, change); err != nil {
			return err
		}
		err := s.addSchedule(ctx, who, c)
		if errors.Is(err, journal.ErrChanged) {
			asked := c
			if _, c, err = s.loadSchedule(ctx, who, c.ID); err == nil && (c.Cron != asked.Cron || c.TimeZone != asked.TimeZone || c.Submission.digest() != asked.Submission.digest()) {
				err = invalid("that Idempotency-Key has made schedule %s, which differs from this; use a new key", c.ID)
			}
		}
		if err != nil {
			return err
		}
		w.Header().Set("Location", "/v1/schedules/"+c.ID)
		return writeJSON(w, http.StatusCreated, c)
	})
}

// addSchedule fails with [journal.ErrChanged] if the id is taken.
func (s *Server) addSchedule(ctx context.Context, who *owner, c schedule) error {
	if err := who.submitting.acquire(ctx); err != nil {
		return err
	}
	defer who.submitting.release()
	others, err := s.agenda.Items(ctx, who.name, scheduleKind, "")
	if err != nil {
		return err
	}
	if len(others) >= maxSchedules && !slices.ContainsFunc(others, func(other journal.Item) bool { return other.ID == c.ID }) {
		return conflict("you have %d schedules, which is the limit; delete one first", len(others))
	}
	return s.putItem(ctx, journal.Item{Owner: who.name, Kind: scheduleKind, ID: c.ID, Lane: scheduleKind, Due: c.NextAt}, c)
}

var errNoSchedule = &refusal{http.StatusNotFound, "there is no such schedule"}

func (s *Server) loadSchedule(ctx context.Context, who *owner, id string) (item journal.Item, c schedule, err error) {
	if item, err = s.agenda.Item(ctx, who.name, scheduleKind, id); errors.Is(err, journal.ErrNotFound) {
		err = errNoSchedule
	} else if err == nil {
		c, err = bodyOf[schedule](item)
	}
	return item, c, err
}

// editSchedule calls edit again if another change comes between.
func (s *Server) editSchedule(ctx context.Context, who *owner, id string, edit func(*schedule) error) (schedule, error) {
	for {
		item, c, err := s.loadSchedule(ctx, who, id)
		if err == nil {
			err = edit(&c)
		}
		if err == nil {
			item.Due = c.NextAt
			err = s.putItem(ctx, item, c)
		}
		if !errors.Is(err, journal.ErrChanged) {
			return c, err
		}
	}
}

// withAgenda guards the routes of schedules.
func (s *Server) withAgenda(handle handler) handler {
	return func(w http.ResponseWriter, r *http.Request, who *owner) error {
		if s.agenda == nil {
			return refuse(http.StatusNotFound, "this server's store keeps no schedules")
		}
		return handle(w, r, who)
	}
}

func (s *Server) listSchedules(w http.ResponseWriter, r *http.Request, who *owner) error {
	if err := who.downloads.tryAcquire("downloads"); err != nil { // it can be large
		return err
	}
	defer who.downloads.release()
	items, err := s.agenda.Items(r.Context(), who.name, scheduleKind, "")
	schedules := make([]schedule, len(items))
	for i := 0; err == nil && i < len(items); i++ {
		schedules[i], err = bodyOf[schedule](items[i])
	}
	if err != nil {
		return err
	}
	slices.SortFunc(schedules, func(a, b schedule) int { return cmp.Or(b.Created.Compare(a.Created), cmp.Compare(a.ID, b.ID)) })
	return writeJSON(w, http.StatusOK, map[string]any{"schedules": schedules})
}

func (s *Server) showSchedule(w http.ResponseWriter, r *http.Request, who *owner) error {
	_, c, err := s.loadSchedule(r.Context(), who, r.PathValue("id"))
	if err != nil {
		return err
	}
	return writeJSON(w, http.StatusOK, c)
}

func (s *Server) changeSchedule(w http.ResponseWriter, r *http.Request, who *owner) error {
	ctx, id := r.Context(), r.PathValue("id")
	if _, _, err := s.loadSchedule(ctx, who, id); err != nil { // whatever the body, as for a run
		return err
	}
	return withJSON(r, who, func(change *scheduleChange) error {
		c, err := s.editSchedule(ctx, who, id, func(c *schedule) error { return s.applyChange(ctx, who, c, change) })
		if err != nil {
			return err
		}
		return writeJSON(w, http.StatusOK, c)
	})
}

func (s *Server) deleteSchedule(w http.ResponseWriter, r *http.Request, who *owner) error {
	ctx, id := r.Context(), r.PathValue("id")
	item, _, err := s.loadSchedule(ctx, who, id)
	if err != nil {
		return err
	}
	for err == nil { // a firing may change it meanwhile
		if err = s.agenda.RemoveItem(ctx, item); err == nil {
			item, err = s.agenda.Item(ctx, who.name, scheduleKind, id)
		}
	}
	if !errors.Is(err, journal.ErrNotFound) {
		return err
	}
	w.WriteHeader(http.StatusNoContent)
	return nil
}
