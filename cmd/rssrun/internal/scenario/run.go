package scenario

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/rssrun/rssrun/fsconfine/grants"
	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/host/service"
	"github.com/rssrun/rssrun/programcache"
	"github.com/rssrun/rssrun/provider"
)

// A Runner tests one program.
type Runner struct {
	// Host keeps the runs, so its state should be a throw-away one.
	Host    *host.Host
	Program *programcache.Program
	// Load loads a program that a scenario names in its agents.
	Load func(ctx context.Context, ref string) (*programcache.Program, error)
	// Scratch is a folder in which workspaces are made and removed.
	Scratch string
	// Unconfined runs commands without the sandbox.
	Unconfined bool
}

// Run plays a scenario or replays an exported run, and returns what is wrong.
// A replay that differs gives a [*host.Divergence].
func (r *Runner) Run(ctx context.Context, path string) []error {
	var failures []error
	err := checkRegular(path)
	switch {
	case err != nil:
	case isScenario(path):
		failures, err = r.play(ctx, path)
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

func (r *Runner) play(ctx context.Context, path string) ([]error, error) {
	s, err := load(path)
	if err != nil {
		return nil, err
	}
	workspace := filepath.Join(r.Scratch, "workspace")
	if err := os.Mkdir(workspace, 0o700); err != nil {
		return nil, err
	}
	defer func() {
		_ = service.Of(r.Host).RemoveBuildCache(context.WithoutCancel(ctx), workspace) // if it stays, gc frees it
		_ = grants.RemoveTree(workspace)                                               // and if this does, the next scenario says so
	}()
	if err := s.populate(workspace, filepath.Dir(path)); err != nil {
		return nil, err
	}
	task, err := s.task(workspace)
	if err != nil {
		return nil, err
	}
	m := &model{asked: map[string]int{}}
	if m.Provider, err = s.Provider(path); err != nil {
		return nil, err
	}
	task.Program, task.Provider, task.Settings.Sandbox.Off = r.Program, m, r.Unconfined
	if task.Programs, err = r.loadAgents(ctx, s.Agents, filepath.Dir(path)); err != nil {
		return nil, err
	}

	seen, err := r.observe(ctx, task)
	if err != nil {
		return nil, err
	}
	if m.offScript != nil { // all else follows from it
		return append([]error{m.offScript}, seen.clues()...), nil
	}
	failures := append(s.Expect.check(seen, workspace), m.unplayed(s)...)
	if len(failures) > 0 {
		failures = append(failures, seen.clues()...)
	}
	return failures, nil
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
}

func (r *Runner) observe(ctx context.Context, task host.Task) (*observation, error) {
	run, err := r.Host.Start(ctx, task)
	if err != nil {
		return nil, err
	}
	seen := &observation{}
	if seen.outcome, err = run.Wait(); err != nil {
		return nil, err
	}
	latest := map[string]int{} // by call id
	for event, err := range r.Host.Events(ctx, run.ID(), 0) {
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

// clues are what may explain a failure.
func (o *observation) clues() (clues []error) {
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

// scriptedReplies answers each wait for input with the next reply.
func scriptedReplies(replies []string) host.Prompter {
	var mu sync.Mutex
	return func(context.Context) (reply string, err error) {
		mu.Lock()
		defer mu.Unlock()
		if len(replies) == 0 {
			return "", errors.New("the scenario has no more replies")
		}
		reply, replies = replies[0], replies[1:]
		return reply, nil
	}
}
