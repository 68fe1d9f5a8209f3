package responses

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	wire "github.com/sashabaranov/go-openai"

	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/provider/internal/exchange"
	"github.com/rssrun/rssrun/provider/internal/openaiapi"
)

// An answer gathers a stream into one message.
type answer struct {
	client   *exchange.Client
	stream   func(provider.Delta)
	tokenCap int

	drafts
	speaker *draft // the message whose text was last streamed
	stop    provider.StopReason
	usage   provider.Usage
}

// read succeeds only if the server says that the answer is over.
func (a *answer) read(events *exchange.Stream) error {
	for event, err := range events.Events() {
		if err != nil {
			return err
		}
		if event.Whole {
			return a.addWhole([]byte(event.Data))
		}
		if err := a.addData(event.Name, event.Data); err != nil || a.stop != "" {
			return err
		}
		if len(a.list) == 0 {
			events.Preamble() // response.created comes before the prompt has been read
		}
	}
	return a.client.Unfinished()
}

// addWhole takes a response that came as plain JSON.
func (a *answer) addWhole(data []byte) error {
	var whole outcome
	err := json.Unmarshal(data, &whole)
	switch {
	case !json.Valid(data), err != nil && whole.Output != nil:
		return a.client.Malformed(err)
	case whole.Output == nil:
		return a.client.NoAnswer(data)
	}
	return a.finish(whole, cmp.Or(whole.Status, wire.ResponseStatusCompleted))
}

// addData takes each event in data. It has several when the server leaves out
// the blank lines between them.
func (a *answer) addData(name, data string) error {
	if name == "error" {
		return a.client.Failure([]byte(data))
	}
	for data = strings.TrimSpace(data); strings.HasPrefix(data, "{") && a.stop == ""; {
		e := event{Type: wire.ResponseStreamEventType(name)}
		decoder := json.NewDecoder(strings.NewReader(data))
		err := decoder.Decode(&e)
		_, misfit := errors.AsType[*json.UnmarshalTypeError](err)
		handle, source := handler(e.Type), data[:decoder.InputOffset()]
		switch {
		case err != nil && (handle != nil || !misfit):
			return a.client.Malformed(err)
		case handle != nil:
			err = handle(a, &e)
		case e.Type == wire.ResponseStreamEventError, e.Type == "response.error", e.Type == "" && exchange.Present(e.Error):
			err = a.client.Failure([]byte(source))
		default:
			err = nil // an event that we do not need may have any shape
		}
		if err = cmp.Or(err, a.client.CheckSize(a.size)); err != nil {
			return err
		}
		data = strings.TrimSpace(data[len(source):])
	}
	// Gateways close with this, some of them in place of the final response.
	if strings.HasPrefix(data, "[DONE]") && a.stop == "" && a.allDone() {
		return a.finish(outcome{}, wire.ResponseStatusCompleted)
	}
	return nil
}

// handler returns what to do with an event, or nil if it adds nothing.
func handler(eventType wire.ResponseStreamEventType) func(*answer, *event) error {
	switch eventType {
	case wire.ResponseStreamEventOutputItemAdded, wire.ResponseStreamEventOutputItemDone:
		return (*answer).addItem
	case wire.ResponseStreamEventOutputTextDelta, wire.ResponseStreamEventOutputTextDone, wire.ResponseStreamEventRefusalDelta:
		return textOf(messageItem)
	case wire.ResponseStreamEventReasoningSummaryTextDelta, wire.ResponseStreamEventReasoningTextDelta, "response.reasoning.delta":
		return textOf(reasoningItem)
	case wire.ResponseStreamEventFunctionArgumentsDelta, wire.ResponseStreamEventFunctionArgumentsDone:
		return textOf(functionCallItem)
	case wire.ResponseStreamEventCompleted, "response.done":
		return endAs(wire.ResponseStatusCompleted)
	case wire.ResponseStreamEventIncomplete:
		return endAs(wire.ResponseStatusIncomplete)
	case wire.ResponseStreamEventFailed, "response.cancelled":
		return endAs(wire.ResponseStatusFailed)
	}
	return nil
}

func (a *answer) addItem(e *event) error {
	if e.Item == nil {
		return nil
	}
	done := e.Type == wire.ResponseStreamEventOutputItemDone
	d := a.draftFor(e.OutputIndex, e.Item.itemHead, !done)
	a.show(d, a.update(d, *e.Item, done))
	return nil
}

func textOf(itemType string) func(*answer, *event) error {
	return func(a *answer, e *event) error {
		d := a.draftFor(e.OutputIndex, itemHead{Type: itemType, ID: e.ItemID}, false)
		d.refused = d.refused || e.Type == wire.ResponseStreamEventRefusalDelta && !e.Delta.Empty()
		if whole := e.Text + string(e.Arguments); whole != "" && e.Delta.Empty() {
			a.show(d, a.catchUp(d, whole))
		} else {
			a.show(d, a.extend(d, e.SummaryIndex, e.Delta))
		}
		return nil
	}
}

// endAs takes a closing event. Some servers send response.completed whatever the status.
func endAs(status wire.ResponseStatus) func(*answer, *event) error {
	return func(a *answer, e *event) error {
		if e.Response.Error == nil {
			e.Response.Error = e.Error
		}
		if status == wire.ResponseStatusCompleted {
			return a.finish(e.Response, cmp.Or(e.Response.Status, status))
		}
		return a.finish(e.Response, status)
	}
}

func (a *answer) finish(end outcome, status wire.ResponseStatus) error {
	switch {
	case exchange.Present(end.Error):
		return a.client.Failure(end.Error)
	case status != wire.ResponseStatusCompleted && status != wire.ResponseStatusIncomplete:
		return a.client.Errorf(provider.Overloaded, "the server gave up on its answer, with the status %q", status)
	}
	stop, err := a.client.StopReason(end.IncompleteDetails.Reason)
	if err = cmp.Or(err, a.client.CheckSize(len(end.Output)*exchange.ItemOverhead)); err != nil {
		return err
	}
	for i, d := range a.match(end.Output) {
		a.show(d, a.update(d, end.Output[i], true))
	}
	a.usage = openaiapi.ParseUsage(end.Usage)
	switch {
	case stop == provider.StopRefusal, slices.ContainsFunc(a.list, func(d *draft) bool { return d.refused }):
		a.stop = provider.StopRefusal
	case stop == provider.StopLength, status == wire.ResponseStatusIncomplete, slices.ContainsFunc(a.list, (*draft).cutShort),
		a.tokenCap > 0 && a.usage.OutputTokens >= a.tokenCap: // llama.cpp calls even that completed
		a.stop = provider.StopLength
	default:
		a.stop = provider.StopEnd
	}
	return a.client.CheckSize(a.size)
}

func (a *answer) show(d *draft, text string) {
	if text == "" || d.Type == functionCallItem {
		return
	}
	if d.Type == messageItem {
		if a.speaker != nil && a.speaker != d {
			text = messageGap + text
		}
		a.speaker = d
	}
	a.stream(provider.Delta{Text: text, Reasoning: d.Type == reasoningItem})
}
