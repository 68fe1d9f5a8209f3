package scenario

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rssrun/rssrun/fsconfine/grants"
	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/host/service"
	"github.com/rssrun/rssrun/programcache"
	"github.com/rssrun/rssrun/provider"
)

// A Runner tests one program.
type Runner struct {
	// Host is set by [Runner.Open].
	Host    *host.Host
	Program *programcache.Program
	// Load loads a program that a scenario names in its agents.
	Load func(ctx context.Context, ref string) (*programcache.Program, error)
	// Scratch is a folder in which workspaces are made and removed.
	Scratch string
	// Unconfined runs commands without the sandbox.
	Unconfined bool
	// Crash treats every scenario as if it had crash = true.
	Crash bool

	playing atomic.Pointer[play]
}

// Open opens the Host, on the clock of the scenario that is being played. Its
// state should be a throw-away one, and the caller closes it.
func (r *Runner) Open(ctx context.Context, options host.Options) (err error) {
	trace := options.Trace
	options.Clock = func() time.Time {
		if p := r.playing.Load(); p != nil {
			return p.clock.now()
		}
		return time.Now()
	}
	options.Observe = func(ctx context.Context, event host.Event) { r.playing.Load().observe(ctx, event) }
	options.Trace = func(runID string, request, reply []byte) {
		if trace != nil {
			trace(runID, request, reply)
		}
		if reply != nil {
			r.playing.Load().answered(runID)
		}
	}
	r.Host, err = host.Open(ctx, options)
	return err
}

// Run plays a scenario or replays an exported run, and returns what is wrong.
// A replay that differs gives a [*host.Divergence].
func (r *Runner) Run(ctx context.Context, path string) []error {
	var failures []error
	err := checkRegular(path)
	switch {
	case err != nil:
	case isScenario(path):
		failures, err = r.test(ctx, path)
	default:
		err = r.replay(ctx, path)
	}
	if err != nil {
		return []error{err}
	}
	return failures
}

func (r *Runner) replay(ctx context.Context, path string) error {
	recording, err := host.ReadRecording(path)
	if err == nil {
		_, err = r.Host.Replay(ctx, recording, r.Program)
	}
	return err
}

func (r *Runner) test(ctx context.Context, path string) ([]error, error) {
	s, err := load(path)
	if err != nil {
		return nil, err
	}
	workspace := filepath.Join(r.Scratch, "workspace")
	defer r.clear(ctx, workspace)
	if err := r.lay(ctx, s, workspace, path); err != nil {
		return nil, err
	}
	task, err := s.task(workspace)
	if err != nil {
		return nil, err
	}
	script, err := s.Provider(path)
	if err != nil {
		return nil, err
	}
	task.Program, task.Settings.Sandbox.Off = r.Program, r.Unconfined
	if task.Programs, err = r.loadAgents(ctx, s.Agents, filepath.Dir(path)); err != nil {
		return nil, err
	}
	start := time.Now().Truncate(time.Microsecond)
	fresh := func() *play {
		p := newPlay(r.Host, s, &model{Provider: script, asked: map[string]int{}}, start)
		r.playing.Store(p)
		return p
	}
	defer r.playing.Store(nil)
	calm := fresh()
	template, err := service.Of(r.Host).Submit(ctx, task)
	if err != nil {
		return nil, err
	}
	first, failures := r.judge(ctx, calm, template, task)
	if len(failures) > 0 || !s.Crash && !r.Crash {
		return failures, nil
	}

	if err := r.lay(ctx, s, workspace, path); err != nil {
		return nil, err
	}
	crashed := fresh()
	crashed.crashing = true
	second, failures := r.judge(ctx, crashed, template, task)
	if len(failures) == 0 {
		failures = second.differences(first)
	}
	if len(failures) > 0 {
		failures = slices.Insert(failures, 0, errors.New("it passes, but not with a crash after each step"))
	}
	return failures, nil
}

// lay makes the workspace anew.
func (r *Runner) lay(ctx context.Context, s *scenario, workspace, path string) error {
	r.clear(ctx, workspace)
	if err := os.Mkdir(workspace, 0o700); err != nil {
		return err
	}
	return s.populate(workspace, filepath.Dir(path))
}

func (r *Runner) clear(ctx context.Context, workspace string) {
	_ = service.Of(r.Host).RemoveBuildCache(context.WithoutCancel(ctx), workspace) // if it stays, gc frees it
	_ = grants.RemoveTree(workspace)                                               // and if this does, the next play says so
}

// judge runs a play, and returns what is wrong with it.
func (r *Runner) judge(ctx context.Context, p *play, template string, task host.Task) (*observation, []error) {
	outcome, err := p.run(ctx, template, task)
	if err != nil {
		return nil, []error{err}
	}
	seen, err := r.observe(ctx, outcome)
	if err != nil {
		return nil, []error{err}
	}
	seen.skipped, seen.ran = p.clock.passed()
	if offScript := cmp.Or(p.stubs.unanswered, p.model.offScript); offScript != nil { // all else follows from it
		return seen, append([]error{offScript}, seen.clues()...)
	}
	failures := slices.Concat(p.scenario.Expect.check(seen, task.Settings.Workspace), p.model.unplayed(p.scenario), p.people.unplayed(), p.stubs.unplayed())
	if len(failures) > 0 {
		failures = append(failures, seen.clues()...)
	}
	return seen, failures
}

func (r *Runner) loadAgents(ctx context.Context, refs map[string]string, dir string) (_ map[string]*programcache.Program, err error) {
	programs := map[string]*programcache.Program{}
	for name, ref := range refs {
		if !strings.HasPrefix(ref, "builtin:") && !filepath.IsAbs(ref) {
			ref = filepath.Join(dir, ref)
		}
		if programs[name], err = r.Load(ctx, ref); err != nil {
			return nil, fmt.Errorf("agent %s: %w", name, err)
		}
	}
	return programs, nil
}

// An observation is what a run did.
type observation struct {
	calls   []call
	log     strings.Builder
	outcome host.Event

	skipped, ran time.Duration // on its clock
}

func (r *Runner) observe(ctx context.Context, outcome host.Event) (*observation, error) {
	seen := &observation{outcome: outcome}
	latest := map[string]int{} // by call id
	for event, err := range r.Host.Events(ctx, outcome.RunID, 0) {
		if err != nil {
			return nil, err
		}
		switch event.Type {
		case host.ToolRequested:
			latest[event.CallID] = len(seen.calls)
			seen.calls = append(seen.calls, call{name: event.Name, arguments: event.Arguments})
		case host.ToolFailed:
			if i, ok := latest[event.CallID]; ok {
				seen.calls[i].failure = event.Error
			}
		case host.GuestLog:
			seen.log.WriteString(event.Text)
		}
	}
	return seen, nil
}

// differences are those from an earlier play that its expectations may not cover.
func (o *observation) differences(earlier *observation) []error {
	same := expectation{Outcome: strings.TrimPrefix(string(earlier.outcome.Type), "run."), Text: &earlier.outcome.Text, value: earlier.outcome.Value}
	if failure := earlier.outcome.Error; failure != nil {
		same.Error = failure.Code
	}
	same.Calls, same.calls = new([]any), earlier.calls
	if failures := same.check(o, ""); len(failures) > 0 {
		return append(failures, o.clues()...)
	}
	return nil
}

// clues are what may explain a failure.
func (o *observation) clues() (clues []error) {
	if o.outcome.Type == host.RunSuspended {
		if table, ok := map[string]string{host.CodeApproval: "[[approval]]", host.CodeSignal: "[[signal]]", host.CodeInput: "[[message]]"}[o.outcome.Error.Code]; ok {
			clues = append(clues, fmt.Errorf("note: the scenario has no %s left that ends this wait", table))
		}
	}
	for i, c := range o.calls {
		if c.failure != nil {
			clues = append(clues, fmt.Errorf("note: call %d, %s, failed with %s: %w", i+1, c.name, c.failure.Code, c.failure))
		}
	}
	if log := strings.TrimSpace(o.log.String()); log != "" {
		clues = append(clues, fmt.Errorf("note: the loop logged:\n%s", clip(log)))
	}
	return clues
}

// A model plays a script, and notices what a loop could hide: turns that it
// never asked for, and a request that the script did not expect.
type model struct {
	provider.Provider
	mu        sync.Mutex
	asked     map[string]int // turns, by agent
	offScript error
}

func (m *model) Complete(ctx context.Context, request *provider.Request, stream func(provider.Delta)) (*provider.Response, error) {
	response, err := m.Provider.Complete(ctx, request, stream)
	m.mu.Lock()
	defer m.mu.Unlock()
	m.asked[request.Agent] = max(m.asked[request.Agent], request.Turn+1)
	if failure, ok := errors.AsType[*provider.Error](err); ok && failure.Kind == provider.Script && m.offScript == nil {
		m.offScript = errors.New(failure.Message)
	}
	return response, err
}

func (m *model) unplayed(s *scenario) (failures []error) {
	written := map[string]int{}
	for _, turn := range s.Turns {
		written[turn.Agent]++
	}
	for _, agent := range slices.Sorted(maps.Keys(written)) {
		who := "agent " + agent
		if agent == "" {
			who = "the loop"
		}
		if m.asked[agent] < written[agent] {
			failures = append(failures, fmt.Errorf("%s asked for only %d of its %d turns", who, m.asked[agent], written[agent]))
		}
	}
	return failures
}
