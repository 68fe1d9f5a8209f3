package schema

import (
	"encoding/json"
	"errors"
	"iter"
	"strings"

	"github.com/rssrun/rssrun/internal/lazyregexp"
)

// A candidate is a stretch of an answer that is a JSON value, or sets out to be one.
type candidate struct {
	text   string
	broken error  // why it is not JSON
	before string // the last few bytes ahead of it
	alone  bool   // no other text shares its lines
	fence  fence
}

// A fence is the kind of code block that text is in.
type fence int

const (
	noFence    fence = iota
	plainFence       // it names no language
	jsonFence
	codeFence // it names another
)

func fenceOf(language string) fence {
	switch language = strings.ToLower(language); {
	case language == "":
		return plainFence
	case strings.HasPrefix(language, "json"):
		return jsonFence
	default:
		return codeFence
	}
}

func (c candidate) isBracketed() bool { return c.text[0] == '{' || c.text[0] == '[' }

func (c candidate) jsonType() string {
	switch c.text[0] {
	case '{':
		return "object"
	case '[':
		return "array"
	case '"':
		return "string"
	case 't', 'f':
		return "boolean"
	case 'n':
		return "null"
	default:
		return "number"
	}
}

var (
	errCutOff = errors.New("it is cut off")
	// opensValue matches the start of a value, even a faulty one, and not {braces} or a [link].
	opensValue = lazyregexp.New(`^[\[\s]*(\{\s*(["']|/[/*]|\w+\s*:|$)|\[\s*(["']|[-\w.]+\s*,\s*[-\d"\]]|[-\d.]*[,\s]*$))`)
	fenceLine  = lazyregexp.New("^`+[ \t]*([\\w+#-]*)")
)

// A scanner reads an answer once, from start to end.
type scanner struct {
	answer string
	at     int
	fence  fence
	// unclosedUntil is the end of the text in which a broken value found no closing bracket.
	unclosedUntil int
}

// candidates yields an answer's outermost objects and lists, and the other values
// that have a line to themselves. A part of a broken value is not one of them.
func candidates(answer string) iter.Seq[candidate] {
	return func(yield func(candidate) bool) {
		for s := (scanner{answer: answer}); s.at < len(answer); {
			if found, ok := s.step(); ok && !yield(found) {
				return
			}
		}
	}
}

func (s *scanner) step() (candidate, bool) {
	rest := s.answer[s.at:]
	switch {
	case strings.HasPrefix(rest, "```"):
		return s.crossFence()
	case rest[0] == '{' || rest[0] == '[':
		return s.readBracketed()
	case s.at >= s.unclosedUntil && (s.at == 0 || s.answer[s.at-1] == '\n'):
		line, _, _ := strings.Cut(rest, "\n")
		if text := strings.TrimSpace(line); strings.IndexAny(text, `"-0123456789tfn`) == 0 && json.Valid([]byte(text)) {
			s.at += len(line)
			return candidate{text: text, alone: true, fence: s.fence}, true
		}
	}
	s.at++
	return candidate{}, false
}

// crossFence enters or leaves a code block. An answer that ends as a block of JSON opens was cut off.
func (s *scanner) crossFence() (candidate, bool) {
	if s.fence != noFence {
		s.at, s.fence = len(s.answer)-len(strings.TrimLeft(s.answer[s.at:], "`")), noFence
		return candidate{}, false
	}
	opening := fenceLine().FindStringSubmatch(s.answer[s.at:])
	s.at, s.fence = s.at+len(opening[0]), fenceOf(opening[1])
	body := strings.TrimSpace(s.answer[s.at:])
	if s.fence != jsonFence || strings.IndexAny(body[:min(len(body), 1)], "{[") == 0 {
		return candidate{}, false
	}
	// Any value further on in the block takes the place of this one.
	return candidate{text: opening[0], broken: errors.New("its block is cut off, or holds something else"), fence: jsonFence}, true
}

func (s *scanner) readBracketed() (candidate, bool) {
	const window = 64
	start, rest := s.at, s.answer[s.at:]
	found := candidate{before: s.answer[max(start-window, 0):start], fence: s.fence}
	isPart := start < s.unclosedUntil && continuesValue(found.before)

	var value json.RawMessage
	err := json.NewDecoder(strings.NewReader(rest)).Decode(&value)
	length := len(value)
	if fault, ok := errors.AsType[*json.SyntaxError](err); ok {
		length, found.broken = max(int(fault.Offset)-1, 1), err
	} else if err != nil {
		length, found.broken = len(rest), errCutOff
	}
	if found.broken != nil {
		if s.fence != jsonFence && !errors.Is(found.broken, errCutOff) && !opensValue().MatchString(rest[:min(len(rest), window)]) {
			s.at += length
			return candidate{}, false
		}
		length = max(length, s.closedLength())
	}
	s.at += length
	found.text = rest[:length]
	before, after := strings.TrimRight(found.before, " \t"), strings.TrimLeft(rest[length:], " \t\r")
	found.alone = (before == "" || strings.HasSuffix(before, "\n")) && (after == "" || after[0] == '\n')
	return found, !isPart
}

// continuesValue reports whether text ends where JSON goes on with a member.
func continuesValue(text string) bool {
	text = strings.TrimSpace(text)
	return strings.HasSuffix(text, ",") || strings.HasSuffix(text, "[") || strings.HasSuffix(text, `":`) || strings.HasSuffix(text, `':`)
}

// closedLength measures a broken value up to its closing bracket. It returns 0 if none
// comes before the next fence, and remembers that, so that no text is searched twice.
func (s *scanner) closedLength() int {
	if s.at < s.unclosedUntil {
		return 0
	}
	depth, quoted, i := 0, false, s.at
	for ; i < len(s.answer) && (quoted || !strings.HasPrefix(s.answer[i:], "```")); i++ {
		switch c := s.answer[i]; {
		case c == '\\':
			i++
		case c == '"', c == '\n':
			quoted = c == '"' && !quoted
		case quoted:
		case c == '{' || c == '[':
			depth++
		case c == '}' || c == ']':
			if depth--; depth == 0 {
				return i + 1 - s.at
			}
		}
	}
	s.unclosedUntil = i
	return 0
}
