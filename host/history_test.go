package host_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/host/service"
	"github.com/rssrun/rssrun/journal"
	"github.com/rssrun/rssrun/journal/sqlite"
	"github.com/rssrun/rssrun/provider"
)

// A countingStore counts the records that are read.
type countingStore struct {
	*sqlite.Store
	read atomic.Int64
}

func (s *countingStore) Read(ctx context.Context, id string, after int64, limit int) ([]journal.Record, error) {
	records, err := s.Store.Read(ctx, id, after, limit)
	s.read.Add(int64(len(records)))
	return records, err
}

func openCounting(t *testing.T) (*fixture, *countingStore) {
	store := &countingStore{}
	return open(t, func(options *host.Options) {
		store.Store = must(sqlite.Open(t.Context(), options.StateDir))
		options.Store = store
	}), store
}

// converse adds a prompt and an answer of about 2,500 bytes each, and returns the run and what its model was sent.
func (f *fixture) converse(after string, n int) (id string, sent []*provider.Message) {
	task := f.task(say(strings.Repeat(fmt.Sprintf("answer %2d ", n), 250)))
	task.Prompt, task.Continue = strings.Repeat(fmt.Sprintf("prompt %2d ", n), 250), after
	return f.run(task)[0].RunID, requestsOf(task)[0].Messages
}

func TestAConversationIsStoredOnceAndOutlivesItsAncestors(t *testing.T) {
	f, store := openCounting(t)
	ctx, ids := t.Context(), []string{""}
	for n := range 8 {
		id, sent := f.converse(ids[n], n)
		equal(t, len(sent), 2*n+1)
		if size := must(store.Size(ctx, id)); n > 0 && size > 9000 {
			t.Errorf("prompt %d takes %d bytes", n, size)
		}
		ids = append(ids, id)
	}
	head := func(id string) string {
		_, rest, _ := strings.Cut(string(must(store.Read(ctx, id, 0, 1))[0].Private), `"history":"`)
		return rest[:32]
	}
	branch, _ := f.converse(ids[3], 30)
	early, late := head(branch), head(ids[8])
	equal(t, len(must(store.Pieces(ctx, late))), 7)
	for _, id := range ids[1:8] {
		must(0, f.Remove(ctx, id))
	}

	next, sent := f.converse(ids[8], 8)
	equal(t, len(sent), 17)
	contains(t, sent[1].Text(), "answer  0")
	task := f.task(say("forked"))
	fork := f.follow(must(f.Fork(ctx, next, 1, again(task))), nil)
	equal(t, len(requestsOf(task)[0].Messages), 17)
	path := filepath.Join(t.TempDir(), "run.zip")
	file := must(os.Create(path))
	must(0, must(f.Recording(ctx, next)).Export(file))
	must(0, file.Close())

	for _, id := range []string{ids[8], next, fork.last().RunID} {
		must(0, f.Remove(ctx, id))
	}
	must(f.Replay(ctx, must(host.ReadRecording(path)), nil))
	_, err := store.Pieces(ctx, late)
	equal(t, err, journal.ErrNotFound)
	equal(t, len(must(store.Pieces(ctx, early))), 3)
}

func TestAStoreThatSharesNothingKeepsWholeConversations(t *testing.T) {
	f := open(t, func(options *host.Options) {
		options.Store = struct{ journal.Store }{must(sqlite.Open(t.Context(), options.StateDir))}
	})
	first, _ := f.converse("", 0)
	second, _ := f.converse(first, 1)
	must(0, f.Remove(t.Context(), first))
	_, sent := f.converse(second, 2)
	equal(t, len(sent), 5)
}

func TestALongRunWakesWithoutReadingItsJournal(t *testing.T) {
	f, store := openCounting(t)
	ctx, wait := t.Context(), `"print waiting",{"op":"signal.wait","name":"go"},`
	task := f.puppet(strings.Repeat(`"dice",`, 1000) + strings.Repeat(wait, 4) + `"print done"`)
	id := f.run(task)[0].RunID
	with := again(task)
	wake := func(h *host.Host, value string) (last host.Event, read int64) {
		store.read.Store(0)
		must(0, h.Signal(ctx, id, "go", []byte(value)))
		equal(t, must(h.Question(ctx, id)), nil)
		must(0, service.Of(h).Requeue(ctx, id, "", ""))
		return must(must(h.Resume(ctx, id, with)).Wait()), store.read.Load()
	}
	if last, read := wake(f.Host, "1"); last.Error.Code != host.CodeSignal || read > 10 {
		t.Errorf("read %d records, and then %v", read, last.Error)
	}

	// Another process moves the run on, so the guest that is kept here is out of date.
	other := open(t, func(options *host.Options) { options.StateDir = f.options.StateDir })
	wake(other.Host, "2")
	if _, read := wake(f.Host, "3"); read < 1000 {
		t.Errorf("read only %d records", read)
	}
	last, read := wake(f.Host, "4")
	if last.Type != host.RunCompleted || read > 10 {
		t.Fatalf("read %d records, and then %v", read, last.Error)
	}
	var values, printed string
	for _, reply := range (story{last}).replies()[:4] {
		values += fmt.Sprint(reply["value"])
	}
	for _, event := range f.stored(id).of(host.GuestLog) {
		printed += event.Text
	}
	equal(t, values+printed, "1234"+strings.Repeat("waiting\n", 4)+"done\n")
	must(f.Replay(ctx, must(f.Recording(ctx, id)), nil))
}
