package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/rssrun/rssrun/host/api"
	"github.com/rssrun/rssrun/host/internal/state"
	"github.com/rssrun/rssrun/host/internal/workspace"
	"github.com/rssrun/rssrun/journal"
)

// Session is host.Session, which documents it.
type Session struct {
	engine *Engine
	kept   workspace.Session

	mu      sync.Mutex
	scratch state.Scratch // set by its first run
	release func() error  // of the scratch
	closed  bool
}

// NewSession returns a session that has nothing yet.
func (e *Engine) NewSession() *Session { return &Session{engine: e} }

// Apply ends the session's processes now if a run with these settings would, and returns what
// the user should be told. Otherwise that happens when the next run starts.
// A run that is under way keeps its own settings, so the processes then end with it, with a warning on its last event.
func (s *Session) Apply(settings api.Settings) (warnings []string) {
	return s.kept.Apply(&settings)
}

// Close ends the session's processes, removes its temporary files unless a run that has not ended
// needs them, and returns what the user should be told. During a run, the processes end with that run.
// Closing the Host closes its sessions. Closing one twice does nothing.
func (s *Session) Close() (warnings []string) {
	e := s.engine
	warnings = s.kept.Close()
	s.mu.Lock()
	defer s.mu.Unlock()
	release := s.release
	if s.closed, s.release = true, nil; release == nil {
		return warnings
	}
	defer e.sessions.Delete(s)
	_ = release() // nothing was written
	stateDir, name := e.options.StateDir, s.scratch.Name
	user := workspace.ScratchUser(stateDir, name)
	if run, err := e.Store.Run(context.Background(), user); !errors.Is(err, journal.ErrNotFound) && (err != nil || !run.Status.Ended()) {
		return warnings
	}
	if workspace.RescueIsDue(stateDir, name) {
		told, err := e.rescueScratch(name, user)
		if warnings = append(warnings, told...); err != nil {
			return warnings
		}
	}
	_ = workspace.RemoveScratch(stateDir, name) // or else gc will
	return warnings
}

// share returns the scratch for a run that would otherwise have own.
func (s *Session) share(own state.Scratch) (_ state.Scratch, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.release == nil && !s.closed {
		release, err := workspace.HoldScratch(s.engine.options.StateDir, own.Name)
		if err != nil {
			return own, fmt.Errorf("make the session's temporary folder: %w", err)
		}
		s.scratch, s.release = own, release
		s.engine.sessions.Store(s, nil)
	}
	return s.scratch, nil
}

// joinSession fills in what a run's session, if it has one, adds to the options of its workspace.
func (r *Run) joinSession(options *workspace.Options, setup *state.Setup) (err error) {
	r.scratch = setup.ScratchOf(r.ID)
	if s := r.with.Session; s != nil {
		if s.engine != r.Engine {
			return errors.New("the session is another host's")
		}
		options.Session = &s.kept
		r.scratch, err = s.share(r.scratch)
	}
	options.Scratch = r.scratch
	return err
}

// inheritArtifacts lets a new run or a fork read the output of its session's processes, which may not be stored yet.
func (r *Run) inheritArtifacts(setup *state.Setup) {
	if s := r.with.Session; s != nil {
		_, starters := s.kept.Inheritance()
		setup.Ancestors = slices.Compact(slices.Sorted(slices.Values(slices.Concat(setup.Ancestors, starters))))
	}
}

// noteSession puts on a run's first entry in this process what a later one needs of the session, and what the user has yet to hear.
func (r *Run) noteSession(entry *state.Entry, setup *state.Setup) {
	if s := r.with.Session; s != nil {
		entry.Approved, _ = s.kept.Inheritance()
		entry.Warnings, setup.Scratch = append(entry.Warnings, r.workspace.Notices()...), r.scratch
	}
}

// claimScratch keeps gc from a session's scratch for as long as this run can be resumed.
func (r *Run) claimScratch() {
	if r.with.Session != nil {
		_ = workspace.SetScratchUser(r.Engine.options.StateDir, r.scratch.Name, r.ID) // at worst, a resume is told that the files are gone
	}
}

// leaveSession hands a run's approvals on to the next.
func (r *Run) leaveSession() {
	if s := r.with.Session; s != nil {
		s.kept.Approve(r.log.State.Granted)
	}
}

// scratchName is that of the home and temporary folders that the run's commands have had.
func (r *Run) scratchName() string {
	return cmp.Or(r.scratch.Name, r.log.State.Setup.ScratchOf(r.ID).Name)
}

func (e *Engine) closeSessions() {
	for s := range e.sessions.Range {
		s.(*Session).Close()
	}
}
