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

// collect waits for children, and journals how they ended. If one is suspended, so is
// the parent, though only once all are at rest: that would cut the others' commands short.
func (s *Supervisor) collect(ctx context.Context, children []*state.Child) error {
	s.Log.CommitSoon()
	open := slices.DeleteFunc(slices.Clone(children), func(c *state.Child) bool { return c.Outcome != nil })
	for {
		busy, err := s.Tend(ctx)
		unended := slices.DeleteFunc(slices.Clone(open), s.hasEnded)
		switch {
		case len(unended) == 0:
			for _, c := range open {
				s.settleChild(c, s.handles[c.Name])
			}
			return nil
		case err != nil:
			return err
		case !busy:
			c := s.mostPressing(unended)
			return s.suspendFor(ctx, c, s.handles[c.Name].last)
		}
		select {
		case <-s.nextToRest(unended):
		case <-time.After(tendInterval):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// hasEnded is also true of a child that could not be started.
func (s *Supervisor) hasEnded(c *state.Child) bool {
	h := s.handles[c.Name]
	return h != nil && h.atRest() && h.last.Type != api.RunSuspended && (h.err == nil || s.neverStarted(c))
}

// nextToRest returns the done channel of a child that is at work, or nil.
func (s *Supervisor) nextToRest(preferred []*state.Child) <-chan struct{} {
	for _, c := range slices.Concat(preferred, s.Log.State.OpenChildren()) {
		if h := s.handles[c.Name]; !h.atRest() {
			return h.done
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
	last := api.Event{Type: api.RunSuspended, Error: &cause, Agent: c.Name, Child: suspended.RunID}
	if suspended.Wait != nil {
		last.Wait = new(*suspended.Wait)
		last.Wait.RunID = cmp.Or(last.Wait.RunID, suspended.RunID)
	}
	return &fault.Ending{Event: last}
}

// settleChild is the one place where a child's usage enters its parent's.
func (s *Supervisor) settleChild(c *state.Child, h *handle) {
	last := h.last
	if !last.Type.Terminal() {
		last.Error = fault.New(api.CodeInternal, "the agent did not run to its end: %s", s.Redactor.String(fmt.Sprint(h.err)))
	}
	s.Log.Emit(api.Event{
		Type: api.AgentCompleted, Agent: c.Name, Child: s.childID(c.Name), Text: last.Text, Value: last.Value, Error: last.Error, EndedAt: last.Time,
		Turns: last.Turns + last.AgentTurns, ToolCalls: last.ToolCalls + last.AgentToolCalls, Usage: cmp.Or(last.Usage, &provider.Usage{}),
	})
	s.Log.Budget() // closes its account
	delete(s.handles, c.Name)
}
