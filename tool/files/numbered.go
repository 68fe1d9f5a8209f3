package files

import (
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/rssrun/rssrun/tool"
)

// Models send back what read_file shows, line numbers and all. A real file may
// number its lines too, so text is refused only on evidence of where it came from.

const numbersAreNotText = "read_file's line numbers, which are not part of the file. Leave out the number and the tab that start each line"

// A numberedLine starts as read_file's do.
type numberedLine struct {
	number int
	rest   string
}

// parseNumbered gives the number zero to a line that has none.
func parseNumbered(line string) numberedLine {
	digits, rest, found := strings.Cut(strings.TrimLeft(line, " "), "\t")
	if found && digits != "" && '1' <= digits[0] && digits[0] <= '9' {
		if number, err := strconv.Atoi(digits); err == nil {
			return numberedLine{number, strings.TrimSuffix(rest, "\n")}
		}
	}
	return numberedLine{}
}

func leadingNumber(line string) int { return parseNumbered(line).number }

func hasNumbers(text string) bool {
	for line := range strings.Lines(text) {
		if leadingNumber(line) > 0 {
			return true
		}
	}
	return false
}

func withoutNumbers(text string) string {
	var out strings.Builder
	for line := range strings.Lines(text) {
		if leadingNumber(line) > 0 {
			_, line, _ = strings.Cut(line, "\t")
		}
		out.WriteString(line)
	}
	return out.String()
}

// A proposal is text from a model that is to replace some of a file's, or all.
type proposal struct {
	argument       string // its name in the call
	text, replaced string
	line           int // where it starts in the file
}

// checkCopied refuses text that holds what read_file adds to a file's own.
func (t *toolset) checkCopied(f *target, p proposal) error {
	if t.copiesNumbers(f, p) {
		return tool.Errorf(tool.InvalidArguments, "nothing was written, because %s has %s. If the file should really have them, use a command",
			p.argument, numbersAreNotText)
	}
	for line := range strings.Lines(p.text) {
		if note := pageNote(strings.TrimSuffix(line, "\n")); note != "" && !strings.Contains(f.shown, note) {
			return tool.Errorf(tool.InvalidArguments, "nothing was written, because %s has read_file's note %q, which is not part of the file. "+
				"If you have seen only some of the file, change that with patch", p.argument, note)
		}
	}
	return nil
}

func (t *toolset) copiesNumbers(f *target, p proposal) bool {
	added, inPlace, throughout := addedNumbers(p)
	if len(added) == 0 {
		return false
	}
	table := isTable(f.path)
	if !table && !hasNumbers(f.shown) && (inPlace && p.line > 1 ||
		(inPlace || throughout) && isSource(f.path) ||
		throughout && resembles(withoutNumbers(p.text), p.replaced)) {
		return true
	}
	// Otherwise it takes lines that are the file's own behind their numbers, or another file's as they were shown.
	var filled, own int
	for _, line := range added {
		if strings.TrimSpace(line.rest) != "" {
			filled++
		}
	}
	number := 0
	for known := range strings.Lines(f.shown) {
		number++
		line, found := added[number]
		if known = strings.TrimSuffix(known, "\n"); !found || strings.TrimSpace(known) == "" {
			continue
		}
		// In a table, a line can be told from its edited self only by the number that it already had.
		edited := inPlace && leadingNumber(line.rest) == leadingNumber(known) && (!table || leadingNumber(known) > 0) && resembles(line.rest, known)
		if line.rest == known || edited {
			own++
		}
	}
	copied := max(own, t.shown.count(added, table))
	return own > 0 && inPlace || copied > 0 && 2*copied >= filled
}

// addedNumbers returns, by number, the first numbered lines that a proposal brings in.
// It also tells whether the first has the number of the place where it would stand,
// and whether all the text is numbered.
func addedNumbers(p proposal) (added map[int]numberedLine, inPlace, throughout bool) {
	const most = 1000
	if !hasNumbers(p.text) {
		return nil, false, false
	}
	had := map[string]bool{}
	for line := range strings.Lines(p.replaced) {
		if leadingNumber(line) > 0 {
			had[strings.TrimSuffix(line, "\n")] = true
		}
	}
	added, throughout = map[int]numberedLine{}, true
	place := p.line
	for line := range strings.Lines(p.text) {
		parsed := parseNumbered(line)
		if parsed.number > 0 && !had[strings.TrimSuffix(line, "\n")] {
			inPlace = inPlace || len(added) == 0 && parsed.number == place
			if added[parsed.number] = parsed; len(added) == most {
				break
			}
		}
		throughout = throughout && (parsed.number > 0 || strings.Trim(line, "0123456789 \n") == "") // a blank line may have lost its tab
		place++
	}
	return added, inPlace, throughout
}

// resembles reports whether two texts share at least half of the shorter, at their ends. Nothing resembles a blank b.
func resembles(a, b string) bool {
	head := commonPrefix(a, b)
	shared := head + commonSuffix(a[head:], b[head:])
	return strings.TrimSpace(b) != "" && shared > 0 && 2*shared >= min(len(a), len(b))
}

// isTable reports a name whose format may well start each line with a number and a tab.
func isTable(name string) bool { return hasExtension(name, "tsv tab csv") }

// isSource reports a name whose format never does.
func isSource(name string) bool {
	return hasExtension(name, "c cc cfg cjs conf cpp cs css dart ex exs go gradle h hpp hs htm html ini java js json jsx kt lua md mjs mod "+
		"php pl properties proto py r rb rs rst scala scss sh svelte swift tf toml ts tsx vue xml yaml yml zig") ||
		slices.Contains([]string{"Makefile", "Dockerfile", ".env", ".gitignore"}, path.Base(name))
}

func hasExtension(name, among string) bool {
	return slices.Contains(strings.Fields(among), strings.ToLower(strings.TrimPrefix(path.Ext(name), ".")))
}

// shownPages are the last pages that read_file gave, in which a copy to another file is found.
type shownPages struct {
	mu    sync.Mutex
	pages [16]struct{ path, content string }
	next  int
}

func (s *shownPages) add(path, content string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pages[s.next].path, s.pages[s.next].content = path, content
	s.next = (s.next + 1) % len(s.pages)
}

// count returns the most lines, not blank, that any one page has. A table may
// number the lines of a list, so for one only other tables count.
func (s *shownPages) count(lines map[int]numberedLine, onlyTables bool) (most int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, page := range s.pages {
		if onlyTables && !isTable(page.path) {
			continue
		}
		count := 0
		for text := range strings.Lines(page.content) {
			if line := parseNumbered(text); lines[line.number] == line && strings.TrimSpace(line.rest) != "" {
				count++
			}
		}
		most = max(most, count)
	}
	return most
}
