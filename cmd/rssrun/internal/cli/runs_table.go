package cli

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/term"
	"golang.org/x/text/width"

	"github.com/rssrun/rssrun/cmd/rssrun/internal/conversation"
	"github.com/rssrun/rssrun/cmd/rssrun/internal/display"
	"github.com/rssrun/rssrun/internal/realpath"
)

// A runRow is what `runs` prints of a conversation, or of one run. Its text is safe for a terminal.
type runRow struct {
	id, state, workspace, model, cost, waitsFor, waitDetail, title string
	created, updated                                               time.Time
	runs                                                           int
	draft                                                          bool
}

func runRows(list []*conversation.Summary, eachRun bool) (rows []runRow) {
	line := func(text string) string { return display.Line(text, math.MaxInt) }
	for _, s := range list {
		title, cost, runs := s.Topic, s.TotalCost, s.Runs
		if eachRun {
			title, cost, runs = s.Title, s.Cost, 1
		}
		what, detail := s.WaitsFor()
		rows = append(rows, runRow{
			id: s.ID, state: s.State(), workspace: line(s.Workspace), model: line(s.Model), cost: briefCost(cost), title: line(title),
			waitsFor: what, waitDetail: line(detail), created: s.Created, updated: s.Updated, runs: runs, draft: s.Draft != "",
		})
	}
	return rows
}

// briefCost is empty where the model has no price. It names no currency, since a profile's prices can be in any.
func briefCost(cost float64) string {
	switch {
	case cost <= 0:
		return ""
	case cost < 0.0001:
		return "<0.0001"
	case cost < 1:
		return fmt.Sprintf("%.4f", cost)
	default:
		return fmt.Sprintf("%.2f", cost)
	}
}

// writeRunsTable is for a pipe: a line for each row, with nothing cut.
func writeRunsTable(rows []runRow) error {
	lines := table{{"RUN", "STATUS", "STARTED", "RUNS", "COST", "WAITS", "MODEL", "WORKSPACE", "PROMPT"}}
	for _, r := range rows {
		lines.add(r.id, r.state, r.created.Local().Format("2006-01-02 15:04"), strconv.Itoa(r.runs),
			cmp.Or(r.cost, "-"), cmp.Or(r.waitsFor, "-"), cmp.Or(r.model, "-"), cmp.Or(r.workspace, "-"), r.title)
	}
	return lines.print()
}

func terminalWidth(out *os.File) int {
	columns, _, _ := term.GetSize(int(out.Fd()))
	return cmp.Or(max(columns, 0), 80)
}

// fitRuns is for a terminal, where one line cannot hold it all: details go below the prompt.
func fitRuns(rows []runRow, columns int, now time.Time) string {
	const indent, separator = "    ", " · "
	var out strings.Builder
	write := func(line string) { out.WriteString(fit(strings.TrimRight(line, " "), columns) + "\n") }
	heading := func(id, state, age, title string) { write(fmt.Sprintf("%-16s  %-9s  %4s  %s", id, state, age, title)) }
	heading("RUN", "STATUS", "IDLE", "PROMPT")
	home, _ := os.UserHomeDir()
	home = realpath.Of(cmp.Or(home, string(filepath.Separator)))
	for _, r := range rows {
		heading(r.id, r.state, briefAge(now.Sub(r.updated)), r.title)
		var facts []string
		if r.draft {
			facts = append(facts, "draft")
		}
		if r.cost != "" {
			facts = append(facts, "cost "+r.cost)
		}
		if r.runs > 1 {
			facts = append(facts, display.Count(r.runs, "run"))
		}
		workspace := r.workspace
		if rest, ok := strings.CutPrefix(workspace, home+string(filepath.Separator)); ok {
			workspace = filepath.Join("~", rest)
		}
		room := columns - cells(indent+separator+separator+strings.Join(facts, separator))
		model := fitEnd(r.model, max(room/2, room-cells(workspace)))
		facts = slices.Insert(facts, 0, fitEnd(workspace, room-cells(model)), model)
		facts = slices.DeleteFunc(facts, func(fact string) bool { return fact == "" })
		if len(facts) > 0 {
			write(indent + strings.Join(facts, separator))
		}
		if r.waitsFor != "" {
			write(indent + strings.TrimSuffix("waits for "+r.waitsFor+": "+r.waitDetail, ": "))
		}
	}
	return out.String()
}

func briefAge(age time.Duration) string {
	const day = 24 * time.Hour
	switch {
	case age < time.Minute:
		return "now"
	case age < time.Hour:
		return fmt.Sprintf("%dm", age/time.Minute)
	case age < 2*day:
		return fmt.Sprintf("%dh", age/time.Hour)
	default:
		return fmt.Sprintf("%dd", age/day)
	}
}

// cells counts the columns that text takes at most.
func cells(text string) (count int) {
	for _, r := range text {
		if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
			count++
		}
		count++
	}
	return count
}

// fit cuts the end off text that takes more than so many columns.
func fit(text string, columns int) string {
	if cells(text) <= columns {
		return text
	}
	for i, r := range text {
		if columns -= cells(string(r)); columns < 1 {
			return text[:i] + "…"
		}
	}
	return text
}

// fitEnd is fit for a path or a model, whose end tells the most.
func fitEnd(text string, columns int) string {
	excess := cells(text) - columns
	if excess <= 0 || text == "" {
		return text
	}
	for i, r := range text {
		if excess < 0 {
			return "…" + text[i:]
		}
		excess -= cells(string(r))
	}
	return "…"
}
