package provider

import "slices"

// An Outline is what an adapter needs to know of a whole conversation, besides its encoding.
type Outline struct {
	// Bytes is the length of all texts, names and arguments.
	Bytes int
	// MediaTokens is the sum of [Message.MediaTokens].
	MediaTokens int
	// Called names the tools that were called, each once, in the order of their first calls.
	Called []string
	// Origins are those of the messages, each once.
	Origins []string
	// Concluded is how many messages there are up to and including the last answer that calls no tool.
	Concluded int
}

// OutlineOf sums up messages. It does not read again those that [AppendWire] remembers,
// so an adapter can call it for each request of a long conversation.
func OutlineOf(messages []*Message) Outline {
	var whole Outline
	called := map[string]bool{}
	for at := 0; at < len(messages); {
		length, part := 1, Outline{}
		if s := messages[at].stretch.Load(); s.begins(messages[at:]) {
			length, part = len(s.messages), s.outline
		} else {
			part = messages[at].outline()
		}
		whole.Bytes += part.Bytes
		whole.MediaTokens += part.MediaTokens
		for _, name := range part.Called {
			if !called[name] {
				whole.Called, called[name] = append(whole.Called, name), true
			}
		}
		for _, origin := range part.Origins {
			if !slices.Contains(whole.Origins, origin) {
				whole.Origins = append(whole.Origins, origin)
			}
		}
		if part.Concluded > 0 {
			whole.Concluded = at + part.Concluded
		}
		at += length
	}
	return whole
}

// outline may name a tool twice.
func (m *Message) outline() Outline {
	outline := Outline{MediaTokens: m.MediaTokens()}
	for i := range m.Parts {
		part := &m.Parts[i]
		if outline.Bytes += len(part.Text) + len(part.Name) + len(part.Arguments); part.Kind == ToolCall {
			outline.Called = append(outline.Called, part.Name)
		}
	}
	if m.Origin != "" {
		outline.Origins = []string{m.Origin}
	}
	if m.Role == Assistant && len(outline.Called) == 0 {
		outline.Concluded = 1
	}
	return outline
}
