package server

import (
	"context"
	"testing"
	"time"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/journal"
)

// A hungStore answers no query until the test ends, whatever the query's context.
type hungStore struct {
	journal.Store
	test context.Context
}

func (s hungStore) Run(context.Context, string) (journal.Run, error) {
	<-s.test.Done()
	return journal.Run{}, s.test.Err()
}

func (hungStore) Close() error { return nil }

func TestReadinessNeedsAStoreThatAnswersAndNoDrain(t *testing.T) {
	s := newService(t)
	anyone, sound := s.as("nobody"), s.api.host
	s.api.readyTimeout = time.Minute
	anyone.want(200, "GET /readyz", nil)
	s.api.draining.Store(true)
	anyone.want(503, "GET /readyz", nil).has(t, "shutting down")
	s.api.draining.Store(false)

	must(0, sound.Close())
	anyone.want(503, "GET /readyz", nil).has(t, "store")
	anyone.want(200, "GET /healthz", nil)

	s.api.host = must(host.Open(t.Context(), host.Options{StateDir: t.TempDir(), Store: hungStore{test: t.Context()}}))
	defer s.api.host.Close()
	s.api.readyTimeout = 10 * time.Millisecond
	anyone.want(503, "GET /readyz", nil).has(t, "store")
}
