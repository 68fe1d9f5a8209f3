package host_test

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/host/service"
	"github.com/rssrun/rssrun/internal/testing/tinyloop"
	"github.com/rssrun/rssrun/provider/script"
)

const formatTwo = "../testdata/format2/state"

var remakeFormatTwo = flag.Bool("remake-format2", false, "make testdata/format2 anew; never once that format is released")

// longAnswer is long enough for a conversation to keep it in a piece.
var longAnswer = strings.Repeat("one ", 500)

// makeFormatTwo stores what a server would: a run that has ended, three that wait, and a conversation of two.
func makeFormatTwo(t *testing.T) {
	const paid = `{"op":"signal.wait","name":"paid"}`
	f, ctx := open(t), t.Context()
	submit := func(prompt, continues string, requests ...string) string {
		task := f.task()
		task.Owner, task.Prompt, task.Continue, task.Settings.Model = "default", prompt, continues, "test"
		task.Program = must(service.Of(f.Host).Upload(ctx, task.Owner, []byte(tinyloop.Of(requests...))))
		return must(service.Of(f.Host).Submit(ctx, task))
	}
	drive := func(id string, want host.EventType, turns ...script.Turn) string {
		equal(t, must(must(f.Resume(ctx, id, host.Resumption{Provider: script.New(turns...)})).Wait()).Type, want)
		return id
	}

	ended := drive(submit("ended", "", `{"op":"timer.sleep","ms":1}`, paid), host.RunSuspended)
	must(0, f.Signal(ctx, ended, "paid", []byte("1")))
	drive(ended, host.RunCompleted)
	drive(submit("asleep", "", `{"op":"timer.sleep","ms":86400000}`), host.RunSuspended)
	drive(submit("asking", "", `{"op":"approval.ask","title":"Refund?","payload":{"amount":120}}`), host.RunSuspended)

	waiting := drive(submit("waiting", "", paid, paid, `{"op":"signal.wait","name":"shipped"}`), host.RunSuspended)
	must(0, f.Signal(ctx, waiting, "paid", []byte("1"), host.WithIdempotencyKey("first")))
	drive(waiting, host.RunSuspended)
	must(0, f.Signal(ctx, waiting, "shipped", []byte("3")))

	first := drive(submit("first", "", `{"op":"provider.call"}`), host.RunCompleted, say(longAnswer))
	drive(submit("second", first, `{"op":"provider.call"}`), host.RunCompleted, say("unused"), say("two"))

	must(0, f.Close()) // which empties the write-ahead log into the database
	must(0, os.WriteFile(filepath.Join(formatTwo, "journal.db"), must(os.ReadFile(filepath.Join(f.options.StateDir, "journal.db"))), 0o644))
}
