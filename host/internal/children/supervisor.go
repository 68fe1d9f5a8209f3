// Package children spawns, starts and waits for child runs, within their parent's authority and budgets.
package children

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/rssrun/rssrun/host/api"
	"github.com/rssrun/rssrun/host/internal/fault"
	"github.com/rssrun/rssrun/host/internal/runlog"
	"github.com/rssrun/rssrun/host/internal/schemas"
	"github.com/rssrun/rssrun/host/internal/state"
	"github.com/rssrun/rssrun/host/internal/workspace"
	"github.com/rssrun/rssrun/internal/redact"
	"github.com/rssrun/rssrun/journal"
	"github.com/rssrun/rssrun/programcache"
	"github.com/rssrun/rssrun/tool"
)

// claimTimeout is how long a parent waits for another process to let go of a child.
const claimTimeout = 25 * time.Second

// A Driver runs children for a [Supervisor], with their parent's provider and tools.
type Driver interface {
	// Program returns a loop that the parent may name, or a refusal.
	Program(ctx context.Context, name string) (*programcache.Program, error)
	Start(ctx context.Context, child Launch) (Run, error)
	Resume(ctx context.Context, child Launch) (Run, error)
	Stop(ctx context.Context, id string) (api.Event, error)
	// Closing reports whether the host is shutting down.
	Closing() bool
}

// A Launch is a child to start or resume.
type Launch struct {
	*state.Child
	ID       string
	Settings api.Settings
	// Decision, if any, answers the child's question about CallID.
	Decision api.Decision
	CallID   string
}

// A Run is a child at work.
type Run interface {
	Done() <-chan struct{}
	Wait() (api.Event, error)
	Cancel(cause error)
}

// A Supervisor looks after one run's children, which are driven in this process whenever it is.
type Supervisor struct {
	Log       *runlog.Log
	Runs      runlog.Reader
	Driver    Driver
	Workspace *workspace.Workspace
	Schemas   *schemas.Cache
	Redactor  *redact.Redactor

	handles map[string]*handle
}

// A handle is this process's hold on a child: the live run, or else how it stands.
type handle struct {
	run  Run
	last api.Event
	err  error
}

// childID follows from the parent's id, so a resume finds the child rather
// than start it again, and a fork gets children of its own.
func (s *Supervisor) childID(name string) string {
	return fmt.Sprintf("%x", state.Digest([]byte(s.Log.RunID + "/" + name))[:8])
}

// StartOpen starts or resumes each open child that this process has not taken up yet.
func (s *Supervisor) StartOpen(ctx context.Context) error {
	for _, c := range s.Log.State.OpenChildren() {
		if s.handles[c.Name] != nil {
			continue
		}
		if err := s.Log.Commit(); err != nil {
			return err
		}
		if s.handles == nil {
			s.handles = map[string]*handle{}
		}
		// How a child stops is the parent's decision: see Release.
		s.handles[c.Name] = s.startOrResume(context.WithoutCancel(ctx), c)
	}
	return nil
}

func (s *Supervisor) startOrResume(ctx context.Context, c *state.Child) *handle {
	child := Launch{Child: c, ID: s.childID(c.Name), Settings: s.childSettings(c.Spec)}
	info, err := s.Runs.Info(ctx, child.ID)
	h := &handle{}
	switch {
	case errors.Is(err, journal.ErrNotFound):
		h.run, h.err = s.Driver.Start(ctx, child)
	case err != nil:
		h.err = err
	case info.Status.Ended():
		h.last = *info.Outcome
	default:
		// A child that has moved since the answer is asking something else.
		if answer := s.Log.State.ChildAnswer; answer != nil && answer.Child == child.ID && info.Outcome != nil && answer.Time.After(info.Outcome.Time) {
			child.Decision, child.CallID = answer.Decision, s.Log.State.ChildCalls[answer.CallID].ID
			if answer.Reason != "" {
				child.Decision = api.RefuseBecause(answer.Reason)
			}
		}
		// A dead driver's lease on a child can outlast its lease on the parent.
		waiting, cancel := context.WithTimeout(ctx, claimTimeout)
		defer cancel()
		h.err = runlog.WhileHeld(waiting, func() (err error) {
			h.run, err = s.Driver.Resume(ctx, child)
			return err
		})
	}
	return h
}

// childSettings are the parent's, less what the spec takes away.
func (s *Supervisor) childSettings(spec *state.ChildSpec) api.Settings {
	settings := s.Log.State.Settings
	if spec.Model != "" && spec.Model != settings.Model {
		settings.Model, settings.ContextWindow, settings.Fallbacks = spec.Model, 0, nil
	}
	if settings.Paths = spec.Paths; spec.ReadOnly && slices.Contains(spec.Tools, "terminal") {
		settings.Policy = settings.Policy.ReadOnly()
	} else if spec.ReadOnly {
		settings.Policy.Mode = tool.ReadOnlyMode
	}
	settings.Sandbox.Publish = nil // the parent has those ports
	limits := &settings.Limits
	limits.MaxTurns, limits.MaxToolCalls = spec.Turns, cmp.Or(spec.ToolCalls, api.Unlimited)
	limits.MaxTokens, limits.MaxCost = spec.Tokens, spec.Cost
	if deadline := s.Log.State.Deadline; !deadline.IsZero() {
		limits.Timeout = max(deadline.Sub(s.Log.Now()), 1)
	}
	return settings
}

// Release ends the children of a run that has ended, or suspends those of one that may go on.
func (s *Supervisor) Release(ended bool) {
	cause := fault.Suspend(fault.New(api.CodeShutdown, "its parent was suspended"))
	if ended {
		cause = context.Canceled
	}
	for _, h := range s.handles {
		if h.run != nil {
			h.run.Cancel(cause)
		}
	}
	for _, c := range s.Log.State.OpenChildren() {
		h := cmp.Or(s.handles[c.Name], &handle{})
		if h.run != nil {
			h.last, h.err = h.run.Wait()
		}
		if ended && !h.last.Type.Terminal() {
			ctx, cancel := context.WithTimeout(context.Background(), fault.Grace)
			h.last, h.err = s.Driver.Stop(ctx, s.childID(c.Name))
			cancel()
		}
		if ended {
			s.settleChild(c, h)
		}
	}
}
