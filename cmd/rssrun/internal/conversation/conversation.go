// Package conversation holds a chain of runs that share a workspace, settings,
// programs and tools. Every front end drives its runs through it, so it knows
// nothing of flags or terminals.
package conversation

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/rssrun/rssrun/cmd/rssrun/internal/config"
	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/internal/redact"
	"github.com/rssrun/rssrun/journal"
	"github.com/rssrun/rssrun/provider"
)

// DefaultProgram is the loop of a user who names none.
const DefaultProgram = "builtin:coding"

// Progress shows the user what is being waited for, and what may be amiss.
type Progress interface {
	// Wait names a step that may take a while, and Rest says that it is over.
	Wait(label string)
	Rest()
	Warn(warning string)
}

// A User answers the questions of a run. Where a field is nil, the run is suspended instead.
type User struct {
	Approver host.Approver
	Prompter host.Prompter
	// NetworkApprover may also answer [ApproveForWorkspace]. If it is nil, a host is refused instead.
	NetworkApprover host.NetworkApprover
}

// A Conversation is a chain of runs, each of which continues the last. It is for one goroutine.
type Conversation struct {
	Loader
	// Task is what each new run starts from. A caller may set its Input, OutputSchema and UserRules.
	Task host.Task

	extensions *Extensions
	granted    *grantedHosts
	undone     []undoStep
	outcomes   map[string]host.Event // of the runs that were waited for, by id
}

// New returns a conversation that goes on from the run last, or from nothing if
// that is empty. It fails if the options lead to no usable model. It starts
// nothing, and the host stays the caller's to close.
func New(h *host.Host, options config.Options, last string, progress Progress) (*Conversation, error) {
	c := &Conversation{
		Loader:   Loader{Host: h, Progress: progress},
		Task:     host.Task{Continue: last, ToolDeltas: true, Secrets: options.Secrets()},
		outcomes: map[string]host.Event{},
		granted:  &grantedHosts{turn: make(chan struct{}, 1)},
	}
	if err := options.AllowSavedHosts(); err != nil {
		return nil, err
	}
	if err := c.configure(options); err != nil {
		return nil, err
	}
	return c, nil
}

// configure leaves the conversation as it was if it fails.
func (c *Conversation) configure(options config.Options) error {
	model, err := options.NewProvider()
	if err == nil {
		c.Options, c.Task.Settings, c.Task.Provider = options, options.Settings(), model
		c.applyToSession()
	}
	return err
}

// Prepare readies the conversation for new runs of a program. It includes [Conversation.Connect].
func (c *Conversation) Prepare(ctx context.Context, program string) (err error) {
	c.WarnOfShutdown()
	if c.Task.Program, err = c.Load(ctx, program); err != nil {
		return err
	}
	return c.Connect(ctx)
}

// Connect loads the agents and starts the MCP servers, which is all that a stored run needs to go on.
func (c *Conversation) Connect(ctx context.Context) (err error) {
	if c.extensions, err = c.Extensions(ctx); err == nil {
		c.Task.Programs, c.Task.Tools = c.extensions.Programs, c.extensions.Tools
	}
	return err
}

// Close ends what [Conversation.KeepSession] has kept, and stops the MCP servers.
func (c *Conversation) Close() {
	c.closeSession()
	c.extensions.Close()
}

// Last returns the id of the newest run, or "" if there is none yet.
func (c *Conversation) Last() string { return c.Task.Continue }

// Model returns the model's name, or the provider's if it has none.
func (c *Conversation) Model() string { return cmp.Or(c.Task.Settings.Model, c.Options.Provider) }

// SetModel changes the model of later runs, and the provider too if the model cannot be this one's.
func (c *Conversation) SetModel(name string) error { return c.configure(c.Options.WithModel(name)) }

// Redactor returns a redactor that knows the secrets of the conversation's runs.
func (c *Conversation) Redactor() *redact.Redactor {
	return redact.New(slices.Concat(c.Task.Secrets, redact.InVariables(c.Options.Env))...)
}

// Start starts the next run. The last one must have ended; see [Conversation.Abandon].
// Attachments, which package media makes, go with this prompt only.
func (c *Conversation) Start(ctx context.Context, prompt string, user User, attachments ...provider.Part) (*host.Run, error) {
	task := c.Task
	task.Prompt, task.Attachments = prompt, attachments
	return c.start(ctx, task, user)
}

// Compact starts a run with no prompt, which asks the loop to shorten the conversation.
func (c *Conversation) Compact(ctx context.Context, user User) (*host.Run, error) {
	if c.Last() == "" {
		return nil, errors.New("there is no conversation to compact yet")
	}
	task := c.Task
	task.Input, task.OutputSchema = json.RawMessage(`{"command":"compact"}`), nil
	return c.start(ctx, task, user)
}

func (c *Conversation) start(ctx context.Context, task host.Task, user User) (*host.Run, error) {
	task.Approver, task.NetworkApprover, task.Prompter = user.Approver, c.networkApprover(user), user.Prompter
	return c.track(c.Host.Start(ctx, task))
}

func (c *Conversation) track(run *host.Run, err error) (*host.Run, error) {
	if err != nil {
		return nil, err
	}
	c.Task.Continue = run.ID()
	return run, nil
}

// Resume carries on the last run with the conversation's settings, though its
// deadline never moves. A decision, if any, answers the waiting call with that id.
func (c *Conversation) Resume(ctx context.Context, user User, decision host.Decision, callID string) (*host.Run, error) {
	stored, err := c.Host.Settings(ctx, c.Last())
	if err != nil {
		return nil, err
	}
	with := c.resumption(user, c.Task.Settings)
	with.Settings.Limits.Timeout, with.Decision, with.CallID = stored.Limits.Timeout, decision, callID
	run, err := c.Host.Resume(ctx, c.Last(), with)
	return run, ExplainHeld(c.Last(), err)
}

// Retry carries on the last run with its own settings, but the conversation's model, mode and rules.
// It fails with [journal.ErrEnded] if there is no run to carry on.
func (c *Conversation) Retry(ctx context.Context, user User) (*host.Run, error) {
	if c.Last() == "" {
		return nil, journal.ErrEnded
	}
	settings, err := c.Host.Settings(ctx, c.Last())
	if err != nil {
		return nil, err
	}
	c.Options.SwitchModel(&settings)
	settings.Policy = c.Task.Settings.Policy
	run, err := c.Host.Resume(ctx, c.Last(), c.resumption(user, settings))
	return run, ExplainHeld(c.Last(), err)
}

// Fork starts a run that shares the last one's journal up to the event at, and takes its place.
// RewindDraft is [host.Resumption.Rewind].
func (c *Conversation) Fork(ctx context.Context, at int64, rewindDraft bool, user User) (*host.Run, error) {
	with := c.resumption(user, c.Task.Settings)
	with.Rewind = rewindDraft
	return c.track(c.Host.Fork(ctx, c.Last(), at, with))
}

func (c *Conversation) resumption(user User, settings host.Settings) host.Resumption {
	return host.Resumption{
		Provider: c.Task.Provider, Tools: c.Task.Tools, Programs: c.Task.Programs, Secrets: c.Task.Secrets, ToolDeltas: c.Task.ToolDeltas, Session: c.Task.Session,
		Approver: user.Approver, NetworkApprover: c.networkApprover(user), Prompter: user.Prompter, Settings: &settings,
	}
}

// Send gives input to the last run, which need not be running.
func (c *Conversation) Send(ctx context.Context, text string) error {
	return c.Host.Send(ctx, c.Last(), c.Redactor().Known(text)) // the host stores it, and knows only its own secrets
}

// Abandon cancels the last run if it has not ended, so that another can
// continue it, and returns the input that it had not read.
func (c *Conversation) Abandon(ctx context.Context) (unread []string, err error) {
	if c.Last() == "" {
		return nil, nil
	}
	if info, err := c.Host.Info(ctx, c.Last()); err != nil || info.Status.Ended() {
		return nil, err
	}
	outcome, err := c.Host.Stop(ctx, c.Last())
	return outcome.Unread, err
}

// Wait is [host.Run.Wait], and counts the run towards [Conversation.Usage].
func (c *Conversation) Wait(run *host.Run) (host.Event, error) {
	outcome, err := run.Wait()
	if err == nil {
		c.outcomes[outcome.RunID] = outcome
	}
	return outcome, err
}

// Usage returns the number of runs that were waited for, and the sum of their turns, calls and tokens.
func (c *Conversation) Usage() (runs int, total host.Event) {
	total.Usage = &provider.Usage{}
	for _, outcome := range c.outcomes {
		total.Turns += outcome.Turns
		total.ToolCalls += outcome.ToolCalls
		total.AgentTurns += outcome.AgentTurns
		if outcome.Usage != nil {
			total.Usage.Add(*outcome.Usage)
		}
	}
	return len(c.outcomes), total
}

// ExplainHeld adds what the user can do to [journal.ErrHeld], and returns any other error as it is.
func ExplainHeld(id string, err error) error {
	if errors.Is(err, journal.ErrHeld) {
		return fmt.Errorf("run %s: %w; wait for it, or end it with `rssrun stop %[1]s`", id, journal.ErrHeld)
	}
	return err
}
