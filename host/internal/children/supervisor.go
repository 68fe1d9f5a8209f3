// Package children spawns, starts and waits for child runs, within their parent's authority and budgets.
package children

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/rssrun/rssrun/host/api"
	"github.com/rssrun/rssrun/host/internal/budget"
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
// Start and Resume are called from any goroutine.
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
	Account  *budget.Account
	// Hosts and PromptSecrets are the parent's, as they were at the spawn or the resume.
	Hosts         []string
	PromptSecrets map[string][]byte
	// Decision, if any, answers the child's question about CallID.
	Decision api.Decision
	CallID   string

	deadline time.Time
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
	// SuspendAfter is the parent's, and Answered says whether a suspended child has something to go on with.
	SuspendAfter time.Duration
	Answered     func(context.Context, api.Info) (bool, error)

	handles map[string]*handle
	queue   queue
	tended  time.Time
}

// A handle is this process's hold on a child.
type handle struct {
	child Launch
	// answer is the last one that the user gave this child through its parent, if any, and callID the child's own id for the call.
	answer *api.Event
	callID string

	done chan struct{} // closes once the child has ended or is suspended, or will not be started
	last api.Event
	err  error
}

// childID follows from the parent's id, so a resume finds the child rather
// than start it again, and a fork gets children of its own.
func childID(parent, name string) string {
	return fmt.Sprintf("%x", state.Digest([]byte(parent + "/" + name))[:8])
}

func (s *Supervisor) childID(name string) string { return childID(s.Log.RunID, name) }

// StartOpen starts, resumes or queues each open child that this process has not taken up yet.
func (s *Supervisor) StartOpen(ctx context.Context) error {
	fresh := slices.DeleteFunc(s.Log.State.OpenChildren(), func(c *state.Child) bool { return s.handles[c.Name] != nil })
	if len(fresh) == 0 {
		return nil
	}
	if err := s.Log.Commit(); err != nil {
		return err
	}
	ctx = context.WithoutCancel(ctx) // how a child stops is the parent's decision: see Release
	// All that the children have used is counted before any of them spends more.
	if err := s.openAccounts(ctx, s.Log.Budget(), s.Log.RunID, fresh); err != nil {
		return fault.Suspend(fault.New(api.CodeInternal, "%v", err))
	}
	if s.handles == nil {
		s.handles = map[string]*handle{}
	}
	for _, c := range fresh {
		s.handles[c.Name] = s.newHandle(c)
		s.enqueue(ctx, s.handles[c.Name])
	}
	return nil
}

// openAccounts enters what the journals say that a run's open children and theirs have used.
func (s *Supervisor) openAccounts(ctx context.Context, parent *budget.Account, parentID string, open []*state.Child) error {
	for _, c := range open {
		account, id := parent.Open(c.Name, c.Spec), childID(parentID, c.Name)
		stored, err := s.Runs.Load(ctx, id)
		if errors.Is(err, journal.ErrNotFound) {
			continue
		} else if err == nil {
			account.Update(stored)
			err = s.openAccounts(ctx, account, id, stored.OpenChildren())
		}
		if err != nil {
			return fmt.Errorf("agent %s: %w", c.Name, err)
		}
	}
	return nil
}

// newHandle copies what a child needs of the State, since a queued one is started by another goroutine.
func (s *Supervisor) newHandle(c *state.Child) *handle {
	run := s.Log.State
	h := &handle{done: make(chan struct{}), child: Launch{
		Child: c, ID: s.childID(c.Name), Settings: s.childSettings(c.Spec), Account: s.Log.Budget().Open(c.Name, c.Spec), deadline: run.Deadline,
		Hosts: slices.Concat(run.Setup.GrantedHosts, run.GrantedHosts), PromptSecrets: maps.Clone(run.PromptSecrets),
	}}
	if answer := run.ChildAnswer; answer != nil && answer.Child == h.child.ID {
		h.answer, h.callID = answer, run.ChildCalls[answer.CallID].ID
	}
	return h
}

// startOrResume returns the child at work, or else leaves in the handle how it stands.
func (s *Supervisor) startOrResume(ctx context.Context, h *handle) (run Run) {
	child := h.child
	if !child.deadline.IsZero() {
		child.Settings.Limits.Timeout = max(child.deadline.Sub(s.Log.Now()), 1)
	}
	info, err := s.Runs.Info(ctx, child.ID)
	switch {
	case errors.Is(err, journal.ErrNotFound):
		run, h.err = s.Driver.Start(ctx, child)
	case err != nil:
		h.err = err
	case info.Status.Ended(), s.staysAsleep(ctx, info):
		h.last = *info.Outcome
	default:
		// A child that has moved since the answer is asking something else.
		if answer := h.answer; answer != nil && info.Outcome != nil && answer.Time.After(info.Outcome.Time) {
			child.Decision, child.CallID = answer.Decision, h.callID
			if answer.Reason != "" {
				child.Decision = api.RefuseBecause(answer.Reason)
			}
		}
		// A dead driver's lease on a child can outlast its lease on the parent.
		waiting, cancel := context.WithTimeout(ctx, claimTimeout)
		defer cancel()
		h.err = runlog.WhileHeld(waiting, func() (err error) {
			run, err = s.Driver.Resume(ctx, child)
			return err
		})
	}
	return run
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
	limits.MaxTurns, limits.MaxToolCalls = tighter(spec.Turns, limits.MaxTurns), tighter(spec.ToolCalls, limits.MaxToolCalls)
	limits.MaxTokens, limits.MaxCost = tighter(spec.Tokens, limits.MaxTokens), tighter(spec.Cost, limits.MaxCost)
	return settings
}

// Release ends the children of a run that has ended, or suspends those of one that may go on.
func (s *Supervisor) Release(ended bool) {
	cause := fault.Suspend(fault.New(api.CodeShutdown, "its parent was suspended"))
	if ended {
		cause = context.Canceled
	}
	s.queue.close(cause)
	for _, c := range s.Log.State.OpenChildren() {
		h := s.handles[c.Name]
		if h == nil {
			h = &handle{}
		} else {
			<-h.done
		}
		if ended && !h.last.Type.Terminal() {
			ctx, cancel := context.WithTimeout(context.Background(), fault.Grace)
			h.last, h.err = s.Driver.Stop(ctx, s.childID(c.Name))
			cancel()
			if errors.Is(h.err, journal.ErrNotFound) {
				h.last = api.Event{Type: api.RunCancelled, Error: fault.New(api.CodeCancelled, "its parent ended before it had started")}
			}
		}
		if ended {
			s.settleChild(c, h)
		}
	}
}
