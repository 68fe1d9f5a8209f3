package postgres

import (
	"context"
	"testing"
	"time"

	"github.com/rssrun/rssrun/internal/testing/pgtest"
	"github.com/rssrun/rssrun/journal"
)

const shortTerm = 3 * time.Second

func TestALeaseLastsOnlyWhileItIsRenewed(t *testing.T) {
	t.Parallel()
	url, ctx := pgtest.Database(t), t.Context()
	paused, other := connect(t, url, shortTerm), connect(t, url, leaseTerm)
	lease := create(t, paused, "a")
	blob, err := paused.Artifacts().Create("a", "output")
	expect(t, err, nil)
	time.Sleep(shortTerm * 4 / 3)
	_, err = other.Claim(ctx, "a")
	expect(t, err, journal.ErrHeld)

	tenure := paused.Tenure(lease)
	paused.stop()
	var taken journal.Lease
	for err != nil {
		expect(t, err, journal.ErrHeld)
		taken, err = other.Claim(ctx, "a")
	}
	expect(t, context.Cause(paused.Tenure(lease)), journal.ErrFenced)
	expect(t, context.Cause(tenure), journal.ErrFenced)
	expect(t, paused.Append(ctx, lease, record(2)), journal.ErrFenced)
	_, _ = blob.Write([]byte("late"))
	expect(t, blob.Sync(), journal.ErrFenced)
	expect(t, paused.Remove(ctx, lease), journal.ErrFenced)
	expect(t, paused.Release(ctx, lease), nil)
	expect(t, other.Append(ctx, taken, record(2)), nil)
}

func TestTheDatabasesClockOverrulesTheDrivers(t *testing.T) {
	t.Parallel()
	url := pgtest.Database(t)
	store := connect(t, url, leaseTerm)
	lease := create(t, store, "a")
	pgtest.Exec(t, url, `UPDATE rssrun.runs SET lease_until = now() - interval '1 minute'`) // lapsed for a renewal under way too
	expect(t, store.Append(t.Context(), lease, record(2)), journal.ErrFenced)
	_, err := store.Artifacts().Create("a", "output")
	expect(t, err, journal.ErrFenced)
	expect(t, store.renew(t.Context()), nil)
	expect(t, context.Cause(store.Tenure(lease)), journal.ErrFenced)
}
