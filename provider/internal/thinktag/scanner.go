package thinktag

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/rssrun/rssrun/provider"
)

type tag struct{ opening, closing string }

// tags are what models put round their thinking. Only the first is also looked
// for without its opening.
var tags = []tag{
	{"<think>", "</think>"},
	{"<thinking>", "</thinking>"},
	{"<thought>", "</thought>"},
	{"<reasoning>", "</reasoning>"},
	{"<seed:think>", "</seed:think>"},
	{"<mm:think>", "</mm:think>"},
	{"[THINK]", "[/THINK]"},
	{"◁think▷", "◁/think▷"},
	{"<|begin_of_thought|>", "<|end_of_thought|>"},
	{"<|START_THINKING|>", "<|END_THINKING|>"},
	{"<|channel>thought", "<channel|>"},
}

const (
	space = " \t\r\n"
	// maxGap bounds the space before a tag, and so what is held back and scanned again.
	maxGap = 256
)

type phase int

const (
	undecided phase = iota // at the start, or after a block of thinking
	thinking
	answering
)

// A scanner sorts text that arrives in pieces into thinking and answer. It
// holds back only what may turn out to be part of a tag.
type scanner struct {
	emit      func(provider.Delta)
	preopened bool // the text is expected to begin inside a block
	separated bool // the server has sent reasoning in a field of its own

	phase          phase
	held           string
	tag            tag  // of the newest block
	opened         bool // the model wrote an opening tag
	closed         bool // a block has ended
	closedUnopened bool
	backtick       bool // the thinking so far ends in one
	complete       bool // no more text will come
}

// split sorts a whole text. The answer is always an end of it.
func (s *scanner) split(text string, cut bool) (thought, answer string) {
	var thoughts strings.Builder
	s.emit = func(delta provider.Delta) {
		if delta.Reasoning {
			thoughts.WriteString(delta.Text)
		} else {
			answer = delta.Text
		}
	}
	s.complete = true
	s.add(text)
	switch {
	case s.phase == answering:
		return thoughts.String(), answer
	case s.phase == undecided && s.closed && (cut || strings.Trim(s.held, space) == ""):
		return thoughts.String(), ""
	case s.phase == undecided && s.closed:
		return thoughts.String(), trimGap(s.held)
	case s.phase == undecided:
		return "", text
	// A block that a finished answer never closes may be none: "<think> is a tag".
	case !cut && !s.closed && (!s.opened || strings.HasPrefix(thoughts.String()+s.held, " ")):
		return "", text
	}
	return thoughts.String() + s.held, ""
}

// finish emits what is still held back, now that the answer is known.
func (s *scanner) finish(answer string) {
	s.complete = true
	if s.add(""); s.phase == thinking {
		s.release(len(s.held), true)
	}
	if s.phase != answering && answer != "" {
		s.emit(provider.Delta{Text: answer})
	}
}

func (s *scanner) add(text string) {
	s.held += text
	for more := true; more; {
		switch s.phase {
		case undecided:
			more = s.decide()
		case thinking:
			more = s.think()
		case answering:
			s.release(len(s.held), false)
			more = false
		}
	}
}

// decide finds out what the held text begins, and reports whether it could.
func (s *scanner) decide() bool {
	rest := strings.TrimLeft(s.held, space)
	if len(s.held)-len(rest) <= maxGap {
		for _, t := range tags {
			if inside, ok := strings.CutPrefix(rest, t.opening); ok {
				s.phase, s.tag, s.opened, s.held = thinking, t, true, inside
				return true
			}
			if strings.HasPrefix(t.opening, rest) {
				return false
			}
		}
	}
	if !s.closed && !s.complete && len(s.held) <= maxGap && strings.HasPrefix(tags[0].closing, strings.TrimRight(rest, space)) {
		return false
	}
	switch {
	case s.closed:
		s.phase, s.held = answering, trimGap(s.held)
	case s.preopened && !s.separated:
		s.phase, s.tag = thinking, tags[0]
	default:
		s.phase = answering
		// A server that separates reasoning may still let the closing tag through.
		if at := unopenedClose(s.held); at >= 0 && (!s.separated || strings.HasPrefix(rest, tags[0].closing)) {
			s.tag = tags[0]
			s.close(at)
		}
	}
	return true
}

// think emits thinking, and reports whether it reached the block's end.
func (s *scanner) think() bool {
	for {
		at := strings.Index(s.held, s.tag.closing)
		if at < 0 {
			safe := max(len(s.held)-len(s.tag.closing), 0)
			for safe < len(s.held) && !strings.HasPrefix(s.tag.closing, s.held[safe:]) {
				safe++
			}
			s.release(safe, true)
			return false
		}
		s.release(at, true)
		after := s.held[len(s.tag.closing):]
		if s.backtick && after == "" && !s.complete {
			return false
		}
		if !s.backtick || !strings.HasPrefix(after, "`") {
			s.close(0)
			return true
		}
		s.release(len(s.tag.closing), true) // the model is quoting the tag
	}
}

// close ends a block whose closing tag is at this place in the held text.
func (s *scanner) close(at int) {
	s.release(at, true)
	s.phase, s.held = undecided, s.held[len(s.tag.closing):]
	s.closed, s.closedUnopened = true, s.closedUnopened || !s.opened && !s.separated
}

func (s *scanner) release(count int, reasoning bool) {
	if count == 0 {
		return
	}
	text := s.held[:count]
	s.held, s.backtick = s.held[count:], strings.HasSuffix(text, "`")
	s.emit(provider.Delta{Text: text, Reasoning: reasoning})
}

// trimGap removes the space between thinking and answer, but not the answer's indentation.
func trimGap(text string) string {
	rest := strings.TrimLeft(text, space)
	if at := strings.LastIndexByte(text[:len(text)-len(rest)], '\n'); at >= 0 {
		return text[at+1:]
	}
	return rest
}

// unopenedClose finds a </think> that ends thinking which the chat template
// opened, or returns -1. One in code, in JSON or in the middle of a sentence
// is only being mentioned.
func unopenedClose(text string) int {
	before, after, found := strings.Cut(text, tags[0].closing)
	if !found || strings.Contains(before, tags[0].opening) {
		return -1
	}
	line := strings.TrimRight(before[strings.LastIndexByte(before, '\n')+1:], " \t")
	inCode := strings.Count(before, "```")%2 == 1 || strings.Count(strings.ReplaceAll(line, "```", ""), "`")%2 == 1
	inJSON := line != "" && strings.IndexAny(strings.TrimLeft(before, space), "{[") == 0

	previous, _ := utf8.DecodeLastRuneInString(before)
	last, _ := utf8.DecodeLastRuneInString(line)
	endsThought := line == "" || strings.ContainsRune(".!?。！？", last) || unicode.IsLetter(previous) || unicode.IsDigit(previous)

	next, _ := utf8.DecodeRuneInString(strings.TrimLeft(after, " "))
	goesOn := strings.ContainsRune(",.;:)'", next) || strings.HasPrefix(after, " ") && unicode.IsLower(next)
	lead := strings.TrimRight(before, space)
	shown := strings.Trim(after, space) == "" && (lead == "" || strings.HasSuffix(lead, ":"))
	if inCode || inJSON || !endsThought || goesOn || shown {
		return -1
	}
	return len(before)
}
