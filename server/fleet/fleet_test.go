package fleet

import (
	"context"
	"errors"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rssrun/rssrun/internal/testing/pgtest"
	"github.com/rssrun/rssrun/journal"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func join(t *testing.T, url string) *Fleet {
	t.Helper()
	f, err := Open(t.Context(), url, Options{})
	check(t, err)
	t.Cleanup(func() { f.Close() })
	return f
}

// work has f call drive until the test ends.
func work(t *testing.T, f *Fleet, drive func(context.Context, string) error) {
	done := make(chan error)
	go func() { done <- f.Work(t.Context(), drive) }()
	t.Cleanup(func() { check(t, <-done) })
}

// store leaves a run with no driver and no job.
func store(t *testing.T, f *Fleet, run journal.Run, state journal.Batch) {
	t.Helper()
	run.Program, state.Records = "digest", []journal.Record{{Seq: 1, Event: []byte("event")}}
	check(t, f.store.PutBlob(t.Context(), run.Program, func() ([]byte, error) { return []byte("wasm"), nil }))
	lease, err := f.store.Create(t.Context(), run, state)
	check(t, err)
	check(t, f.store.Release(t.Context(), lease))
}

func addJob(t *testing.T, f *Fleet, id string) {
	t.Helper()
	_, err := f.jobs.Insert(t.Context(), driveArgs{Run: id}, nil)
	check(t, err)
}

// complete ends a run that store has left.
func complete(ctx context.Context, f *Fleet, id string) error {
	lease, err := f.store.Claim(ctx, id)
	if err != nil {
		return err
	}
	last := journal.Batch{Status: journal.Completed, Records: []journal.Record{{Seq: 2, Event: []byte("event")}}}
	return errors.Join(f.store.Append(ctx, lease, last), f.store.Release(ctx, lease))
}

func await(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for began := time.Now(); !holds(); time.Sleep(100 * time.Millisecond) {
		if time.Since(began) > 4*time.Minute {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

func count(t testing.TB, url, rows string) (n int) {
	t.Helper()
	pgtest.Exec(t, url, `SELECT count(*) FROM rssrun.`+rows, &n)
	return n
}

func TestNodesCanStartAtOnceButNotOnANewerSchema(t *testing.T) {
	t.Parallel()
	url := pgtest.Database(t)
	var nodes sync.WaitGroup
	for range 6 {
		nodes.Go(func() {
			f, err := Open(t.Context(), url, Options{})
			if err == nil {
				err = errors.Join(f.Enqueue(t.Context(), "a"), f.Close())
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
	nodes.Wait()
	pgtest.Exec(t, url, `INSERT INTO rssrun.river_migration (line, version) VALUES ('main', 999)`)
	if _, err := Open(t.Context(), url, Options{}); err == nil || !strings.Contains(err.Error(), "upgrade rssrun") {
		t.Fatalf("got %v", err)
	}
}

func TestTheSweepFindsJustTheRunsThatWantADriver(t *testing.T) {
	t.Parallel()
	url := pgtest.Database(t)
	f := join(t, url)
	store(t, f, journal.Run{ID: "waiting", Owner: "ann"}, journal.Batch{Status: journal.Suspended})
	store(t, f, journal.Run{ID: "unowned"}, journal.Batch{Status: journal.Running})
	store(t, f, journal.Run{ID: "child", Owner: "ann", Parent: "waiting"}, journal.Batch{Status: journal.Running})
	store(t, f, journal.Run{ID: "held", Owner: "ann"}, journal.Batch{Status: journal.Running})
	_, err := f.store.Claim(t.Context(), "held")
	check(t, err)
	store(t, f, journal.Run{ID: "signalled", Owner: "ann"}, journal.Batch{Status: journal.Suspended})
	check(t, f.store.Signal(t.Context(), "signalled", []byte("stop")))
	store(t, f, journal.Run{ID: "parent", Owner: "ann"}, journal.Batch{Status: journal.Suspended})
	store(t, f, journal.Run{ID: "asker", Owner: "ann", Parent: "parent"}, journal.Batch{Status: journal.Suspended})
	check(t, f.store.Signal(t.Context(), "asker", []byte("input")))
	store(t, f, journal.Run{ID: "asleep", Owner: "ann"}, journal.Batch{Status: journal.Suspended, Wake: time.Now().Add(time.Hour)})
	store(t, f, journal.Run{ID: "napping", Owner: "ann"}, journal.Batch{Status: journal.Suspended, Wake: time.Now().Add(time.Second)})
	store(t, f, journal.Run{ID: "unseen", Owner: "ann"}, journal.Batch{Status: journal.Suspended})
	for _, id := range []string{"waiting", "signalled", "parent", "asleep", "napping"} {
		check(t, f.store.Dismiss(t.Context(), journal.Run{ID: id, LastSeq: 1}))
	}
	for _, id := range []string{"held", "removed"} {
		addJob(t, f, id)
	}
	store(t, f, journal.Run{ID: "queued", Owner: "ann"}, journal.Batch{Status: journal.Queued})
	store(t, f, journal.Run{ID: "crashed", Owner: "ann"}, journal.Batch{Status: journal.Running})
	store(t, f, journal.Run{ID: "shutdown", Owner: "ann"}, journal.Batch{Status: journal.Suspended, Interrupted: true})
	store(t, f, journal.Run{ID: "abandoned", Owner: "ann"}, journal.Batch{Status: journal.Queued})
	addJob(t, f, "abandoned")
	pgtest.Exec(t, url, `UPDATE rssrun.river_job SET state = 'running', attempt = 1, attempted_at = now() - interval '1 minute' WHERE args->>'run' = 'abandoned'`)

	work(t, f, func(ctx context.Context, id string) error {
		if !strings.Contains("queued crashed shutdown abandoned signalled parent napping unseen", id) {
			t.Errorf("run %s was driven", id)
		}
		return complete(ctx, f, id)
	})
	await(t, "eight runs to end", func() bool { return count(t, url, `runs WHERE status = 'completed'`) >= 8 })
}

func TestASignalThatWakesNothingIsLookedAtOnce(t *testing.T) {
	t.Parallel()
	url := pgtest.Database(t)
	f := join(t, url)
	store(t, f, journal.Run{ID: "a", Owner: "ann"}, journal.Batch{Status: journal.Suspended})
	for sent := 1; sent <= 2; sent++ {
		check(t, f.store.Signal(t.Context(), "a", []byte("for later")))
		for range 2 {
			check(t, f.dispatch(t.Context(), 16))
			check(t, f.dispatch(t.Context(), 16))
			check(t, f.store.Dismiss(t.Context(), journal.Run{ID: "a", LastSeq: 1, Signals: int64(sent)}))
			pgtest.Exec(t, url, `UPDATE rssrun.river_job SET state = 'completed', finalized_at = now()`)
		}
		if jobs := count(t, url, `river_job`); jobs != sent {
			t.Errorf("%d signals got %d jobs", sent, jobs)
		}
	}
}

func TestARunThatCannotBeResumedIsTriedLessAndLess(t *testing.T) {
	t.Parallel()
	url := pgtest.Database(t)
	f := join(t, url)
	for _, id := range []string{"fails", "idles", "kills"} {
		store(t, f, journal.Run{ID: id, Owner: "ann"}, journal.Batch{Status: journal.Running})
		addJob(t, f, id)
	}
	pgtest.Exec(t, url, `UPDATE rssrun.river_job SET attempt = 9;
		UPDATE rssrun.river_job SET state = 'running', attempted_at = now() - interval '1 minute' WHERE args->>'run' = 'kills'`)
	work(t, f, func(_ context.Context, id string) error {
		if id == "idles" {
			return nil
		}
		return journal.ErrDamaged
	})
	await(t, "the jobs to back off", func() bool {
		return count(t, url, `river_job WHERE state IN ('retryable', 'scheduled') AND scheduled_at > now() + interval '4 minutes'`) == 3
	})
	check(t, f.dispatch(t.Context(), 16))
	if jobs := count(t, url, `river_job WHERE kind = 'drive' AND finalized_at IS NULL`); jobs != 3 {
		t.Errorf("three runs have %d jobs", jobs)
	}
}
