package openai

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"strings"

	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/provider/internal/exchange"
	"github.com/rssrun/rssrun/provider/internal/openaiapi"
	"github.com/rssrun/rssrun/provider/internal/surrogate"
	"github.com/rssrun/rssrun/provider/internal/toolspec"
)

// An answer gathers a stream into one message.
type answer struct {
	client *exchange.Client
	stream func(provider.Delta)

	text      strings.Builder
	joiner    surrogate.Joiner
	reasoning reasoning
	calls     calls
	usage     provider.Usage
	stop      provider.StopReason // empty until there is a finish reason
	refused   bool
	chosen    bool // some chunk had a choice

	model, fingerprint string
}

// read succeeds only if the answer is whole: it has a finish reason or [DONE].
func (a *answer) read(events *exchange.Stream) error {
	for event, err := range events.Events() {
		if err != nil {
			if failure, ok := errors.AsType[*provider.Error](err); ok && failure.Retryable() && a.stop != "" {
				break // only the usage is lost
			}
			return err
		}
		done, err := a.addEvent(event)
		switch {
		case err != nil:
			return err
		case event.Whole && !a.chosen:
			return a.client.NoAnswer([]byte(event.Data))
		case done && !a.chosen:
			return a.client.Unfinished()
		case done || event.Whole:
			return nil
		case a.stop != "":
			events.ExpectEnd()
		}
	}
	if a.stop == "" {
		return a.client.Unfinished()
	}
	return nil
}

// addEvent takes each chunk in an event. It has several when the server leaves
// out the blank lines between them.
func (a *answer) addEvent(event exchange.Event) (done bool, err error) {
	data := strings.TrimSpace(event.Data)
	if event.Name == "error" || event.Whole && data[0] == '[' {
		return false, a.client.Failure([]byte(data))
	}
	foreign := event.Name != "" && event.Name != "message"
	for strings.HasPrefix(data, "{") {
		var c chunk
		decoder := json.NewDecoder(strings.NewReader(data))
		err := decoder.Decode(&c)
		switch {
		case foreign && len(c.Choices) == 0:
			return false, nil
		case errors.Is(err, io.ErrUnexpectedEOF) && a.stop != "" && !event.Whole:
			return true, nil // cut in the usage
		case err != nil:
			return false, a.client.Malformed(err)
		}
		end := decoder.InputOffset()
		if err := a.addChunk(&c, data[:end], event.Whole); err != nil {
			return false, err
		}
		data = strings.TrimSpace(data[end:])
	}
	return strings.HasPrefix(data, "[DONE]"), nil
}

func (a *answer) addChunk(c *chunk, source string, whole bool) error {
	switch {
	case exchange.Present(c.Error) || c.Object == "error":
		return a.client.Failure([]byte(source))
	case exchange.Present(c.Groq.Error):
		return a.client.Failure(c.Groq.Error)
	}
	for _, choice := range c.Choices {
		if err := a.addChoice(choice, whole); err != nil {
			return err
		}
	}
	if c.Fingerprint.Text != "" {
		a.model, a.fingerprint = c.Model.Text, c.Fingerprint.Text
	}
	a.addUsage(c.Groq.Usage)
	a.addUsage(c.Usage)
	return a.client.CheckSize(a.text.Len() + a.reasoning.size + a.calls.size)
}

func (a *answer) addChoice(c choice, whole bool) error {
	if exchange.Present(c.Error) {
		return a.client.Failure(c.Error)
	}
	if c.Delta != nil && (!whole || c.Message == nil) {
		a.addDelta(c.Delta)
	}
	// In a stream, a message only repeats the deltas, unless there were none.
	if c.Message != nil && (whole || a.text.Len() == 0 && len(a.calls.list) == 0 && (c.Delta == nil || c.FinishReason != "")) {
		for i := range c.Message.ToolCalls {
			c.Message.ToolCalls[i].Index = new(len(a.calls.list) + i) // each one is complete
		}
		a.addDelta(c.Message)
	}
	a.chosen = true
	a.addUsage(c.Usage)
	if exchange.EndedBadly(c.NativeFinishReason) {
		c.FinishReason = c.NativeFinishReason
	}
	stop, err := a.client.StopReason(c.FinishReason)
	// A later "stop" must not hide that the answer was cut or filtered.
	if a.stop == "" || stop == provider.StopRefusal || a.stop == provider.StopEnd && stop != "" {
		a.stop = stop
	}
	return err
}

func (a *answer) addDelta(d *delta) {
	a.stream(provider.Delta{Text: a.reasoning.add(d), Reasoning: true})
	text := a.joiner.Add(d.Content.Piece) + a.joiner.Add(d.Refusal)
	a.text.WriteString(text)
	a.stream(provider.Delta{Text: text})
	a.refused = a.refused || !d.Refusal.Empty()
	for _, call := range d.ToolCalls {
		a.calls.add(call)
	}
	if d.FunctionCall != nil && len(d.ToolCalls) == 0 {
		a.calls.add(callDelta{Function: *d.FunctionCall})
	}
}

// addUsage keeps the newest count, as each one is a running total.
func (a *answer) addUsage(data json.RawMessage) {
	if !exchange.Present(data) {
		return
	}
	if usage := openaiapi.ParseUsage(data); usage.Total() > 0 {
		usage.InputTokens = cmp.Or(usage.InputTokens, a.usage.InputTokens)
		usage.CachedTokens = cmp.Or(usage.CachedTokens, a.usage.CachedTokens)
		usage.CacheWriteTokens = cmp.Or(usage.CacheWriteTokens, a.usage.CacheWriteTokens)
		a.usage = usage
	}
}

func (a *answer) response(origin string, tools []provider.ToolDefinition) *provider.Response {
	message := &provider.Message{Role: provider.Assistant, Origin: origin}
	if part, ok := a.reasoning.part(); ok {
		message.Parts = append(message.Parts, part)
	}
	if a.text.Len() > 0 {
		message.Parts = append(message.Parts, provider.Part{Kind: provider.Text, Text: a.text.String()})
	}
	stop := cmp.Or(a.stop, provider.StopEnd)
	if a.refused || stop == provider.StopRefusal {
		// Calls in an answer that was withdrawn must not run.
		return &provider.Response{Message: message, StopReason: provider.StopRefusal, Usage: a.usage}
	}
	for _, call := range a.calls.list {
		message.Parts = append(message.Parts, provider.Part{
			Kind:      provider.ToolCall,
			CallID:    call.id,
			Name:      toolspec.Resolve(call.name, tools),
			Arguments: call.arguments.String(),
			Opaque:    call.extra,
		})
	}
	// Servers say "stop" with calls, and "tool_calls" with none.
	if stop == provider.StopEnd && len(a.calls.list) > 0 {
		stop = provider.StopToolCalls
	}
	return &provider.Response{Message: message, StopReason: stop, Usage: a.usage}
}
