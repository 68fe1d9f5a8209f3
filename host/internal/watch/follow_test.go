package watch

import (
	"iter"
	"slices"
	"testing"

	"github.com/rssrun/rssrun/host/api"
	"github.com/rssrun/rssrun/host/internal/runlogtest"
	"github.com/rssrun/rssrun/journal"
)

// A wire is a store whose notices the test hands on, or loses.
type wire struct {
	journal.Store
	poller
	sent []journal.Notice
}

func (w *wire) Notify(notice journal.Notice)      { w.sent = append(w.sent, notice) }
func (w *wire) Watch(func(journal.Notice)) func() { return func() {} }

func TestDeltasKeepTheirPlacesAndLeaveNoHoles(t *testing.T) {
	run := runlogtest.Start(t, api.Settings{})
	store := &wire{Store: run.Store, poller: poller{run.Store}}
	hub := New(store)
	defer hub.Close()
	var announcer Announcer
	commit := func(kind api.EventType) {
		run.Emit(api.Event{Type: kind})
		if err := run.Commit(); err != nil {
			t.Fatal(err)
		}
		announcer.Announce(store, &api.Event{RunID: run.RunID, Seq: run.State.Seq})
	}
	stream := func(kind api.EventType, texts ...string) {
		for _, text := range texts {
			if announcer.Announce(store, &api.Event{RunID: run.RunID, Type: kind, Unfinished: text}); text == "lost" {
				store.sent = store.sent[:len(store.sent)-1]
			}
		}
	}
	handOn := func() {
		for _, notice := range store.sent {
			hub.hear(notice)
		}
		store.sent = nil
	}
	after := run.State.Seq
	stream(api.ModelDelta, "overtaken")
	commit(api.ModelWaiting)
	stream(api.ModelDelta, "lost", "a")

	var got []string
	elsewhere := func(int64) iter.Seq2[api.Event, error] { return nil }
	for event, err := range hub.Follow(t.Context(), Following{RunID: run.RunID, After: after, Local: elsewhere}) {
		if err != nil {
			t.Fatal(err)
		}
		switch got = append(got, string(event.Type)+event.Unfinished); event.Unfinished {
		case "a":
			stream(api.ModelDelta, "b", "lost", "hole")
			stream(api.ToolDelta, "c")
			commit(api.ModelWaiting)
			stream(api.ModelDelta, "d")
			commit(api.RunCompleted)
			store.sent = store.sent[:len(store.sent)-1]
		case "d":
			hub.hear(journal.Notice{})
		}
		handOn()
	}
	want := []string{"model.waiting", "model.deltaa", "model.deltab", "tool.deltac", "model.waiting", "model.deltad", "run.completed"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
