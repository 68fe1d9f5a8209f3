package children

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/rssrun/rssrun/host/api"
	"github.com/rssrun/rssrun/host/internal/fault"
	"github.com/rssrun/rssrun/host/internal/state"
	"github.com/rssrun/rssrun/host/internal/wire"
	"github.com/rssrun/rssrun/journal"
	"github.com/rssrun/rssrun/provider"
)

// Wait is agent.wait.
func (s *Supervisor) Wait(ctx context.Context, request *wire.WaitRequest) (reply wire.WaitReply, err error) {
	var children []*state.Child
	for _, name := range request.Agents {
		c := s.Log.State.Child(name)
		if c == nil || slices.Contains(children, c) {
			return reply, fault.New(wire.NotFound, "there is no agent %.80q, or it is named twice", name)
		}
		children = append(children, c)
	}
	if request.Agents == nil {
		children = slices.Concat(s.Log.State.Collected, s.Log.State.OpenChildren())
	}
	if err := s.collect(ctx, children); err != nil {
		return reply, err
	}
	reply.Results = make([]wire.Outcome, len(children))
	for i, c := range children {
		last := c.Outcome
		reply.Results[i] = wire.Outcome{
			Agent: c.Name, OK: last.Error == nil, Text: last.Text, Value: last.Value, Error: (*wire.Error)(last.Error),
			Turns: last.Turns, ToolCalls: last.ToolCalls, Usage: *last.Usage,
		}
	}
	return reply, nil
}

// collect waits for children, and journals how they ended. If one is suspended, so is the parent.
func (s *Supervisor) collect(ctx context.Context, children []*state.Child) error {
	s.Log.CommitSoon()
	open := slices.DeleteFunc(slices.Clone(children), func(c *state.Child) bool { return c.Outcome != nil })
	if err := s.await(ctx, open); err != nil {
		return err
	}
	for _, c := range open {
		h := s.handles[c.Name]
		if h.err != nil && !s.neverStarted(c) {
			return fault.Suspend(fault.New(api.CodeInternal, "agent %s: %v", c.Name, h.err))
		}
		if h.last.Type == api.RunSuspended {
			// Suspending its siblings now would cut their commands short.
			if err := s.await(ctx, s.Log.State.OpenChildren()); err != nil {
				return err
			}
			return s.suspendFor(ctx, c, h.last)
		}
	}
	for _, c := range open {
		s.settleChild(c, s.handles[c.Name])
	}
	return nil
}

// await returns once each child has ended or is suspended.
func (s *Supervisor) await(ctx context.Context, children []*state.Child) error {
	for _, c := range children {
		select {
		case <-s.handles[c.Name].done:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return nil
}

func (s *Supervisor) neverStarted(c *state.Child) bool {
	_, err := s.Runs.Store.Run(context.Background(), s.childID(c.Name))
	return errors.Is(err, journal.ErrNotFound) && !s.Driver.Closing()
}

// suspendFor repeats a child's question in the parent's journal, where the user will look for it.
func (s *Supervisor) suspendFor(ctx context.Context, c *state.Child, suspended api.Event) error {
	if suspended.Error.Code == api.CodeApproval {
		if request, err := s.Runs.Question(ctx, suspended.RunID); err == nil && request != nil {
			asked := state.ChildCall{Child: suspended.RunID, ID: request.CallID}
			request.Agent, request.Child, request.CallID = c.Name, asked.Child, s.Log.State.IDFor(asked)
			s.Log.EmitWith(*request, state.Private{TheirID: asked.ID})
		}
	}
	cause := *suspended.Error
	cause.Message = "agent " + c.Name + ": " + cause.Message
	return &fault.Ending{Event: api.Event{Type: api.RunSuspended, Error: &cause, Agent: c.Name, Child: suspended.RunID}}
}

// settleChild is the one place where a child's usage enters its parent's.
func (s *Supervisor) settleChild(c *state.Child, h *handle) {
	last := h.last
	if !last.Type.Terminal() {
		last.Error = fault.New(api.CodeInternal, "the agent did not run to its end: %s", s.Redactor.String(fmt.Sprint(h.err)))
	}
	s.Log.Emit(api.Event{
		Type: api.AgentCompleted, Agent: c.Name, Child: s.childID(c.Name), Text: last.Text, Value: last.Value, Error: last.Error,
		Turns: last.Turns + last.AgentTurns, ToolCalls: last.ToolCalls + last.AgentToolCalls, Usage: cmp.Or(last.Usage, &provider.Usage{}),
	})
	s.Log.Budget() // closes its account
	delete(s.handles, c.Name)
}
