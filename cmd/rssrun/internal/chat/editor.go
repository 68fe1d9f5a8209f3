package chat

import (
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/term"

	"github.com/rssrun/rssrun/cmd/rssrun/internal/display"
)

const (
	// lineBreak stands for a newline in the line being edited.
	lineBreak = "␊"
	// probe is a key that does nothing but call the editor's callback.
	probe = "\x00"
	// Longer text is folded into a label, well before the library would drop keys at 4,096.
	longestPaste, longestLine = 800, 3000
)

// An editor is the line being typed. The library edits it, but does not draw
// it: its drawing takes each character for one column, and leaves no room for streamed text.
type editor struct {
	terminal *term.Terminal
	keys     strings.Reader
	line     string
	cursor   int               // in bytes
	folded   map[string]string // by label
}

func newEditor(past *History) *editor {
	e := &editor{folded: map[string]string{}}
	e.terminal = term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{&e.keys, io.Discard}, "")
	e.terminal.History = recall{e, past}
	e.terminal.AutoCompleteCallback = func(line string, cursor int, _ rune) (string, int, bool) {
		if utf8.RuneCountInString(line) <= longestLine {
			e.line, e.cursor = line, cursor
			return "", 0, false
		}
		before, after := e.fold(e.unfold(line[:cursor])), e.fold(e.unfold(line[cursor:]))
		e.line, e.cursor = before+after, len(before)
		return e.line, e.cursor, true
	}
	return e
}

// press applies keys that do not end the line.
func (e *editor) press(keys string) {
	e.keys.Reset(keys + probe)
	_, _ = e.terminal.ReadLine() // it returns when the keys run out, and keeps the line
}

// insert puts any text at the cursor, and loses none of it.
func (e *editor) insert(text string) { e.press(e.fold(text)) }

// take empties the line, and returns it as it was shown and as it is meant.
func (e *editor) take() (shown, text string) {
	shown = e.line
	e.keys.Reset(enter)
	_, _ = e.terminal.ReadLine()
	e.line, e.cursor = "", 0
	return shown, e.unfold(shown)
}

// fold returns text that can be edited on one line: the text itself, or a label for it.
func (e *editor) fold(text string) string {
	if len(text) <= longestPaste && text == display.Text(text) && !strings.ContainsAny(text, "\t\uFFFD"+lineBreak) {
		return strings.ReplaceAll(text, "\n", lineBreak)
	}
	for label, known := range e.folded {
		if known == text {
			return label
		}
	}
	start := strings.ReplaceAll(display.Line(text, 30), "\uFFFD", "?")
	label := fmt.Sprintf("[text %d, %s: %s]", len(e.folded)+1, display.Count(strings.Count(strings.TrimSuffix(text, "\n"), "\n")+1, "line"), start)
	e.folded[label] = text
	return label
}

func (e *editor) unfold(line string) string {
	pairs := []string{lineBreak, "\n"}
	for label, text := range e.folded {
		pairs = append(pairs, label, text)
	}
	return strings.NewReplacer(pairs...).Replace(line)
}

// recall offers a history to the arrow keys.
type recall struct {
	editor *editor
	past   *History
}

// Add does nothing, since the library has only the folded line.
func (recall) Add(string) {}

func (r recall) Len() int { return len(r.past.entries) }

func (r recall) At(back int) string { return r.editor.fold(r.past.entries[r.Len()-1-back]) }
