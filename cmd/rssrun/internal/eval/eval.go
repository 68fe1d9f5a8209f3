// Package eval runs a folder of tasks across models and loops, and reports how each did.
package eval

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/rssrun/rssrun/cmd/rssrun/internal/config"
	"github.com/rssrun/rssrun/cmd/rssrun/internal/conversation"
	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/programcache"
)

// A Contender is a model with a loop.
type Contender struct {
	Options config.Options
	// Program is the loop as the user named it.
	Program string
}

// An Eval tries each task with each contender.
type Eval struct {
	// Host must have the folders of the tasks among its private paths.
	Host *host.Host
	// Dir is the folder of the tasks, by which an unfinished eval is found again.
	Dir        string
	Tasks      []*Task
	Contenders []Contender
	Input      json.RawMessage
	Checker    *Checker

	// Repeat is the number of trials of each, and Parallel how many run at once.
	Repeat, Parallel int
	// Timeout, if set, replaces each task's limit on a trial.
	Timeout time.Duration
	// By default, the trials of an unfinished eval count and those of a finished one do not.
	// With Fresh none do, and with Reuse all.
	Fresh, Reuse bool

	Progress conversation.Progress
	// Finished is given each result as it comes, one at a time. An error interrupts the eval.
	Finished func(Result) error

	ledger *ledger
	warned sync.Map
}

// Run returns a result for each trial. If ctx ends first, the runs are suspended
// and it fails. The same eval then goes on where this one stopped.
func (e *Eval) Run(ctx context.Context) (_ []Result, err error) {
	trials, err := e.plan(ctx)
	if err != nil {
		return nil, err
	}
	if e.ledger, err = openLedger(e.Checker.Options.Dirs.State, e.Dir); err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, e.ledger.close()) }()
	if err := e.discardStale(ctx, trials); err != nil {
		return nil, err
	}

	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(e.Parallel)
	runs, suspend := context.WithCancelCause(context.WithoutCancel(ctx))
	defer suspend(nil)
	defer context.AfterFunc(ctx, func() { suspend(host.ErrSuspend) })()
	var reporting sync.Mutex
	results := make([]Result, len(trials))
	for i, t := range trials {
		group.Go(func() error {
			if ctx.Err() != nil {
				return ctx.Err()
			}
			if results[i] = t.result(runs); results[i].Passed == nil && ctx.Err() != nil {
				return ctx.Err()
			}
			reporting.Lock()
			defer reporting.Unlock()
			return e.Finished(results[i])
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return results, e.markReported(trials)
}

// plan lists the trials, a round at a time, so that an eval that stops early has treated all alike.
func (e *Eval) plan(ctx context.Context) (trials []*trial, err error) {
	programs, setups := make([]*programcache.Program, len(e.Contenders)), make([]string, len(e.Contenders))
	for i, c := range e.Contenders {
		if programs[i], setups[i], err = e.load(ctx, c); err != nil {
			return nil, err
		}
	}
	for _, task := range e.Tasks {
		digest, err := task.digest()
		if err != nil {
			return nil, err
		}
		for i, c := range e.Contenders {
			trials = append(trials, &trial{Eval: e, task: task, contender: c, program: programs[i], inputs: digestOf(digest, setups[i], e.Input, e.Timeout, e.Checker.Timeout)})
		}
	}
	round := trials
	trials = nil
	for number := range e.Repeat {
		for _, t := range round {
			next := *t
			next.number = number + 1
			trials = append(trials, &next)
		}
	}
	return trials, nil
}

// load returns a contender's loop, and a digest of all about the contender that could change a result.
func (e *Eval) load(ctx context.Context, c Contender) (_ *programcache.Program, setup string, err error) {
	if _, err := c.Options.NewProvider(); err != nil {
		return nil, "", err
	}
	loader := conversation.Loader{Host: e.Host, Options: c.Options, Progress: e.Progress}
	program, err := loader.Load(ctx, c.Program)
	if err != nil {
		return nil, "", err
	}
	agents := c.Options.AgentPrograms()
	for name, ref := range agents {
		agent, err := loader.Load(ctx, ref)
		if err != nil {
			return nil, "", err
		}
		agents[name] = agent.Digest
	}
	var script string
	if c.Options.Script != "" {
		if script, err = digestFile(c.Options.Script); err != nil {
			return nil, "", err
		}
	}
	// These are what a user changes to get past a provider's failure.
	settings := c.Options.Settings()
	settings.Rate = host.Rate{}
	maps.DeleteFunc(settings.Labels, func(name, _ string) bool { return name == "first_byte_timeout" || name == "idle_timeout" })
	return program, digestOf(program.Digest, settings, agents, script), nil
}

// discardStale drops the records that no longer count, all at once, so that they stay dropped if this eval is interrupted.
func (e *Eval) discardStale(ctx context.Context, trials []*trial) error {
	var records []record
	for _, t := range trials {
		if r := e.ledger.get(t.key()); e.Fresh || r.Inputs != t.inputs || r.Reported && !e.Reuse {
			if err := e.abandon(ctx, r); err != nil {
				return err
			}
			records = append(records, record{Trial: t.key(), Inputs: t.inputs})
		} else if r.Reported {
			r.Reported = false
			records = append(records, r)
		}
	}
	return e.ledger.put(records...)
}

// markReported ends the eval if every trial was carried out.
func (e *Eval) markReported(trials []*trial) error {
	records := make([]record, len(trials))
	for i, t := range trials {
		if records[i] = e.ledger.get(t.key()); records[i].Result == nil {
			return nil
		}
		records[i].Reported = true
	}
	return e.ledger.put(records...)
}

// trialProgress shows only the warnings of trials, and each once.
type trialProgress struct{ *Eval }

func (trialProgress) Wait(string) {}
func (trialProgress) Rest()       {}

func (p trialProgress) Warn(warning string) {
	if _, shown := p.warned.LoadOrStore(warning, true); !shown {
		p.Progress.Warn(warning)
	}
}
