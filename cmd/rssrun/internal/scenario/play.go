package scenario

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/host/service"
	"github.com/rssrun/rssrun/internal/waketime"
)

// settleTime bounds how long a crash is put off for the agents that are at work.
const settleTime = 10 * time.Second

// A play takes one run through a scenario. Whenever the run is suspended for
// a wait, it moves the clock on to the next thing that happens, and resumes it.
type play struct {
	host     *host.Host
	scenario *scenario
	clock    *clock
	model    *model
	people   *people
	stubs    *stubs
	crashing bool

	mu       sync.Mutex
	id       string
	deadline time.Time
	working  map[string]bool // the agents that are at work, or soon will be
	crash    context.CancelCauseFunc
	step     int // of the loop, since it last started
	crashes  int // one after each step so far
	unsent   error
}

func newPlay(h *host.Host, s *scenario, m *model, start time.Time) *play {
	c := &clock{start: start}
	return &play{host: h, scenario: s, clock: c, model: m, people: newPeople(s, c), stubs: newStubs(s), working: map[string]bool{}}
}

// run plays a fork of a run that has not begun, so that each play has the same randomness.
func (p *play) run(ctx context.Context, template string, task host.Task) (host.Event, error) {
	limit := max(defaultTimeout, p.scenario.Timeout.Duration+settleTime)
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	with := host.Resumption{
		Provider: p.model, Programs: task.Programs, Tools: p.stubs.offer(), FetchTransport: p.stubs, Approver: p.people.decide, SuspendAfter: -1,
	}
	if len(p.scenario.Replies) > 0 {
		with.Prompter = p.people.reply
	}
	last, err := p.drive(ctx, func(ctx context.Context) (*host.Run, error) { return p.host.Fork(ctx, template, 1, with) })
	for goesOn := true; err == nil && goesOn; {
		if goesOn, err = p.skip(ctx, last); err == nil && goesOn {
			last, err = p.drive(ctx, func(ctx context.Context) (*host.Run, error) { return p.host.Resume(ctx, p.id, with) })
		}
	}
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		err = fmt.Errorf("the run was still going after %v of real time, and %s on its clock; "+
			`stop a loop that never ends with until = "7d", or give a slow one a timeout`, limit, p.clock.elapsed())
	}
	return last, cmp.Or(p.unsent, err)
}

func (p *play) drive(ctx context.Context, takeUp func(context.Context) (*host.Run, error)) (host.Event, error) {
	ctx, crash := context.WithCancelCause(ctx)
	defer crash(nil)
	p.crash, p.step, p.people.nextAnswer = crash, 0, time.Time{}
	run, err := takeUp(ctx)
	if err != nil {
		return host.Event{}, err
	}
	return run.Wait()
}

// skip moves the clock on until a run that has stopped can go on, or reports that it never will.
func (p *play) skip(ctx context.Context, last host.Event) (goesOn bool, err error) {
	if last.Type != host.RunSuspended || !last.Error.IsWait() {
		return last.Type == host.RunSuspended && last.Error.Code == host.CodeShutdown && p.crashing, nil
	}
	info, err := p.host.Info(ctx, p.id)
	if err != nil {
		return false, err
	}
	for {
		next, err := p.people.send(ctx, p.host, p.id)
		if err != nil {
			return false, err
		}
		answer := p.people.nextAnswer
		if answered, err := service.Of(p.host).Answered(ctx, info); answered || err != nil {
			return answered, err
		} else if !answer.IsZero() && !answer.After(p.clock.now()) {
			return true, nil
		}
		next = waketime.Earliest(next, answer)
		// The deadline alone is not waited for: a run with nothing else to come stays suspended.
		if !next.IsZero() || !last.WakeAt.Equal(p.deadline) || last.Wait != nil && !last.Wait.Until.IsZero() || p.scenario.Until.Duration > 0 {
			next = waketime.Earliest(next, last.WakeAt)
		}
		if until := p.scenario.Until.Duration; until > 0 && (next.IsZero() || next.After(p.clock.after(until))) {
			p.clock.skipTo(p.clock.after(until))
			return false, nil
		} else if next.IsZero() {
			return false, nil
		}
		p.clock.skipTo(next)
	}
}

// observe gets the events of the run and of its agents.
func (p *play) observe(ctx context.Context, event host.Event) {
	p.people.observe(event)
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case p.id == "" && event.Type == host.RunResumed: // the fork is stored, and its loop has yet to start
		p.id, p.deadline = event.RunID, event.Deadline
		_, p.unsent = p.people.send(ctx, p.host, p.id)
	case event.Type == host.ToolStarted && event.Name == "terminal":
		p.clock.run()
	case event.Type == host.AgentSpawned: // it may be queued
		p.working[event.Child] = true
	case event.Type == host.AgentCompleted:
		delete(p.working, event.Child)
	case p.id == "" || event.RunID == p.id:
	case event.Type == host.RunStarted || event.Type == host.RunResumed:
		p.working[event.RunID] = true
	case event.Type == host.RunSuspended || event.Type.Terminal():
		delete(p.working, event.RunID)
	}
}

// answered hears of each reply, on the loop's goroutine, and crashes the run after one that is new.
func (p *play) answered(runID string) {
	if !p.crashing || runID != p.id {
		return
	}
	if p.step++; p.step <= p.crashes {
		return
	}
	// Where a crash would catch an agent is a matter of timing, so they first come to rest.
	for began := time.Now(); p.hasWorkingAgents() && time.Since(began) < settleTime; {
		time.Sleep(time.Millisecond)
	}
	p.crashes = p.step
	p.crash(host.ErrSuspend)
}

func (p *play) hasWorkingAgents() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return len(p.working) > 0
}
