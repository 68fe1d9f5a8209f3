package files

import (
	"fmt"
	"iter"
	"strings"

	"github.com/rssrun/rssrun/tool"
)

// noMatch shows the lines most like old. It never acts on them: a guess could edit the wrong place.
func (t *toolset) noMatch(f *target, old string) error {
	const mostLines, lineBytes = 40, 300
	message := "old_string does not occur in " + printable(f.path)
	if f.lossy() && !isASCII(old) {
		message += ", which is not valid UTF-8: match only text that read_file shows"
	}
	first, near := nearestLines(f.shown, old)
	switch {
	case near == "" || t.asks(f.location):
		return tool.Errorf(tool.NoMatch, "%s. Read the file, and copy the text exactly", message)
	case strings.Contains(withoutSpace(near), withoutSpace(old)):
		message += ". These lines differ from it only in whitespace (tabs, spaces or line breaks):"
	case strings.Contains(appearance(near), appearance(old)):
		message += ". These lines differ from it only in characters that look the same (Unicode forms, quotes or dashes):"
	default:
		message += ". The nearest lines are:"
	}
	lines := strings.SplitN(strings.TrimSuffix(near, "\n"), "\n", mostLines+1)
	for i, line := range lines[:min(len(lines), mostLines)] {
		focus := strings.Index(line, cut(strings.TrimSpace(old), 8))
		message += fmt.Sprintf("\n%d\t%s", first+i, excerpt([]byte(line), focus, lineBytes))
	}
	return tool.Errorf(tool.NoMatch, "%s", message)
}

// nearestLines returns the run of lines, as many as old has, that shares most
// trigrams with it, and the number of its first line. It takes one pass.
func nearestLines(text, old string) (first int, lines string) {
	wanted, total := make([]bool, trigramSlots), 0
	for line := range strings.Lines(old) {
		for slot := range trigrams(line) {
			wanted[slot] = true
			total++
		}
	}
	type entry struct{ start, score int }
	window := make([]entry, lineAt(old, len(old)-1))
	best, sum, count, end := total*scoreScale/4, 0, 0, 0 // anything less alike is no help
	for line := range strings.Lines(text) {
		oldest := &window[count%len(window)]
		score := likeness(line, wanted)
		sum += score - oldest.score
		*oldest = entry{end, score}
		count, end = count+1, end+len(line)
		if sum > best {
			best, first, lines = sum, max(1, count-len(window)+1), text[window[count%len(window)].start:end]
		}
	}
	return first, lines
}

const (
	trigramBits  = 18
	trigramSlots = 1 << trigramBits
	scoreScale   = 16
)

// likeness counts a line's wanted trigrams, for less when they are few among others.
func likeness(line string, wanted []bool) int {
	hits, total := 0, 0
	for slot := range trigrams(line) {
		total++
		if wanted[slot] {
			hits++
		}
	}
	return scoreScale * hits * (total + 3*hits) / max(4*total, 1)
}

// trigrams yields a hash of each three bytes in a row, blind to whitespace.
func trigrams(line string) iter.Seq[uint32] {
	return func(yield func(uint32) bool) {
		var recent uint32
		for i := range len(line) {
			if line[i] <= ' ' {
				continue
			}
			recent = recent<<8&0xffffff | uint32(line[i])
			if !yield(recent * 2654435761 >> (32 - trigramBits)) {
				return
			}
		}
	}
}

func withoutSpace(text string) string {
	return strings.Map(func(r rune) rune {
		if r <= ' ' {
			return -1
		}
		return r
	}, text)
}
