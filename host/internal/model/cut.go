package model

import (
	"cmp"
	"slices"

	"github.com/rssrun/rssrun/host/api"
	"github.com/rssrun/rssrun/host/internal/fault"
	"github.com/rssrun/rssrun/host/internal/state"
	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/provider/catalog"
)

const (
	// roundingTokens is how far from its window, or from half of it, a server may stop.
	roundingTokens = 8
	windowStep     = 1024
	// smallestCut is a little under the smallest window in use.
	smallestCut = 2000
)

// findCut returns the overflow that a server did not report, having cut the request to fit, or nil.
// Stated is the window that the server says it has, or 0. What the next check needs is noted in sent.
//
// The sign is a count below the fewest tokens that the request can have had. A server that
// leaves cached input out of its count gives that sign too, so it is never enough alone.
func findCut(s *state.State, t *state.Thread, request *provider.Request, sent *state.Gauge, stated int) *api.Error {
	if sent.Tokens <= stated {
		sent.Window = min(stated, mostTokens)
	}
	check := newCountCheck(t, request, sent)
	sent.CountsCache = s.Gauge.CountsCache && s.LastModel == request.Model || check.before.CountsCache || check.includesEarlier()
	if sent.Window > 0 {
		if !check.exceeds(sent.Window) {
			return nil
		}
		return cutTo(sent.Window)
	}
	if window := sent.DroppedFront(s.Gauge); window > 0 && (check.isRound() || !check.mayBeOnlyAdded()) {
		if check.before.Tokens == 0 || check.fewest() > sent.Tokens {
			return cutTo(window)
		}
	}
	if sent.Tokens < smallestCut || check.mayBeOnlyAdded() || !sent.CountsCache && !check.isRound() {
		return nil
	}
	if listed, _ := catalog.Limits(s.Settings.Service, request.Model); listed > 0 { // a vendor refuses what is too long
		return nil
	}
	// A gateway may move between servers whose templates differ, or cache only the system prompt and the tools.
	switch fewest := check.fewest(); {
	case sent.Uncounted <= fewest/10+sent.Fixed/state.BytesPerToken:
		return nil
	case check.isRound():
		return cutTo(sent.Tokens)
	default:
		return fault.New(string(provider.ContextOverflow),
			"the server read %d of at least %d tokens, so it dropped part of the conversation: give it a larger window if you can", sent.Tokens, fewest)
	}
}

func cutTo(window int) *api.Error {
	overflow := fault.New(string(provider.ContextOverflow),
		"the server dropped the start of the conversation, to fit a window of %d tokens: give it a larger one if you can", window)
	overflow.Window = window
	return overflow
}

// A countCheck compares a request with the server's count of it.
type countCheck struct {
	request  *provider.Request
	messages []*provider.Message
	sent     *state.Gauge
	before   state.Asked // the request that this one only adds to, if that was counted
}

func newCountCheck(t *state.Thread, request *provider.Request, sent *state.Gauge) countCheck {
	c := countCheck{request: request, messages: t.Messages, sent: sent}
	if last := t.Asked; last.Tokens > 0 && last.Model == request.Model && last.Fixed == sent.Fixed && last.Media <= sent.Media && request.ToolChoice != "none" {
		c.before = last
	}
	return c
}

func (c countCheck) addedBytes() int { return c.sent.Bytes - c.before.Bytes }

// includesEarlier reports whether the count has grown with the request, and is too large to be that of the new part.
func (c countCheck) includesEarlier() bool {
	growth := c.sent.Tokens - c.before.Tokens
	return c.before.Tokens > 0 && c.sent.Tokens > c.addedBytes() && growth > 0 && growth*2*state.BytesPerToken >= c.addedBytes()
}

// mayBeOnlyAdded reports whether the count would suit the new part alone, with the rest taken from a cache.
// That part may be as dense as a lock file's hashes, or be mostly reasoning that is not sent back.
func (c countCheck) mayBeOnlyAdded() bool {
	if c.before.Tokens == 0 || c.sent.Tokens > c.addedBytes() {
		return false
	}
	return c.sent.Tokens >= c.addedBytes()/state.BytesPerToken/2 || c.sent.Tokens >= fewestInputTokens(c.messages[c.before.Messages:])
}

// isRound reports whether the count is where a server stops that cuts within a message. Ollama then keeps half of its window.
func (c countCheck) isRound() bool {
	step := cmp.Or(c.sent.Window/2, windowStep)
	return c.sent.Tokens >= step-roundingTokens && (c.sent.Tokens+roundingTokens)%step <= 2*roundingTokens
}

// exceeds reports whether the request was longer than a window that is known.
func (c countCheck) exceeds(window int) bool {
	if c.sent.Bytes <= window {
		return false
	}
	if c.fewest() > window {
		return true
	}
	if c.before.Tokens > 0 && c.sent.CountsCache && c.before.Tokens+c.before.Uncounted+c.addedBytes() <= window {
		c.sent.Uncounted = c.before.Uncounted // it fits at a token a byte, so a fall is the template's doing
		return c.sent.Uncounted > 2*roundingTokens
	}
	return c.sent.Uncounted > 2*roundingTokens && (c.sent.CountsCache || c.isRound() || c.sent.Bytes/state.BytesPerToken > window)
}

// fewest returns a lower bound on the request's tokens, and notes how far the count falls short of it.
func (c countCheck) fewest() (tokens int) {
	if c.before.Tokens > 0 {
		earlier, added := c.messages[:c.before.Messages], c.messages[c.before.Messages:]
		asksAnew := slices.ContainsFunc(added, func(m *provider.Message) bool { return m.Role == provider.User })
		tokens = max(c.before.Tokens+c.before.Uncounted-mostReasoningTokens(earlier, asksAnew), 0) + fewestInputTokens(added)
	}
	if c.before.Tokens == 0 || c.sent.Window > 0 { // a local window is small enough to be read each turn
		whole := fewestTokens(c.request.System) + fewestInputTokens(c.messages)
		for _, offered := range c.request.Tools {
			if c.request.ToolChoice != "none" {
				whole += fewestTokens(offered.Description)
			}
		}
		tokens = max(tokens, whole)
	}
	if c.sent.Tokens > 0 {
		c.sent.Uncounted = max(tokens-c.sent.Tokens, 0)
	}
	return tokens
}

// fewestInputTokens leaves out the model's own messages, since templates drop parts of those.
func fewestInputTokens(messages []*provider.Message) (tokens int) {
	for _, message := range messages {
		if message.Role != provider.Assistant {
			tokens += fewestTokens(message.Text())
		}
	}
	return tokens
}

// mostReasoningTokens bounds what a template may have shown of the messages' reasoning last time, and drops now.
// That is the last answer's or, once the user has spoken again, all of it.
func mostReasoningTokens(messages []*provider.Message, all bool) (tokens int) {
	for i := len(messages) - 1; i >= 0; i-- {
		for _, part := range messages[i].Parts {
			if part.Kind == provider.Reasoning {
				tokens += max(len(part.Text), len(part.Opaque)) / 2
			}
		}
		if !all && messages[i].Role == provider.Assistant {
			break
		}
	}
	return tokens
}
