package runlog_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"

	"github.com/rssrun/rssrun/host/api"
	"github.com/rssrun/rssrun/host/internal/runlog"
	"github.com/rssrun/rssrun/host/internal/runlogtest"
	"github.com/rssrun/rssrun/host/internal/state"
	"github.com/rssrun/rssrun/journal"
	"github.com/rssrun/rssrun/provider"
)

func TestAnEventIsAppliedAtOnceAndStoredAtTheCommit(t *testing.T) {
	run := runlogtest.Start(t, api.Settings{})
	run.AddStep(state.Step{Digest: []byte("request"), After: 1})
	run.Say(provider.Part{Kind: provider.Text, Text: "hello"})
	if run.State.Answer != "hello" || run.Stored() != "" {
		t.Fatalf("the answer is %q, and the store has %q", run.State.Answer, run.Stored())
	}
	if err := run.Commit(); err != nil {
		t.Fatal(err)
	}
	reader := runlog.Reader{Store: run.Store}
	entries, _ := reader.Entries(t.Context(), run.RunID)
	s, err := reader.Load(t.Context(), run.RunID)
	if err != nil || s.Answer != "hello" || len(entries[1].Steps) != 1 {
		t.Errorf("got %v, %v", entries, err)
	}
}

func TestNothingIsWrittenAfterAFailedCommit(t *testing.T) {
	run := runlogtest.Start(t, api.Settings{})
	var heard error
	run.OnFailure = func(err error) { heard = err }
	run.State.Seq++ // so that the batch does not follow the last record
	run.Say()
	_ = run.Commit()
	run.State.Seq = 1
	run.Say()
	if err := run.Commit(); !errors.Is(err, journal.ErrFenced) || !errors.Is(heard, err) || run.Stored() != "" {
		t.Errorf("got %v, heard %v, stored %q", err, heard, run.Stored())
	}
}

func TestWaitingForALeasePausesBetweenTries(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), 10*runlog.PollInterval-1)
		defer cancel()
		tries := 0
		err := runlog.WhileHeld(ctx, func() error { tries++; return journal.ErrHeld })
		if tries != 10 || !errors.Is(err, journal.ErrHeld) || !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("%d tries, and %v", tries, err)
		}
	})
}
