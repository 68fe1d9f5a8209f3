// Package journaltest checks that a [journal.Store] keeps the interface's promises.
package journaltest

import (
	"errors"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/rssrun/rssrun/journal"
)

// Run runs the checks. Each call of fresh makes empty storage, and returns a
// function that opens it as one more process would. A store is also checked as each optional interface that it implements.
func Run(t *testing.T, fresh func(*testing.T) (open func() journal.Store)) {
	for name, check := range map[string]func(*testing.T, func() journal.Store){
		"RecordsComeBackInOrder":                 recordsComeBackInOrder,
		"ARunHasOneDriver":                       aRunHasOneDriver,
		"RunsAreListedNewestFirst":               runsAreListedNewestFirst,
		"IDsThatStartAlikeStayApart":             idsThatStartAlikeStayApart,
		"ABlobLastsAsLongAsItsRuns":              aBlobLastsAsLongAsItsRuns,
		"AMovedRunKeepsItsNewProgram":            aMovedRunKeepsItsNewProgram,
		"APieceLastsAsLongAsWhatRefersToIt":      aPieceLastsAsLongAsWhatRefersToIt,
		"OnlyAnUnusedBlobIsRemoved":              onlyAnUnusedBlobIsRemoved,
		"AnUploadBelongsToItsOwner":              anUploadBelongsToItsOwner,
		"RunsAreFoundByWhatIsIndexed":            runsAreFoundByWhatIsIndexed,
		"AnyTextIsOnlyText":                      anyTextIsOnlyText,
		"AnEndingSeesEveryAcceptedSignal":        anEndingSeesEveryAcceptedSignal,
		"ASignalWaitsUntilItIsHandled":           aSignalWaitsUntilItIsHandled,
		"ARunIsNeededWhileItsContinuationIsKept": aRunIsNeededWhileItsContinuationIsKept,
		"ARunIsDueUntilItIsDismissed":            ifScheduler(aRunIsDueUntilItIsDismissed),
		"NoDismissalHidesWhatCameSince":          ifScheduler(noDismissalHidesWhatCameSince),
		"ItemsFallDueWithTheirRun":               itemsFallDueWithTheirRun,
		"SpendingIsHeldAndThenSettledOnce":       spendingIsHeldAndThenSettledOnce,
		"AWatcherHearsOfEveryCommit":             aWatcherHearsOfEveryCommit,
		"ABacklogIsShared":                       aBacklogIsShared,
		"ManyProcessesShareOneStore":             manyProcessesShareOneStore,
	} {
		t.Run(name, func(t *testing.T) { check(t, fresh(t)) })
	}
}

func batch(first, last int64) journal.Batch {
	b := journal.Batch{Status: journal.Running}
	for seq := first; seq <= last; seq++ {
		b.Records = append(b.Records, journal.Record{Seq: seq, Event: fmt.Appendf(nil, "e%d\x00", seq), Private: []byte("p")})
	}
	return b
}

func create(t *testing.T, store journal.Store, id string, needs ...string) journal.Lease {
	t.Helper()
	expect(t, store.PutBlob(t.Context(), "digest", func() ([]byte, error) { return []byte("wasm"), nil }), nil)
	lease, err := store.Create(t.Context(), journal.Run{ID: id, Program: "digest", Needs: needs, Created: time.Now()}, batch(1, 1))
	expect(t, err, nil)
	return lease
}

func expect(t *testing.T, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Errorf("got error %v, want %v", got, want)
	}
}

func same(t *testing.T, got any, want string) {
	t.Helper()
	if fmt.Sprint(got) != want {
		t.Errorf("got %v, want %s", got, want)
	}
}

func recordsComeBackInOrder(t *testing.T, open func() journal.Store) {
	store, ctx := open(), t.Context()
	lease := create(t, store, "a")
	expect(t, store.Append(ctx, lease, batch(2, 5)), nil)
	expect(t, store.Append(ctx, lease, batch(5, 6)), journal.ErrFenced)
	expect(t, store.Append(ctx, lease, batch(7, 7)), journal.ErrFenced)
	records, err := open().Read(ctx, "a", 2, 2)
	expect(t, err, nil)
	same(t, records, fmt.Sprint(batch(3, 4).Records))
	records, err = store.Read(ctx, "a", 9, 10)
	expect(t, err, nil)
	same(t, records, "[]")
	_, err = store.Read(ctx, "b", 0, 10)
	expect(t, err, journal.ErrNotFound)
}

func aRunHasOneDriver(t *testing.T, open func() journal.Store) {
	first, second, ctx := open(), open(), t.Context()
	old := create(t, first, "a")
	_, err := second.Claim(ctx, "a")
	expect(t, err, journal.ErrHeld)
	same(t, fmt.Sprint(second.Held(ctx, "a")), "true <nil>")

	expect(t, first.Tenure(old).Err(), nil)
	_, err = second.Create(ctx, journal.Run{ID: "a", Program: "digest"}, batch(1, 1))
	same(t, errors.Is(err, journal.ErrExists) || errors.Is(err, journal.ErrHeld), "true")

	expect(t, first.Release(ctx, old), nil)
	same(t, fmt.Sprint(second.Held(ctx, "a")), "false <nil>")
	lease, err := second.Claim(ctx, "a")
	expect(t, err, nil)
	expect(t, first.Append(ctx, old, batch(2, 2)), journal.ErrFenced)
	expect(t, second.Append(ctx, lease, batch(2, 2)), nil)
	_, err = second.Claim(ctx, "b")
	expect(t, err, journal.ErrNotFound)
}

func runsAreListedNewestFirst(t *testing.T, open func() journal.Store) {
	store := open()
	for _, id := range []string{"ab", "b", "aa"} {
		create(t, store, id)
	}
	_, err := store.Create(t.Context(), journal.Run{ID: "c", Owner: "ann", Parent: "b", Program: "digest"}, batch(1, 1))
	expect(t, err, nil)
	expectLists(t, store, map[journal.Filter]string{{Parent: "b", Owner: "ann"}: "[c]", {Owner: "bob"}: "[]", {After: "aa", Unended: true}: "[b ab]",
		{Prefix: "c"}: "[c]", {}: "[aa b ab]", {Limit: 1}: "[aa]", {Prefix: "a"}: "[aa ab]", {Prefix: "%"}: "[]"})
}

// A language's collation skips - and _, and LIKE takes _ for any letter.
func idsThatStartAlikeStayApart(t *testing.T, open func() journal.Store) {
	store, ctx := open(), t.Context()
	first := create(t, store, "job1")
	for _, id := range []string{"job10", "job-1", "job_1", "jobz", "job-"} {
		create(t, store, id)
	}
	expectLists(t, store, map[journal.Filter]string{{Prefix: "job1"}: "[job10 job1]", {Prefix: "job-"}: "[job- job-1]", {Prefix: "job_"}: "[job_1]",
		{Prefix: "job"}: "[job- jobz job_1 job-1 job10 job1]", {After: "job-1"}: "[job10 job1]"})
	expect(t, store.Remove(ctx, first), nil)
	expect(t, store.Release(ctx, first), nil)
	_, err := store.Run(ctx, "job1")
	expect(t, err, journal.ErrNotFound)
	same(t, fmt.Sprint(open().Held(ctx, "job1")), "false <nil>")
	same(t, fmt.Sprint(open().Held(ctx, "job10")), "true <nil>")
}

func expectLists(t *testing.T, store journal.Store, lists map[journal.Filter]string) {
	t.Helper()
	for filter, want := range lists {
		runs, err := store.List(t.Context(), filter)
		expect(t, err, nil)
		var ids []string
		for _, run := range runs {
			ids = append(ids, run.ID)
		}
		same(t, ids, want)
	}
}

func aBlobLastsAsLongAsItsRuns(t *testing.T, open func() journal.Store) {
	store, ctx := open(), t.Context()
	a, b := create(t, store, "a"), create(t, store, "b")
	expect(t, store.Remove(ctx, a), nil)
	_, err := store.Run(ctx, "a")
	expect(t, err, journal.ErrNotFound)
	blob, err := store.Blob(ctx, "digest")
	expect(t, err, nil)
	same(t, string(blob), "wasm")
	expect(t, store.Remove(ctx, b), nil)
	_, err = store.Blob(ctx, "digest")
	expect(t, err, journal.ErrNotFound)
}

func onlyAnUnusedBlobIsRemoved(t *testing.T, open func() journal.Store) {
	store, ctx := open(), t.Context()
	create(t, store, "a")
	expect(t, store.PutUpload(ctx, "ann", "uploaded", []byte("wasm"), 1), nil)
	expect(t, store.PutBlob(ctx, "unused", func() ([]byte, error) { return []byte("wasm"), nil }), nil)
	same(t, fmt.Sprint(store.UnusedBlobs(ctx)), "[unused] <nil>")
	for digest, want := range map[string]error{"digest": nil, "uploaded": nil, "unused": journal.ErrNotFound} {
		expect(t, store.RemoveBlob(ctx, digest), nil)
		_, err := store.Blob(ctx, digest)
		expect(t, err, want)
	}
}

func anUploadBelongsToItsOwner(t *testing.T, open func() journal.Store) {
	store, ctx := open(), t.Context()
	upload := func(owner string, digests ...string) {
		for _, digest := range digests {
			expect(t, store.PutUpload(ctx, owner, digest, []byte("wasm"), 2), nil)
		}
	}
	find := func(owner, digest string, uploaded, stored error) {
		t.Helper()
		data, err := store.Upload(ctx, owner, digest)
		if expect(t, err, uploaded); err == nil {
			same(t, string(data), "wasm")
		}
		_, err = store.Blob(ctx, digest)
		expect(t, err, stored)
	}
	upload("ann", "digest")
	expect(t, store.Remove(ctx, create(t, store, "a")), nil)
	find("ann", "digest", nil, nil)
	find("bob", "digest", journal.ErrNotFound, nil)

	upload("ann", "old", "digest", "shared")
	find("ann", "old", journal.ErrNotFound, journal.ErrNotFound)
	find("ann", "digest", nil, nil)

	run := create(t, store, "b")
	upload("bob", "shared")
	upload("ann", "x", "y")
	find("ann", "shared", journal.ErrNotFound, nil)
	find("ann", "digest", journal.ErrNotFound, nil)
	expect(t, store.Remove(ctx, run), nil)
	find("ann", "digest", journal.ErrNotFound, journal.ErrNotFound)
}

func anyTextIsOnlyText(t *testing.T, open func() journal.Store) {
	const odd = "'\\x\x00\xff"
	store, ctx := open(), t.Context()
	create(t, store, "a")
	_, err := store.Create(ctx, journal.Run{ID: "b", Title: odd, Program: "digest"}, batch(1, 1))
	expect(t, err, nil)
	run, _ := store.Run(ctx, "b")
	same(t, run.Title, odd)
	_, err = store.Run(ctx, odd)
	expect(t, err, journal.ErrNotFound)
	_, err = store.Upload(ctx, "ann", odd)
	expect(t, err, journal.ErrNotFound)
	same(t, fmt.Sprint(store.List(ctx, journal.Filter{Prefix: odd})), "[] <nil>")
}

func manyProcessesShareOneStore(t *testing.T, open func() journal.Store) {
	var writers sync.WaitGroup
	for i := range 6 {
		writers.Go(func() {
			store := open()
			lease := create(t, store, fmt.Sprint(i))
			for seq := range int64(20) {
				expect(t, store.Append(t.Context(), lease, batch(seq+2, seq+2)), nil)
			}
		})
	}
	writers.Wait()
	runs, err := open().List(t.Context(), journal.Filter{})
	expect(t, err, nil)
	same(t, len(runs), "6")
	for _, run := range runs {
		same(t, run.LastSeq, "21")
	}
}

func aSignalWaitsUntilItIsHandled(t *testing.T, open func() journal.Store) {
	driver, other, ctx := open(), open(), t.Context()
	lease := create(t, driver, "a")
	create(t, driver, "b")
	for _, id := range []string{"a", "b", "a"} {
		expect(t, other.Signal(ctx, id, []byte("hello")), nil)
	}
	signals, err := driver.Signals(ctx, "a")
	if err != nil || len(signals) != 2 {
		t.Fatalf("got %v, %v", signals, err)
	}
	last := batch(2, 2)
	last.Status, last.Handled = journal.Completed, []int64{signals[0].ID}
	expect(t, driver.Append(ctx, lease, last), nil)
	left, err := other.Signals(ctx, "a")
	expect(t, err, nil)
	same(t, left, fmt.Sprint(signals[1:]))
	expect(t, other.Signal(ctx, "a", []byte("late")), journal.ErrEnded)
	expect(t, other.Signal(ctx, "c", []byte("lost")), journal.ErrNotFound)
}

func aRunIsNeededWhileItsContinuationIsKept(t *testing.T, open func() journal.Store) {
	store, ctx := open(), t.Context()
	first, next := create(t, store, "a"), create(t, store, "b", "a")
	same(t, fmt.Sprint(store.Size(ctx, "a")), "4 <nil>")
	expect(t, store.Remove(ctx, first), nil)
	same(t, fmt.Sprint(store.Needed(ctx, "a")), "true <nil>")
	expect(t, store.Remove(ctx, next), nil)
	same(t, fmt.Sprint(store.Needed(ctx, "a")), "false <nil>")
	_, err := store.Create(ctx, journal.Run{ID: "c", Program: "digest"}, batch(1, 1))
	expect(t, err, journal.ErrNotFound)
}

func aBacklogIsShared(t *testing.T, open func() journal.Store) {
	for _, step := range []struct {
		key  string
		work time.Duration
		want string
	}{{"a", 2 * time.Hour, "2h0m0s"}, {"b", time.Hour, "1h0m0s"}, {"a", time.Hour, "3h0m0s"}, {"a", -9 * time.Hour, "0s"}, {"a", time.Hour, "1h0m0s"}} {
		backlog, err := open().Pace(t.Context(), step.key, step.work)
		expect(t, err, nil)
		same(t, backlog.Round(time.Hour), step.want)
	}
}
