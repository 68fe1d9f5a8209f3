package host

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"

	"github.com/rssrun/rssrun/host/internal/rules"
	"github.com/rssrun/rssrun/internal/plainjson"
	"github.com/rssrun/rssrun/journal"
	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/tool"
)

// An entry is a journal record: an event, and what only a resume needs.
type entry struct {
	Event
	private
	handled []int64 // the signals that it acts on
}

type private struct {
	// Steps ride on events. Nothing has an effect or is shown without an event,
	// so a step is durable by the time that anything depends on it.
	Steps []step `json:"steps,omitempty"`

	Setup    *setup                 `json:"setup,omitempty"`    // run.started
	Refusals map[string]*tool.Error `json:"refusals,omitempty"` // model.completed: calls that must not run
	Scope    string                 `json:"scope,omitempty"`    // approval.requested
	TheirID  string                 `json:"their_id,omitempty"` // a child's approval.requested: its own id for the call
	Intent   string                 `json:"intent,omitempty"`   // tool.started
	// Unanswered is the digest of the request, if any, during which the run ended or was suspended.
	Unanswered []byte            `json:"unanswered,omitempty"`
	Gauge      *gauge            `json:"gauge,omitempty"`     // model.completed
	Spawn      *childSpec        `json:"spawn,omitempty"`     // agent.spawned
	Remember   map[string]string `json:"remember,omitempty"`  // tool.output
	LogBytes   int               `json:"log_bytes,omitempty"` // guest.log
}

// A step is one bridge call that was answered.
type step struct {
	Digest []byte `json:"digest"` // of the request
	// Reply is absent for a view, whose reply follows from the events up to After.
	Reply json.RawMessage `json:"reply,omitempty"`
	After int64           `json:"after"`
	Time  int64           `json:"time"` // Unix microseconds; the guest's clock follows it
}

// setup is what a run is given once, at the start.
type setup struct {
	Seed         []byte              `json:"seed"`
	Tools        []tool.Spec         `json:"tools"`
	Input        json.RawMessage     `json:"input,omitempty"`
	Instructions string              `json:"instructions,omitempty"`
	OutputSchema json.RawMessage     `json:"output_schema,omitempty"`
	RuleFiles    []string            `json:"rule_files,omitempty"` // those in Instructions
	UserRules    string              `json:"user_rules,omitempty"` // the path, for children
	Skills       []rules.Skill       `json:"skills,omitempty"`
	Environment  *environment        `json:"environment,omitempty"`
	Agent        string              `json:"agent,omitempty"` // see kinship
	History      []*provider.Message `json:"history,omitempty"`
	Notes        map[string]string   `json:"notes,omitempty"` // what the tools remembered in the run before
	Gauge        gauge               `json:"gauge,omitzero"`  // of the run before, as is Window
	Window       int                 `json:"window,omitempty"`
	// Ancestors are the runs whose artifacts this one may read.
	Ancestors []string `json:"ancestors,omitempty"`
}

func (e *entry) record() (journal.Record, error) {
	event, eventErr := e.encode()
	hidden, hiddenErr := plainjson.Marshal(&e.private)
	if string(hidden) == "{}" {
		hidden = nil
	}
	return journal.Record{Seq: e.Seq, Event: event, Private: hidden}, errors.Join(eventErr, hiddenErr)
}

func decodeEntry(record journal.Record) (*entry, error) {
	e := &entry{}
	err := json.Unmarshal(record.Event, &e.Event)
	if err == nil && len(record.Private) > 0 {
		err = json.Unmarshal(record.Private, &e.private)
	}
	if err != nil {
		return nil, fmt.Errorf("%w: event %d: %w", journal.ErrDamaged, record.Seq, err)
	}
	if string(e.Value) == "null" {
		e.Value = nil
	}
	return e, nil
}

// records reads a run's journal a page at a time. An error is the last thing that it yields.
func (h *Host) records(ctx context.Context, id string, after int64) iter.Seq2[journal.Record, error] {
	const page = 256
	return func(yield func(journal.Record, error) bool) {
		for after := after; ; after += page {
			records, err := h.store.Read(ctx, id, after, page)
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

func (h *Host) entries(ctx context.Context, id string, after int64) iter.Seq2[*entry, error] {
	return func(yield func(*entry, error) bool) {
		for record, err := range h.records(ctx, id, after) {
			var e *entry
			if err == nil {
				e, err = decodeEntry(record)
			}
			if !yield(e, err) || err != nil {
				return
			}
		}
	}
}

func (h *Host) entry(ctx context.Context, id string, seq int64) (*entry, error) {
	records, err := h.store.Read(ctx, id, seq-1, 1)
	if err == nil && len(records) == 0 {
		err = journal.ErrNotFound
	}
	if err != nil {
		return nil, fmt.Errorf("run %s: %w", id, err)
	}
	return decodeEntry(records[0])
}
