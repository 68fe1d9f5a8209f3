package display

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/rssrun/rssrun/host"
)

const (
	lineWidth    = 200 // characters of a line that is only a summary
	commandLines = 8   // the start of a command that has many
	outputLines  = 4   // the end of a command's output, and its status
)

func (t *Transcript) showCall(event host.Event) {
	name := Line(event.Name, lineWidth)
	if event.Thread != mainThread {
		name += " (" + Line(cmp.Or(event.Thread, "loop"), lineWidth) + ")"
	}
	summary, plan := event.Summary, planOf(event.Name, t.arguments[event.CallID])
	if summary == "" && plan == nil {
		summary = describeArguments(t.arguments[event.CallID])
	}
	delete(t.arguments, event.CallID)
	first, more := Line(summary, lineWidth), plan
	if event.Name == "terminal" && event.Summary != "" { // where a line break or a space changes the meaning
		lines := firstLines(Text(summary), commandLines)
		first, more = clip(lines[0], lineWidth), lines[1:]
	}
	t.screen.line(span{cyan, "• " + name}, span{plain, strings.TrimRight(" "+first, " ")})
	for _, line := range more {
		if plan == nil {
			line = "| " + line
		}
		t.screen.line(span{plain, "    " + clip(line, lineWidth)})
	}
	if event.CallID != t.approved || t.approved == "" {
		t.showDiff(event.Diff)
	}
}

func (t *Transcript) showDiff(diff string) {
	inHunks := false
	for line := range strings.Lines(diff) {
		style := dim
		switch inHunks = inHunks || strings.HasPrefix(line, "@@"); {
		case inHunks && line[0] == '+':
			style = green
		case inHunks && line[0] == '-':
			style = red
		}
		t.screen.line(span{plain, "    "}, span{style, strings.TrimSuffix(line, "\n")})
	}
}

// showResult shows how a command ended, and where large output went. What a
// file tool read is for the model alone.
func (t *Transcript) showResult(event host.Event) {
	result := event.Result
	if result == nil {
		return
	}
	hint, _ := result.Data["hint"].(string)
	if ended := result.Data["exit_code"] != nil || result.Data["signal"] != nil; ended && result.OK {
		lines := strings.Split(strings.TrimSpace(result.Content), "\n")
		for _, line := range lines[max(len(lines)-outputLines, 0):] {
			if hint == "" || !strings.Contains(line, hint) {
				t.screen.Note("    %s", clip(line, lineWidth))
			}
		}
	}
	if event.Name == "http.fetch" && result.OK {
		status, _, _ := strings.Cut(result.Content, "\n")
		t.screen.Note("    %s", clip(status, lineWidth))
	}
	if hint != "" {
		t.screen.line(span{yellow, "    " + hint})
	}
	label := "full output"
	if result.Data["backup"] != nil {
		label = "old content"
	}
	for _, artifact := range result.Artifacts {
		t.screen.Note("    %s: rssrun artifact cat %s %s", label, event.RunID, strings.TrimPrefix(artifact, "artifact://"))
	}
}

// showToolError names the tool, since a refused call has no line of its own.
func (t *Transcript) showToolError(event host.Event) {
	if event.Error == nil {
		return
	}
	t.screen.line(
		span{red, "✗ " + Line(event.Name+" "+event.Error.Code, lineWidth) + ": "},
		span{plain, Line(event.Error.Message, lineWidth)})
}

const planLines = 30

// describeArguments sums up a call that has no summary, such as one to a tool of the loop's own.
func describeArguments(arguments string) string {
	var fields map[string]json.RawMessage
	if json.Unmarshal([]byte(arguments), &fields) != nil {
		return arguments
	}
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		var text string
		if json.Unmarshal(fields[name], &text) != nil {
			text = string(fields[name])
		}
		parts = append(parts, name+": "+Line(text, lineWidth/2))
	}
	return strings.Join(parts, ", ")
}

// planOf returns the lines of the checklist in a call to the tool plan.
func planOf(name, arguments string) []string {
	var plan struct{ Text string }
	if name != "plan" || json.Unmarshal([]byte(arguments), &plan) != nil || strings.TrimSpace(plan.Text) == "" {
		return nil
	}
	return firstLines(plan.Text, planLines)
}

// firstLines splits text, and puts a count in place of the lines after the most that are shown.
func firstLines(text string, most int) []string {
	lines := strings.Split(strings.TrimSpace(text), "\n")
	if more := len(lines) - most; more > 0 {
		lines = append(lines[:most], "… "+Count(more, "more line"))
	}
	return lines
}
