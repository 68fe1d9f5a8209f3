package display

import (
	"strings"

	"github.com/charmbracelet/x/ansi"
)

const menuRows = 8

// An Entry is the text that a person is typing, with what stands round it.
type Entry struct {
	Question string // above the text
	Prompt   string // before its first row
	// Rows are the text, already wrapped. Row and Column are the cursor's place in them, in cells.
	Rows        []string
	Row, Column int
	// Choices are a menu below the text, which scrolls to keep the selected one in view.
	Choices  []Choice
	Selected int
	Status   string // below all
}

// A Choice is a row of a menu.
type Choice struct{ Label, Detail string }

// layOut returns the entry's rows, and which of them has the cursor.
func (e Entry) layOut(columns int) (rows []row, cursor int) {
	if e.Question != "" {
		rows = wrap(columns, span{yellow, e.Question})
	}
	cursor = len(rows) + e.Row
	margin := span{bold, e.Prompt}
	for _, text := range e.Rows {
		rows = append(rows, oneRow(columns, margin, span{plain, text}))
		margin = span{plain, strings.Repeat(" ", len(e.Prompt))}
	}
	if len(e.Rows) == 0 {
		rows = append(rows, row{})
	}
	rows = append(rows, e.layOutMenu(columns)...)
	if e.Status != "" {
		rows = append(rows, oneRow(columns, span{dim, "  " + e.Status}))
	}
	return rows, cursor
}

func (e Entry) layOutMenu(columns int) (rows []row) {
	first := max(min(e.Selected-menuRows/2, len(e.Choices)-menuRows), 0)
	shown := e.Choices[first:min(first+menuRows, len(e.Choices))]
	var labelWidth, detailWidth int
	for _, choice := range shown {
		labelWidth, detailWidth = max(labelWidth, ansi.StringWidth(Text(choice.Label))), max(detailWidth, ansi.StringWidth(Text(choice.Detail)))
	}
	labelWidth = min(labelWidth, max(columns-detailWidth-5, columns/2))
	for i, choice := range shown {
		text := ansi.Truncate(Text(choice.Label), labelWidth, "…")
		label := span{plain, "  " + text}
		if first+i == e.Selected {
			label = span{cyan, "❯ " + text}
		}
		gap := strings.Repeat(" ", max(labelWidth-ansi.StringWidth(text), 0)+2)
		rows = append(rows, oneRow(columns, label, span{dim, strings.TrimRight(gap+choice.Detail, " ")}))
	}
	return rows
}

// oneRow cuts off what does not fit.
func oneRow(columns int, spans ...span) row { return wrap(columns, spans...)[0] }
