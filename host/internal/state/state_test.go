package state_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/rssrun/rssrun/host/api"
	"github.com/rssrun/rssrun/host/internal/state"
	"github.com/rssrun/rssrun/journal"
	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/tool"
)

func journalOf(events ...api.Event) (entries []*state.Entry) {
	entries = []*state.Entry{{
		Event:   api.Event{Type: api.RunStarted, Prompt: "task", Attachments: []provider.Part{{Kind: provider.Text, Text: " and more"}}, Settings: &api.Settings{}},
		Private: state.Private{Setup: &state.Setup{Seed: make([]byte, 32)}},
	}}
	for _, event := range events {
		entries = append(entries, &state.Entry{Event: event, Private: state.Private{Gauge: &state.Gauge{}}})
	}
	for i, e := range entries {
		e.Seq = int64(i + 1)
	}
	return entries
}

var (
	asks = api.Event{Type: api.ModelCompleted, Thread: "main", Usage: &provider.Usage{InputTokens: 7}, Message: &provider.Message{
		Role: provider.Assistant, Parts: []provider.Part{{Kind: provider.ToolCall, CallID: "c", Name: "look"}},
	}}
	result = tool.Result{OK: true, Content: "seen", Parts: []provider.Part{{Kind: provider.Text, Text: " twice"}}}
	closes = api.Event{Type: api.ToolCompleted, Thread: "main", CallID: "c", Result: &result}
)

func TestStoredEntriesFoldIntoAConversation(t *testing.T) {
	entries := journalOf(asks, closes)
	for i, e := range entries {
		record, err := e.Record()
		if err == nil {
			entries[i], err = state.Decode(record)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	s, err := state.Fold(entries)
	if err != nil {
		t.Fatal(err)
	}
	messages := s.Threads[state.MainThread].Messages
	got := fmt.Sprint(messages[0].Text(), "|", messages[2].Text(), "|", len(s.Open), s.Used())
	if want := "task and more|seen twice|0 {1 1 7 0}"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestAJournalThatMakesNoSenseIsDamaged(t *testing.T) {
	for name, entries := range map[string][]*state.Entry{
		"empty":          nil,
		"no start":       journalOf(asks)[1:],
		"a gap":          slices.Delete(journalOf(asks, closes), 1, 2),
		"a stray result": journalOf(closes),
	} {
		if _, err := state.Fold(entries); !errors.Is(err, journal.ErrDamaged) {
			t.Errorf("%s: %v", name, err)
		}
	}
}
