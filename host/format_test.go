package host_test

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/provider/script"
)

// The files in testdata are what a release left on a user's disk. They are never regenerated.
func TestWhatFormatOneStoredStillOpens(t *testing.T) {
	const stored = "../testdata/format1"
	f := open(t, func(options *host.Options) {
		must(0, os.CopyFS(options.StateDir, os.DirFS(filepath.Join(stored, "state"))))
	})
	runs := must(f.Runs(t.Context(), 0))
	equal(t, []any{len(runs), runs[0].Outcome.Type, runs[1].Outcome.Text}, []any{2, host.RunSuspended, "Counted."})
	for _, run := range runs {
		f.stored(run.ID).check(t)
		must(f.Replay(t.Context(), must(f.Recording(t.Context(), run.ID)), nil))
	}
	must(f.Replay(t.Context(), must(host.ReadRecording(filepath.Join(stored, "counted.rssrun"))), nil))

	waiting, counted := runs[0].ID, f.stored(runs[1].ID)
	equal(t, f.children(counted)[0].ending(), "completed")
	artifact := must(f.Artifact(t.Context(), waiting, counted.of(host.ToolOutput)[0].Result.Artifacts[0]))
	defer artifact.Close()
	equal(t, strings.Count(string(must(io.ReadAll(artifact))), "\n"), 500)

	settings := must(f.Settings(t.Context(), waiting))
	settings.Workspace = f.workspace
	model := script.New(say("unused"), script.Turn{Expect: "note", Text: "Written."})
	events := f.resume(waiting, host.Resumption{Provider: model, Settings: &settings, Decision: host.ApproveOnce})
	equal(t, []string{events.last().Text, f.read("note")}, []string{"Written.", "hello\n"})
}

func TestWhatFormatTwoStoredStillOpens(t *testing.T) {
	if *remakeFormatTwo {
		makeFormatTwo(t)
	}
	var now time.Time
	f := open(t, func(options *host.Options) {
		must(0, os.CopyFS(options.StateDir, os.DirFS(formatTwo)))
		options.Clock = func() time.Time { return now }
	})
	runs := map[string]host.Info{}
	for _, run := range must(f.Runs(t.Context(), 0)) {
		runs[run.Title] = run
		must(f.Replay(t.Context(), must(f.Recording(t.Context(), run.ID)), nil))
	}
	now = runs["asleep"].Wake
	equal(t, []any{len(runs), runs["ended"].Outcome.Type, now.Equal(runs["asleep"].Outcome.Wait.Until)}, []any{6, host.RunCompleted, true})

	must(0, f.Signal(t.Context(), runs["waiting"].ID, "paid", []byte("1"), host.WithIdempotencyKey("first"))) // it has taken this one
	must(0, f.Signal(t.Context(), runs["waiting"].ID, "paid", []byte("2")))
	for title, decision := range map[string]host.Decision{"asleep": "", "asking": host.ApproveOnce, "waiting": ""} {
		with := host.Resumption{Provider: script.New(), Settings: &host.Settings{Model: "test", Workspace: f.workspace}, Decision: decision}
		equal(t, must(must(f.Resume(t.Context(), runs[title].ID, with)).Wait()).Type, host.RunCompleted)
	}
	var values []string
	for event, err := range f.Events(t.Context(), runs["waiting"].ID, 0) {
		if must(event, err).Type == host.SignalReceived {
			values = append(values, string(event.Value))
		}
	}
	equal(t, values, []string{"1", "2", "3"})

	next := f.task(say("three"))
	next.Owner, next.Continue = runs["second"].Owner, runs["second"].ID
	f.run(next)
	equal(t, requestsOf(next)[0].Messages[1].Text(), longAnswer)
}
