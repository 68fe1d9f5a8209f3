package display

import (
	"fmt"
	"strings"

	"github.com/rivo/uniseg"
)

// A footer is the last rows of a chat, which are redrawn below each line that
// is written: the unfinished line of streamed text, a running command's output, the spinner, and the entry.
type footer struct {
	size func() (columns, rows int)

	draft      []byte
	style      style // of the draft
	markdown   markdown
	live       []string
	unfinished int // how many of the last live lines may yet change
	status     string
	entry      Entry

	above  []int // the widths of the rows that were drawn above the cursor
	column int   // of the cursor
}

// OpenFooter keeps an [Entry] below all that is written, and styles streamed
// text as Markdown. The terminal must be in raw mode until [Screen.CloseFooter].
func (s *Screen) OpenFooter(size func() (columns, rows int)) {
	s.Rest()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.footer = &footer{size: size}
}

// CloseFooter erases the footer.
func (s *Screen) CloseFooter() {
	s.Rest()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.breakLine()
	erase := s.footer.erase()
	s.footer = nil
	s.write(erase)
}

// ShowEntry redraws the footer with this entry.
func (s *Screen) ShowEntry(entry Entry) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.footer != nil {
		s.footer.entry = entry
		s.send(s.aboveFooter(""))
	}
}

// Echo writes a line that was entered, without breaking one that is still streaming.
func (s *Screen) Echo(prompt, line string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.write(s.paint(span{bold, prompt + line}) + "\n")
}

// Clear empties the terminal, but for the footer.
func (s *Screen) Clear() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.send("\x1b[2J\x1b[H" + s.aboveFooter(""))
}

// streamAbove writes the lines that a piece completes, and keeps the rest as the draft.
func (s *Screen) streamAbove(piece span) {
	f := s.footer
	f.style = piece.style
	var finished strings.Builder
	for line := range strings.Lines(piece.text) {
		text, whole := strings.CutSuffix(line, "\n")
		f.draft = append(f.draft, text...)
		if whole {
			finished.WriteString(s.finishDraft())
		}
	}
	s.write(finished.String())
}

func (s *Screen) finishDraft() string {
	f := s.footer
	var spans []span
	spans, f.markdown = s.styleDraft(string(f.draft))
	f.draft = f.draft[:0]
	return s.paint(spans...) + "\n"
}

// styleDraft leaves Markdown's marks alone where no style could take their place.
func (s *Screen) styleDraft(text string) ([]span, markdown) {
	f := s.footer
	if f.style != plain || !s.styled {
		return []span{{f.style, text}}, f.markdown
	}
	return f.markdown.render(text)
}

// aboveFooter returns what puts whole lines where the footer is, and the footer below them.
func (s *Screen) aboveFooter(lines string) string {
	f := s.footer
	columns, height := f.size()
	out := f.erase() + strings.ReplaceAll(lines, "\n", "\r\n")

	var rows []row
	if len(f.draft) > 0 {
		tail := strings.ToValidUTF8(string(f.draft[max(len(f.draft)-longestProse, 0):]), "")
		spans, _ := s.styleDraft(tail)
		rows = wrap(columns, spans...)
	}
	for _, line := range f.live {
		rows = append(rows, oneRow(columns, span{dim, "    " + clip(line, columns)}))
	}
	if f.status != "" {
		rows = append(rows, oneRow(columns, span{dim, f.status}))
	}
	entry, cursor := f.entry.layOut(columns)
	rows, cursor = append(rows, entry...), len(rows)+cursor
	f.column = min(len(f.entry.Prompt)+f.entry.Column, columns-1)

	// What scrolls off the top could never be erased.
	first := min(max(len(rows)-height, 0), cursor)
	rows, cursor = rows[first:min(first+height, len(rows))], cursor-first
	painted := make([]string, len(rows))
	f.above = f.above[:0]
	for i, row := range rows {
		painted[i] = s.paint(row.spans...)
		if i < cursor {
			f.above = append(f.above, row.width)
		}
	}
	return out + wrapOff + strings.Join(painted, "\r\n") + wrapOn + "\r" + move(len(rows)-1-cursor, 'A') + move(f.column, 'C')
}

// erase counts rows at today's width, since a terminal that is narrowed wraps what it shows.
func (f *footer) erase() string {
	columns, _ := f.size()
	up := f.column / columns
	for _, cells := range f.above {
		up += max((cells+columns-1)/columns, 1)
	}
	// From its second column: at the top left, tmux would save the erased rows as history.
	return "\r" + move(up, 'A') + "\x1b[K\x1b[C\x1b[J\r"
}

func move(cells int, direction rune) string {
	if cells == 0 {
		return ""
	}
	return fmt.Sprintf("\x1b[%d%c", cells, direction)
}

// A row is what fits across a terminal.
type row struct {
	spans []span
	width int
}

func wrap(columns int, spans ...span) []row {
	var rows []row
	var current row
	for _, piece := range spans {
		text, start := strings.NewReplacer("\t", "    ", "\n", "␊").Replace(Text(piece.text)), 0
		for clusters := uniseg.NewGraphemes(text); clusters.Next(); {
			i, _ := clusters.Positions()
			cells := clusters.Width()
			if current.width+cells > columns && current.width > 0 {
				current.spans = append(current.spans, span{piece.style, text[start:i]})
				rows, current, start = append(rows, current), row{}, i
			}
			current.width += cells
		}
		current.spans = append(current.spans, span{piece.style, text[start:]})
	}
	return append(rows, current)
}
