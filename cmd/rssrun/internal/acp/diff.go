package acp

import (
	"fmt"
	"strconv"
	"strings"
)

// An edit is a unified diff of one file, taken apart. The journal has no whole
// files, so the protocol's old and new texts are those of each hunk.
type edit struct {
	path    string
	created bool
	hunks   []hunk
	notes   []string // such as that the diff is cut short
}

type hunk struct {
	line          int // of the first change, in the new file, from 1
	before, after string
}

func parseDiff(diff string) (e edit) {
	header, body, hasHunks := strings.Cut(diff, "\n@@ ")
	for line := range strings.Lines(header) {
		line = strings.TrimSuffix(line, "\n")
		if path, ok := strings.CutPrefix(line, "+++ b/"); ok {
			e.path = path
			if unquoted, err := strconv.Unquote(path); err == nil && strings.Contains(path, `\`) {
				e.path = unquoted
			}
		} else if line == "--- /dev/null" {
			e.created = true
		} else if !strings.HasPrefix(line, "--- ") || strings.HasSuffix(line, "all replaced)") {
			e.notes = append(e.notes, strings.TrimPrefix(line, "--- a/"))
		}
	}
	if hasHunks {
		for text := range strings.SplitAfterSeq(body, "\n@@ ") {
			e.addHunk(strings.TrimSuffix(text, "@@ "))
		}
	}
	return e
}

// addHunk takes a hunk from just after its opening "@@ ".
func (e *edit) addHunk(text string) {
	ranges, body, _ := strings.Cut(text, "\n")
	_, newRange, _ := strings.Cut(ranges, "+")
	var start int
	_, _ = fmt.Sscanf(newRange, "%d", &start) // without it, the location is the top of the file
	var before, after strings.Builder
	changed := false
	for rest := body; rest != ""; {
		var line string
		if line, rest, _ = strings.Cut(rest, "\n"); line == "" {
			continue
		}
		if strings.HasPrefix(rest, `\`) { // no newline at end of file
			_, rest, _ = strings.Cut(rest, "\n")
		} else {
			line += "\n"
		}
		switch line[0] {
		case ' ':
			before.WriteString(line[1:])
			after.WriteString(line[1:])
			if !changed {
				start++
			}
		case '-':
			before.WriteString(line[1:])
			changed = true
		case '+':
			after.WriteString(line[1:])
			changed = true
		default:
			e.notes = append(e.notes, strings.TrimSpace(line))
		}
	}
	e.hunks = append(e.hunks, hunk{max(start, 1), before.String(), after.String()})
}
