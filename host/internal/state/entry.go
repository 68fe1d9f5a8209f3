package state

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/zeebo/blake3"

	"github.com/rssrun/rssrun/host/api"
	"github.com/rssrun/rssrun/host/internal/wire"
	"github.com/rssrun/rssrun/internal/plainjson"
	"github.com/rssrun/rssrun/journal"
	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/tool"
)

// An Entry is a journal record: an event, and what only a resume needs.
type Entry struct {
	api.Event
	Private
	Handled []int64 // the signals that it acts on
}

// Private is the part of an entry that is shown to nobody.
type Private struct {
	// Steps ride on events. Nothing has an effect or is shown without an event,
	// so a step is durable by the time that anything depends on it.
	Steps []Step `json:"steps,omitempty"`

	Setup    *Setup                 `json:"setup,omitempty"`    // run.started
	Refusals map[string]*tool.Error `json:"refusals,omitempty"` // model.completed: calls that must not run
	Scope    string                 `json:"scope,omitempty"`    // approval.requested
	TheirID  string                 `json:"their_id,omitempty"` // a child's approval.requested: its own id for the call
	Intent   string                 `json:"intent,omitempty"`   // tool.started
	// Unanswered is the digest of the request, if any, during which the run ended or was suspended.
	Unanswered []byte            `json:"unanswered,omitempty"`
	Gauge      *Gauge            `json:"gauge,omitempty"`     // model.completed
	Spawn      *ChildSpec        `json:"spawn,omitempty"`     // agent.spawned
	Remember   map[string]string `json:"remember,omitempty"`  // tool.output
	LogBytes   int               `json:"log_bytes,omitempty"` // guest.log

	// MessageKeys stand for the idempotency keys of the messages that the entry takes, or lists as unread.
	MessageKeys []string `json:"message_keys,omitempty"`

	// Reply is on the tool.output of a fetch or a read that hooks follow, as a crash in one would lose it.
	Reply json.RawMessage `json:"reply,omitempty"`

	// AsResult, on model.completed, lets an answer on a side thread stand for the run's.
	AsResult bool `json:"as_result,omitempty"`

	ToLoop bool `json:"to_loop,omitempty"` // model.failed: the error is the call's reply
	// WaitKey, on wait.started, tells a resumed loop's same wait from another.
	WaitKey string `json:"wait_key,omitempty"`

	HookKey string `json:"hook_key,omitempty"` // hook.started

	// Respelled is on run.moved. It replaces the digests of earlier steps, counted from 0, whose JSON
	// the new program writes another way. LogBytes is then all that the new program prints up to there.
	Respelled map[int][]byte `json:"respelled,omitempty"`

	// Approved are the scopes that were approved in the session's earlier runs: run.started and run.resumed.
	Approved []string `json:"approved,omitempty"`

	// SettingsAt and QuestionAt are the seqs of the run's newest settings and of the question that it waits on, if
	// any, so that a reader of the last entry need not read the rest. An entry with no SettingsAt tells neither.
	SettingsAt int64 `json:"settings_at,omitempty"`
	QuestionAt int64 `json:"question_at,omitempty"`

	// TextAt, on a stored run.completed, is the seq of the answer that stands for its Text.
	TextAt int64 `json:"text_at,omitempty"`

	// Overview is on a last event or a suspension, so that a list of runs reads nothing else.
	Overview *api.Overview `json:"overview,omitempty"`

	// MarkerKey keeps a conversation's redaction markers the same. It is on run.started, or on
	// the first run.resumed of a run that was stored without one.
	MarkerKey []byte `json:"marker_key,omitempty"`
	// PromptSecrets are those that the user gave to be used, sealed, by their markers: run.started and input.received.
	PromptSecrets map[string][]byte `json:"prompt_secrets,omitempty"`
}

// WithoutSecrets returns a copy that a replay can use, with nothing to work out a secret from.
// Tools' notes and the scopes of approvals hold digests of files and commands, which would confirm a guess.
func (e *Entry) WithoutSecrets() *Entry {
	shared := *e
	shared.MarkerKey, shared.PromptSecrets, shared.Remember, shared.Intent, shared.Scope = nil, nil, nil, "", ""
	if shared.Approved, shared.MessageKeys = nil, nil; e.Setup != nil {
		shared.Setup = new(*e.Setup)
		shared.Setup.Notes, shared.Setup.HookScripts = nil, nil
	}
	return &shared
}

// A Step is one bridge call that was answered.
type Step struct {
	Digest []byte `json:"digest"` // of the request
	// Reply is absent for a view, whose reply follows from the events up to After.
	Reply json.RawMessage `json:"reply,omitempty"`
	After int64           `json:"after"`
	Time  int64           `json:"time"` // Unix microseconds; the guest's clock follows it
	// Repeats are set only in the store, but for a long prompt: see [Step.Pieces].
	Repeats []Repeat `json:"repeats,omitempty"`
}

// Setup is what a run is given once, at the start.
type Setup struct {
	Seed         []byte              `json:"seed"`
	Tools        []tool.Spec         `json:"tools"`
	Input        json.RawMessage     `json:"input,omitempty"`
	Instructions string              `json:"instructions,omitempty"`
	OutputSchema json.RawMessage     `json:"output_schema,omitempty"`
	RuleFiles    []string            `json:"rule_files,omitempty"` // those in Instructions
	UserRules    string              `json:"user_rules,omitempty"` // the path, for children
	Skills       []wire.Skill        `json:"skills,omitempty"`
	Environment  *wire.Environment   `json:"environment,omitempty"`
	Agent        string              `json:"agent,omitempty"` // of a child: the names from the top run down, such as "a1/a2"
	History      []*provider.Message `json:"history,omitempty"`
	Notes        map[string]string   `json:"notes,omitempty"` // what the tools remembered in the run before
	Gauge        Gauge               `json:"gauge,omitzero"`  // of the run before, as is Window
	Window       int                 `json:"window,omitempty"`
	// ToolInstructions are what the tools' sources say, by their names.
	ToolInstructions map[string]string `json:"tool_instructions,omitempty"`
	// Draft is the id of the draft in which the run works, if any.
	Draft string `json:"draft,omitempty"`
	// GrantedHosts are those that the user allowed in the runs before, or in the parent.
	GrantedHosts []string `json:"granted_hosts,omitempty"`
	// HookScripts are the digests that the scripts of hooks had when the top run began.
	HookScripts map[string]string `json:"hook_scripts,omitempty"`
	// Scratch is set if the run's commands have the home and temporary folders of a session.
	Scratch Scratch `json:"scratch,omitzero"`
	// MaxSleep bounds a language's own sleeps between two requests. A run from before it was stored has the vm's default.
	MaxSleep time.Duration `json:"max_sleep_ns,omitempty"`
	// Ancestors are the runs whose artifacts this one may read.
	Ancestors []string `json:"ancestors,omitempty"`

	Shared *Shared `json:"shared,omitempty"`
	Chains Chains  `json:"-"`
}

// A Scratch names commands' home and temporary folders by the run or session that they were made for, and the first run's seed, which a fork shares.
type Scratch struct {
	Name string `json:"name,omitempty"`
	Seed []byte `json:"seed,omitempty"`
}

// ScratchOf returns the scratch of the run with this setup.
func (s *Setup) ScratchOf(run string) Scratch {
	scratch := Scratch{Name: cmp.Or(s.Scratch.Name, run), Seed: s.Scratch.Seed}
	if scratch.Seed == nil {
		scratch.Seed = s.Seed
	}
	return scratch
}

// Record encodes the entry for the store.
func (e *Entry) Record() (journal.Record, error) {
	var long plainjson.Texts
	outline := e.Event
	outline.Prompt = long.Hold(e.Prompt)
	event, eventErr := outline.MarshalJSON()
	hidden, hiddenErr := plainjson.Marshal(&e.Private)
	if string(hidden) == "{}" {
		hidden = nil
	}
	return journal.Record{Seq: e.Seq, Event: long.Fill(event), Private: hidden}, errors.Join(eventErr, hiddenErr)
}

// Decode undoes [Entry.Record].
func Decode(record journal.Record) (*Entry, error) {
	var prompt plainjson.Text
	e, err := decode(record, &prompt)
	if err == nil {
		e.Prompt = string(prompt)
	}
	return e, err
}

// DecodeOutline is [Decode] for a reader who needs to know only whether there is a prompt.
func DecodeOutline(record journal.Record) (*Entry, error) {
	var prompt presence
	e, err := decode(record, &prompt)
	if err == nil && prompt {
		e.Prompt = "(unread)"
	}
	return e, err
}

// A presence is whether a text is there, and not empty.
type presence bool

func (p *presence) UnmarshalJSON(text []byte) error {
	*p = len(text) > len(`""`)
	return nil
}

func decode(record journal.Record, prompt json.Unmarshaler) (*Entry, error) {
	e := &Entry{}
	err := json.Unmarshal(record.Event, &struct {
		*api.Event
		Prompt json.Unmarshaler `json:"prompt"`
	}{&e.Event, prompt})
	if err == nil && len(record.Private) > 0 {
		err = json.Unmarshal(record.Private, &e.Private)
	}
	if err != nil {
		return nil, fmt.Errorf("%w: event %d: %w", journal.ErrDamaged, record.Seq, err)
	}
	if string(e.Value) == "null" {
		e.Value = nil
	}
	return e, nil
}

// Now is the time, as precisely as an entry keeps it.
func Now() time.Time { return time.Now().UTC().Truncate(time.Microsecond) }

// Digest stands for a request, or anything else that the journal need only recognise.
func Digest(data []byte) []byte {
	digest := blake3.Sum256(data)
	return digest[:16]
}

// ValidText keeps what a live run holds equal to what its journal gives back.
func ValidText(text string) string { return strings.ToValidUTF8(text, "\uFFFD") }

// OrNil treats JSON null as absent.
func OrNil(value json.RawMessage) json.RawMessage {
	if string(value) == "null" {
		return nil
	}
	return value
}
