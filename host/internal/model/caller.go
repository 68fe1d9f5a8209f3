// Package model takes a model call from the loop's request to its journaled answer,
// with budgets, retries and fallbacks. Each wire protocol is a [provider.Provider].
package model

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/rssrun/rssrun/artifacts"
	"github.com/rssrun/rssrun/host/api"
	"github.com/rssrun/rssrun/host/internal/fault"
	"github.com/rssrun/rssrun/host/internal/runlog"
	"github.com/rssrun/rssrun/host/internal/schemas"
	"github.com/rssrun/rssrun/host/internal/state"
	"github.com/rssrun/rssrun/host/internal/wire"
	"github.com/rssrun/rssrun/internal/redact"
	"github.com/rssrun/rssrun/journal"
	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/provider/catalog"
	"github.com/rssrun/rssrun/tool"
)

// MaxName bounds the name of a model that a loop asks for.
const MaxName = 256

// A Caller makes one run's model calls.
type Caller struct {
	Log      *runlog.Log
	Provider provider.Provider
	Tools    *tool.Registry
	Schemas  *schemas.Cache
	Redactor *redact.Redactor
	// Artifacts hold the images and PDFs of the conversation.
	Artifacts *artifacts.Scope
	Budget    api.Budget // may be nil
	Pacer     journal.Pacer
	// Abandon answers calls that the loop has gone on without.
	Abandon func(calls []*state.Call)
	// ShowDelta gets text as it arrives.
	ShowDelta func(*api.Event)

	fallback fallback
	sights   map[string]*sight // by model
	shown    map[*provider.Message]shownMessage
}

// Call is provider.call.
func (c *Caller) Call(ctx context.Context, asked *wire.ModelRequest) (reply wire.Answer, err error) {
	s := c.Log.State
	t, err := s.Thread(asked.Thread)
	if err != nil {
		return reply, c.Refuse(state.MainThread, err)
	}
	request, err := c.compose(t, asked)
	if err != nil {
		return reply, c.Refuse(t.Name, err)
	}
	if most := s.Settings.Limits.MaxTurns; most != api.Unlimited && s.Committed().Turns >= most {
		return reply, fault.Fail(fault.New(api.CodeMaxTurns, "the run used all %d of its turns", most))
	}
	c.Abandon(t.Open)
	request.Messages = slices.Clip(t.Messages)

	answered, err := c.consult(ctx, t.Name, request, asked)
	if err != nil {
		return reply, err
	}
	return wire.Answer{Text: answered.Message.Text(), StopReason: string(answered.StopReason), ToolCalls: c.viewCalls(ctx, answered, asked), Usage: *answered.Usage}, nil
}

// Refuse journals why a call was not made, so that a loop that ignores the refusal
// does not pass for one that got an answer. It returns err.
func (c *Caller) Refuse(thread string, err error) error {
	if refusal, ok := errors.AsType[*api.Error](err); ok {
		c.Log.Emit(api.Event{Type: api.ModelFailed, Thread: thread, Error: refusal})
	}
	return err
}

// consult takes a request past the budgets to its journaled answer.
func (c *Caller) consult(ctx context.Context, thread string, request *provider.Request, asked *wire.ModelRequest) (*state.Entry, error) {
	models := c.models()
	if asked.Model != "" && asked.Model != c.Log.State.Settings.Model {
		models = []string{asked.Model}
	}
	t := c.Log.State.Threads[thread]
	measure := func(model string) state.Gauge {
		return state.Measure(request, t).Less(c.unseenTokens(model, t.Messages))
	}
	estimate := c.Log.State.Gauge.Billed(measure(models[0]).Bytes)
	response, err := c.complete(ctx, thread, request, asked, models, estimate)
	if err != nil {
		return nil, err
	}
	sent := measure(request.Model)
	message, usage := c.cleanAnswer(response.Message), usageOf(c.Log.State, request.Model, sent, response)
	_, _ = c.pace(0, usage.Total()-estimate) // the answer is paid for, and must be kept
	event := api.Event{Type: api.ModelCompleted, Thread: thread, Model: request.Model, Message: message, StopReason: response.StopReason, Usage: &usage}
	if event.StopReason == provider.StopEnd && len(message.ToolCalls()) == 0 && c.isTextCall(message.Text(), asked) {
		event.StopReason = provider.StopTextCall
	}
	if !usage.Estimated {
		sent.Tokens = usage.InputTokens
	}
	if window := sent.DroppedFront(c.Log.State.Gauge); window > 0 {
		overflow := fault.New(string(provider.ContextOverflow),
			"the server dropped the start of the conversation, to fit a window of %d tokens: give it a larger one if you can", window)
		if overflow.Window = window; len(message.ToolCalls()) == 0 {
			// Calls can be corrected next turn, but a conclusion from half the conversation would stand.
			c.Log.Emit(api.Event{Type: api.ModelFailed, Thread: thread, Model: request.Model, Usage: &usage, Error: overflow})
			return nil, overflow
		}
		event.Window, event.Warnings = window, []string{overflow.Message}
	}
	event.Warnings = append(event.Warnings, response.Warnings...)
	if thread == state.MainThread {
		event.Context = c.Log.State.ContextUsageAfter(sent, message)
		event.Context.Window = cmp.Or(event.Window, event.Context.Window)
	}
	refusals := c.vetCalls(ctx, message, response.StopReason, request.Tools, asked)
	return c.Log.Record(&state.Entry{Event: event, Private: state.Private{Refusals: refusals, Gauge: &sent}}), nil
}

// compose checks what the loop asked for, and makes it a request, but for the model and the messages.
func (c *Caller) compose(t *state.Thread, asked *wire.ModelRequest) (*provider.Request, error) {
	switch {
	case len(t.Messages) == 0:
		return nil, fault.New(wire.BadRequest, "thread %s has no messages to send", t.Name)
	case !slices.Contains([]string{"", "auto", "none", "required"}, asked.ToolChoice):
		return nil, fault.New(wire.BadRequest, `tool_choice must be "auto", "none" or "required"`)
	case asked.MaxOutputTokens < 0 || asked.Retries != nil && *asked.Retries < 0:
		return nil, fault.New(wire.BadRequest, "max_output_tokens and retries cannot be negative")
	case len(asked.Model) > MaxName:
		return nil, fault.New(wire.BadRequest, "the model's name is too long")
	}
	if state.OrNil(asked.Schema) != nil {
		if _, err := c.Schemas.Compile(asked.Schema); err != nil {
			return nil, err
		}
	}
	settings := &c.Log.State.Settings
	tools, err := c.offer(asked)
	return &provider.Request{
		System:          c.withInstructions(asked),
		Tools:           tools,
		ToolChoice:      asked.ToolChoice,
		MaxOutputTokens: cmp.Or(asked.MaxOutputTokens, settings.MaxOutputTokens),
		ReasoningEffort: cmp.Or(asked.ReasoningEffort, settings.ReasoningEffort),
		OutputSchema:    state.OrNil(asked.Schema),
		Agent:           c.Log.State.Setup.Agent,
		Turn:            c.Log.State.Turns,
	}, err
}

// setSampling gives a request the sampling that its model takes, since one
// temperature in the settings meets many models. It warns of what it leaves out,
// unless the last answer was this model's too.
func (c *Caller) setSampling(request *provider.Request, asked *wire.ModelRequest) (warnings []string) {
	settings := &c.Log.State.Settings
	request.Temperature, request.TopP = cmp.Or(asked.Temperature, settings.Temperature), asked.TopP
	if request.Temperature == nil && request.TopP == nil {
		return nil
	}
	if listed, _ := catalog.Find(settings.Service, request.Model); !listed.FixedSampling {
		return nil
	}
	if request.Temperature, request.TopP = nil, nil; c.Log.State.LastModel == request.Model {
		return nil
	}
	return []string{request.Model + " takes no temperature or top_p, so none was sent"}
}
