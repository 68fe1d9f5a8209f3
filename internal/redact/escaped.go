package redact

import (
	"bytes"
	"encoding/hex"
	"iter"
	"strings"
)

// EscapedMarkers yields each marker in text, as it would be written plainly. It sees through
// any depth of the escapes of JSON, URLs and regular expressions, and needs no brackets.
func EscapedMarkers(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for rest := unescape(text); ; {
			var found bool
			if _, rest, found = strings.Cut(rest, markerPrefix[1:]); !found {
				return
			}
			if leading(rest[:min(len(rest), tagDigits)], hexadecimal) == tagDigits && !yield(markerPrefix+rest[:tagDigits]+"]") {
				return
			}
		}
	}
}

// unescape decodes \u00XX, \xXX and %XX, also where one spells part of another. Each layer
// of quoting adds backslashes, so it drops them all, and knows an escape without its own.
func unescape(text string) string {
	if !strings.ContainsAny(text, `\%`) {
		return text
	}
	out := make([]byte, 0, len(text))
	for i := range len(text) {
		for b, more := text[i], true; more && b != '\\'; {
			out, b, more = cutEscape(append(out, b))
		}
	}
	return string(out)
}

// cutEscape takes an escape off the end of text, and returns the byte that it spells.
func cutEscape(text []byte) (before []byte, spelled byte, found bool) {
	digits := max(len(text)-2, 0)
	for _, escape := range [...]string{"u00", "x", "%"} {
		if before, found := bytes.CutSuffix(text[:digits], []byte(escape)); found {
			var b [1]byte
			if _, err := hex.Decode(b[:], text[digits:]); err == nil {
				return before, b[0], true
			}
		}
	}
	return text, 0, false
}
