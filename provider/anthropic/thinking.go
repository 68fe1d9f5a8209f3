package anthropic

import (
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"weak"

	"github.com/rssrun/rssrun/provider"
)

const minThinkingBudget = 1024

type thinkingConfig struct {
	Type    string `json:"type"`
	Budget  int    `json:"budget_tokens,omitempty"`
	Display string `json:"display,omitempty"`
}

func (t thinkingConfig) on() bool { return t.Type == "adaptive" || t.Type == "enabled" }

// thinking puts the request's reasoning effort in the model's terms. Current
// models take a level and pace themselves; older ones take a number of tokens.
func (c *call) thinking() (config thinkingConfig, effort string) {
	effort = c.request.ReasoningEffort
	switch {
	case effort == "" || c.unthinking:
		return thinkingConfig{}, ""
	case effort == "none" && c.alwaysThinks:
		return thinkingConfig{}, "low"
	case effort == "none":
		return thinkingConfig{Type: "disabled"}, ""
	case c.budgeted && budgetFor(effort) > 0:
		// The budget comes out of the cap, and the answer needs its share.
		budget := min(budgetFor(effort), c.maxTokens()/2)
		if budget < minThinkingBudget || c.toolChoice() == "any" || !c.turnBeganThinking() {
			return thinkingConfig{}, ""
		}
		return thinkingConfig{Type: "enabled", Budget: budget}, ""
	case effort == "minimal":
		effort = "low"
	case slices.Contains(c.refusedEfforts, effort):
		effort = "high"
	}
	// Without a summary, a model that thinks for minutes shows no sign of life.
	return thinkingConfig{Type: "adaptive", Display: "summarized"}, effort
}

func budgetFor(effort string) int {
	return map[string]int{"minimal": minThinkingBudget, "low": 2048, "medium": 8192, "high": 16000, "xhigh": 32000, "max": 64000}[effort]
}

// turnBeganThinking is false inside a tool loop whose first answer has no
// thinking to send, as when another model wrote it. To the server the loop is
// one turn, and a budget cannot be switched on in the middle of one.
func (c *call) turnBeganThinking() bool {
	first := nextAnswer(c.request.Messages, c.history.Concluded)
	return first == len(c.request.Messages) || first >= c.staleUntil && c.thought(c.request.Messages[first])
}

func (c *call) thought(message *provider.Message) bool {
	return message.Origin == c.origin && slices.ContainsFunc(message.Parts, func(part provider.Part) bool {
		return part.Kind == provider.Reasoning && part.Opaque != nil
	})
}

// dropThinking leaves out all the history's thinking, and reports whether it had any.
func (c *call) dropThinking() bool {
	for i := len(c.request.Messages); i > c.staleUntil; i-- {
		if c.thought(c.request.Messages[i-1]) {
			c.staleUntil = i
			return true
		}
	}
	return false
}

// staleThinking remembers how far into a thread the server has refused the
// thinking. A signature covers all that came before its block, so compaction, a
// redaction or a change of tools voids it for good, while later ones are sound.
type staleThinking struct {
	count atomic.Int64
	// notes give, for a message, the last one up to it whose thinking was refused, if any.
	// Both are weak, so that they go with their runs.
	notes sync.Map
}

// maxUnnoted is how many messages are looked up before the result is noted for later requests.
const maxUnnoted = 32

// add records that the messages before an index go without their thinking.
func (s *staleThinking) add(messages []*provider.Message, until int) {
	last := messages[until-1]
	s.note(last, last)
	s.note(messages[len(messages)-1], last)
}

func (s *staleThinking) note(on, lastStale *provider.Message) {
	key := weak.Make(on)
	if _, known := s.notes.Swap(key, weak.Make(lastStale)); known {
		return
	}
	s.count.Add(1)
	runtime.AddCleanup(on, func(key weak.Pointer[provider.Message]) {
		s.notes.Delete(key)
		s.count.Add(-1)
	}, key)
}

// until returns the index of the first message whose thinking may be sent.
func (s *staleThinking) until(messages []*provider.Message) int {
	if s.count.Load() == 0 {
		return 0
	}
	var lastStale *provider.Message
	unnoted := 0
	for _, message := range slices.Backward(messages) {
		if noted, ok := s.notes.Load(weak.Make(message)); ok {
			lastStale = noted.(weak.Pointer[provider.Message]).Value()
			break
		}
		unnoted++
	}
	if unnoted > maxUnnoted {
		s.note(messages[len(messages)-1], lastStale)
	}
	for i, message := range slices.Backward(messages) {
		if message == lastStale {
			return i + 1
		}
	}
	return 0
}
