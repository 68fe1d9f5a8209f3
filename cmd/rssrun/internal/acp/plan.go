package acp

import (
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/rssrun/rssrun/internal/lazyregexp"
)

// listItem matches a Markdown list item, a task, or both. Its groups are the bullet, the box's mark and the text.
var listItem = lazyregexp.New(`^(?:([-*+]|\d+[.)])\s+)?(?:\[([ xX~>/-])\]\s+)?(\S.*)$`)

// planIn returns the tasks of a Markdown text, outside its code blocks. If the text is known to be
// a plan, other list items count too, and failing those, each of its lines.
func planIn(text string, isPlan bool) []sdk.PlanEntry {
	var tasks, items, lines []sdk.PlanEntry
	inCode := false
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if strings.HasPrefix(line, "```") || strings.HasPrefix(line, "~~~") {
			inCode = !inCode
			continue
		}
		match := listItem().FindStringSubmatch(line)
		if inCode || match == nil {
			continue
		}
		bullet, mark := match[1], match[2]
		entry := sdk.PlanEntry{Content: match[3], Priority: sdk.PlanEntryPriorityMedium, Status: statusOf(mark)}
		if lines = append(lines, entry); bullet != "" || mark != "" {
			items = append(items, entry)
		}
		if bullet != "" && mark != "" {
			tasks = append(tasks, entry)
		}
	}
	switch {
	case !isPlan:
		return tasks
	case len(items) > 0:
		return items
	}
	return lines
}

func statusOf(mark string) sdk.PlanEntryStatus {
	switch mark {
	case "", " ":
		return sdk.PlanEntryStatusPending
	case "x", "X":
		return sdk.PlanEntryStatusCompleted
	}
	return sdk.PlanEntryStatusInProgress
}
