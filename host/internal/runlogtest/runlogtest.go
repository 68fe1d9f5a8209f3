// Package runlogtest gives a part of the host a run to work on, with no guest.
package runlogtest

import (
	"cmp"
	"strings"
	"testing"

	"github.com/rssrun/rssrun/host/api"
	"github.com/rssrun/rssrun/host/internal/runlog"
	"github.com/rssrun/rssrun/host/internal/settings"
	"github.com/rssrun/rssrun/host/internal/state"
	"github.com/rssrun/rssrun/journal"
	"github.com/rssrun/rssrun/journal/sqlite"
	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/tool"
)

// A Run is a stored run that has just started, and the Log of its driver.
type Run struct {
	*runlog.Log
	Store journal.Store
	t     testing.TB
}

// Start stores a run with these settings and tools, in a SQLite store of its own.
func Start(t testing.TB, given api.Settings, tools ...tool.Spec) *Run {
	t.Helper()
	store, err := sqlite.Open(t.Context(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	r := &Run{runlog.New(store, "run", func(*api.Event) {}), store, t}
	t.Cleanup(func() { _, _, _ = r.Commit(), r.Release(), store.Close() })
	given.Limits = settings.FillLimits(given.Limits, api.DefaultLimits())
	first := &state.Entry{
		Event:   api.Event{Type: api.RunStarted, Prompt: "the task", Settings: &given},
		Private: state.Private{Setup: &state.Setup{Seed: make([]byte, 32), Tools: tools}},
	}
	r.Stamp(first)
	err = store.PutBlob(t.Context(), "program", func() ([]byte, error) { return []byte{0}, nil })
	if err = cmp.Or(err, r.Create(t.Context(), journal.Run{ID: r.RunID, Program: "program"}, journal.Running, first)); err != nil {
		t.Fatal(err)
	}
	return r
}

// Say has the model answer on the main thread.
func (r *Run) Say(parts ...provider.Part) {
	message := &provider.Message{Role: provider.Assistant, Parts: parts}
	r.EmitWith(api.Event{Type: api.ModelCompleted, Thread: state.MainThread, Message: message, Usage: &provider.Usage{}}, state.Private{Gauge: &state.Gauge{}})
}

// Stored returns the types of the events that are durable, after run.started.
func (r *Run) Stored() string {
	var types []string
	for event, err := range (runlog.Reader{Store: r.Store}).Events(r.t.Context(), r.RunID, 1) {
		if err != nil {
			r.t.Fatal(err)
		}
		types = append(types, string(event.Type))
	}
	return strings.Join(types, " ")
}
