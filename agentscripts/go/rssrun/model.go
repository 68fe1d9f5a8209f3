package rssrun

import "slices"

// Options shape one model call. The zero value uses the run's model and all its tools.
type Options struct {
	System string
	Model  string
	// Tools names the host's tools to offer: nil is all of them, and empty is none.
	Tools []string
	// Define offers tools that the loop answers itself, with [Thread.Answer].
	Define          []Tool
	ToolChoice      string // "auto", "none" or "required"
	Temperature     *float64
	TopP            *float64
	MaxOutputTokens int
	ReasoningEffort string
	// Schema asks the server for JSON of that shape. Check it with [Validate] all the same.
	Schema Value
	// Retries caps the host's retries. With 0, every failure comes back to the loop.
	Retries *int
	// Handle names the codes of failures that come back to the loop, rather than suspend the run.
	Handle []string
}

// An Answer is what the model said. It is already on the thread.
type Answer struct {
	Text       string
	StopReason string // "end", "tool_calls", "length", "refusal" or "text_call"
	Calls      []Call
	Usage      Usage
}

// Usage counts the tokens of a model call, or of a child.
type Usage struct{ InputTokens, OutputTokens int }

// Ask sends the thread to the model and appends the answer.
func (t Thread) Ask(options Options) (Answer, error) { return new(Asker).Ask(t, options) }

// An Asker saves encoding the same system prompt and tools on every turn. The zero value is ready.
type Asker struct {
	system                       string
	define                       []Tool
	encodedSystem, encodedDefine Value
	buffer                       request
}

// Ask is [Thread.Ask].
func (a *Asker) Ask(t Thread, options Options) (Answer, error) {
	if options.System != a.system {
		a.system, a.encodedSystem = options.System, JSON(options.System)
	}
	if !slices.Equal(options.Define, a.define) {
		a.define, a.encodedDefine = slices.Clone(options.Define), JSON(objects(options.Define))
	}
	a.buffer = options.addSettings(a.buffer.restart("provider.call").with("thread", string(t))).
		withIf(a.system != "", "system", a.encodedSystem).
		withIf(len(a.define) > 0, "define", a.encodedDefine)
	reply, err := a.buffer.send()
	return Answer{
		Text:       reply.Get("text").String(),
		StopReason: reply.Get("stop_reason").String(),
		Calls:      each(reply.Get("tool_calls"), callFrom),
		Usage:      usageFrom(reply.Get("usage")),
	}, err
}

func usageFrom(value Value) Usage {
	usage := value.fields()
	return Usage{usage.Get("input_tokens").Int(), usage.Get("output_tokens").Int()}
}

// addSettings adds the options but for System and Define.
func (o Options) addSettings(r request) request {
	if o.Temperature != nil {
		r = r.with("temperature", *o.Temperature)
	}
	if o.TopP != nil {
		r = r.with("top_p", *o.TopP)
	}
	if o.Retries != nil {
		r = r.with("retries", *o.Retries)
	}
	return r.withIf(o.Model != "", "model", o.Model).
		withIf(o.Tools != nil, "tools", o.Tools).
		withIf(o.ToolChoice != "", "tool_choice", o.ToolChoice).
		withIf(o.MaxOutputTokens != 0, "max_output_tokens", o.MaxOutputTokens).
		withIf(o.ReasoningEffort != "", "reasoning_effort", o.ReasoningEffort).
		withIf(o.Schema != "", "schema", o.Schema).
		withIf(len(o.Handle) > 0, "handle", o.Handle)
}

func objects[T interface{ object() Object }](items []T) []Object {
	encoded := make([]Object, len(items))
	for i, item := range items {
		encoded[i] = item.object()
	}
	return encoded
}
