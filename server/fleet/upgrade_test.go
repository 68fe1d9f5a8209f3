package fleet

import (
	"context"
	"os"
	"slices"
	"testing"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/internal/testing/pgtest"
	"github.com/rssrun/rssrun/internal/testing/testcache"
	"github.com/rssrun/rssrun/journal"
	"github.com/rssrun/rssrun/provider/script"
	"github.com/rssrun/rssrun/server"
)

// firstRelease returns a database as the first release left it, some time after its node was killed.
func firstRelease(t *testing.T) (url string) {
	dump, err := os.ReadFile("testdata/format1.sql")
	check(t, err)
	url = pgtest.Database(t)
	pgtest.Exec(t, url, string(dump))
	pgtest.Exec(t, url, `SET search_path = rssrun;
		UPDATE runs SET lease_until = now() - interval '1 hour', updated = now() - interval '1 hour';
		UPDATE river_job SET scheduled_at = now() - interval '1 hour', attempted_at = now() - interval '1 hour';
		DELETE FROM river_leader`)
	return url
}

func TestTheFirstReleasesRunsGoOnAfterAnUpgrade(t *testing.T) {
	t.Parallel()
	url := firstRelease(t)
	f := join(t, url)
	h, err := host.Open(t.Context(), host.Options{StateDir: t.TempDir(), CacheDir: testcache.Dir(t.TempDir()), Store: f.Store(), Artifacts: f.Artifacts()})
	check(t, err)
	t.Cleanup(func() { h.Close() })
	workspace, model := t.TempDir(), script.New(script.Turn{Text: "done"})
	work(t, f, func(ctx context.Context, id string) error {
		if signals, err := f.store.Signals(ctx, id); err == nil && len(signals) == 0 && isSuspended(ctx, f, id) {
			return (&server.Worker{Host: h, Provider: model}).Drive(ctx, id) // which only looks
		}
		// The workspace in the dump is gone, and a Worker would not move a run to another.
		run, err := h.Resume(ctx, id, host.Resumption{Provider: model, Settings: &host.Settings{Model: "test", Workspace: workspace}})
		if err == nil {
			_, err = run.Wait()
		}
		return err
	})
	await(t, "all but the waiting run to end", func() bool { return count(t, url, `runs WHERE status = 'completed' OR due IS NULL`) == 4 })
	waiting, err := h.List(t.Context(), journal.Filter{Status: journal.Suspended})
	if err != nil || len(waiting) != 1 || waiting[0].Title != "waiting" {
		t.Fatalf("got %v, %v", waiting, err)
	}
	check(t, h.Send(t.Context(), waiting[0].ID, "hello"))
	await(t, "input to wake the waiting run", func() bool { return count(t, url, `runs WHERE status = 'completed'`) == 4 })

	runs, err := h.List(t.Context(), journal.Filter{})
	check(t, err)
	for _, run := range runs {
		recording, err := h.Recording(t.Context(), run.ID)
		check(t, err)
		_, err = h.Replay(t.Context(), recording, nil)
		check(t, err)
		if run.Title == "running" && !slices.Equal(run.Outcome.Unread, []string{"sent before the upgrade"}) {
			t.Errorf("the run that was cut off has %q unread", run.Outcome.Unread)
		}
	}
}

func isSuspended(ctx context.Context, f *Fleet, id string) bool {
	run, err := f.store.Run(ctx, id)
	return err == nil && run.Status == journal.Suspended
}

func TestAnUpgradeThatIsCutOffChangesNothing(t *testing.T) {
	t.Parallel()
	url := firstRelease(t)
	pgtest.Exec(t, url, `CREATE VIEW rssrun.due_runs AS SELECT 1`) // in the way of the last step
	if f, err := Open(t.Context(), url, Options{}); err == nil {
		f.Close()
		t.Fatal("the upgrade succeeded")
	}
	pgtest.Exec(t, url, `DROP VIEW rssrun.due_runs`)
	if due, _, err := join(t, url).store.Due(t.Context()); err != nil || len(due) != 3 {
		t.Errorf("got %v, %v", due, err)
	}
}
