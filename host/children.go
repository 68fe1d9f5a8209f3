package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rssrun/rssrun/host/internal/repository"
	"github.com/rssrun/rssrun/journal"
	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/tool"
)

// childPatience is how long a parent waits for another process to let go of a child.
const childPatience = 25 * time.Second

// A child is an agent that a loop has spawned. It is a run of its own, driven
// in this process whenever its parent is.
type child struct {
	name, prompt string
	spec         *childSpec
	outcome      *Event // its agent.completed
}

// A kinship is what makes a run a child.
type kinship struct {
	id, parent string
	agent      string // the names from the top run down, such as "a1/a2"
	tools      []string
	skipGit    bool // it gave the parent no answer, and each child would wait as long
}

// A ward is this process's hold on a child: the live run, or else how it stands.
type ward struct {
	run  *Run
	last Event
	err  error
}

func (s *state) depth() int {
	if s.setup.Agent == "" {
		return 0
	}
	return 1 + strings.Count(s.setup.Agent, "/")
}

func (s *state) child(name string) *child {
	if i := slices.IndexFunc(s.children, func(c *child) bool { return c.name == name }); i >= 0 {
		return s.children[i]
	}
	return nil
}

func (s *state) openChildren() (open []*child) {
	for _, c := range s.children {
		if c.outcome == nil {
			open = append(open, c)
		}
	}
	return open
}

// childID follows from the parent's id, so a resume finds the child rather
// than start it again, and a fork gets children of its own.
func (r *Run) childID(name string) string {
	return fmt.Sprintf("%x", digestOf([]byte(r.id + "/" + name))[:8])
}

// tendChildren starts or resumes each open child that this process has not taken up yet.
func (r *Run) tendChildren(ctx context.Context) error {
	for _, c := range r.state.openChildren() {
		if r.wards[c.name] != nil {
			continue
		}
		if err := r.writer.commit(); err != nil {
			return err
		}
		// How a child stops is the parent's decision: see releaseChildren.
		taken := r.takeUp(context.WithoutCancel(ctx), c)
		if r.wards == nil {
			r.wards = map[string]*ward{}
		}
		r.wards[c.name] = taken
	}
	return nil
}

func (r *Run) takeUp(ctx context.Context, c *child) *ward {
	kin := &kinship{id: r.childID(c.name), parent: r.id, agent: strings.TrimPrefix(r.state.setup.Agent+"/"+c.name, "/"), tools: c.spec.Tools}
	if e := r.state.setup.Environment; e != nil {
		kin.skipGit = e.GitStatus == repository.Unknown
	}
	with := Resumption{Secrets: r.secrets, Provider: r.provider, Tools: r.extraTools, Programs: r.programs, Approver: r.approver, Settings: new(r.childSettings(c.spec))}
	info, err := r.host.Info(ctx, kin.id)
	w := &ward{}
	switch {
	case errors.Is(err, journal.ErrNotFound):
		task := Task{
			Owner: r.owner, Prompt: c.prompt, Input: c.spec.Input, OutputSchema: c.spec.OutputSchema, UserRules: r.state.setup.UserRules,
			Secrets: with.Secrets, Provider: with.Provider, Tools: with.Tools, Programs: with.Programs, Approver: with.Approver, Settings: *with.Settings,
		}
		if task.Program, w.err = r.childProgram(ctx, c.spec.Program); w.err == nil {
			w.run, w.err = r.host.start(ctx, task, kin)
		}
	case err != nil:
		w.err = err
	case info.Status.Ended():
		w.last = *info.Outcome
	default:
		// A child that has moved since the answer is asking something else.
		if answer := r.state.childAnswer; answer != nil && answer.Child == kin.id && info.Outcome != nil && answer.Time.After(info.Outcome.Time) {
			with.Decision, with.CallID = answer.Decision, r.state.childCalls[answer.CallID].id
		}
		// A dead driver's lease on a child can outlast its lease on the parent.
		for began := time.Now(); ; {
			w.run, w.err = r.host.resume(ctx, kin.id, with, r.id)
			if !errors.Is(w.err, journal.ErrHeld) || time.Since(began) > childPatience {
				break
			}
		}
	}
	return w
}

// childSettings are the parent's, less what the spec takes away.
func (r *Run) childSettings(spec *childSpec) Settings {
	settings := r.state.settings
	if spec.Model != "" && spec.Model != settings.Model {
		settings.Model, settings.ContextWindow, settings.Fallbacks = spec.Model, 0, nil
	}
	if settings.Paths = spec.Paths; spec.ReadOnly {
		settings.Policy.Mode = tool.ReadOnlyMode
	}
	limits := &settings.Limits
	limits.MaxTurns, limits.MaxToolCalls = spec.Turns, cmp.Or(spec.ToolCalls, Unlimited)
	limits.MaxTokens, limits.MaxCost = spec.Tokens, spec.Cost
	if deadline := r.state.deadline; !deadline.IsZero() {
		limits.Timeout = max(time.Until(deadline), 1)
	}
	return settings
}

// reap waits for children, and journals how they ended. If one is suspended, so is the parent.
func (r *Run) reap(ctx context.Context, children []*child) error {
	r.writer.commitSoon()
	open := slices.DeleteFunc(slices.Clone(children), func(c *child) bool { return c.outcome != nil })
	if err := r.awaitWards(ctx, open); err != nil {
		return err
	}
	for _, c := range open {
		w := r.wards[c.name]
		if w.err != nil && !r.neverStarted(c) {
			return suspend(errorf(CodeInternal, "agent %s: %v", c.name, w.err))
		}
		if w.last.Type == RunSuspended {
			// Suspending its siblings now would cut their commands short.
			if err := r.awaitWards(ctx, r.state.openChildren()); err != nil {
				return err
			}
			return r.suspendFor(ctx, c, w.last)
		}
	}
	for _, c := range open {
		r.settleChild(c, r.wards[c.name])
	}
	return nil
}

// awaitWards returns once each child has ended or is suspended.
func (r *Run) awaitWards(ctx context.Context, children []*child) error {
	for _, c := range children {
		if w := r.wards[c.name]; w.run != nil {
			select {
			case <-w.run.done:
				w.last, w.err = w.run.Wait()
			case <-ctx.Done():
				return context.Cause(ctx)
			}
		}
	}
	return nil
}

func (r *Run) neverStarted(c *child) bool {
	_, err := r.host.store.Run(context.Background(), r.childID(c.name))
	return errors.Is(err, journal.ErrNotFound) && r.host.closing.Err() == nil
}

// suspendFor repeats a child's question in the parent's journal, where the user will look for it.
func (r *Run) suspendFor(ctx context.Context, c *child, suspended Event) error {
	if suspended.Error.Code == CodeApproval {
		if request, err := r.host.Question(ctx, suspended.RunID); err == nil && request != nil {
			asked := childCall{suspended.RunID, request.CallID}
			request.Agent, request.Child, request.CallID = c.name, asked.child, r.state.idFor(asked)
			r.emitWith(*request, private{TheirID: asked.id})
		}
	}
	cause := *suspended.Error
	cause.Message = "agent " + c.name + ": " + cause.Message
	return &ending{Event{Type: RunSuspended, Error: &cause, Agent: c.name, Child: suspended.RunID}}
}

// settleChild is the one place where a child's usage enters its parent's.
func (r *Run) settleChild(c *child, w *ward) {
	last := w.last
	if !last.Type.Terminal() {
		last.Error = errorf(CodeInternal, "the agent did not run to its end: %s", r.redactor.String(fmt.Sprint(w.err)))
	}
	r.emit(Event{
		Type: AgentCompleted, Agent: c.name, Child: r.childID(c.name), Text: last.Text, Value: last.Value, Error: last.Error,
		Turns: last.Turns + last.AgentTurns, ToolCalls: last.ToolCalls + last.AgentToolCalls, Usage: cmp.Or(last.Usage, &provider.Usage{}),
	})
}

// releaseChildren ends the children of a run that has ended, or suspends those of one that may go on.
func (r *Run) releaseChildren(forGood bool) {
	cause := suspend(errorf(CodeShutdown, "its parent was suspended"))
	if forGood {
		cause = context.Canceled
	}
	for _, w := range r.wards {
		if w.run != nil {
			w.run.cancel(cause)
		}
	}
	for _, c := range r.state.openChildren() {
		w := cmp.Or(r.wards[c.name], &ward{})
		if w.run != nil {
			w.last, w.err = w.run.Wait()
		}
		if forGood && !w.last.Type.Terminal() {
			ctx, cancel := context.WithTimeout(context.Background(), toolGrace)
			w.last, w.err = r.host.Stop(ctx, r.childID(c.name))
			cancel()
		}
		if forGood {
			r.settleChild(c, w)
		}
	}
}
