package anthropic

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/provider/internal/exchange"
)

const pauseTurn = "pause_turn"

// An answer gathers a stream into one message, or several streams if the
// server pauses.
type answer struct {
	client *exchange.Client
	stream func(provider.Delta)
	origin string
	tools  []provider.ToolDefinition

	blocks []*block
	size   int
	usage  provider.Usage // of the streams that have ended

	// These are of the current stream.
	indexed map[int]*block
	counts  counts
	begun   bool
	stop    provider.StopReason // empty until there is a stop reason
	paused  bool
}

type event struct {
	Type         string          `json:"type"`
	Index        int             `json:"index"`
	Message      wholeMessage    `json:"message"`
	ContentBlock json.RawMessage `json:"content_block"`
	Delta        delta           `json:"delta"`
	Usage        counts          `json:"usage"`
}

type wholeMessage struct {
	Content    []json.RawMessage `json:"content"`
	StopReason string            `json:"stop_reason"`
	Usage      counts            `json:"usage"`
}

// read succeeds only if the answer is whole: it has a stop reason or message_stop.
func (a *answer) read(events *exchange.Stream) error {
	a.indexed, a.counts, a.begun, a.stop, a.paused = map[int]*block{}, counts{}, false, "", false
	defer func() { a.usage.Add(a.counts.usage()) }()
	for received, err := range events.Events() {
		done := false
		switch {
		case err == nil && received.Whole:
			return a.addWhole([]byte(received.Data))
		case err == nil:
			done, err = a.addEvent(received)
		}
		if failure, ok := errors.AsType[*provider.Error](err); ok && a.stop != "" &&
			(failure.Kind == provider.Protocol || failure.Kind == provider.IdleTimeout) {
			break // only message_stop is lost
		}
		if err != nil || done {
			return err
		}
		if a.stop != "" {
			events.ExpectEnd()
		}
	}
	if a.stop == "" {
		return a.client.Unfinished()
	}
	return nil
}

// addWhole takes the answer of a server that does not stream.
func (a *answer) addWhole(data []byte) error {
	var message wholeMessage
	if !json.Valid(data) {
		return a.client.Malformed(json.Unmarshal(data, &message))
	}
	if json.Unmarshal(data, &message) != nil || message.Content == nil {
		return a.client.NoAnswer(data)
	}
	return cmp.Or(a.finish(message.StopReason), a.begin(message))
}

// finish takes a stop reason. One that is refused also undoes an earlier one.
func (a *answer) finish(reason string) error {
	stop, err := a.client.StopReason(reason)
	if stop != "" || err != nil {
		a.stop, a.paused = stop, reason == pauseTurn
	}
	return err
}

func (a *answer) addEvent(received exchange.Event) (done bool, err error) {
	data := []byte(strings.TrimSpace(received.Data))
	var e event
	err = json.Unmarshal(data, &e)
	kind := cmp.Or(e.Type, received.Name)
	switch {
	case kind == "error" || received.Name == "error" || e.Type == "" && holdsError(data):
		return false, a.client.Failure(data)
	case kind == "message_stop" || string(data) == "[DONE]":
		// A gateway may close politely when its own source was cut, in the middle of a block.
		if !a.begun || a.stop == "" && slices.ContainsFunc(a.blocks, func(b *block) bool { return !b.closed }) {
			return false, a.client.Unfinished()
		}
		return true, nil
	case err != nil && (strings.HasPrefix(kind, "message_") || strings.HasPrefix(kind, "content_block_") || kind == "" && strings.HasPrefix(string(data), "{")):
		return false, a.client.Malformed(err)
	}
	switch kind {
	case "message_start":
		if len(a.indexed) > 0 {
			return false, a.client.Malformed(errors.New("it began again in the middle"))
		}
		return false, a.begin(e.Message)
	case "content_block_start":
		return false, a.addBlock(e.Index, e.ContentBlock)
	case "content_block_delta":
		return false, a.addDelta(e.Index, e.Delta)
	case "content_block_stop":
		if b := a.indexed[e.Index]; b != nil {
			b.closed = true
		}
	case "message_delta":
		a.counts.update(e.Usage)
		return false, a.finish(e.Delta.StopReason)
	}
	return false, nil
}

// holdsError recognises a gateway's error, which lacks the protocol's type.
func holdsError(data []byte) bool {
	var report struct{ Error any }
	return json.Unmarshal(data, &report) == nil && report.Error != nil
}

func (a *answer) begin(message wholeMessage) error {
	a.begun = true
	a.counts.update(message.Usage)
	for i, start := range message.Content {
		if err := a.addBlock(i, start); err != nil {
			return err
		}
	}
	return nil
}

func (a *answer) addBlock(index int, start json.RawMessage) error {
	if err := a.grow(exchange.ItemOverhead + len(start)); err != nil {
		return err
	}
	b, err := newBlock(start)
	if err != nil {
		return a.client.Malformed(err)
	}
	a.begun, a.blocks, a.indexed[index] = true, append(a.blocks, b), b
	a.show(b, b.text.String())
	return nil
}

func (a *answer) addDelta(index int, d delta) error {
	b := a.indexed[index]
	if b == nil {
		return a.client.Malformed(errors.New("it continued a block that it had not begun"))
	}
	text, size := b.add(d)
	a.show(b, text)
	return a.grow(size)
}

func (a *answer) grow(bytes int) error {
	a.size += bytes
	return a.client.CheckSize(a.size)
}

func (a *answer) show(b *block, text string) {
	if b.Type == "text" || b.Type == "thinking" {
		a.stream(provider.Delta{Text: text, Reasoning: b.Type == "thinking"})
	}
}

func (a *answer) message() *provider.Message {
	message := &provider.Message{Role: provider.Assistant, Origin: a.origin}
	for _, b := range a.blocks {
		if part := b.part(a.tools); part.Kind != provider.Text || part.Text != "" {
			message.Parts = append(message.Parts, part)
		}
	}
	return message
}

func (a *answer) response() *provider.Response {
	isCall := func(b *block) bool { return b.Type == "tool_use" }
	stop := cmp.Or(a.stop, provider.StopEnd)
	switch {
	case stop == provider.StopRefusal:
		a.blocks = slices.DeleteFunc(a.blocks, isCall) // calls in an answer that was withdrawn must not run
	case stop == provider.StopEnd && slices.ContainsFunc(a.blocks, isCall):
		stop = provider.StopToolCalls
	}
	// Beside our calls, the server's own are answered in the next message.
	if stop != provider.StopToolCalls {
		a.dropUnanswered()
	}
	message := a.message()
	// Thinking that was cut off has no signature, and would be refused.
	if n := len(a.blocks); n > 0 && stop != provider.StopEnd && a.blocks[n-1].Type == "thinking" && a.blocks[n-1].signature.Len() == 0 {
		message.Parts[len(message.Parts)-1].Opaque = nil
	}
	return &provider.Response{Message: message, StopReason: stop, Usage: a.usage}
}

// dropUnanswered removes the server's own calls that got no result, since it
// refuses any history that holds one.
func (a *answer) dropUnanswered() {
	answered := map[string]bool{}
	for _, b := range a.blocks {
		answered[b.ToolUseID] = true
	}
	a.blocks = slices.DeleteFunc(a.blocks, func(b *block) bool { return strings.HasSuffix(b.Type, "_tool_use") && !answered[b.ID] })
}
