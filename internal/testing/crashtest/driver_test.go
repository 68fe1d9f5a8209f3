//go:build unix

package crashtest

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/journal"
	"github.com/rssrun/rssrun/journal/sqlite"
	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/tool"
)

// A life is one process's turn at a world's run: it starts or resumes it, and
// sees it through every suspension to the end, unless something here gets in the way.
type life struct {
	CrashAt string                     // see failpoint.Variable
	Faults  map[int]provider.ErrorKind // the first attempt at these turns fails
	// Present has a person at hand, so that approvals and input need no suspension.
	Present bool
	// Interrupt is done on seeing that many events, or with 0 in place of driving the run.
	Interrupt interruption
	After     int
}

type interruption string

const (
	stop     interruption = "stop"   // the durable request
	cancel   interruption = "cancel" // as Ctrl-C
	shutDown interruption = "shut down"
	remove   interruption = "remove"
	onlyOpen interruption = "only open"
	undo     interruption = "undo"
	redo     interruption = "redo"
	apply    interruption = "apply"
)

// A driver is the process that gets killed.
type driver struct {
	world
	life
	host  *host.Host
	store journal.Store
	seen  int
}

func drive(encoded string) (err error) {
	ctx, d := context.Background(), &driver{}
	must(0, json.Unmarshal([]byte(encoded), &[]any{&d.world, &d.life}))
	if d.Waiting {
		return d.driveWaits(ctx)
	}
	if d.Rewriting {
		return d.driveRewrites(ctx)
	}
	if d.Prompts > 0 {
		return d.driveConversation(ctx)
	}
	if d.store, err = sqlite.Open(ctx, d.state()); err != nil {
		return err
	}
	if d.host, err = host.Open(ctx, host.Options{StateDir: d.state(), CacheDir: shared("cache"), Store: d.store}); err != nil {
		return err
	}
	defer d.host.Close()
	for {
		run, err := d.takeUp(ctx)
		if run == nil {
			return err
		}
		if last, err := d.follow(ctx, run); err != nil || last.Type.Terminal() || d.Interrupt == shutDown && d.seen >= d.After {
			return err
		} else if last.Error.Code == host.CodeDiverged || last.Error.Code == host.CodeInternal {
			return last.Error
		}
	}
}

// takeUp returns no run if there is nothing more to do.
func (d *driver) takeUp(ctx context.Context) (*host.Run, error) {
	with := host.Resumption{Provider: d, Tools: d.tools()}
	if d.Present {
		with.Approver = func(_ context.Context, request host.Event) (host.Decision, error) {
			return d.decide(request.CallID), nil
		}
		with.Prompter = func(context.Context) (string, error) { return "typed", nil }
	}
	id, err := d.host.Find(ctx, "last")
	if errors.Is(err, journal.ErrNotFound) {
		return d.start(ctx, with)
	} else if err != nil {
		return nil, err
	}
	switch d.Interrupt {
	case onlyOpen:
		return nil, nil
	case remove:
		return nil, d.host.Remove(ctx, id)
	case undo, redo:
		_, err := rewrite(ctx, d.host, id, d.Interrupt)
		return nil, err
	}
	info, err := d.host.Info(ctx, id)
	if err != nil || info.Status.Ended() {
		return nil, err
	}
	signals := must(d.store.Signals(ctx, id))
	if slices.ContainsFunc(signals, func(s journal.Signal) bool { return bytes.Contains(s.Body, []byte(`"stop"`)) }) {
		d.note("stopped", info.LastSeq)
	}
	switch {
	case d.Interrupt == stop && d.After == 0:
		_, err := d.host.Stop(ctx, id)
		return nil, err
	case info.Outcome == nil:
	case info.Outcome.Error.Code == host.CodeInput && len(signals) == 0:
		text := fmt.Sprint("input-", info.LastSeq)
		must(0, d.host.Send(ctx, id, text))
		d.note("sent", text)
	case info.Outcome.Error.Code == host.CodeApproval:
		for event, err := range d.host.Events(ctx, id, 0) {
			if must(event, err).Type == host.ApprovalRequested {
				with.CallID, with.Decision = event.CallID, d.decide(event.CallID)
			}
		}
	}
	return d.host.Resume(ctx, id, with)
}

func (d *driver) start(ctx context.Context, with host.Resumption) (*host.Run, error) {
	settings := host.Settings{
		Rate:      host.Rate{RequestsPerMinute: 1e6},
		Workspace: d.workspace(), Model: "m", Sandbox: host.Sandbox{Off: !d.Confined}, Hooks: d.hooks(), Draft: d.Draft,
		Limits: host.Limits{MaxToolOutputBytes: 1024},
	}
	if d.FanOut {
		settings.Limits.MaxTurns = fanOutTurns
	}
	if d.Website != "" {
		d.allowFetches(&settings)
	}
	if d.Ask {
		settings.Policy.Mode = tool.AskMode
	}
	return d.host.Start(ctx, host.Task{
		Program: must(d.host.Load(ctx, shared(cmp.Or(d.Program, "loop.wasm")))), Prompt: "do it", Settings: settings,
		Provider: d, Tools: with.Tools, Approver: with.Approver, Prompter: with.Prompter,
	})
}

func (d *driver) decide(callID string) host.Decision {
	if slices.Contains(d.Refused, callID) {
		return host.Refuse
	}
	return host.ApproveOnce
}

func (d *driver) follow(ctx context.Context, run *host.Run) (host.Event, error) {
	for event, err := range run.Events(ctx) {
		d.note("shown", string(must(json.Marshal(must(event, err)))))
		announce(string(event.Type))
		if d.seen++; d.seen != d.After {
			continue
		}
		switch d.Interrupt {
		case stop:
			d.note("shown", string(must(json.Marshal(must(d.host.Stop(ctx, run.ID()))))))
		case cancel:
			run.Stop()
		case shutDown:
			must(0, d.host.Close())
		}
	}
	return run.Wait()
}

// announce tells the soak how far the driver has come.
func announce(place string) { must(os.Stdout.WriteString(place + "\n")) }
