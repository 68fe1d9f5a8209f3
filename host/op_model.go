package host

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/rssrun/rssrun/provider"
)

const maxModelName = 256

type modelRequest struct {
	header
	System          string                    `json:"system"`
	Model           string                    `json:"model"`
	Tools           []string                  `json:"tools"`
	Define          []provider.ToolDefinition `json:"define"`
	ToolChoice      string                    `json:"tool_choice"`
	Temperature     *float64                  `json:"temperature"`
	TopP            *float64                  `json:"top_p"`
	MaxOutputTokens int                       `json:"max_output_tokens"`
	ReasoningEffort string                    `json:"reasoning_effort"`
	Schema          json.RawMessage           `json:"schema"`
	Retries         *int                      `json:"retries"`
	Handle          []provider.ErrorKind      `json:"handle"`
}

// askedBefore saves decoding the same system prompt and tools on every turn.
type askedBefore struct {
	digest  []byte
	request *modelRequest
}

// askedAgain reports whether the request being served repeats the last provider.call.
func (r *Run) askedAgain() bool { return bytes.Equal(r.unanswered, r.lastAsked.digest) }

func (r *Run) callModel(ctx context.Context, text []byte) (reply, error) {
	asked, t, request, err := r.readModelRequest(text)
	if refusal, ok := errors.AsType[*Error](err); ok {
		// A loop that ignores the refusal must not pass for one that got an answer.
		r.emit(Event{Type: ModelFailed, Thread: t.name, Error: refusal})
		return nil, err
	}
	if most := r.state.settings.Limits.MaxTurns; most != Unlimited && r.state.committed().Turns >= most {
		return nil, fail(errorf(CodeMaxTurns, "the run used all %d of its turns", most))
	}
	r.abandonCalls(t.open, "the loop went on without it")
	request.Messages = slices.Clip(t.messages)

	answered, err := r.consult(ctx, t.name, request, asked)
	if err != nil {
		return nil, err
	}
	message, calls := answered.Message, r.viewCalls(ctx, answered, asked)
	return reply{"text": message.Text(), "stop_reason": answered.StopReason, "tool_calls": calls, "usage": answered.Usage}, nil
}

// consult takes a request through admission to its journaled answer.
func (r *Run) consult(ctx context.Context, thread string, request *provider.Request, asked *modelRequest) (*entry, error) {
	models := r.models()
	if asked.Model != "" && asked.Model != r.state.settings.Model {
		models = []string{asked.Model}
	}
	sent := measure(request, r.state.threads[thread])
	estimate := r.state.gauge.billed(sent.Bytes)
	response, err := r.complete(ctx, thread, request, asked, models, estimate)
	if err != nil {
		return nil, err
	}
	message, usage := r.admitAnswer(response.Message), r.state.usageOf(request.Model, sent, response)
	_, _ = r.pace(0, usage.Total()-estimate) // the answer is paid for, and must be kept
	event := Event{Type: ModelCompleted, Thread: thread, Model: request.Model, Message: message, StopReason: response.StopReason, Usage: &usage}
	if event.StopReason == provider.StopEnd && len(message.ToolCalls()) == 0 && r.isTextCall(message.Text(), asked) {
		event.StopReason = provider.StopTextCall
	}
	if !usage.Estimated {
		sent.Tokens = usage.InputTokens
	}
	if window := sent.droppedFront(r.state.gauge); window > 0 {
		overflow := errorf(string(provider.ContextOverflow),
			"the server dropped the start of the conversation, to fit a window of %d tokens: give it a larger one if you can", window)
		if overflow.Window = window; len(message.ToolCalls()) == 0 {
			// Calls can be corrected next turn, but a conclusion from half the conversation would stand.
			r.emit(Event{Type: ModelFailed, Thread: thread, Model: request.Model, Usage: &usage, Error: overflow})
			return nil, overflow
		}
		event.Window, event.Warnings = window, []string{overflow.Message}
	}
	event.Warnings = append(event.Warnings, response.Warnings...)
	refusals := r.vetCalls(ctx, message, response.StopReason, request.Tools, asked)
	return r.record(&entry{Event: event, private: private{Refusals: refusals, Gauge: &sent}}), nil
}

// readModelRequest always returns a thread: main, if the request names none that exists.
func (r *Run) readModelRequest(text []byte) (*modelRequest, *thread, *provider.Request, error) {
	asked := r.lastAsked.request
	if !r.askedAgain() {
		var err error
		if asked, err = decodeRequest[modelRequest](text); err != nil {
			return nil, r.state.threads[mainThread], nil, err
		}
		r.lastAsked = askedBefore{r.unanswered, asked}
	}
	t, err := r.state.thread(asked.Thread)
	if err != nil {
		return nil, r.state.threads[mainThread], nil, err
	}
	request, err := r.compose(t, asked)
	return asked, t, request, err
}

// compose checks what the loop asked for, and makes it a request, but for the model and the messages.
func (r *Run) compose(t *thread, asked *modelRequest) (*provider.Request, error) {
	switch {
	case len(t.messages) == 0:
		return nil, errorf(codeBadRequest, "thread %s has no messages to send", t.name)
	case !slices.Contains([]string{"", "auto", "none", "required"}, asked.ToolChoice):
		return nil, errorf(codeBadRequest, `tool_choice must be "auto", "none" or "required"`)
	case asked.MaxOutputTokens < 0 || asked.Retries != nil && *asked.Retries < 0:
		return nil, errorf(codeBadRequest, "max_output_tokens and retries cannot be negative")
	case len(asked.Model) > maxModelName:
		return nil, errorf(codeBadRequest, "the model's name is too long")
	}
	if given(asked.Schema) != nil {
		if _, err := r.compileSchema(asked.Schema); err != nil {
			return nil, err
		}
	}
	settings := &r.state.settings
	tools, err := r.offer(asked)
	return &provider.Request{
		System:          asked.System,
		Tools:           tools,
		ToolChoice:      asked.ToolChoice,
		MaxOutputTokens: cmp.Or(asked.MaxOutputTokens, settings.MaxOutputTokens),
		ReasoningEffort: cmp.Or(asked.ReasoningEffort, settings.ReasoningEffort),
		OutputSchema:    given(asked.Schema),
		Agent:           r.state.setup.Agent,
		Turn:            r.state.turns,
	}, err
}

func findTool(tools []provider.ToolDefinition, name string) (provider.ToolDefinition, bool) {
	for _, candidate := range tools {
		if candidate.Name == name {
			return candidate, true
		}
	}
	return provider.ToolDefinition{}, false
}
