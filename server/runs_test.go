package server

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/host/service"
	"github.com/rssrun/rssrun/journal"
	"github.com/rssrun/rssrun/programcache"
	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/provider/script"
)

func TestAKeyMakesOneRunForEachOwnerAcrossRestarts(t *testing.T) {
	s := newService(t)
	body := object{"prompt": "go", "program": s.upload(think)}
	submit := func(c client) string { return c.want(201, "POST /v1/runs", body, "Idempotency-Key", "k").run().ID }
	ids := make([]string, 12)
	var clients sync.WaitGroup
	for i := range ids {
		clients.Go(func() { ids[i] = submit(s.client) })
	}
	clients.Wait()
	ids = slices.Compact(append(ids, submit(s.restart().client)))
	if runs := must(s.api.host.Runs(t.Context(), 0)); len(ids) != 1 || len(runs) != 1 {
		t.Fatalf("got ids %v, and %d runs", ids, len(runs))
	}
	if s.as("ann").upload(think); submit(s.as("ann")) == ids[0] {
		t.Error("two owners share a key")
	}
	body["prompt"] = "something else"
	s.want(422, "POST /v1/runs", body, "Idempotency-Key", "k")
}

func TestListsComeInPages(t *testing.T) {
	s := newService(t)
	var want, got []string
	for range 5 {
		want = slices.Insert(want, 0, path.Base(s.submit(object{}, think)))
	}
	for after, more := "", true; more; more = after != "" {
		var page struct {
			Runs []runView
			Next string
		}
		must(0, json.Unmarshal([]byte(s.want(200, "GET /v1/runs?limit=2&after="+after, nil).body), &page))
		for _, run := range page.Runs {
			got = append(got, run.ID)
		}
		after = page.Next
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	s.want(400, "GET /v1/runs?limit=0", nil)
}

func TestEventsResumeAndTextCannotForgeThem(t *testing.T) {
	forged := "a\r\n\r\nid: 99\ndata: {\"seq\":99}\n\n"
	s := newService(t, script.Turn{Text: forged}).work()
	run := s.submit(object{}, think, "{\"op\":\"event.emit\",\"name\":\"n\",\"value\":[\n\n1]}")
	frames := regexp.MustCompile(`^((id: \d\n)?data: \{[^\r\n]*\}\n\n)+$`)
	if stream := s.want(200, "GET "+run+"/events", nil).body; !frames.MatchString(stream) {
		t.Errorf("got %q", stream)
	}
	all := s.events(run)
	if rest := s.events(run, "Last-Event-ID", "2"); !reflect.DeepEqual(rest, all[2:]) || all[len(all)-1].Text != forged {
		t.Errorf("got %v after 2 of %v", rest, all)
	}
	s.want(400, "GET "+run+"/events", nil, "Last-Event-ID", "x")

	next := s.submit(object{"continue": path.Base(run)}, `{"op":"run.finish","text":"again"}`)
	if got := s.await(next, "completed"); got.Workspace != s.await(run, "completed").Workspace {
		t.Errorf("the next run works in %s", got.Workspace)
	}
}

func TestAQuietStreamIsKeptAliveAndAStuckOneIsDropped(t *testing.T) {
	s := newService(t, script.Turn{Text: strings.Repeat("many words ", 400_000)})
	s.api.keepAlive, s.api.writeTimeout = 10*time.Millisecond, 300*time.Millisecond
	run := s.submit(object{}, think)
	s.want(200, "GET "+run+"/events?follow=false", nil)
	stream := s.open("GET "+run+"/events", nil).Body
	defer stream.Close()
	if !readUntil(stream, ": keep-alive") {
		t.Fatal("no keep-alive")
	}
	s.work().await(run, "completed")
	for giveUp := time.Now().Add(time.Minute); len(s.owner().streams) > 0; time.Sleep(20 * time.Millisecond) {
		if time.Now().After(giveUp) {
			t.Fatal("the server still holds a stream that nobody reads")
		}
	}
	if _, err := io.Copy(io.Discard, stream); err == nil {
		t.Fatal("the stream came to a clean end, so it was not dropped")
	}
	s.want(200, "GET "+run+"/events?after=999", nil)
}

func TestArtifactsAreInertDownloads(t *testing.T) {
	s := newService(t).work()
	s.api.options.Settings.Limits.MaxToolOutputBytes, s.api.options.Settings.Sandbox.Off = 512, true
	page := strings.Repeat("<b>text</b>\n", 500)
	must(0, os.WriteFile(filepath.Join(s.root, "one", "page"), []byte(page), 0o644))
	run := s.submit(object{"workspace": "one"}, `{"op":"tool.call","name":"terminal","arguments":{"argv":["sh","-c","cat page"]}}`)
	id := regexp.MustCompile(`artifact://([\w-]+)`).FindStringSubmatch(s.want(200, "GET "+run+"/events", nil).body)[1]
	if got := s.want(200, "GET "+run+"/artifacts/"+id, nil); got.body != page || got.Header.Get("Content-Disposition") != "attachment" {
		t.Errorf("got %v %.80q", got.Header, got.body)
	}
	s.want(404, "GET "+s.submit(object{}, hear)+"/artifacts/"+id, nil)
	s.want(404, "GET "+run+"/artifacts/..%2F"+id, nil)
}

func TestApprovalsAnswerJustTheCallInQuestion(t *testing.T) {
	s := newService(t, write("yes"), write("no"), script.Turn{Text: "done"}).work()
	run := s.submit(object{"workspace": "one", "mode": "ask"}, think, act, think, act, think)
	for _, decision := range []string{"approve", "deny"} {
		route := "POST " + run + "/approvals/" + s.await(run, host.CodeApproval).Approval.CallID
		s.want(409, route+"x", object{"decision": "approve"})
		s.want(409, "POST "+run+"/resume", nil)
		s.want(422, route, object{})
		s.want(202, route, object{"decision": decision})
		s.want(409, route, object{"decision": decision})
	}
	if s.await(run, "completed"); !exists(s.root, "one", "yes") || exists(s.root, "one", "no") {
		t.Error("the decisions were not kept")
	}
	s.want(409, "POST "+run+"/input", object{"text": "late"})
}

func TestInputWakesARunHoweverItIsTimed(t *testing.T) {
	s := newService(t).work()
	for i := range 20 {
		run := s.submit(object{"workspace": "one"}, hear)
		if time.Sleep(time.Duration(i) * 300 * time.Microsecond); i == 0 {
			s.await(run, host.CodeInput)
		}
		s.want(202, "POST "+run+"/input", object{"text": "hello"})
		s.await(run, "completed")
	}
}

func TestInputThatComesAsARunSuspendsIsNotLeftWaiting(t *testing.T) {
	s := newService(t)
	var h *host.Host
	var once sync.Once
	h = must(host.Open(t.Context(), host.Options{StateDir: s.state, Observe: func(ctx context.Context, event host.Event) {
		if event.Type == host.RunSuspended {
			once.Do(func() { must(0, h.Send(ctx, event.RunID, "just now")) })
		}
	}}))
	defer h.Close()
	s.worker.Host = h
	s.work().await(s.submit(object{}, hear), "completed")
}

func TestInputReachesAChildThatWaitsForIt(t *testing.T) {
	for _, early := range []bool{false, true} {
		t.Run(fmt.Sprint("before its parent is suspended: ", early), func(t *testing.T) {
			s := newService(t)
			h := must(host.Open(t.Context(), host.Options{StateDir: s.state, Observe: func(_ context.Context, event host.Event) {
				if early && event.Type == host.RunSuspended && !strings.HasPrefix(event.Error.Message, "agent ") {
					s.want(202, "POST /v1/runs/"+event.RunID+"/input", object{"text": "hello"})
				}
			}}))
			defer h.Close()
			s.worker.Host = h
			s.worker.Programs = map[string]*programcache.Program{"asker": must(h.Add(t.Context(), "asker", []byte(loopOf(hear))))}
			run := s.work().submit(object{}, `{"op":"agent.spawn","program":"asker","prompt":"help"}`, `{"op":"agent.wait"}`)
			child := "/v1/runs/" + s.events(run)[1].Child
			if !early {
				s.want(409, "POST "+child+"/resume", nil)
				s.want(202, "POST "+child+"/input", object{"text": "hello"})
			}
			s.await(run, "completed")
			s.await(child, "completed")
		})
	}
}

// askingChild returns a suspended run, and its child, which waits for input or else for an approval.
func (s *testServer) askingChild(code string) (run, child string) {
	loop := map[string]string{host.CodeInput: loopOf(hear), host.CodeApproval: loopOf(`{"op":"tool.call","name":"write_file","arguments":{"path":"a","content":"x"}}`)}[code]
	s.worker.Programs = map[string]*programcache.Program{"asker": must(s.api.host.Add(s.Context(), "asker", []byte(loop)))}
	run = s.submit(object{"mode": "ask"}, `{"op":"agent.spawn","program":"asker","prompt":"help"}`, `{"op":"agent.wait"}`)
	must(0, s.worker.Drive(s.Context(), path.Base(run)))
	s.await(run, code)
	return run, "/v1/runs/" + s.events(run)[1].Child
}

func TestARunThatWaitsForItsChildIsWokenOnlyByWhatTheChildGets(t *testing.T) {
	for _, code := range []string{host.CodeInput, host.CodeApproval} {
		t.Run(code, func(t *testing.T) {
			s := newService(t)
			run, child := s.askingChild(code)
			before := s.await(run, code).LastSeq
			s.want(202, "POST "+run+"/input", object{"text": "for later"})
			must(0, s.worker.Drive(t.Context(), path.Base(run)))
			if after := s.await(run, code).LastSeq; after != before {
				t.Errorf("the run went from event %d to %d", before, after)
			}
			if s.want(200, "POST "+child+"/stop", nil); s.want(200, "GET "+run, nil).run().Status != journal.Queued {
				t.Error("the run waits for a child that has ended")
			}
			s.work().await(run, "completed")
		})
	}
}

func TestTheSweepFindsInputThatWasStoredForAChild(t *testing.T) {
	s := newService(t)
	run, child := s.askingChild(host.CodeInput)
	must(0, s.api.host.Send(t.Context(), path.Base(child), "hello"))
	programs := s.worker.Programs
	s.restart().worker.Programs = programs
	s.work().await(run, "completed")
}

func TestOwnersTakeTurnsInTheQueue(t *testing.T) {
	s := newService(t)
	queue := NewLocalQueue(s.api.host, 1)
	names := map[string]string{}
	for _, name := range []string{"ann1", "ann2", "ann3", "bob1", "bob2"} {
		names[path.Base(s.as(name[:3]).submit(object{}, hear))] = name
	}
	ctx, enough := context.WithCancel(t.Context())
	defer enough()
	var order []string
	must(0, queue.Work(ctx, func(_ context.Context, id string) error {
		if order = append(order, names[id]); len(order) == len(names) {
			enough()
		}
		return nil
	}))
	if got := strings.Join(order, " "); got != "ann1 bob1 ann2 bob2 ann3" {
		t.Errorf("got %s", got)
	}
}

// A heldModel answers nothing until it is cut off.
type heldModel chan struct{}

func (m heldModel) Complete(ctx context.Context, _ *provider.Request, _ func(provider.Delta)) (*provider.Response, error) {
	m <- struct{}{}
	<-ctx.Done()
	return nil, context.Cause(ctx)
}

func TestARestartTakesUpJustTheRunsThatWantIt(t *testing.T) {
	s := newService(t, script.Turn{Text: "done"})
	asked := make(heldModel)
	s.worker.Provider = asked
	waiting := s.work().submit(object{}, hear)
	s.await(waiting, host.CodeInput)
	var runs []string
	for range 6 {
		runs = append(runs, s.submit(object{}, think))
	}
	for range 4 {
		<-asked
	}
	if got := s.want(200, "POST "+runs[5]+"/stop", nil).run(); got.Status != journal.Cancelled || got.LastSeq != 2 {
		t.Errorf("a run past the concurrency, once stopped: %+v", got)
	}
	unowned := must(service.Of(s.api.host).Submit(t.Context(), host.Task{
		Program: must(s.api.host.Add(t.Context(), "loop", []byte(loopOf(think)))), Settings: host.Settings{Workspace: t.TempDir(), Model: "m"},
	}))
	before := s.await(waiting, host.CodeInput).LastSeq

	s.restart().worker.Settings.Model = "its successor"
	s.work()
	for _, run := range runs[:5] {
		s.await(run, "completed")
	}
	untouched := fmt.Sprint(s.await(waiting, host.CodeInput).LastSeq, must(s.api.host.Info(t.Context(), unowned)).LastSeq)
	if untouched != fmt.Sprint(before, 1) {
		t.Errorf("runs that were to be left alone are at %s", untouched)
	}
	s.want(404, "GET /v1/runs/"+unowned, nil)
}
