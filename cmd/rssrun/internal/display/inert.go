package display

import (
	"fmt"
	"io"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/runes"
	"golang.org/x/text/transform"
)

// Text returns text that a terminal can only print. It keeps line breaks and
// tabs. Each character is judged alone, so a sequence gains nothing by
// arriving in pieces.
func Text(text string) string {
	return strings.Map(func(r rune) rune {
		if r == '\r' {
			return -1
		}
		return inert(r)
	}, text)
}

// TextReader is [Text] for a stream.
func TextReader(source io.Reader) io.Reader {
	isReturn := runes.Predicate(func(r rune) bool { return r == '\r' })
	return transform.NewReader(source, transform.Chain(runes.Remove(isReturn), runes.Map(inert)))
}

// Line is [Text] on one line of at most width characters.
func Line(text string, width int) string {
	return clip(strings.Join(strings.Fields(Text(text)), " "), width)
}

func clip(line string, width int) string {
	if utf8.RuneCountInString(line) <= width {
		return line
	}
	return fmt.Sprintf("%.*s…", width-1, line)
}

// inert swaps a character that a terminal would act on for one that it shows.
func inert(r rune) rune {
	switch {
	case r == '\n', r == '\t':
		return r
	case r < ' ':
		return '␀' + r // Unicode has a picture of each, in order
	case isActive(r):
		return utf8.RuneError
	default:
		return r
	}
}

// isActive reports whether r is DEL, a C1 control or a bidirectional control:
// the ones that JSON allows unescaped.
func isActive(r rune) bool {
	return r >= 0x7f && (r <= 0x9f || unicode.Is(unicode.Bidi_Control, r))
}

// JSONLine returns compact JSON as a line with the same meaning, in which
// nothing that a terminal acts on is left unescaped.
func JSONLine(encoded []byte) []byte {
	line := make([]byte, 0, len(encoded)+1)
	for _, r := range string(encoded) {
		if isActive(r) {
			line = fmt.Appendf(line, `\u%04x`, r)
		} else {
			line = utf8.AppendRune(line, r)
		}
	}
	return append(line, '\n')
}
