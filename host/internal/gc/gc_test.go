package gc_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/rssrun/rssrun/artifacts"
	"github.com/rssrun/rssrun/host/api"
	"github.com/rssrun/rssrun/host/internal/checkpoint"
	"github.com/rssrun/rssrun/host/internal/gc"
	"github.com/rssrun/rssrun/host/internal/runlogtest"
	"github.com/rssrun/rssrun/host/internal/workspace"
	"github.com/rssrun/rssrun/journal"
)

func TestARunIsFreedOnlyOnceItHasEnded(t *testing.T) {
	run := runlogtest.Start(t, api.Settings{})
	kept, err := artifacts.Open(t.TempDir(), artifacts.Quotas{})
	stores := gc.Stores{Store: run.Store, Artifacts: kept, Checkpoints: &checkpoint.Stores{Dir: t.TempDir()}, StateDir: t.TempDir(), CacheDir: t.TempDir()}
	for _, c := range []struct {
		event api.EventType
		freed int
	}{{api.RunSuspended, 0}, {api.RunCompleted, 1}} {
		run.Emit(api.Event{Type: c.event})
		if err := errors.Join(err, run.Commit(), run.Release()); err != nil {
			t.Fatal(err)
		}
		report, err := stores.Collect(t.Context(), api.GCOptions{MaxSize: 1})
		if len(report.Freed) != c.freed || err != nil {
			t.Errorf("after %s: %+v, %v", c.event, report, err)
		}
		if claimed := run.Claim(t.Context()); errors.Is(claimed, journal.ErrNotFound) != (c.freed == 1) {
			t.Errorf("after %s: %v", c.event, claimed)
		}
	}
}

func TestARunIsKeptWhileItHoldsRescuedFiles(t *testing.T) {
	run := runlogtest.Start(t, api.Settings{})
	kept, err := artifacts.Open(t.TempDir(), artifacts.Quotas{})
	stores := gc.Stores{Store: run.Store, Artifacts: kept, Checkpoints: &checkpoint.Stores{Dir: t.TempDir()}, StateDir: t.TempDir(), CacheDir: t.TempDir()}
	run.Emit(api.Event{Type: api.RunCompleted})
	if err := errors.Join(err, run.Commit(), run.Release()); err != nil {
		t.Fatal(err)
	}
	photos := filepath.Join(workspace.Rescued(stores.StateDir, run.RunID), "photos")
	if err := os.MkdirAll(photos, 0o700); err != nil {
		t.Fatal(err)
	}
	for freed := range 2 {
		if report, err := stores.Collect(t.Context(), api.GCOptions{MaxSize: 1}); len(report.Freed) != freed || err != nil {
			t.Fatalf("want %d freed: %+v, %v", freed, report, err)
		}
		if err := os.RemoveAll(photos); err != nil { // the user has taken them back
			t.Fatal(err)
		}
	}
}
