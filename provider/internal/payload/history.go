package payload

import (
	"slices"

	"github.com/rssrun/rssrun/internal/plainjson"
	"github.com/rssrun/rssrun/provider"
)

// AnswerBefore returns the index of the last assistant's message before end, or 0.
// A history can be cut there for [provider.AppendWire].
func AnswerBefore(messages []*provider.Message, end int) int {
	for at := end - 1; at > 0; at-- {
		if messages[at].Role == provider.Assistant {
			return at
		}
	}
	return 0
}

// Wire is [provider.Message.Wire] by way of [Encode].
func Wire(message *provider.Message, key string, encode func(*provider.Message) []byte) []byte {
	return message.Wire(key, func(message *provider.Message) []byte { return Encode(message, encode) })
}

// Encode returns encode's result, but copies a long prompt or result only once.
func Encode(message *provider.Message, encode func(*provider.Message) []byte) []byte {
	isLong := func(part provider.Part) bool { return len(part.Text) >= plainjson.LongText && !Blank(part.Text) }
	if message.Role == provider.Assistant || !slices.ContainsFunc(message.Parts, isLong) {
		return encode(message)
	}
	var long plainjson.Texts
	outline := &provider.Message{Role: message.Role, Parts: slices.Clone(message.Parts), Origin: message.Origin}
	for i, part := range outline.Parts {
		if isLong(part) {
			outline.Parts[i].Text = long.Hold(part.Text)
		}
	}
	return long.Fill(encode(outline))
}
