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
	s := &Stores{Store: store, Checkpoints: checkpoint.New(t.TempDir())}
	defer s.Checkpoints.Close()
	tracker := s.Checkpoints.Track("removed", t.TempDir(), nil, 1<<30)
	end, err := tracker.Begin(t.Context(), "")
	if err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(end(nil), tracker.Close(), s.forgetRemovedRuns(t.Context())); err != nil {
		t.Fatal(err)
	}
	if left, err := s.Checkpoints.Runs(); len(left) > 0 || err != nil {
		t.Fatalf("left %v: %v", left, err)
	}
}
