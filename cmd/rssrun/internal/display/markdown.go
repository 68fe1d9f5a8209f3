package display

import (
	"cmp"
	"regexp"
	"strings"
	"sync"
)

// A longer line is data rather than prose, and is shown as it is.
const longestProse = 8 << 10

var markup = sync.OnceValue(func() (m struct{ fence, heading, quote, item, inline *regexp.Regexp }) {
	m.fence = regexp.MustCompile("^\\s*(`{3,}|~{3,})([^`]*)$")
	m.heading = regexp.MustCompile(`^#{1,6} +`)
	m.quote = regexp.MustCompile(`^(?:> ?)+`)
	m.item = regexp.MustCompile(`^(\s*)(?:[-*+]|(\d+[.)])) `)
	// Marks count only at the edges of words, which spares 2*3*4, snake_case and __init__.
	m.inline = regexp.MustCompile("``.+?``|`[^`]+`" +
		`|\B\*\*\*[^\s*](?:.*?\S)??\*\*\*|\B\*\*[^\s*/](?:.*?\S)??\*\*` +
		`|\B\*[^\s*./](?:[^*]*[^\s*])?\*\B|\b_[^\s_](?:[^_]*[^\s_])?_\b`)
	return m
})

// A markdown styles a message line by line. Its zero value is the start of one.
type markdown struct {
	fence string // what opened the block of code that we are in
}

// render returns the spans of a line, and the state for the next.
func (m markdown) render(line string) ([]span, markdown) {
	if len(line) > longestProse {
		return []span{{plain, line}}, m
	}
	patterns := markup()
	fence := patterns.fence.FindStringSubmatch(line)
	switch {
	case m.fence == "" && fence != nil:
		return []span{{dim, line}}, markdown{fence[1]}
	case fence != nil && strings.HasPrefix(fence[1], m.fence) && strings.TrimSpace(fence[2]) == "":
		return []span{{dim, line}}, markdown{}
	case m.fence != "":
		return []span{{cyan, line}}, m
	}

	if mark := patterns.heading.FindString(line); mark != "" {
		return inline(bold+";"+underlined, line[len(mark):]), m
	}
	var spans []span
	if mark := patterns.quote.FindString(line); mark != "" {
		spans, line = append(spans, span{dim, strings.Repeat("│ ", strings.Count(mark, ">"))}), line[len(mark):]
	}
	if item := patterns.item.FindStringSubmatch(line); item != nil {
		bullet := cmp.Or(item[2], "◦")
		spans, line = append(spans, span{dim, item[1] + bullet + " "}), line[len(item[0]):]
	}
	return append(spans, inline(plain, line)...), m
}

// inline styles emphasis and code within text of the base style.
func inline(base style, text string) (spans []span) {
	with := func(more style) style { return style(strings.TrimPrefix(string(base+";"+more), ";")) }
	done := 0
	for _, at := range markup().inline.FindAllStringIndex(text, -1) {
		spans = append(spans, span{base, text[done:at[0]]})
		found := text[at[0]:at[1]]
		within := func(marks int) string { return found[marks : len(found)-marks] }
		switch {
		case strings.HasPrefix(found, "``"):
			spans = append(spans, span{with(cyan), within(2)})
		case found[0] == '`':
			spans = append(spans, span{with(cyan), within(1)})
		case strings.HasPrefix(found, "***"):
			spans = append(spans, inline(with(bold+";"+italic), within(3))...)
		case strings.HasPrefix(found, "**"):
			spans = append(spans, inline(with(bold), within(2))...)
		default:
			spans = append(spans, inline(with(italic), within(1))...)
		}
		done = at[1]
	}
	return append(spans, span{base, text[done:]})
}
