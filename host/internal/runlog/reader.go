package runlog

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"

	"github.com/rssrun/rssrun/host/api"
	"github.com/rssrun/rssrun/host/internal/state"
	"github.com/rssrun/rssrun/journal"
)

// A Reader reads stored runs, whoever drives them.
type Reader struct{ Store journal.Reader }

// records reads a run's journal a page at a time. An error is the last thing that it yields.
func (r Reader) records(ctx context.Context, id string, after int64) iter.Seq2[journal.Record, error] {
	const page = 256
	return func(yield func(journal.Record, error) bool) {
		for after := after; ; after += page {
			records, err := r.Store.Read(ctx, id, after, page)
			if err != nil {
				yield(journal.Record{}, fmt.Errorf("run %s: %w", id, err))
				return
			}
			for _, record := range records {
				if !yield(record, nil) {
					return
				}
			}
			if len(records) < page {
				return
			}
		}
	}
}

func (r Reader) entries(ctx context.Context, id string, after int64) iter.Seq2[*state.Entry, error] {
	return func(yield func(*state.Entry, error) bool) {
		for record, err := range r.records(ctx, id, after) {
			var e *state.Entry
			if err == nil {
				e, err = r.decode(ctx, id, record)
			}
			if !yield(e, err) || err != nil {
				return
			}
		}
	}
}

// Entry returns the entry numbered seq. Of what the journal keeps elsewhere, it has only a setup's ancestors.
func (r Reader) Entry(ctx context.Context, id string, seq int64) (*state.Entry, error) {
	e, err := r.stored(ctx, id, seq)
	if err != nil {
		return nil, err
	}
	return e, r.readAncestors(ctx, id, e.Setup)
}

// stored returns an entry as its record has it.
func (r Reader) stored(ctx context.Context, id string, seq int64) (*state.Entry, error) {
	records, err := r.Store.Read(ctx, id, seq-1, 1)
	if err == nil && len(records) == 0 {
		err = journal.ErrNotFound
	}
	if err != nil {
		return nil, fmt.Errorf("run %s: %w", id, err)
	}
	return r.decode(ctx, id, records[0])
}

// decode also gives a last event back the text that it shares with an answer.
func (r Reader) decode(ctx context.Context, id string, record journal.Record) (*state.Entry, error) {
	e, err := state.Decode(record)
	if err != nil || e.TextAt <= 0 || e.TextAt >= record.Seq {
		return e, err
	}
	answer, err := r.stored(ctx, id, e.TextAt)
	if err != nil {
		return nil, err
	} else if answer.Message == nil {
		return nil, fmt.Errorf("%w: event %d of run %s is no answer", journal.ErrDamaged, e.TextAt, id)
	}
	e.Text, e.TextAt = answer.Message.Text(), 0
	return e, nil
}

// Entries returns a whole journal.
func (r Reader) Entries(ctx context.Context, id string) (entries []*state.Entry, err error) {
	for e, err := range r.entries(ctx, id, 0) {
		if entries = append(entries, e); err == nil {
			err = errors.Join(r.readShared(ctx, id, e.Setup), e.RestoreRepeats(entries[0]))
		}
		if err != nil {
			return nil, err
		}
	}
	return entries, nil
}

// Events yields the events that the journal holds after seq after, and then ends.
func (r Reader) Events(ctx context.Context, id string, after int64) iter.Seq2[api.Event, error] {
	return func(yield func(api.Event, error) bool) {
		for e, err := range r.entries(ctx, id, after) {
			if err != nil {
				yield(api.Event{}, err)
				return
			}
			if !yield(e.Event, nil) {
				return
			}
		}
	}
}

// Settings returns the settings that a run would be resumed with.
func (r Reader) Settings(ctx context.Context, id string) (settings api.Settings, err error) {
	newest, err := r.last(ctx, id)
	if err == nil && newest.Settings == nil && newest.SettingsAt > 0 {
		return r.settingsAt(ctx, id, newest.SettingsAt)
	} else if err != nil {
		return settings, err
	} else if newest.Settings != nil {
		return *newest.Settings, nil
	}
	err = r.eachRunEvent(ctx, id, func(e *api.Event) {
		if e.Settings != nil {
			settings = *e.Settings
		}
	})
	if err != nil {
		return api.Settings{}, err
	}
	return settings, nil
}

// settingsAt decodes only the settings of an event, whose prompt may be large.
func (r Reader) settingsAt(ctx context.Context, id string, seq int64) (api.Settings, error) {
	var event struct {
		Settings api.Settings `json:"settings"`
	}
	records, err := r.Store.Read(ctx, id, seq-1, 1)
	if err == nil && (len(records) == 0 || json.Unmarshal(records[0].Event, &event) != nil) {
		err = journal.ErrDamaged
	}
	if err != nil {
		return api.Settings{}, fmt.Errorf("run %s: %w", id, err)
	}
	return event.Settings, nil
}

func (r Reader) last(ctx context.Context, id string) (*state.Entry, error) {
	run, err := r.Store.Run(ctx, id)
	if err != nil {
		return nil, fmt.Errorf("run %s: %w", id, err)
	}
	return r.stored(ctx, id, run.LastSeq)
}

// unread takes the place of a field that may be large, and is not wanted.
type unread struct{}

func (*unread) UnmarshalJSON([]byte) error { return nil }

// eachRunEvent visits the events whose type starts with "run.", less their prompts.
// Decoding all of a long run would cost as much as resuming it.
func (r Reader) eachRunEvent(ctx context.Context, id string, visit func(*api.Event)) error {
	for record, err := range r.records(ctx, id, 0) {
		if err != nil {
			return err
		}
		const head = 160 // holds the seq, the longest id and the type
		if bytes.Contains(record.Event[:min(len(record.Event), head)], []byte(`"type":"run.`)) {
			var e struct {
				api.Event
				Prompt unread `json:"prompt"`
			}
			if err := json.Unmarshal(record.Event, &e); err != nil {
				return fmt.Errorf("%w: event %d: %w", journal.ErrDamaged, record.Seq, err)
			}
			visit(&e.Event)
		}
	}
	return nil
}

// Load returns a run's state, as its journal gives it.
func (r Reader) Load(ctx context.Context, id string) (*state.State, error) {
	entries, err := r.Entries(ctx, id)
	if err != nil {
		return nil, err
	}
	return state.Fold(entries)
}

// Question returns the approval.requested event that a run waits on, or nil.
func (r Reader) Question(ctx context.Context, id string) (*api.Event, error) {
	switch last, err := r.last(ctx, id); {
	case err != nil, last.SettingsAt > 0 && last.QuestionAt == 0:
		return nil, err
	case last.QuestionAt > 0:
		asked, err := r.stored(ctx, id, last.QuestionAt)
		if err != nil {
			return nil, err
		}
		return &asked.Event, nil
	}
	s, err := r.Load(ctx, id)
	if err != nil || s.Last.Type.Terminal() {
		return nil, err
	}
	return s.Question(), nil
}

// CatchUp applies to a suspended run's state what others have added to wake it. It
// reports false, and leaves the state unfit for use, if anything else has become of the run.
func (r Reader) CatchUp(ctx context.Context, id string, s *state.State) (same bool) {
	for e, err := range r.entries(ctx, id, s.Seq-1) {
		switch {
		case err != nil:
			return false
		case !same: // the id may be another run's by now
			if same = e.Type == s.Last.Type && e.Time.Equal(s.Last.Time); !same {
				return false
			}
		case len(e.Steps) == 0 && (e.Type == api.RunQueued || e.Type == api.ApprovalDecided && s.Question() != nil):
			s.Apply(e)
		default:
			return false
		}
	}
	return same
}
