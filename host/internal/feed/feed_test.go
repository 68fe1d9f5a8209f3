package feed_test

import (
	"iter"
	"testing"

	"github.com/rssrun/rssrun/host/api"
	"github.com/rssrun/rssrun/host/internal/feed"
)

func TestASlowReaderGetsWhatWasDroppedFromTheJournal(t *testing.T) {
	const total = 3000
	var f feed.Feed
	for seq := range int64(total) {
		f.Publish(&api.Event{Seq: seq + 1})
	}
	f.Close()
	fromJournal, next := 0, int64(1)
	stored := func(after int64) iter.Seq2[api.Event, error] {
		return func(yield func(api.Event, error) bool) {
			for fromJournal++; yield(api.Event{Seq: after + 1}, nil); fromJournal++ {
				after++
			}
		}
	}
	for event, err := range f.Events(t.Context(), 0, 0, stored) {
		if event.Seq != next || err != nil {
			t.Fatalf("got event %d and %v, want %d", event.Seq, err, next)
		}
		next++
	}
	if next != total+1 || fromJournal == 0 || fromJournal == total {
		t.Errorf("read %d events, %d of them from the journal", next-1, fromJournal)
	}
}

func TestASlowReaderLosesOnlyTheEndOfAnAnswer(t *testing.T) {
	var f feed.Feed
	f.Publish(&api.Event{Type: api.ModelDelta, Text: "start "})
	var got string
	for event := range f.Events(t.Context(), 0, 0, nil) {
		if got += event.Text; got != "start " {
			continue
		}
		for range 3000 {
			f.Publish(&api.Event{Type: api.ModelDelta, Text: "more "})
		}
		f.Publish(&api.Event{Type: api.ModelCompleted, Seq: 1, Text: "whole "})
		f.Publish(&api.Event{Type: api.ModelDelta, Text: "next"})
		f.Close()
	}
	if got != "start whole next" {
		t.Errorf("got %.80q", got)
	}
}
