package server

import (
	"context"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/host/service"
	"github.com/rssrun/rssrun/journal"
	"github.com/rssrun/rssrun/journal/sqlite"
	"github.com/rssrun/rssrun/programcache"
)

const (
	nap          = `{"op":"timer.sleep","ms":700}` // too long to keep a worker
	sleepADay    = `{"op":"timer.sleep","ms":86400000}`
	awaitPayment = `{"op":"signal.wait","name":"paid"}`
)

// A plainStore has only what the first release asked of a store.
type plainStore struct{ journal.Store }

func (s plainStore) List(ctx context.Context, filter journal.Filter) ([]journal.Run, error) {
	filter.Status = ""
	return s.Store.List(ctx, filter)
}

func (s plainStore) Append(ctx context.Context, lease journal.Lease, batch journal.Batch) error {
	return s.Store.Append(ctx, lease, journal.Batch{Records: batch.Records, Status: batch.Status, Interrupted: batch.Interrupted, Handled: batch.Handled})
}

func onEitherStore(t *testing.T, check func(*testServer)) {
	t.Parallel()
	for name, plain := range map[string]bool{"a scheduler": false, "a plain store": true} {
		t.Run(name, func(t *testing.T) {
			s := newService(t)
			s.plainStore = plain
			check(s.restart())
		})
	}
}

// driveToRest drives a new run in the test's own goroutine, which returns only if the run lets go of it.
func (s *testServer) driveToRest(requests ...string) (run string) {
	run = s.submit(object{}, requests...)
	_ = s.worker.Drive(s.Context(), path.Base(run)) // it fails if a short wait is over already
	return run
}

func TestTimersTimeoutsAndDeadlinesWakeARun(t *testing.T) {
	onEitherStore(t, func(s *testServer) {
		restarted := s.driveToRest(nap)
		s.restart()
		s.worker.Programs = map[string]*programcache.Program{"napper": must(s.api.host.Add(s.Context(), "napper", []byte(loopOf(nap))))}
		s.work()
		timedOut := s.submit(object{}, `{"op":"signal.wait","name":"paid","timeout_ms":700}`)
		parent := s.submit(object{}, `{"op":"agent.spawn","program":"napper","prompt":"rest"}`, `{"op":"agent.wait"}`)
		late := s.submit(object{"timeout": "1s"}, hear)
		for _, run := range []string{restarted, timedOut, parent} {
			if view := s.await(run, "completed"); view.Updated.Sub(view.Created) < 699*time.Millisecond {
				s.Errorf("run %s woke early", run)
			}
		}
		s.await(late, host.CodeDeadline)
	})
}

func TestAWaitingRunSaysForWhatAndCostsASweepNothing(t *testing.T) {
	s := newService(t)
	sleeper, waiter := s.driveToRest(sleepADay), s.driveToRest(awaitPayment)
	if view := s.await(sleeper, host.CodeTimer); view.Status != journal.Suspended || !view.Wait.Until.Equal(view.WakeAt) || view.WakeAt.Sub(view.Created) < 24*time.Hour-time.Second {
		t.Errorf("got %+v, waiting for %v", view, view.Wait)
	}
	s.want(202, "POST "+waiter+"/signals/other", object{"value": 1})
	must(0, s.worker.Drive(t.Context(), path.Base(waiter)))
	if view := s.await(waiter, host.CodeSignal); fmt.Sprint(view.Wait) != `signal "paid"` || !view.WakeAt.IsZero() {
		t.Errorf("got %+v, waiting for %v", view, view.Wait)
	}
	due, next, err := service.Of(s.api.host).Due(t.Context())
	if err != nil || len(due) > 0 || !next.Equal(s.await(sleeper, host.CodeTimer).WakeAt) {
		t.Errorf("got %v, %v, %v", due, next, err)
	}
}

func TestAStreamOutlastsAShortWaitButNotALongOne(t *testing.T) {
	s := newService(t).work()
	events := s.events(s.submit(object{}, nap, sleepADay))
	if last := events[len(events)-1]; last.Type != host.RunSuspended || last.WakeAt.Sub(last.Time) < time.Hour {
		t.Errorf("the stream ended with %s, to wake at %s", last.Type, last.WakeAt)
	}
}

func TestASignalThatWasOnlyStoredWakesItsRun(t *testing.T) {
	onEitherStore(t, func(s *testServer) {
		run := s.driveToRest(awaitPayment)
		must(0, s.api.host.Signal(s.Context(), path.Base(run), "paid", nil)) // as if the server had died just then
		s.restart().work().await(run, "completed")
	})
}

func TestASignalWakesARunHoweverItIsTimed(t *testing.T) {
	s := newService(t).work()
	var runs []string
	for i := range 12 {
		runs = append(runs, s.submit(object{"workspace": "one"}, awaitPayment))
		time.Sleep(time.Duration(i) * time.Millisecond)
		s.want(202, "POST "+runs[i]+"/signals/paid", nil)
	}
	for _, run := range runs {
		s.await(run, "completed")
	}
}

func TestAMessageWithAKeyIsDeliveredOnce(t *testing.T) {
	s := newService(t)
	run := s.driveToRest(awaitPayment, awaitPayment, hear, hear)
	send := func(key string) {
		s.want(202, "POST "+run+"/signals/paid", object{"value": key}, "Idempotency-Key", key)
		s.want(202, "POST "+run+"/input", object{"text": key}, "Idempotency-Key", key)
	}
	send("a")
	s.restart()
	send("a")
	send("b")
	s.work().await(run, "completed")
	send("b")
	s.want(409, "POST "+run+"/signals/paid", object{}, "Idempotency-Key", "c")
	var got []string
	for _, event := range s.events(run) {
		if event.Type == host.SignalReceived || event.Type == host.InputReceived {
			got = append(got, string(event.Value)+event.Text)
		}
		got = append(got, event.Unread...)
	}
	if !slices.Equal(got, []string{`"a"`, `"b"`, "a", "b"}) {
		t.Errorf("got %q", got)
	}
}

func TestABadSignalIsRefused(t *testing.T) {
	s := newService(t)
	run := s.submit(object{}, awaitPayment)
	route := "POST " + run + "/signals/"
	s.want(400, route+"paid", object{"amount": 7})
	s.want(400, route+"paid", object{}, "Idempotency-Key", strings.Repeat("k", maxKeyBytes+1))
	s.want(422, route+"a%0Ab", object{})
	s.want(422, route+"paid", object{"value": strings.Repeat("x", 1<<20)})
	s.as("bob").want(404, route+"paid", object{})
	store := must(sqlite.Open(t.Context(), s.state))
	defer store.Close()
	must(0, store.Signal(t.Context(), path.Base(run), fmt.Appendf(nil, `{"name":"big","value":"%s"}`, strings.Repeat("x", maxUnreadSignalBytes))))
	s.want(429, route+"paid", object{})
}

func TestTheListFiltersByStatusAndRefusesWhatItDoesNotKnow(t *testing.T) {
	onEitherStore(t, func(s *testServer) {
		older, newer := s.driveToRest(sleepADay), s.driveToRest(hear)
		s.submit(object{}, hear)
		s.submit(object{}, hear)
		for query, want := range map[string][]string{
			"status=suspended":                           {newer, older},
			"status=suspended&limit=1":                   {newer},
			"status=suspended&after=" + path.Base(newer): {older},
			"status=failed":                              nil,
		} {
			var page struct{ Runs []runView }
			must(0, json.Unmarshal([]byte(s.want(200, "GET /v1/runs?"+query, nil).body), &page))
			if !slices.EqualFunc(page.Runs, want, func(view runView, run string) bool { return view.ID == path.Base(run) }) {
				s.Errorf("%s: got %+v", query, page.Runs)
			}
		}
		if queued := must(service.Of(s.api.host).Backlog(s.Context(), DefaultOwner)); queued != 2 {
			s.Errorf("%d runs are queued", queued)
		}
		for _, query := range []string{"staus=failed", "status=done", "status=failed&status=queued", "status=failed;limit=1"} {
			s.want(400, "GET /v1/runs?"+query, nil)
		}
	})
}

func TestADenialCarriesItsReason(t *testing.T) {
	s := newService(t).work()
	run := s.submit(object{"mode": "ask"}, `{"op":"tool.call","name":"write_file","arguments":{"path":"a","content":"x"}}`)
	route := "POST " + run + "/approvals/" + s.await(run, host.CodeApproval).Approval.CallID
	s.want(422, route, object{"decision": "approve", "reason": "fine"})
	s.want(202, route, object{"decision": "deny", "reason": "not on a Friday"})
	s.await(run, "completed")
	if !slices.ContainsFunc(s.events(run), func(e host.Event) bool { return e.Decision == host.Refuse && e.Reason == "not on a Friday" }) {
		t.Error("no event has the reason")
	}
}

func TestARunThatADriveDoesNotChangeIsNotDrivenAtEachSweep(t *testing.T) {
	var s sweeper
	run := journal.Run{ID: "a", Wake: time.Now().Add(time.Hour)}
	for i, change := range []func(){func() {}, func() { run.LastSeq++ }, func() { run.Signals++ }, func() { run.Wake = time.Now().Add(-time.Hour) }} {
		change()
		if first, again := s.fresh([]journal.Run{run}), s.fresh([]journal.Run{run}); len(first) != 1 || len(again) != 0 {
			t.Errorf("after change %d: got %v, and then %v", i, first, again)
		}
	}
}
