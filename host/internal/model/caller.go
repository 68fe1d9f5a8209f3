// Package model takes a model call from the loop's request to its journaled answer,
// with budgets, retries and fallbacks. Each wire protocol is a [provider.Provider].
package model

import (
	"cmp"
	"context"
	"errors"
	"fmt"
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
	gallery  *gallery
	shown    map[*provider.Message]shownMessage
}

// Call is provider.call, which is a batch of one.
func (c *Caller) Call(ctx context.Context, asked *wire.ModelRequest) (reply wire.Answer, err error) {
	t, err := c.Log.State.Thread(asked.Thread)
	if err != nil {
		return reply, c.Refuse(state.MainThread, err)
	}
	only := &call{asked: asked, thread: t.Name}
	if err := c.runAll(ctx, []*call{only}, 1); err != nil {
		return reply, err
	}
	return only.answer, only.err
}

// perform does what is left to do of a call, which is nothing if it was settled before a crash or a suspension.
func (c *call) perform(ctx context.Context) (reply wire.Answer, err error) {
	t, err := c.Log.State.Thread(c.thread)
	if err != nil {
		return reply, err
	}
	request, err := c.compose(t, c.asked)
	settled := c.Log.State.Settled[c.thread]
	if settled == nil {
		if refusal, refused := errors.AsType[*api.Error](err); refused {
			return reply, c.failToLoop(api.Event{Error: refusal})
		}
		if err = cmp.Or(err, c.Log.Budget().Check(state.Allowance{Turns: 1})); err != nil {
			return reply, err
		}
		c.Abandon(t.Open)
		request.Messages, request.Turn = slices.Clip(t.Messages), c.turn
		if settled, err = c.consult(ctx, request); err != nil {
			return reply, err
		}
	}
	if settled.Error != nil {
		return reply, settled.Error
	}
	return wire.Answer{Text: settled.Message.Text(), StopReason: string(settled.StopReason), ToolCalls: c.viewCalls(ctx, settled, c.asked), Usage: *settled.Usage}, nil
}

// failToLoop journals a failure that is the call's reply, and returns its error.
func (c *call) failToLoop(failure api.Event) error {
	failure.Type, failure.Thread = api.ModelFailed, c.thread
	c.Log.EmitWith(failure, state.Private{ToLoop: true})
	return failure.Error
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
func (c *call) consult(ctx context.Context, request *provider.Request) (*state.Entry, error) {
	thread, asked, models := c.thread, c.asked, c.models()
	if asked.Model != "" && asked.Model != c.Log.State.Settings.Model {
		models = []string{asked.Model}
	}
	t := c.Log.State.Threads[thread]
	measure := func(model string) state.Gauge {
		return state.Measure(request, t).Less(c.unseenTokens(model, t.Messages))
	}
	estimate := c.Log.State.Gauge.Billed(measure(models[0]).Bytes)
	response, err := c.complete(ctx, request, models, estimate)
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
	if overflow := findCut(c.Log.State, t, request, &sent, response.Window); overflow != nil {
		// Calls can be corrected next turn, once the loop knows the window. A conclusion from half the conversation would stand.
		if len(message.ToolCalls()) == 0 || overflow.Window == 0 {
			return nil, c.failToLoop(api.Event{Model: request.Model, Usage: &usage, Error: overflow})
		}
		event.Window, event.Warnings = overflow.Window, []string{overflow.Message}
	} else if sent.Window > 0 && !usage.Estimated && usage.Total() > sent.Window+roundingTokens {
		event.Warnings = []string{fmt.Sprintf("the answer outgrew the server's window of %d tokens, so its end was written without the start of the conversation", sent.Window)}
	}
	event.Warnings = append(event.Warnings, response.Warnings...)
	if thread == state.MainThread {
		event.Context = c.Log.State.ContextUsageAfter(sent, message)
		event.Context.Window = cmp.Or(event.Window, event.Context.Window, sent.Window)
	}
	refusals := c.vetCalls(ctx, message, response.StopReason, request.Tools, asked)
	return c.Log.Record(&state.Entry{Event: event, Private: state.Private{Refusals: refusals, Gauge: &sent, AsResult: asked.AsResult}}), nil
}

// compose checks what the loop asked for, and makes it a request, but for the model, the messages and the turn.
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
