package eval

import (
	_ "embed" // for the page
	"fmt"
	"html/template"
	"io"
	"math"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/rssrun/rssrun/cmd/rssrun/internal/display"
)

// A score adds up trials. Those that were not carried out count only in Missing.
type score struct {
	Model, Program          string
	Passed, Trials, Missing int

	turns, tokens, cost, seconds float64
}

func (s *score) add(r Result) {
	if r.Passed == nil {
		s.Missing++
		return
	}
	if s.Trials++; *r.Passed {
		s.Passed++
	}
	s.turns += float64(r.Turns)
	s.tokens += float64(r.InputTokens + r.OutputTokens)
	s.cost += r.Cost
	s.seconds += r.Seconds
}

// Passes is such as "3/4".
func (s *score) Passes() string {
	passes := "-"
	if s.Trials > 0 {
		passes = fmt.Sprintf("%d/%d", s.Passed, s.Trials)
	}
	if s.Missing > 0 {
		passes += fmt.Sprintf(" (%d not carried out)", s.Missing)
	}
	return passes
}

// A rate is the share of trials that passed, and its 95% interval, in percent.
type rate struct{ Low, Share, High float64 }

// Rate uses Wilson's interval, which holds for few trials, and when all or none pass.
func (s *score) Rate() rate {
	const z = 1.96
	n := float64(s.Trials)
	share := float64(s.Passed) / n
	middle, reach := share+z*z/(2*n), z*math.Sqrt(share*(1-share)/n+z*z/(4*n*n))
	percent := func(bound float64) float64 { return math.Abs(math.Round(100 * bound / (1 + z*z/n))) }
	return rate{percent(middle - reach), math.Round(100 * share), percent(middle + reach)}
}

// Figures are the cells that follow the passes.
func (s *score) Figures() []string {
	if s.Trials == 0 {
		return slices.Repeat([]string{"-"}, 6)
	}
	n, rate, cost := float64(s.Trials), s.Rate(), "-"
	if s.cost > 0 {
		cost = display.Money(s.cost / n)
	}
	return []string{
		fmt.Sprintf("%.0f%%", rate.Share), fmt.Sprintf("%.0f-%.0f%%", rate.Low, rate.High), fmt.Sprintf("%.1f", s.turns/n),
		humanize.Comma(int64(math.Round(s.tokens / n))), cost, time.Duration(s.seconds / n * float64(time.Second)).Round(100 * time.Millisecond).String(),
	}
}

// A taskScores has a score for each contender.
type taskScores struct {
	Name   string
	Scores []*score
}

// A Report is the results of an eval, by contender and by task.
type Report struct {
	Title   string
	Results []Result
	Totals  []*score
	Tasks   []taskScores
}

// NewReport keeps the order in which tasks and contenders first appear.
func NewReport(title string, results []Result) *Report {
	report := &Report{Title: title, Results: results}
	columns, rows := map[[2]string]int{}, map[string]int{}
	for _, r := range results {
		if _, known := columns[[2]string{r.Model, r.Program}]; !known {
			columns[[2]string{r.Model, r.Program}] = len(report.Totals)
			report.Totals = append(report.Totals, &score{Model: r.Model, Program: r.Program})
		}
	}
	for _, r := range results {
		if _, known := rows[r.Task]; !known {
			rows[r.Task] = len(report.Tasks)
			row := taskScores{Name: r.Task}
			for range report.Totals {
				row.Scores = append(row.Scores, &score{})
			}
			report.Tasks = append(report.Tasks, row)
		}
		column := columns[[2]string{r.Model, r.Program}]
		report.Totals[column].add(r)
		report.Tasks[rows[r.Task]].Scores[column].add(r)
	}
	return report
}

// Headings names each contender by what tells it from the others.
func (r *Report) Headings() (headings []string) {
	modelsDiffer := slices.ContainsFunc(r.Totals, func(s *score) bool { return s.Model != r.Totals[0].Model })
	programsDiffer := slices.ContainsFunc(r.Totals, func(s *score) bool { return s.Program != r.Totals[0].Program })
	for _, s := range r.Totals {
		switch {
		case modelsDiffer && programsDiffer:
			headings = append(headings, s.Model+" "+s.Program)
		case programsDiffer:
			headings = append(headings, s.Program)
		default:
			headings = append(headings, s.Model)
		}
	}
	return headings
}

// WriteTable writes the passes by task, and then the totals, for a terminal.
func (r *Report) WriteTable(out io.Writer) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	row := func(cells ...string) {
		for i, cell := range cells {
			cells[i] = display.Path(cell)
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	row(append([]string{"TASK"}, r.Headings()...)...)
	for _, task := range r.Tasks {
		cells := []string{task.Name}
		for _, s := range task.Scores {
			cells = append(cells, s.Passes())
		}
		row(cells...)
	}
	row()
	row("MODEL", "PROGRAM", "PASSED", "RATE", "95% RANGE", "TURNS", "TOKENS", "COST", "TIME")
	for _, s := range r.Totals {
		row(append([]string{s.Model, s.Program, s.Passes()}, s.Figures()...)...)
	}
	fmt.Fprintln(table, "\nTurns, tokens, cost and time are means for one trial.")
	return table.Flush()
}

//go:embed page.html
var page string

// WritePage writes the report as one web page, with no script and nothing to fetch.
func (r *Report) WritePage(out io.Writer) error {
	parsed, err := template.New("page").Funcs(template.FuncMap{"text": display.Text}).Parse(page)
	if err != nil {
		return err
	}
	return parsed.Execute(out, r)
}
