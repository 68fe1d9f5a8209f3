package main

import (
	"fmt"
	"html"
	"regexp"
	"slices"
	"strings"
)

const (
	columns   = 100
	cellWidth = 8.4 // of a 14-pixel monospace font
	rowHeight = 18
	margin    = 18
)

// colours gives the colour for each graphic rendition that the demo uses. Any other is plain.
var colours = map[string]string{"1": "#ffffff", "2": "#919ba6", "31": "#ff7b72", "32": "#56d364", "36": "#56d4dd"}

// token matches a control sequence, with its parameters and its final letter, or else one character.
var token = regexp.MustCompile(`(?s)\x1b\[([0-9;?]*)([A-Za-z])|.`)

type cell struct{ text, colour string }

// screen returns the rows that output leaves on a terminal. It knows only what the demo sends:
// colours, tabs, and a carriage return that starts the spinner's row again.
func screen(output string) [][]cell {
	rows, colour := [][]cell{nil}, ""
	put := func(text string) {
		if last := rows[len(rows)-1]; len(last) == columns {
			cut := breakAt(last)
			rows = append(rows[:len(rows)-1], last[:cut], last[cut:])
		}
		rows[len(rows)-1] = append(rows[len(rows)-1], cell{text, colour})
	}
	for _, match := range token.FindAllStringSubmatch(strings.ReplaceAll(strings.TrimSpace(output), "\r\n", "\n"), -1) {
		switch text, parameters, command := match[0], match[1], match[2]; {
		case command == "m":
			colour = colours[parameters]
		case command != "":
		case text == "\n":
			rows = append(rows, nil)
		case text == "\r":
			rows[len(rows)-1] = nil
		case text == "\t":
			for range 8 - len(rows[len(rows)-1])%8 {
				put(" ")
			}
		default:
			put(text)
		}
	}
	return rows
}

// breakAt returns where to wrap a full row: after its last space, if it has one.
func breakAt(row []cell) int {
	for i, c := range slices.Backward(row) {
		if c.text == " " {
			return i + 1
		}
	}
	return len(row)
}

// draw returns the rows as an SVG.
func draw(rows [][]cell) string {
	var svg strings.Builder
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" width="%[1]g" height="%[2]d" viewBox="0 0 %[1]g %[2]d" fill="#e6edf3"`+
		` font-family="ui-monospace, Menlo, 'DejaVu Sans Mono', Consolas, monospace" font-size="14">`+"\n"+
		`<rect width="100%%" height="100%%" rx="8" fill="#161b22"/>`+"\n", columns*cellWidth+2*margin, len(rows)*rowHeight+2*margin)
	for number, row := range rows {
		fmt.Fprintf(&svg, `<text x="%d" y="%d" xml:space="preserve">`, margin, margin+number*rowHeight+14)
		for len(row) > 0 {
			colour, text := row[0].colour, ""
			for ; len(row) > 0 && row[0].colour == colour; row = row[1:] {
				text += html.EscapeString(row[0].text)
			}
			if colour != "" {
				text = fmt.Sprintf(`<tspan fill="%s">%s</tspan>`, colour, text)
			}
			svg.WriteString(text)
		}
		svg.WriteString("</text>\n")
	}
	return svg.String() + "</svg>\n"
}
