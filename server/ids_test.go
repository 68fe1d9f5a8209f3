package server

import (
	"context"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/host/service"
	"github.com/rssrun/rssrun/journal"
	"github.com/rssrun/rssrun/journal/sqlite"
	"github.com/rssrun/rssrun/provider/script"
)

// suspend leaves a run of the default owner waiting for input, under an id of the caller's choice.
func (s *testServer) suspend(h *host.Host, id string) {
	ctx := s.Context()
	program := must(service.Of(h).Upload(ctx, DefaultOwner, []byte(loopOf(hear))))
	must(must(h.Start(ctx, host.Task{
		ID: id, Owner: DefaultOwner, Prompt: "go", Program: program, Provider: script.New(),
		Settings: host.Settings{Model: "m", Workspace: must(s.api.options.Workspaces.find(DefaultOwner, "one"))},
	})).Wait())
}

func TestAnIDThatStartsAnotherFindsItsOwnRun(t *testing.T) {
	s := newService(t)
	for _, id := range []string{"job1", "job10", "job11"} {
		s.suspend(s.worker.Host, id)
	}
	if got := s.want(200, "GET /v1/runs/job1", nil).run().ID; got != "job1" {
		t.Errorf("got run %s", got)
	}
	s.want(200, "GET /v1/runs?parent=job1&after=job1", nil)
	s.want(200, "GET /v1/runs/job1/events?follow=false", nil)
	s.want(409, "POST /v1/runs/job1/approvals/c1", object{"decision": "deny"})
	s.want(202, "POST /v1/runs/job1/input", object{"text": "hello"})
	s.want(202, "POST /v1/runs/job1/resume", nil)
	s.want(200, "POST /v1/runs/job1/stop", nil)
	s.submit(object{"continue": "job1"})
	s.want(404, "GET /v1/runs/job", nil)
	s.as("ann").want(404, "GET /v1/runs/job1", nil)
	s.await("/v1/runs/job10", "suspended")
}

// A heldStore's Claim fails at once, as the contract allows.
type heldStore struct {
	journal.Store
	claims atomic.Int64
}

func (s *heldStore) Claim(context.Context, string) (journal.Lease, error) {
	s.claims.Add(1)
	return journal.Lease{}, journal.ErrHeld
}

func TestWaitingForALeaseDoesNotSpin(t *testing.T) {
	if testing.Short() {
		t.Skip("waits until the server gives up")
	}
	s := newService(t)
	store := &heldStore{Store: must(sqlite.Open(t.Context(), t.TempDir()))}
	h := must(host.Open(t.Context(), host.Options{StateDir: t.TempDir(), Store: store}))
	defer h.Close()
	s.suspend(h, "a")
	options := s.api.options
	options.Host = h
	s.web = httptest.NewServer(must(New(options)))
	defer s.web.Close()
	s.want(409, "POST /v1/runs/a/resume", nil)
	if claims := store.claims.Load(); claims < 2 || claims > 1000 {
		t.Errorf("the run was claimed %d times", claims)
	}
}
