package files

import (
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

const (
	maxDiffBytes     = 8 << 10
	maxLongDiffBytes = 256 << 10
	maxDiffLineBytes = 1000
	maxDiffEdits     = 200
	maxDiffSpan      = 256 << 10 // of the file, from the first edit on
	diffCutNote      = "[The diff is cut here; the edit changes more.]\n"
)

// unifiedDiff shows a person the edits of a file's shown text. Only those near the
// first are looked at, so its cost does not grow with their number or size.
func unifiedDiff(f *target, all iter.Seq[udiff.Edit]) string {
	edits, whole := leadingEdits(f.shown, all)
	from, to := "a/"+printable(f.path), "b/"+printable(f.path)
	if !f.exists() {
		from = "/dev/null"
	} else if f.binary() {
		from += fmt.Sprintf(" (binary, %d bytes, all replaced)", len(f.raw))
	}
	header := fmt.Sprintf("--- %s\n+++ %s\n", from, to)
	if len(edits) == 0 {
		if f.shown != "" {
			header += "[Only line endings change.]\n"
		}
		return header
	}

	start, end := withContext(f.shown, edits[0].Start, edits[len(edits)-1].End)
	for i := range edits {
		edits[i].Start -= start
		edits[i].End -= start
	}
	// The edits may begin and end inside lines; a person reads whole ones.
	before := f.shown[start:end]
	after, err := udiff.Apply(before, edits)
	if err != nil {
		return header + diffCutNote
	}
	diff, err := udiff.ToUnifiedDiff(from, to, before, udiff.Lines(before, after), udiff.DefaultContextLines)
	if err != nil {
		return header + diffCutNote
	}
	linesAbove := lineAt(f.shown, start) - 1
	for _, hunk := range diff.Hunks {
		hunk.FromLine += linesAbove
		hunk.ToLine += linesAbove
		shortenLines(hunk.Lines)
	}
	if whole {
		return cutDiff(diff.String(), maxLongDiffBytes)
	}
	return cutDiff(diff.String()+diffCutNote, maxLongDiffBytes)
}

// cutDiff ends a diff that is over a size with a whole line and a note.
func cutDiff(text string, size int) string {
	if len(text) <= size {
		return text
	}
	text = cut(text, size-len(diffCutNote))
	return text[:strings.LastIndexByte(text, '\n')+1] + diffCutNote
}

// leadingEdits returns the first few edits, and whether that is all of them in full.
func leadingEdits(text string, all iter.Seq[udiff.Edit]) (edits []udiff.Edit, whole bool) {
	room := maxDiffSpan
	for edit := range all {
		if len(edits) == maxDiffEdits || len(edits) > 0 && edit.Start > edits[0].Start+maxDiffSpan {
			return edits, false
		}
		if room -= len(edit.New); room < 0 || edit.End > edit.Start+maxDiffSpan {
			edit.End = runeStart(text, min(edit.End, edit.Start+maxDiffSpan))
			edit.New = cut(edit.New, maxDiffSpan)
			return append(edits, edit), false
		}
		edits = append(edits, edit)
	}
	return edits, true
}

// withContext widens a span of text to whole lines, and a diff's context on each side.
func withContext(text string, start, end int) (int, int) {
	for range udiff.DefaultContextLines + 1 {
		start = max(0, strings.LastIndexByte(text[:start], '\n'))
		if next := strings.IndexByte(text[end:], '\n'); next >= 0 {
			end += next + 1
		} else {
			end = len(text)
		}
	}
	if start > 0 {
		start++
	}
	return start, end
}

// shortenLines cuts very long lines down to the place where they first differ.
func shortenLines(lines []udiff.Line) {
	focus := 0
	for i, line := range lines {
		if line.Kind == udiff.Equal {
			focus = 0
		} else if line.Kind == udiff.Delete && (i == 0 || lines[i-1].Kind != udiff.Delete) {
			next := slices.IndexFunc(lines[i:], func(l udiff.Line) bool { return l.Kind != udiff.Delete })
			if next > 0 && lines[i+next].Kind == udiff.Insert {
				focus = commonPrefix(line.Content, lines[i+next].Content)
			}
		}
		if len(line.Content) > maxDiffLineBytes {
			content := strings.TrimSuffix(line.Content, "\n")
			lines[i].Content = excerpt([]byte(content), focus, maxDiffLineBytes) + line.Content[len(content):]
		}
	}
}
