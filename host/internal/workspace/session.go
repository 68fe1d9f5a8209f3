package workspace

import (
	"cmp"
	"errors"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/rssrun/rssrun/host/api"
	"github.com/rssrun/rssrun/host/internal/pathrules"
	"github.com/rssrun/rssrun/internal/egress"
	"github.com/rssrun/rssrun/internal/realpath"
	"github.com/rssrun/rssrun/internal/redact"
	"github.com/rssrun/rssrun/tool"
	"github.com/rssrun/rssrun/tool/command"
)

// Between runs the user runs git, so the guard looks this often at what processes have written.
// Where a look is slow, it rests this many times as long.
const sweepInterval, sweepRestFactor = 250 * time.Millisecond, 20

// A Session keeps processes and approvals from one [Workspace] to the next. The sandbox
// stays open only while a process is alive. The zero value is ready, and is safe for concurrent use.
type Session struct {
	processes command.Processes
	notices   notices

	mu       sync.Mutex
	user     *Workspace // nil between runs
	closed   bool
	pending  *api.Settings    // applied during a run
	redactor *redact.Redactor // of the last run
	reach    reach            // that the processes were started with
	hosts    []string         // likewise
	draft    string           // likewise
	gate     *egress.Gate     // what an open sandbox still uses, as is finder
	finder   *pathrules.Finder
	sweeper  *time.Timer
	approved map[string]bool
	starters []string
}

// A reach is what a process is given for life when it starts.
type reach struct {
	workspace  string
	readOnly   bool
	sandbox    api.Sandbox // less the hosts, which can grow under it
	denials    []tool.Rule
	env, paths []string
	scripts    []string // of hooks, which the sandbox opens or protects
}

func reachOf(given *api.Settings) reach {
	list := func(items []string) []string { return slices.Compact(slices.Sorted(slices.Values(items))) }
	r := reach{readOnly: given.Policy.Mode == tool.ReadOnlyMode, sandbox: given.Sandbox, env: list(given.Env), paths: list(given.Paths)}
	if given.Workspace != "" {
		dir, _ := filepath.Abs(given.Workspace) // or else no run opens it
		r.workspace = realpath.Of(dir)
	}
	for _, hook := range given.Hooks {
		r.scripts = append(r.scripts, scriptsOf(hook.Argv)...)
	}
	box := &r.sandbox
	box.AllowRead, box.AllowWrite = list(realpath.OfAll(box.AllowRead)), list(realpath.OfAll(box.AllowWrite))
	box.AllowHosts, box.Publish = nil, slices.Sorted(slices.Values(box.Publish))
	for _, rule := range given.Policy.Rules {
		if rule.Verdict == tool.Deny {
			r.denials = append(r.denials, rule)
		}
	}
	return r
}

// Apply ends the processes now if a run with these settings would, and returns what the user should know.
// During a run, it does that once the run has stopped.
func (s *Session) Apply(given *api.Settings) (notices []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.user != nil {
		s.pending = given
		return nil
	}
	s.apply(given, s.draft)
	return s.takeNotices()
}

func (s *Session) apply(given *api.Settings, draft string) {
	now, hosts := reachOf(given), given.Sandbox.AllowHosts
	withdrawn := slices.ContainsFunc(s.hosts, func(host string) bool { return !slices.Contains(hosts, host) })
	switch {
	case now.workspace != s.reach.workspace:
		s.approved = nil // they name relative paths
		s.end("the workspace changed")
	case draft != s.draft:
		s.end("the draft changed")
	case now.readOnly != s.reach.readOnly:
		s.end("the mode changed")
	case withdrawn || !reflect.DeepEqual(now, s.reach):
		s.end("what commands may reach changed")
	}
	s.reach, s.hosts, s.draft = now, slices.Clone(hosts), draft
}

func (s *Session) end(why string) {
	ended, err := s.processes.End(why)
	if len(ended) > 0 {
		s.notices.add("ended " + strings.Join(ended, ", ") + ", because " + why)
	}
	s.sandboxClosed(err)
}

func (s *Session) sandboxClosed(err error) {
	if err != nil {
		s.notices.add("clean-up: " + err.Error())
	}
	if s.finder != nil {
		s.finder.Close()
	}
	s.gate, s.finder = nil, nil
}

// enter gives the session to a workspace that is being opened. A nil Session has nothing to give.
func (s *Session) enter(w *Workspace, options Options) error {
	if s == nil {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return errors.New("the session is closed")
	} else if s.user != nil {
		return errors.New("the session is in use by a run: wait for that first")
	}
	draft := ""
	if options.Draft != nil {
		draft = options.Draft.Dir()
	}
	s.tend()
	s.apply(options.Settings, draft)
	s.user, s.redactor = w, options.Redactor
	w.session, w.run, w.notices = s, options.Run, &s.notices
	return nil
}

// leave takes the session back from a workspace whose commands are closed.
func (s *Session) leave(w *Workspace) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.user != w {
		return
	}
	if s.user = nil; w.boundary != nil {
		s.finder, s.gate = w.boundary.finder, cmp.Or(w.gate, s.gate)
	}
	if w.commands != nil && w.commands.StartedInBackground() {
		s.starters = append(s.starters, w.run)
	}
	if s.pending != nil {
		s.apply(s.pending, s.draft)
		s.pending = nil
	}
	if s.closed {
		s.end(sessionClosed)
	} else {
		s.tend()
	}
}

// tend looks after the processes until a run takes them over, or none is left.
func (s *Session) tend() {
	began := time.Now()
	open, err := s.processes.Tend()
	if !open {
		s.sandboxClosed(err)
		return
	}
	rest := max(sweepInterval, sweepRestFactor*time.Since(began))
	if s.sweeper != nil {
		s.sweeper.Reset(rest)
		return
	}
	s.sweeper = time.AfterFunc(rest, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.user == nil {
			s.tend()
		}
	})
}

// Approve keeps the scopes that the user has approved in a run.
func (s *Session) Approve(scopes map[string]bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.approved == nil {
		s.approved = map[string]bool{}
	}
	maps.Copy(s.approved, scopes)
}

// Inheritance returns the scopes that are approved, and the runs whose artifacts hold the processes' output.
func (s *Session) Inheritance() (approved, starters []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Sorted(maps.Keys(s.approved)), slices.Clone(s.starters)
}

const sessionClosed = "the conversation was closed"

// Close ends the processes, and returns what the user should know. If a run is using them, they end with that.
func (s *Session) Close() (notices []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed = true; s.user != nil {
		return nil
	}
	if s.end(sessionClosed); s.sweeper != nil {
		s.sweeper.Stop()
	}
	return s.takeNotices()
}

func (s *Session) takeNotices() []string {
	lines := s.notices.take()
	for i, line := range lines {
		lines[i] = s.redactor.String(line)
	}
	return lines
}
