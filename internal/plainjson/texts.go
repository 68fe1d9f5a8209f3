package plainjson

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"iter"
	"unicode/utf8"
)

// LongText is the length from which [Texts] holds a text back.
const LongText = 64 << 10

// Texts keeps long texts out of a value while it is encoded. Package json grows its buffer
// step by step and then copies it, which takes about eight times a text's size. The zero value is ready.
type Texts struct{ held map[string]string } // by their stand-ins

// Hold returns what to encode in the place of text.
func (t *Texts) Hold(text string) string {
	if len(text) < LongText {
		return text
	}
	if t.held == nil {
		t.held = map[string]string{}
	}
	standIn := rand.Text()
	t.held[standIn] = text
	return standIn
}

// Fill returns encoded with each text in the place of its stand-in.
func (t *Texts) Fill(encoded []byte) []byte {
	if len(t.held) == 0 {
		return encoded
	}
	return join(func(yield func([]byte) bool) {
		for rest := encoded; len(rest) > 0; {
			start, end, text := len(rest), len(rest), ""
			for standIn, held := range t.held {
				if at := bytes.Index(rest[:start], []byte(standIn)); at >= 0 {
					start, end, text = at, at+len(standIn), held
				}
			}
			if !yield(rest[:start]) || !escape(text, yield) {
				return
			}
			rest = rest[end:]
		}
	})
}

// Prefix returns the length of value's JSON if encoded begins with it, and otherwise 0. It copies no text whole.
func Prefix(encoded []byte, value any) (length int) {
	matches := encode(value, func(piece []byte) bool {
		rest := encoded[length:]
		length += len(piece)
		return bytes.HasPrefix(rest, piece)
	})
	if !matches {
		return 0
	}
	return length
}

// Between returns value's JSON between before and after. The value must be one that encodes.
func Between(before []byte, value any, after []byte) []byte {
	return join(PiecesBetween(before, value, after))
}

// PiecesBetween yields what [Between] returns, with no whole copy of a text. A piece is valid until the next.
func PiecesBetween(before []byte, value any, after []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		_ = yield(before) && encode(value, yield) && yield(after)
	}
}

// encode yields what [Marshal] returns, a text in pieces.
func encode(value any, yield func([]byte) bool) bool {
	if text, ok := value.(string); ok {
		quote := []byte{'"'}
		return yield(quote) && escape(text, yield) && yield(quote)
	}
	encoded, err := Marshal(value)
	return err == nil && yield(encoded)
}

// join goes through the pieces twice, so as to allocate once.
func join(pieces iter.Seq[[]byte]) []byte {
	size := 0
	for piece := range pieces {
		size += len(piece)
	}
	whole := make([]byte, 0, size)
	for piece := range pieces {
		whole = append(whole, piece...)
	}
	return whole
}

// escape yields what [Marshal] puts between text's quotes, in pieces that share a buffer.
func escape(text string, yield func([]byte) bool) bool {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	for text != "" {
		end := min(len(text), LongText)
		for limit := min(len(text), end+utf8.UTFMax-1); end < limit && !utf8.RuneStart(text[end]); {
			end++
		}
		out.Reset()
		_ = encoder.Encode(text[:end]) // a string always encodes
		if !yield(out.Bytes()[1 : out.Len()-len("\"\n")]) {
			return false
		}
		text = text[end:]
	}
	return true
}
