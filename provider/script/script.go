// Package script is a model that plays answers written in advance, for demos
// and for testing loops. It keeps no state, so a resumed run carries on at the
// right turn and many runs can share one script.
package script

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/rssrun/rssrun/provider"
)

// A Turn is one answer of the model.
type Turn struct {
	// Agent gives the turn to a child run, such as "a1", or "a1/a2" for that one's second child.
	Agent string
	Text  string
	Calls []Call
	// Expect is text that must be in one of the messages since the model last
	// spoke, so that a script cannot carry on over a wrong tool result.
	Expect string
	// StopReason defaults to what the presence of Calls implies.
	StopReason provider.StopReason
	// Error makes every attempt at this turn fail, with Text as the message.
	Error provider.ErrorKind
}

// A Call asks the host to run a tool.
type Call struct {
	Name      string
	Arguments string // JSON, or broken JSON to see how a loop copes; empty means {}
}

// Provider answers a run's Nth model call with its Nth turn. Each child run counts its own.
type Provider struct {
	// Name begins its errors. It is "script" at first.
	Name  string
	turns map[string][]Turn // by agent
}

// New returns a model that plays turns.
func New(turns ...Turn) *Provider {
	p := &Provider{Name: "script", turns: map[string][]Turn{}}
	for _, turn := range turns {
		p.turns[turn.Agent] = append(p.turns[turn.Agent], turn)
	}
	return p
}

// Complete implements [provider.Provider].
func (p *Provider) Complete(ctx context.Context, request *provider.Request, stream func(provider.Delta)) (*provider.Response, error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	number, turns := request.Turn+1, p.turns[request.Agent]
	if number < 1 || number > len(turns) {
		if agent := request.Agent; agent != "" {
			return nil, p.fail(provider.Script, "agent %s asked for turn %d, but has only %d; add a [[turn]] with agent = %[1]q", agent, number, len(turns))
		}
		return nil, p.fail(provider.Script, "the loop asked for turn %d, but there are only %d; add a [[turn]]", number, len(turns))
	}
	turn := turns[request.Turn]
	if turn.Expect != "" {
		if shown := newest(request.Messages); !strings.Contains(shown, turn.Expect) {
			return nil, p.fail(provider.Script, "turn %d expects %q, but the model was shown %q", number, turn.Expect, excerpt(shown))
		}
	}
	switch {
	case turn.Error != "" && turn.Text != "":
		return nil, &provider.Error{Kind: turn.Error, Message: turn.Text}
	case turn.Error != "":
		return nil, p.fail(turn.Error, "turn %d fails with %s", number, turn.Error)
	}
	if stream != nil {
		for line := range strings.Lines(turn.Text) {
			stream(provider.Delta{Text: line})
		}
	}
	return turn.response(number), nil
}

func (p *Provider) fail(kind provider.ErrorKind, format string, args ...any) error {
	return &provider.Error{Kind: kind, Message: p.Name + ": " + fmt.Sprintf(format, args...)}
}

func (t Turn) response(number int) *provider.Response {
	message := &provider.Message{Role: provider.Assistant, Origin: "script"}
	if t.Text != "" {
		message.Parts = append(message.Parts, provider.Part{Kind: provider.Text, Text: t.Text})
	}
	stop := provider.StopEnd
	for i, call := range t.Calls {
		stop = provider.StopToolCalls
		message.Parts = append(message.Parts, provider.Part{
			Kind:      provider.ToolCall,
			CallID:    fmt.Sprintf("call_%d_%d", number, i+1),
			Name:      call.Name,
			Arguments: cmp.Or(call.Arguments, "{}"),
		})
	}
	return &provider.Response{Message: message, StopReason: cmp.Or(t.StopReason, stop)}
}

// newest joins the messages that follow the model's last answer.
func newest(messages []*provider.Message) string {
	var texts []string
	for _, message := range slices.Backward(messages) {
		if message.Role == provider.Assistant {
			break
		}
		texts = append(texts, message.Text())
	}
	slices.Reverse(texts)
	return strings.Join(texts, "\n")
}

// excerpt keeps both ends of a long text, since a command's verdict comes last.
func excerpt(text string) string {
	const end = 300
	if len(text) <= 2*end {
		return text
	}
	return strings.ToValidUTF8(text[:end]+" … "+text[len(text)-end:], "")
}
