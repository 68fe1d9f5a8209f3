package display

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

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
