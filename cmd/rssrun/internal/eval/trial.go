package eval

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/rssrun/rssrun/cmd/rssrun/internal/conversation"
	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/journal"
	"github.com/rssrun/rssrun/programcache"
	"github.com/rssrun/rssrun/provider"
)

// A Result is what came of one trial.
type Result struct {
	Task    string `json:"task"`
	Model   string `json:"model"`
	Program string `json:"program"`
	Trial   int    `json:"trial"` // from 1
	// Passed is nil if the trial was not carried out. Reason says why that is, or why it failed.
	Passed *bool  `json:"passed"`
	Reason string `json:"reason,omitempty"`
	RunID  string `json:"run_id"`

	// These include the loop's agents. Seconds leaves out the check, and the time between an interruption and its resume.
	Turns        int     `json:"turns"`
	InputTokens  int     `json:"input_tokens"`
	OutputTokens int     `json:"output_tokens"`
	Cost         float64 `json:"cost,omitempty"`
	Seconds      float64 `json:"seconds"`

	CheckOutput string `json:"check_output,omitempty"`
	// Restored lists the check's files that the trial had changed, added or removed.
	Restored []string `json:"restored,omitempty"`
	// Reused is set if an earlier command carried the trial out.
	Reused bool `json:"reused,omitempty"`
}

// Outcome is "passed", "failed" or "not carried out".
func (r Result) Outcome() string {
	switch {
	case r.Passed == nil:
		return "not carried out"
	case *r.Passed:
		return "passed"
	default:
		return "failed"
	}
}

// A trial is one try at a task.
type trial struct {
	*Eval
	task      *Task
	contender Contender
	program   *programcache.Program
	number    int
	inputs    string
}

func (t *trial) model() string {
	return cmp.Or(t.contender.Options.Model, t.contender.Options.Provider)
}

func (t *trial) key() string { return digestOf(t.task.Name, t.model(), t.contender.Program, t.number) }

// result carries the trial out, or as much of it as is left.
func (t *trial) result(ctx context.Context) Result {
	r := t.ledger.get(t.key())
	if r.Result != nil {
		t.cleanUp(ctx, r) // in case a crash came first
		result := *r.Result
		result.Reused = true
		return result
	}
	result := Result{Task: t.task.Name, Model: t.model(), Program: t.contender.Program, Trial: t.number}
	err := t.carryOut(ctx, &r, &result)
	if err == nil {
		r.Result = new(result)
		err = t.ledger.put(r)
	}
	if err != nil {
		result.Passed, result.Reason = nil, err.Error()
	} else {
		t.cleanUp(ctx, r)
	}
	return result
}

func (t *trial) cleanUp(ctx context.Context, r record) {
	if err := t.abandon(context.WithoutCancel(ctx), r); err != nil {
		t.Progress.Warn("clean-up: " + err.Error())
	}
}

func (t *trial) carryOut(ctx context.Context, r *record, result *Result) error {
	if err := findCheck(t.task); err != nil {
		return err
	}
	if err := t.prepare(ctx, r); err != nil {
		return err
	}
	outcome, err := t.drive(ctx, r, result)
	if err != nil {
		return err
	}
	history, err := t.readHistory(context.WithoutCancel(ctx), r.Run)
	if err != nil {
		return err
	}
	result.Turns, result.Seconds = outcome.Turns+outcome.AgentTurns, history.spent.Round(time.Millisecond).Seconds()
	if usage := outcome.Usage; usage != nil {
		result.InputTokens, result.OutputTokens, result.Cost = usage.InputTokens, usage.OutputTokens, usage.Cost
	}
	if cause := outcome.Error; cause != nil {
		if err := history.mishap(outcome); err != nil {
			return err
		}
		result.Passed, result.Reason = new(false), cause.Code+": "+cause.Message
		return nil
	}
	verdict, err := t.Checker.check(ctx, t.task, r.Scratch)
	result.Passed, result.Reason, result.CheckOutput, result.Restored = &verdict.Passed, verdict.Reason, verdict.Output, verdict.Restored
	return err
}

// prepare gives the record a new run and workspace, unless it has some that can go on.
func (t *trial) prepare(ctx context.Context, r *record) (err error) {
	if r.Scratch.exists() {
		if goesOn, err := t.canGoOn(ctx, r.Run); goesOn || err != nil {
			return err
		}
	}
	if err := t.abandon(ctx, *r); err != nil {
		return err
	}
	id := make([]byte, 8)
	_, _ = rand.Read(id) // never fails
	r.Run = hex.EncodeToString(id)
	if r.Scratch, err = newScratch(t.task); err != nil {
		return err
	}
	return t.ledger.put(*r)
}

// canGoOn reports whether a stored run can still give a result.
func (t *trial) canGoOn(ctx context.Context, id string) (bool, error) {
	info, err := t.Host.Info(ctx, id)
	switch {
	case errors.Is(err, journal.ErrNotFound), errors.Is(err, journal.ErrDamaged):
		return false, nil
	case err != nil:
		return false, err
	case info.Outcome == nil || info.Outcome.Error == nil:
		return true, nil
	case !info.Status.Ended():
		return info.Outcome.Error.Code != host.CodeDiverged, nil
	}
	history, err := t.readHistory(ctx, id)
	return history.mishap(*info.Outcome) == nil, err
}

// abandon ends a record's run if it has not ended, and removes its files.
func (e *Eval) abandon(ctx context.Context, r record) error {
	if r.Run == "" {
		return nil
	}
	if info, err := e.Host.Info(ctx, r.Run); err == nil && !info.Status.Ended() {
		if _, err := e.Host.Stop(ctx, r.Run); err != nil {
			return err
		}
	}
	return r.Scratch.remove()
}

// drive starts or resumes the trial's run, and returns its last event.
func (t *trial) drive(ctx context.Context, r *record, result *Result) (host.Event, error) {
	if info, err := t.Host.Info(ctx, r.Run); err == nil && info.Status.Ended() {
		result.RunID = r.Run
		return *info.Outcome, nil
	}
	history, err := t.readHistory(ctx, r.Run)
	if err != nil && !errors.Is(err, journal.ErrNotFound) {
		return host.Event{}, err
	}
	options := t.contender.Options
	options.Workspace = r.Scratch.workspace()
	c, err := conversation.New(t.Host, options, "", trialProgress{t.Eval})
	if err != nil {
		return host.Event{}, err
	}
	defer c.Close()
	c.WarnOfShutdown()
	if err := c.Connect(ctx); err != nil {
		return host.Event{}, err
	}

	// A run's own deadline would go on counting while the eval is interrupted.
	limit := timeLimit(t.Timeout, t.task.Timeout, defaultTimeout)
	ctx, release := context.WithTimeout(ctx, limit-history.spent)
	defer release()
	task := c.Task
	task.ID, task.Program, task.Prompt, task.Input, task.ToolDeltas, task.SuspendAfter = r.Run, t.program, t.task.Prompt, t.Input, false, limit
	task.Approver = func(context.Context, host.Event) (host.Decision, error) {
		return host.RefuseBecause("nobody is here to approve it"), nil
	}
	// Both the limit and an interruption suspend the run, which is stopped once its result is stored.
	run, err := t.Host.StartOrResume(context.WithoutCancel(ctx), task)
	if err != nil {
		return host.Event{}, conversation.ExplainHeld(r.Run, err)
	}
	result.RunID = r.Run
	defer context.AfterFunc(ctx, run.Suspend)()
	outcome, err := run.Wait()
	if err == nil && outcome.Error != nil && outcome.Error.Code == host.CodeShutdown && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		outcome.Error = &host.Error{Code: host.CodeDeadline, Message: fmt.Sprintf("the trial took more than %s", limit)}
	}
	return outcome, err
}

// A history is what a trial needs from its run's journal.
type history struct {
	// spent is the time for which a process drove the run.
	spent time.Duration
	// outage is the provider's failure, if there has been no answer since.
	outage *host.Error
}

func (t *trial) readHistory(ctx context.Context, id string) (h history, _ error) {
	var last time.Time
	for event, err := range t.Host.Events(ctx, id, 0) {
		if err != nil {
			return h, err
		}
		switch event.Type {
		case host.RunStarted, host.RunResumed:
			last = event.Time
		case host.ModelRetrying, host.ModelFailed:
			if event.Error != nil && isProviders(event.Error) {
				h.outage = event.Error
			}
		case host.ModelCompleted:
			h.outage = nil
		}
		h.spent, last = h.spent+event.Time.Sub(last), event.Time
	}
	return h, nil
}

// mishap says why a run that did not complete shows nothing about its model or its loop. It is nil if they are at fault.
func (h history) mishap(outcome host.Event) error {
	switch cause := outcome.Error; {
	case isProviders(cause):
		return fmt.Errorf("the provider failed (%s): %w", cause.Code, cause)
	case slices.Contains([]string{host.CodeCancelled, host.CodeShutdown, host.CodeInternal, host.CodeDiverged}, cause.Code):
		return cause
	case h.outage != nil && !cause.IsLimit(): // it was retried until the time ran out, or the loop gave up
		return fmt.Errorf("the provider failed (%s): %w", h.outage.Code, h.outage)
	}
	return nil
}

// isProviders leaves out the failures that a model or a loop brings on itself, such as a refusal or an overflow.
func isProviders(cause *host.Error) bool {
	return slices.Contains([]provider.ErrorKind{
		provider.Auth, provider.RateLimit, provider.Quota, provider.Overloaded, provider.Unreachable, provider.BadRequest,
		provider.FirstByteTimeout, provider.IdleTimeout, provider.Protocol, provider.Script,
	}, provider.ErrorKind(cause.Code))
}
