package fleet

import (
	"context"
	"iter"
	"strings"
	"testing"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/host/service"
	"github.com/rssrun/rssrun/internal/testing/pgtest"
	"github.com/rssrun/rssrun/internal/testing/tinyloop"
	"github.com/rssrun/rssrun/provider"
)

// A puppet is a model that streams what the test hands it, and answers when that is closed.
type puppet chan provider.Delta

func (p puppet) Complete(ctx context.Context, _ *provider.Request, stream func(provider.Delta)) (*provider.Response, error) {
	for {
		select {
		case delta, more := <-p:
			if !more {
				return &provider.Response{Message: provider.NewText(provider.Assistant, "done"), StopReason: provider.StopEnd}, nil
			}
			stream(delta)
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

// A remoteRun is driven by one node and followed from another.
type remoteRun struct {
	t        *testing.T
	url, id  string
	model    puppet
	follower *host.Host
	next     func() (host.Event, error, bool)
}

// followRemotely returns once the follower has seen the model being asked.
func followRemotely(t *testing.T) *remoteRun {
	t.Parallel()
	r := &remoteRun{t: t, url: pgtest.Database(t), model: make(puppet)}
	open := func() *host.Host {
		f := join(t, r.url)
		h, err := host.Open(t.Context(), host.Options{StateDir: t.TempDir(), Store: f.Store(), Artifacts: f.Artifacts()})
		check(t, err)
		t.Cleanup(func() { h.Close() })
		return h
	}
	driver := open()
	r.follower = open()
	program, err := driver.Add(t.Context(), "loop", []byte(tinyloop.Of(`{"op":"provider.call"}`)))
	check(t, err)
	run, err := driver.Start(t.Context(), host.Task{Prompt: "go", Program: program, Provider: r.model, Settings: host.Settings{Workspace: t.TempDir(), Model: "test"}})
	check(t, err)
	r.id = run.ID()
	next, stop := iter.Pull2(service.Of(r.follower).Follow(t.Context(), r.id, 0))
	t.Cleanup(stop)
	r.next = next
	r.until(host.ModelRequested)
	return r
}

// until returns the events up to the next of a type.
func (r *remoteRun) until(wanted host.EventType) (events []host.Event) {
	r.t.Helper()
	for {
		event, err, ok := r.next()
		if !ok || err != nil {
			r.t.Fatalf("no %s after %v: %v", wanted, events, err)
		}
		if events = append(events, event); event.Type == wanted {
			return events
		}
	}
}

func TestLiveTextOfAnySizeCrossesNodes(t *testing.T) {
	r := followRemotely(t)
	for _, sent := range []provider.Delta{
		{Text: "hm, \x00'é' ", Reasoning: true},
		{Text: strings.Repeat("世界 ", 10_000)},
		{Text: strings.Repeat("aaa", 10_000) + " "}, // its pieces are alike
	} {
		r.model <- sent
		if got := r.until(host.ModelDelta)[0]; got.Text != sent.Text || got.Reasoning != sent.Reasoning {
			t.Errorf("sent %.40q, and got %.40q", sent.Text, got.Text)
		}
	}
	close(r.model)
	r.until(host.RunCompleted)
	if event, err, more := r.next(); more {
		t.Errorf("after the end came %v, %v", event, err)
	}
}

func TestNothingIsMissedWhenTheListeningConnectionsDrop(t *testing.T) {
	r := followRemotely(t)
	var dropped int
	pgtest.Exec(t, r.url, `SELECT count(pg_terminate_backend(pid, 10000)) FROM pg_stat_activity
		WHERE datname = current_database() AND application_name = 'rssrun'`, &dropped)
	if dropped == 0 {
		t.Fatal("there was no connection to drop")
	}
	last, err := r.follower.Stop(t.Context(), r.id)
	check(t, err)
	events := r.until(host.RunCancelled)
	for i, event := range events {
		if want := last.Seq - int64(len(events)-1-i); event.Seq != want {
			t.Errorf("got seq %d, want %d", event.Seq, want)
		}
	}
}
