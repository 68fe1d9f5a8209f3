package children_test

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/rssrun/rssrun/host/api"
	"github.com/rssrun/rssrun/host/internal/children"
	"github.com/rssrun/rssrun/host/internal/runlog"
	"github.com/rssrun/rssrun/host/internal/runlogtest"
	"github.com/rssrun/rssrun/host/internal/wire"
	"github.com/rssrun/rssrun/internal/redact"
	"github.com/rssrun/rssrun/programcache"
	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/tool"
)

// A driver notes what it is asked to start. Each of its children has ended already.
type driver struct {
	children.Driver
	started []children.Launch
}

func (*driver) Program(context.Context, string) (*programcache.Program, error) {
	return &programcache.Program{}, nil
}

func (d *driver) Start(_ context.Context, child children.Launch) (children.Run, error) {
	d.started = append(d.started, child)
	done := make(ended)
	close(done)
	return done, nil
}

type ended chan struct{}

func (e ended) Done() <-chan struct{} { return e }
func (ended) Cancel(error)            {}
func (ended) Wait() (api.Event, error) {
	return api.Event{Type: api.RunCompleted, Text: "found", Turns: 3, Usage: &provider.Usage{}}, nil
}

func TestAChildHasAShareUntilItIsCollected(t *testing.T) {
	run, d := runlogtest.Start(t, api.Settings{Limits: api.Limits{MaxTurns: 40}}, tool.Spec{Name: "look", ReadOnly: true}, tool.Spec{Name: "pay"}), &driver{}
	parent := children.Supervisor{Log: run.Log, Runs: runlog.Reader{Store: run.Store}, Driver: d, Redactor: redact.New()}
	_, err := parent.Spawn(t.Context(), &wire.SpawnRequest{Prompt: "look", ReadOnly: true, Parts: 2})
	if err = errors.Join(err, parent.StartOpen(t.Context()), parent.StartOpen(t.Context())); err != nil {
		t.Fatal(err)
	}
	child := d.started[0]
	got := fmt.Sprintln(len(d.started), run.Stored(), child.Spec.Tools, child.Settings.Policy.Mode, child.Settings.Limits.MaxTurns, run.Budget().Committed().Turns)
	if want := "1 agent.spawned [look] read-only 20 20\n"; got != want {
		t.Errorf("got %swant %s", got, want)
	}
	reply, err := parent.Wait(t.Context(), &wire.WaitRequest{})
	if err != nil || reply.Results[0].Text != "found" || run.Budget().Committed().Turns != 3 {
		t.Errorf("got %+v, %v, with %+v", reply, err, run.Budget().Committed())
	}
}
