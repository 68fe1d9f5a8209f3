package server

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/rssrun/rssrun/host"
)

var testSecret = "whsec_" + strings.Repeat("abcd", 8)

// receiver returns the URL of a server that the default owner's webhooks may go to, until the next restart.
func (s *testServer) receiver(handle http.HandlerFunc) string {
	web := httptest.NewServer(handle)
	s.Cleanup(web.Close)
	hooks := &s.api.options.Webhooks
	hooks.Hosts, hooks.Owners = append(hooks.Hosts, web.Listener.Addr().String()), map[string]Webhook{DefaultOwner: {Secret: testSecret}}
	return web.URL
}

func (s *testServer) dispatch() {
	ctx, cancel := context.WithCancel(context.Background())
	var dispatching sync.WaitGroup
	dispatching.Go(func() { s.api.Dispatch(ctx) })
	stop := s.stop
	s.stop = func() {
		cancel()
		dispatching.Wait()
		stop()
	}
}

// skip moves the agenda's clock on, and does what is then due, each item twice at once, as two servers would.
func (s *testServer) skip(by time.Duration) {
	now := s.api.now().Add(by)
	s.api.now = func() time.Time { return now }
	for {
		due := must(s.api.agenda.DueItems(s.Context(), now, laneWidth))
		if len(due) == 0 {
			return
		}
		var attending sync.WaitGroup
		for _, item := range append(due, due...) {
			attending.Go(func() { must(0, s.api.attend(s.Context(), s.api.ownerNamed(item.Owner), item)) })
		}
		attending.Wait()
	}
}

func parsed[T any](r response) (value T) {
	must(0, json.Unmarshal([]byte(r.body), &value))
	return value
}

func (c client) deliveries(run string) []deliveryView {
	return parsed[struct{ Deliveries []deliveryView }](c.want(200, "GET "+run+"/deliveries", nil)).Deliveries
}

func TestAWebhookIsSignedAndRetriedAcrossARestart(t *testing.T) {
	s := newService(t).work()
	type call struct {
		id, path string
		message
	}
	calls, status := make(chan call, 10), atomic.Int32{}
	address := s.receiver(func(w http.ResponseWriter, r *http.Request) {
		body, got := must(io.ReadAll(r.Body)), call{id: r.Header.Get("webhook-id"), path: r.URL.Path}
		if err := errors.Join(must(standardwebhooks.NewWebhook(testSecret)).Verify(body, r.Header), json.Unmarshal(body, &got.message)); err != nil {
			t.Error(err)
		}
		calls <- got
		w.Header().Set("Location", "/elsewhere")
		w.WriteHeader(int(status.Load()))
	})
	hooks := s.api.options.Webhooks
	run := s.submit(object{"webhook": address + "/token-1234"}, hear)
	s.await(run, host.CodeInput)
	s.restart().api.options.Webhooks = hooks // before anything has seen the suspension

	status.Store(307)
	s.skip(0)
	if got := s.deliveries(run); len(calls) != 1 || len(got) != 1 || got[0].Status != deliveryPending || got[0].HTTPStatus != 307 {
		t.Fatalf("%d calls, and %+v", len(calls), got)
	}
	status.Store(204)
	s.skip(time.Minute)
	if first, second := <-calls, <-calls; first.id != second.id || second.path != "/token-1234" || second.Data.Error.Code != host.CodeInput {
		t.Errorf("got %+v, then %+v", first, second)
	}
	if got := s.deliveries(run); got[0].Status != deliveryDone || got[0].Attempts != 2 {
		t.Errorf("got %+v", got)
	}
	s.as("ann").want(404, "GET "+run+"/deliveries", nil)
	s.want(200, "POST "+run+"/stop", nil)
	for _, part := range []string{"", "/events", "/deliveries"} {
		if body := s.want(200, "GET "+run+part, nil).body; strings.Contains(body, "token-1234") {
			t.Errorf("the URL is in %s", body)
		}
	}
	s.want(204, "DELETE "+run, nil)
	s.skip(2 * orphanAge)
	if len(calls) != 1 || (<-calls).Type != host.RunCancelled {
		t.Error("the end of a run that was deleted at once was not reported once")
	}
	for _, kind := range []string{subscriptionKind, deliveryKind} {
		if left := must(s.api.agenda.Items(t.Context(), DefaultOwner, kind, filepath.Base(run))); len(left) > 0 {
			t.Errorf("left %+v", left)
		}
	}
}

func TestAnOwnersWebhookIsGivenUpInTheEnd(t *testing.T) {
	s := newService(t).work()
	address := s.receiver(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	s.api.options.Webhooks.Owners[DefaultOwner] = Webhook{Secret: testSecret, URL: address + "/token-1234"}
	run := s.submit(object{})
	s.await(run, "completed")
	for range 12 {
		s.skip(12 * time.Hour)
	}
	if got := s.deliveries(run); len(got) != 1 || got[0].Status != deliveryFailed || got[0].Attempts != 10 || strings.Contains(got[0].Error, "token") {
		t.Errorf("got %+v", got)
	}
}

func TestAStalledReceiverHoldsUpNoOther(t *testing.T) {
	s, heard := newService(t).work(), make(chan struct{}, 1)
	address := s.receiver(func(_ http.ResponseWriter, r *http.Request) {
		if _, _ = io.Copy(io.Discard, r.Body); r.URL.Path == "/quick" {
			heard <- struct{}{}
		} else {
			<-r.Context().Done()
		}
	})
	t.Cleanup(func() { s.stop(); s.stop = func() {} }) // before the receiver waits for its requests
	s.api.sendTimeout = time.Hour
	for range laneWidth + 1 {
		s.await(s.submit(object{"webhook": address + "/stalled"}), "completed")
	}
	s.await(s.submit(object{"webhook": address + "/quick"}), "completed")
	s.dispatch()
	select {
	case <-heard:
	case <-time.After(2 * time.Minute):
		t.Error("the quick receiver heard nothing")
	}
}

func TestAWebhookNeedsAnAllowedHostAndASecret(t *testing.T) {
	s := newService(t)
	address := s.receiver(func(http.ResponseWriter, *http.Request) { t.Error("it was called") })
	s.as("ann").want(422, "POST /v1/runs", object{"prompt": "go", "webhook": address})
	for _, bad := range []string{"ftp" + address[4:], address + "/a b", address + "/%zz", "/path", address + strings.Repeat("/", maxURLBytes)} {
		s.want(422, "POST /v1/runs", object{"prompt": "go", "webhook": bad})
	}
	run := s.submit(object{"webhook": address})
	s.want(200, "POST "+run+"/stop", nil)
	s.api.options.Webhooks.Hosts = nil
	s.want(403, "POST /v1/runs", object{"prompt": "go", "webhook": address})
	if s.skip(0); !strings.Contains(s.deliveries(run)[0].Error, "webhook_hosts") {
		t.Errorf("got %+v", s.deliveries(run))
	}
	for _, hook := range []Webhook{{Secret: "c2hvcnQ="}, {Secret: testSecret, URL: address}} {
		if (Webhooks{Owners: map[string]Webhook{"ann": hook}}).check() == nil {
			t.Errorf("took %+v", hook)
		}
	}
}

func TestARunWaitsForItsStartTime(t *testing.T) {
	s := newService(t)
	s.api.options.MaxQueued = 2
	start := time.Now().Add(time.Hour).UTC().Truncate(time.Second)
	early, stopped := s.submit(object{"start_at": start, "timeout": "10m"}), s.submit(object{"start_at": start})
	s.want(429, "POST /v1/runs", object{"prompt": "go", "program": s.upload(), "start_at": start})
	s.want(422, "POST /v1/runs", object{"prompt": "go", "program": s.upload(), "start_at": start.AddDate(2, 0, 0)})
	s.want(400, "POST /v1/runs", object{"prompt": "go", "start_at": "tomorrow"})

	s.restart().work()
	s.await(s.submit(object{"start_at": time.Now().Add(300 * time.Millisecond)}), "completed")
	s.await(s.submit(object{"start_at": start.AddDate(-1, 0, 0), "timeout": "10m"}), "completed")
	if view, first := s.await(early, host.CodeScheduled), s.events(early)[0]; !view.WakeAt.Equal(start) || !first.Deadline.Equal(start.Add(10*time.Minute)) {
		t.Errorf("it wakes at %s, with the deadline %s", view.WakeAt, first.Deadline)
	}
	s.want(200, "POST "+stopped+"/stop", nil)
	s.await(stopped, "cancelled")
	s.want(202, "POST "+early+"/resume", nil)
	s.await(early, "completed")
	must(s.api.host.Replay(t.Context(), must(s.api.host.Recording(t.Context(), filepath.Base(early))), nil))
}

func TestEachFiringMakesOneRunAtMost(t *testing.T) {
	s := newService(t)
	s.api.now = func() time.Time { return time.Date(2030, 1, 1, 0, 30, 0, 0, time.UTC) }
	body := object{"cron": "@hourly", "submission": object{"prompt": "go", "program": s.upload(), "workspace": "one"}}
	made := s.want(201, "POST /v1/schedules", body, "Idempotency-Key", "k")
	path, id := s.want(201, "POST /v1/schedules", body, "Idempotency-Key", "k").Header.Get("Location"), parsed[schedule](made).ID
	expect := func(outcome string, firings, runs int) schedule {
		t.Helper()
		got := parsed[schedule](s.want(200, "GET "+path, nil))
		listed := parsed[struct{ Runs []runView }](s.want(200, "GET /v1/runs?label=schedule="+id, nil)).Runs
		if len(got.Firings) != firings || got.Firings[0].Outcome != outcome || len(listed) != runs {
			t.Fatalf("%d runs, and %+v", len(listed), got.Firings)
		}
		return got
	}
	before := must(s.api.agenda.Item(t.Context(), DefaultOwner, scheduleKind, id))
	s.skip(time.Hour)
	expect(firingStarted, 1, 1)

	// As if the server had died between storing the run and moving the schedule on.
	before.Version = must(s.api.agenda.Item(t.Context(), DefaultOwner, scheduleKind, id)).Version
	must(s.api.agenda.PutItem(t.Context(), before))
	s.skip(0)
	last := expect(firingStarted, 1, 1).LastRun

	s.skip(time.Hour)
	expect(firingSkipped, 2, 1)
	s.want(200, "POST /v1/runs/"+last+"/stop", nil)
	s.skip(48 * time.Hour)
	s.want(200, "POST /v1/runs/"+expect(firingStarted, 3, 2).LastRun+"/stop", nil)

	must(0, os.RemoveAll(filepath.Join(s.root, "one")))
	s.want(200, "PATCH "+path, object{"paused": true})
	s.skip(48 * time.Hour)
	s.want(200, "PATCH "+path, object{"paused": false})
	s.skip(0)
	expect(firingStarted, 3, 2)
	s.skip(time.Hour)
	if refused := expect(firingRefused, 4, 2).Firings[0]; !strings.Contains(refused.Error.Message, "one") {
		t.Errorf("got %+v", refused.Error)
	}

	for _, method := range []string{"GET ", "PATCH ", "DELETE "} {
		s.as("ann").want(404, method+path, object{})
	}
	if listed := s.as("ann").want(200, "GET /v1/schedules", nil).body; strings.Contains(listed, id) {
		t.Errorf("ann sees %s", listed)
	}
	s.want(204, "DELETE "+path, nil)
	s.want(404, "GET "+path, nil)
}

func TestSchedulesAreCheckedAndBounded(t *testing.T) {
	s := newService(t)
	task := object{"prompt": "go", "program": s.upload()}
	for _, bad := range []string{"", "* * * *", "* * * * * *", "61 * * * *", "0 0 30 2 *", ", * * * *", "@every 1s", "TZ=UTC"} {
		s.want(422, "POST /v1/schedules", object{"cron": bad, "submission": task})
	}
	for _, bad := range []object{
		{"time_zone": "Local", "submission": task}, {"time_zone": "Mars/Base", "submission": task}, {},
		{"submission": object{"prompt": ""}}, {"submission": object{"prompt": "go", "start_at": time.Now()}},
	} {
		bad["cron"] = "@daily"
		s.want(422, "POST /v1/schedules", bad)
	}
	for range maxSchedules {
		must(0, s.api.addSchedule(t.Context(), s.owner(), schedule{ID: runIDOf(s.owner(), "")}))
	}
	s.want(409, "POST /v1/schedules", object{"cron": "@daily", "submission": task})
}
