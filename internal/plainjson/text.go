package plainjson

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// A Text is a string that is decoded straight into place. Package json would make a long one twice.
type Text string

// UnmarshalJSON implements [json.Unmarshaler], so it takes only valid JSON.
func (t *Text) UnmarshalJSON(encoded []byte) error {
	if encoded[0] != '"' || !utf8.Valid(encoded) {
		return json.Unmarshal(encoded, (*string)(t))
	}
	var text strings.Builder
	text.Grow(len(encoded))
	for rest := encoded[1 : len(encoded)-1]; len(rest) > 0; {
		plain, escape, escaped := bytes.Cut(rest, []byte(`\`))
		if text.Write(plain); !escaped {
			break
		}
		var r rune
		r, rest = unescape(escape)
		text.WriteRune(r) // half of a surrogate pair becomes U+FFFD
	}
	*t = Text(text.String())
	return nil
}

// unescape decodes what follows a backslash.
func unescape(escape []byte) (r rune, rest []byte) {
	if escape[0] != 'u' {
		return rune("\"\\/\b\f\n\r\t"[strings.IndexByte(`"\/bfnrt`, escape[0])]), escape[1:]
	}
	r, rest = codeUnit(escape[1:])
	if after, ok := bytes.CutPrefix(rest, []byte(`\u`)); ok {
		second, after := codeUnit(after)
		if pair := utf16.DecodeRune(r, second); pair != utf8.RuneError {
			return pair, after
		}
	}
	return r, rest
}

func codeUnit(digits []byte) (unit rune, rest []byte) {
	var decoded [2]byte
	_, _ = hex.Decode(decoded[:], digits[:4]) // valid JSON has them
	return rune(decoded[0])<<8 | rune(decoded[1]), digits[4:]
}
