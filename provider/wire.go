package provider

import (
	"bytes"
	"slices"
)

// A wireForm is the encoding of a message.
type wireForm struct {
	key   string
	bytes []byte
}

// Wire returns encode's result, and remembers it while key stays the same. An
// adapter uses it to encode each message once rather than once a request, so
// key must cover everything that encode depends on besides the message.
func (m *Message) Wire(key string, encode func(*Message) []byte) []byte {
	if form := m.wire.Load(); form != nil && form.key == key {
		return form.bytes
	}
	form := &wireForm{key: key, bytes: encode(m)}
	m.wire.Store(form)
	return form.bytes
}

const (
	// stretchLength is how many messages gather before their encodings are joined.
	stretchLength = 32
	// maxJoinedBytes keeps a long text or an image from being copied.
	maxJoinedBytes = 1 << 20
)

// A stretch is the encoding of consecutive messages. The first of them keeps it.
type stretch struct {
	key      string
	messages []*Message
	pieces   [][]byte
	outline  Outline
}

// begins reports whether messages begin with the stretch, which may be nil.
func (s *stretch) begins(messages []*Message) bool {
	return s != nil && len(s.messages) <= len(messages) && slices.Equal(s.messages, messages[:len(s.messages)])
}

// AppendWire is [Message.Wire] for the part of a conversation that earlier requests have sent too. It appends
// to body what encode would, but remembers that for dozens of messages at a time, mostly as one piece.
// The pieces are shared, and must not be changed.
//
// It calls encode with parts of messages, which it cuts only before an assistant's
// message. The encodings of two such parts must add up to that of the whole.
func AppendWire(body [][]byte, messages []*Message, key string, encode func(body [][]byte, messages []*Message) [][]byte) [][]byte {
	for len(messages) > 0 {
		if known := stretchAt(messages, key); known != nil {
			body, messages = append(body, known.pieces...), messages[len(known.messages):]
			continue
		}
		end := 1
		for end < len(messages) && (messages[end].Role != Assistant || end < stretchLength && stretchAt(messages[end:], key) == nil) {
			end++
		}
		if end < stretchLength {
			body = encode(body, messages[:end])
		} else {
			body = append(body, newStretch(messages[:end], key, encode(nil, messages[:end])).pieces...)
		}
		messages = messages[end:]
	}
	return body
}

// stretchAt returns the stretch that messages begin with, unless a loop has edited it since.
func stretchAt(messages []*Message, key string) *stretch {
	s := messages[0].stretch.Load()
	if !s.begins(messages) || s.key != key {
		return nil
	}
	if end := len(s.messages); end < len(messages) && messages[end].Role != Assistant {
		return nil
	}
	return s
}

func newStretch(messages []*Message, key string, pieces [][]byte) *stretch {
	size := 0
	for _, piece := range pieces {
		size += len(piece)
	}
	joined := size <= maxJoinedBytes
	if joined {
		pieces = [][]byte{bytes.Join(pieces, nil)}
	}
	for _, message := range messages {
		if message.stretch.Store(nil); joined {
			message.wire.Store(nil)
		}
	}
	s := &stretch{key: key, messages: slices.Clone(messages), pieces: pieces, outline: OutlineOf(messages)}
	messages[0].stretch.Store(s)
	return s
}
