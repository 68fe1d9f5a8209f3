package journaltest

import (
	"testing"

	"github.com/rssrun/rssrun/journal"
)

func runsAreFoundByWhatIsIndexed(t *testing.T, open func() journal.Store) {
	store, ctx := open(), t.Context()
	indexer, ok := store.(journal.Indexer)
	if !ok {
		return // it is optional
	}
	const odd = "/srv/a b%\xff"
	early := create(t, store, "early")
	_, err := store.Create(ctx, journal.Run{
		ID: "late", Owner: "ann", Program: "digest", Indexed: true, Workspace: odd, Labels: map[string]string{"k": "v&x=\x00", "n": "12"}, Text: "ΟΔΟΣ 100% \x00\xff it's",
	}, batch(1, 1))
	expect(t, err, nil)
	run, err := open().Run(ctx, "late")
	same(t, []any{run.Indexed, run.Workspace == odd, run.Labels, err}, "[true true map[k:v&x=\x00 n:12] <nil>]")

	runs, err := indexer.Unindexed(ctx, "ann", 10)
	same(t, []any{len(runs), err}, "[0 <nil>]")
	runs, err = indexer.Unindexed(ctx, "", 10)
	same(t, []any{len(runs), err}, "[1 <nil>]")
	expect(t, indexer.Index(ctx, []journal.Run{{ID: "early", Labels: map[string]string{"n": "1"}, Text: "snake_case"}, {ID: "gone"}}), nil)
	runs, err = indexer.Unindexed(ctx, "", 10)
	same(t, []any{len(runs), err}, "[0 <nil>]")
	expectLists(t, store, map[journal.Filter]string{
		{Workspace: odd}: "[late]", {Workspace: "/srv"}: "[]", {Workspace: odd, Owner: "bob"}: "[]",
		{Labels: "n=1"}: "[early]", {Labels: "n=12&k=v%26x%3D%00"}: "[late]", {Labels: "k=v"}: "[]", {Labels: "N=1"}: "[]",
		{Search: "it's οδος"}: "[late]", {Search: "%"}: "[late]", {Search: "_"}: "[early]", {Search: "\x00"}: "[late]", {Search: "case 100"}: "[]", {Search: " "}: "[late early]",
	})
	expect(t, store.Remove(ctx, early), nil)
	expectLists(t, store, map[journal.Filter]string{{Search: "snake"}: "[]"})
}
