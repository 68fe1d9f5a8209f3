package display

import (
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/rssrun/rssrun/host"
)

// Close writes the closing line, given the event that ended or suspended the run.
func (t *Transcript) Close(outcome host.Event) {
	for _, input := range outcome.Unread {
		t.screen.Warn("the loop ended without reading this input: " + Line(input, lineWidth))
	}
	for _, signal := range outcome.UnreadSignals {
		t.screen.Warn("the loop ended without reading this signal: " + Line(signal.Name+" "+string(signal.Value), lineWidth))
	}
	status := span{green, strings.TrimPrefix(string(outcome.Type), "run.")}
	if failure := outcome.Error; failure != nil {
		if status.style = red; failure.IsWait() {
			status.style = yellow
		}
		if outcome.Type != host.RunCancelled {
			t.screen.line(span{status.style, Line(failure.Code, lineWidth) + ": "}, span{plain, strings.TrimSpace(failure.Message)})
		}
	}
	facts := []string{"", Totals(outcome)}
	if !t.started.IsZero() {
		facts = append(facts, roundTime(outcome.Time.Sub(t.started)).String())
	}
	if changed := Changed(outcome.FilesChanged, outcome.GitChanged); changed != "" && outcome.Draft != "" {
		facts = append(facts, changed+" changed in the draft (rssrun diff "+outcome.RunID+", rssrun apply "+outcome.RunID+")")
	} else if changed != "" && t.mode == Chat {
		facts = append(facts, changed+" changed (/diff, /undo)")
	} else if changed != "" {
		facts = append(facts, changed+" changed (rssrun diff "+outcome.RunID+")")
	}
	facts = append(facts, "run "+outcome.RunID)
	t.screen.line(status, span{dim, strings.Join(facts, " · ")})
}

// Recap writes the end of an earlier run's answer, for someone who comes back to it.
func (s *Screen) Recap(outcome host.Event) {
	const recapLines = 6
	answer := strings.TrimSpace(Answer(outcome))
	if answer == "" {
		return
	}
	lines := strings.Split(answer, "\n")
	if over := len(lines) - recapLines; over > 0 {
		lines = append([]string{"…"}, lines[over:]...)
	}
	for _, line := range lines {
		s.Note("  │ %s", clip(line, lineWidth))
	}
}

// Window says how full the model's window is, or how much it holds if its size is not known.
func Window(usage host.ContextUsage) string {
	if usage.Window <= 0 {
		return humanize.Comma(int64(usage.Tokens)) + " tokens in the window"
	}
	return fmt.Sprintf("window %.0f%% full", math.Ceil(100*float64(usage.Tokens)/float64(usage.Window)))
}

// Changed names what a run or an undo changed, or is empty.
func Changed(files int, git bool) string {
	var things []string
	if files > 0 {
		things = append(things, Count(files, "file"))
	}
	if git {
		things = append(things, "git's state")
	}
	return strings.Join(things, " and ")
}

// Totals says what a run used: turns, tool calls, tokens, and money where there is a price.
func Totals(outcome host.Event) string {
	facts := []string{Count(outcome.Turns, "turn"), Count(outcome.ToolCalls, "tool call")}
	if outcome.AgentTurns > 0 {
		facts = append(facts, Count(outcome.AgentTurns, "agent turn"))
	}
	if usage := outcome.Usage; usage != nil {
		tokens := fmt.Sprintf("%s tokens in, %s out", humanize.Comma(int64(usage.InputTokens)), humanize.Comma(int64(usage.OutputTokens)))
		if usage.Estimated {
			tokens = "~" + tokens
		}
		facts = append(facts, tokens)
		if usage.Cost > 0 {
			facts = append(facts, "cost "+Money(usage.Cost))
		}
	}
	return strings.Join(facts, " · ")
}

// Money has four decimals, or as many as keep a small cost from reading as none.
func Money(cost float64) string {
	return fmt.Sprintf("%.*f", max(4, int(math.Ceil(-math.Log10(cost*2)))), cost)
}

// Answer returns what a run came to: its structured value if it has one, or its text.
func Answer(outcome host.Event) string {
	if value := string(outcome.Value); value != "" && value != "null" {
		return value
	}
	return outcome.Text
}

// Count returns a number and its noun, as in "2 turns".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return humanize.Comma(int64(n)) + " " + noun
}

func roundTime(d time.Duration) time.Duration {
	switch {
	case d < time.Second:
		return d.Round(time.Millisecond)
	case d < time.Minute:
		return d.Round(100 * time.Millisecond)
	default:
		return d.Round(time.Second)
	}
}
