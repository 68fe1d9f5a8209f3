package chat

import (
	"fmt"
	"strings"

	"charm.land/bubbles/v2/key"
	"charm.land/bubbles/v2/textarea"
	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/rssrun/rssrun/cmd/rssrun/internal/display"
)

// Longer text is folded into a label, since the library lays out all that it holds at every key.
const longestPaste, tallestPaste, longestText = 800, 10, 4000

// An editor is the text being typed. The library edits it and lays it out, and the screen draws it.
type editor struct {
	area   textarea.Model
	width  int
	typed  strings.Builder   // not yet in the area, which is slow to take text key by key
	folded map[string]string // by label
}

func newEditor() *editor {
	area := textarea.New()
	area.Prompt, area.ShowLineNumbers, area.DynamicHeight, area.MaxHeight, area.MaxWidth = "", false, true, 0, 0
	area.SetStyles(textarea.Styles{})
	area.SetVirtualCursor(false)
	keys := &area.KeyMap
	for _, unused := range []*key.Binding{ // the terminal has its own selection and clipboard
		&keys.Paste, &keys.CopySelection, &keys.SelectAll, &keys.SelectLineUp, &keys.SelectLineDown,
		&keys.SelectCharacterForward, &keys.SelectCharacterBackward, &keys.SelectWordForward, &keys.SelectWordBackward,
	} {
		unused.Unbind()
	}
	area.Focus()
	return &editor{area: area, folded: map[string]string{}}
}

// press applies a key that edits or moves.
func (e *editor) press(pressed tea.Key) {
	if pressed.Text != "" {
		e.typed.WriteString(display.Text(pressed.Text))
		return
	}
	e.flush()
	e.area, _ = e.area.Update(tea.KeyPressMsg(pressed))
}

// insert puts any text at the cursor, and loses none of it.
func (e *editor) insert(text string) { e.typed.WriteString(e.fold(text)) }

func (e *editor) flush() {
	if e.typed.Len() == 0 {
		return
	}
	before, after := e.split()
	before += e.typed.String()
	if len(before)+len(after) > longestText {
		e.set(e.fold(e.unfold(before)), e.fold(e.unfold(after)))
	} else {
		e.area.InsertString(e.typed.String())
	}
	e.typed.Reset()
}

// text returns what is shown before the cursor, and after it.
func (e *editor) text() (before, after string) {
	e.flush()
	return e.split()
}

func (e *editor) split() (before, after string) {
	value := e.area.Value()
	lines := strings.SplitAfter(value, "\n")
	line := []rune(lines[e.area.Line()])
	before = strings.Join(lines[:e.area.Line()], "") + string(line[:min(e.area.Column(), len(line))])
	return before, value[len(before):]
}

func (e *editor) isEmpty() bool { return e.typed.Len() == 0 && e.area.Value() == "" }

// set replaces what is shown, with the cursor between the two parts.
func (e *editor) set(before, after string) {
	e.typed.Reset()
	e.area.SetValue(after)
	e.area.MoveToBegin()
	e.area.InsertString(before)
}

// take empties the editor, and returns what it showed.
func (e *editor) take() string {
	before, after := e.text()
	e.set("", "")
	return before + after
}

// atEdge reports whether the cursor has no row to move to, up for -1 or down for 1.
func (e *editor) atEdge(direction int) bool {
	e.flush()
	line := e.area.LineInfo()
	if direction < 0 {
		return e.area.Line() == 0 && line.RowOffset == 0
	}
	return e.area.Line() == e.area.LineCount()-1 && line.RowOffset >= line.Height-1
}

// layOut wraps the text, and says where the cursor is.
func (e *editor) layOut(width int) (rows []string, row, column int) {
	if e.flush(); width != e.width {
		e.width = width
		e.area.SetWidth(width)
	}
	for line := range strings.SplitSeq(ansi.Strip(e.area.View()), "\n") {
		rows = append(rows, strings.TrimRight(line, " "))
	}
	cursor := e.area.Cursor()
	return rows, min(max(cursor.Y, 0), len(rows)-1), cursor.X
}

// fold returns text that the library will not alter: the text itself, or a label for it.
func (e *editor) fold(text string) string {
	lines := strings.Count(strings.TrimSuffix(text, "\n"), "\n") + 1
	if len(text) <= longestPaste && lines <= tallestPaste && text == display.Text(text) && !strings.ContainsAny(text, "\t\uFFFD") {
		return text
	}
	for label, known := range e.folded {
		if known == text {
			return label
		}
	}
	start := strings.ReplaceAll(display.Line(text[:min(len(text), longestPaste)], 30), "\uFFFD", "?")
	label := fmt.Sprintf("[text %d, %s: %s]", len(e.folded)+1, display.Count(lines, "line"), start)
	e.folded[label] = text
	return label
}

func (e *editor) unfold(shown string) string {
	var pairs []string
	for label, text := range e.folded {
		pairs = append(pairs, label, text)
	}
	return strings.NewReplacer(pairs...).Replace(shown)
}

// withoutLabels returns the part of a text that the person could read as they entered it.
func (e *editor) withoutLabels(shown string) string {
	for label := range e.folded {
		shown = strings.ReplaceAll(shown, label, " ")
	}
	return shown
}
