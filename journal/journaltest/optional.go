package journaltest

import (
	"testing"
	"time"

	"github.com/rssrun/rssrun/journal"
)

func spendingIsHeldAndThenSettledOnce(t *testing.T, open func() journal.Store) {
	ledger, ok := open().(journal.Ledger)
	if !ok {
		t.Skip("the store is no Ledger")
	}
	ctx, other := t.Context(), open().(journal.Ledger)
	today, soon := time.Now().UTC().Truncate(24*time.Hour), time.Now().Add(time.Hour)
	yesterday := today.AddDate(0, 0, -1)
	for _, hold := range []journal.Hold{
		{ID: "old", Owner: "ann", Day: yesterday, Until: soon},
		{ID: "first", Owner: "ann", Day: today, Until: soon},
		{ID: "second", Owner: "ann", Day: today, Until: soon},
		{ID: "crashed", Owner: "ann", Day: today, Least: 8, Most: 100, Until: yesterday},
		{ID: "renewed", Owner: "ann", Day: today, Least: 16, Most: 32, Until: yesterday},
		{ID: "renewed", Owner: "ann", Day: today, Least: 16, Most: 32, Until: soon},
		{ID: "bob's", Owner: "bob", Day: today, Least: 64, Most: 64, Until: soon},
	} {
		expect(t, ledger.Hold(ctx, hold), nil)
	}
	for range 2 {
		for id, cost := range map[string]float64{"old": 1, "first": 2, "second": 4} {
			expect(t, ledger.Settle(ctx, id, cost), nil)
		}
	}
	for since, want := range map[time.Time]float64{yesterday: 15, today: 14} {
		if spent, held, err := other.Spent(ctx, "ann", since); spent != want || held != 32 || err != nil {
			t.Errorf("since %s: spent %v, held %v, %v; want %v and 32", since, spent, held, err, want)
		}
	}
}

func aWatcherHearsOfEveryCommit(t *testing.T, open func() journal.Store) {
	watcher, ok := open().(journal.Watcher)
	if !ok {
		t.Skip("the store is no Watcher")
	}
	heard := make(chan struct{}, 1)
	defer watcher.Watch(func(journal.Notice) {
		select {
		case heard <- struct{}{}:
		default:
		}
	})()
	writer := open()
	lease := create(t, writer, "a")
	for seq := int64(2); seq <= 3; seq++ {
		expect(t, writer.Append(t.Context(), lease, batch(seq, seq)), nil)
		if notifier, ok := writer.(journal.Notifier); ok {
			notifier.Notify(journal.Notice{RunID: "a", Seq: seq})
		}
		select {
		case <-heard:
		case <-time.After(time.Minute):
			t.Fatalf("heard nothing of record %d", seq)
		}
	}
	if seqs, err := watcher.LastSeqs(t.Context(), "a", "none"); len(seqs) != 1 || seqs["a"] != 3 || err != nil {
		t.Errorf("got %v, %v", seqs, err)
	}
}
