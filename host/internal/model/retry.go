package model

import (
	"context"
	"errors"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/rssrun/rssrun/host/api"
	"github.com/rssrun/rssrun/host/internal/fault"
	"github.com/rssrun/rssrun/host/internal/state"
	"github.com/rssrun/rssrun/internal/failpoint"
	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/tool"
)

const (
	maxRetries            = 5
	retriesBeforeFallback = 1
	fallbackTime          = 5 * time.Minute
	firstBackOff          = 500 * time.Millisecond
	// longestWait is the longest Retry-After that is worth holding a process for.
	longestWait = 2 * time.Minute
)

// complete gets one whole answer from the first of the models that gives one, and
// puts that one's name in the request. Each attempt is permitted by itself. Nothing
// from a failed one reaches the thread, so a retry can never repeat a tool's effect.
func (c *call) complete(ctx context.Context, request *provider.Request, models []string, inputTokens int) (*provider.Response, error) {
	thread, asked, allowed := c.thread, c.asked, maxRetries
	if asked.Retries != nil {
		allowed = min(*asked.Retries, maxRetries)
	}
	models, tooCostly := c.affordable(models, inputTokens)
	var down []string // the models that this call has given up on
	history, guessed := request.Messages, false
	for attempt, failures := 1, 1; ; attempt, failures = attempt+1, failures+1 {
		model, err := c.permit(ctx, models[0], provider.Usage{InputTokens: inputTokens, OutputTokens: request.MaxOutputTokens}, down)
		if err != nil {
			return nil, c.notPermitted(attempt, err)
		}
		if request.Model = model; attempt == 1 {
			c.Log.Emit(api.Event{Type: api.ModelRequested, Thread: thread, Model: model, Attempt: 1})
			if err := c.Log.Commit(); err != nil {
				return nil, err
			}
		}
		warnings := c.setSampling(request, asked)
		loaded, shown, notShown := c.withMedia(request)
		failpoint.Before(failpoint.ModelCall)
		if err := c.Log.CheckLease(); err != nil {
			return nil, err
		}
		response, err := c.attempt(ctx, loaded)
		failpoint.After(failpoint.ModelCall)
		if err == nil {
			answer := *response // which the provider may share
			answer.Warnings = slices.Concat(warnings, notShown, answer.Warnings)
			if len(shown) > 0 {
				c.sightOf(model).accept(shown)
			}
			return &answer, nil
		}
		if c.endHold(); ctx.Err() != nil {
			return nil, c.stopped(true)
		}
		if _, crashed := errors.AsType[*fault.Crash](err); crashed {
			return nil, fault.Fail(fault.New(api.CodeInternal, "%v", err))
		}

		failure := failureOf(err, request)
		if failure.Status >= http.StatusBadRequest || failure.Kind == provider.Unreachable {
			_, _ = c.pace(0, -inputTokens) // nothing read them
		}
		cause := &api.Error{Code: string(failure.Kind), Message: c.Redactor.String(state.ValidText(failure.Error())), Retryable: failure.Retryable(), Window: failure.Window}
		hopeless := !failure.Retryable() || failures > allowed || failure.RetryAfter > longestWait
		var wait time.Duration
		switch {
		case len(shown) > 0 && c.sightOf(model).learn(failure, shown):
			failures, guessed, c.gallery = failures-1, true, nil
		case allowed > 0 && len(models) > 1 && unavailable(failure) && (hopeless || failures > retriesBeforeFallback):
			down, models, failures = append(down, model), models[1:], 0
			model, c.fallback = models[0], fallback{models[0], time.Now().Add(fallbackTime)}
		case hopeless:
			if guessed { // the images were not the fault
				clear(c.sights)
			}
			if failure.RetryAfter > 0 {
				cause.Message += "; the server asks for a wait of " + failure.RetryAfter.Round(time.Second).String()
			}
			if len(tooCostly) > 0 && unavailable(failure) {
				cause.Message += "; falling back on " + strings.Join(tooCostly, " or ") + " would pass the cost budget"
			}
			return nil, c.giveUp(model, cause, allowed == 0 || slices.Contains(asked.Handle, cause.Code))
		case failure.Kind == provider.InvalidAnswer: // waiting does not help, but telling the model may
			request.Messages = failure.Feedback(history)
		default:
			wait = max(failure.RetryAfter, backOff(failures))
		}
		if err := c.pause(api.Event{Type: api.ModelRetrying, Thread: thread, Model: model, Attempt: attempt + 1, Error: cause}, wait); err != nil {
			return nil, c.stopped(false)
		}
	}
}

// notPermitted closes a call whose earlier attempts are in the journal.
func (c *call) notPermitted(attempt int, err error) error {
	if attempt == 1 {
		return err
	}
	if c.batch.halted.Err() != nil {
		return c.stopped(false)
	}
	if end, ok := errors.AsType[*fault.Ending](err); ok {
		c.Log.Emit(api.Event{Type: api.ModelFailed, Thread: c.thread, Error: end.Event.Error})
	}
	return err
}

func failureOf(err error, request *provider.Request) *provider.Error {
	failure, typed := errors.AsType[*provider.Error](err)
	if !typed {
		return &provider.Error{Kind: provider.BadRequest, Message: err.Error()}
	}
	// A conversation that has outgrown a gateway's limit would be refused after a resume too, but it can be shortened.
	if failure.Kind == provider.TooLarge && failure.Status >= 400 && len(request.Messages) > 1 {
		overflow := *failure
		overflow.Kind = provider.ContextOverflow
		return &overflow
	}
	return failure
}

// unavailable reports whether another model might do better.
func unavailable(failure *provider.Error) bool {
	return failure.Retryable() || failure.Kind == provider.Quota || failure.Status == http.StatusNotFound
}

// A fallback is the model that a run has moved to for a while, so that each
// turn does not wait for the first one to fail again.
type fallback struct {
	model string
	until time.Time
}

// models lists the run's own model and its fallbacks, in the order to try them.
func (c *Caller) models() []string {
	models := append([]string{c.Log.State.Settings.Model}, c.Log.State.Settings.Fallbacks...)
	if at := slices.Index(models, c.fallback.model); at > 0 && time.Now().Before(c.fallback.until) {
		return slices.Concat(models[at:], models[:at])
	}
	return models
}

func (c *call) stopped(delivered bool) error {
	failure := api.Event{Type: api.ModelFailed, Thread: c.thread, Error: fault.New(tool.Interrupted, "the run stopped during the model call"), MaybeDelivered: delivered}
	if delivered {
		failure.Text = state.ValidText(c.shown.String())
	}
	c.Log.Emit(failure)
	<-c.batch.halted.Done() // a moment after the run's own context
	return context.Cause(c.batch.halted)
}

// giveUp decides who deals with a failure: the loop, if it can or has asked to,
// and otherwise the user, who can mend the cause and resume.
func (c *call) giveUp(model string, cause *api.Error, loopDecides bool) error {
	kind, failure := provider.ErrorKind(cause.Code), api.Event{Type: api.ModelFailed, Thread: c.thread, Model: model, Error: cause}
	if kind == provider.ContextOverflow || loopDecides && kind != provider.Script {
		return c.failToLoop(failure)
	}
	if c.Log.Emit(failure); kind == provider.Script {
		return fault.Fail(cause)
	}
	return fault.Suspend(cause)
}

// backOff doubles with each attempt. The jitter keeps many runs from retrying in step.
func backOff(attempt int) time.Duration {
	full := firstBackOff << (attempt - 1)
	return full/2 + rand.N(full/2)
}
