package gc

import (
	"errors"
	"testing"

	"github.com/rssrun/rssrun/host/internal/checkpoint"
	"github.com/rssrun/rssrun/journal/sqlite"
)

func TestCheckpointsThatOutliveTheirRunAreFreed(t *testing.T) {
	store, err := sqlite.Open(t.Context(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer store.Close()
	s, checkpoints := &Stores{Store: store}, checkpoint.New(t.TempDir())
	defer checkpoints.Close()
	for id, want := range map[string]error{"removed": checkpoint.ErrNoRecord, "in-another-journal": nil} {
		tracker := checkpoints.Track(id, t.TempDir(), nil, 1<<30)
		end, err := tracker.Begin(t.Context(), "")
		if err != nil {
			t.Fatal(err)
		}
		if id == "removed" {
			checkpoints.MarkRemoving(id)
		}
		if err := errors.Join(end(nil), tracker.Close(), s.forgetRemovedRuns(t.Context(), checkpoints)); err != nil {
			t.Fatal(err)
		}
		if _, err := checkpoints.Diff(t.Context(), id, nil, nil); !errors.Is(err, want) {
			t.Errorf("%s: got %v, want %v", id, err, want)
		}
	}
}
