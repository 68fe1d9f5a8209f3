package journaltest

import (
	"slices"
	"testing"
	"time"

	"github.com/rssrun/rssrun/journal"
)

func itemsFallDueWithTheirRun(t *testing.T, open func() journal.Store) {
	store := open()
	agenda, ok := store.(journal.Agenda)
	if !ok {
		t.Skip("the store is no Agenda")
	}
	ctx, other, now := t.Context(), open().(journal.Agenda), time.Now()
	put := func(item journal.Item, want error) journal.Item {
		t.Helper()
		version, err := agenda.PutItem(ctx, item)
		expect(t, err, want)
		item.Version = version
		return item
	}
	expectDue := func(want ...string) {
		t.Helper()
		items, err := other.DueItems(ctx, now, 1)
		if err != nil || !slices.EqualFunc(items, want, func(item journal.Item, id string) bool { return item.ID == id }) {
			t.Fatalf("due: %v, %v; want %q", items, err, want)
		}
	}
	follower := put(journal.Item{Owner: "ann", Kind: "k", ID: "follower", Run: "a", Follows: true, Body: []byte("\x00")}, nil)
	put(journal.Item{Owner: "ann", Kind: "k", ID: "follower"}, journal.ErrChanged)
	put(journal.Item{Owner: "ann", Kind: "k", ID: "idle", Run: "a"}, nil)
	first := put(journal.Item{Owner: "ann", Kind: "k", ID: "first", Lane: "l", Due: now.Add(-time.Hour)}, nil)
	put(journal.Item{Owner: "ann", Kind: "k", ID: "second", Lane: "l", Due: now.Add(-time.Minute)}, nil)
	put(journal.Item{Owner: "ann", Kind: "k", ID: "later", Lane: "m", Due: now.Add(time.Hour)}, nil)
	lease := create(t, store, "a")
	expectDue("first")

	last := batch(2, 2)
	last.Status = journal.Completed
	expect(t, store.Append(ctx, lease, last), nil)
	put(follower, journal.ErrChanged)
	expect(t, agenda.RemoveItem(ctx, follower), nil)
	expect(t, agenda.RemoveItem(ctx, first), nil)
	expectDue("follower", "second")

	expect(t, store.Remove(ctx, lease), nil)
	if items, err := other.Items(ctx, "ann", "k", "a"); err != nil || len(items) != 1 || string(items[0].Body) != "\x00" {
		t.Fatalf("after the run's removal: %v, %v", items, err)
	}
	_, err := other.Item(ctx, "bob", "k", "follower")
	expect(t, err, journal.ErrNotFound)
	follower, err = other.Item(ctx, "ann", "k", "follower")
	expect(t, err, nil)
	follower.Due = time.Time{}
	put(follower, nil)
	expectDue("second")
}
