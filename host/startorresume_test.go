package host_test

import (
	"context"
	"testing"
	"time"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/internal/testing/testcache"
	"github.com/rssrun/rssrun/journal"
	"github.com/rssrun/rssrun/journal/sqlite"
	"github.com/rssrun/rssrun/provider/script"
)

// impatientStore refuses a held run at once, as a store may.
type impatientStore struct{ journal.Store }

func (s impatientStore) Claim(ctx context.Context, id string) (lease journal.Lease, err error) {
	if held, _ := s.Held(ctx, id); held {
		return lease, journal.ErrHeld
	}
	return s.Store.Claim(ctx, id)
}

func TestStartOrResumeJoinsARunThatThisHostIsStillStarting(t *testing.T) {
	dir := t.TempDir()
	store, err := sqlite.Open(t.Context(), dir)
	if err != nil {
		t.Fatal(err)
	}
	var h *host.Host
	task := host.Task{ID: "ticket-42", Prompt: "Triage", Provider: script.New(script.Turn{Text: "done"})}
	second := make(chan error, 1)
	// run.started is observed once the run is stored, and before it is live.
	observe := func(ctx context.Context, event host.Event) {
		if event.Type == host.RunStarted {
			go func() {
				_, err := h.StartOrResume(ctx, task)
				second <- err
			}()
			time.Sleep(100 * time.Millisecond)
		}
	}
	if h, err = host.Open(t.Context(), host.Options{StateDir: dir, CacheDir: testcache.Dir(t.TempDir()), Store: impatientStore{store}, Observe: observe}); err != nil {
		t.Fatal(err)
	}
	defer h.Close()
	if _, err := h.StartOrResume(t.Context(), task); err != nil {
		t.Fatal(err)
	}
	if err := <-second; err != nil {
		t.Error(err)
	}
}
