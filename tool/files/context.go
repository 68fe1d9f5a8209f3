package files

import (
	"bytes"
	"fmt"
)

// maxContext bounds the lines shown on each side of a match, and so those held.
const maxContext = 100

// A hit is one line of a search's output: a result, or context for one.
type hit struct {
	text    string
	path    string
	line    int
	context bool
}

// A contextWindow yields the matches of one file with the lines round them, each line once.
type contextWindow struct {
	lines, width int // of context on each side; of the text shown for a line
	path         string
	yield        func(hit) bool

	last   int   // the last line that was yielded or held
	until  int   // the last line that follows a match closely enough
	before []hit // the latest lines, in case a match comes next
}

func (n *contextWindow) start(path string, yield func(hit) bool) {
	n.path, n.yield, n.last, n.until, n.before = path, yield, 0, 0, n.before[:0]
}

// pass takes lines that do not match, the first of which has the given number,
// and reports whether to go on. It looks only at those near either end.
func (n *contextWindow) pass(text []byte, number int) bool {
	if n.lines == 0 {
		return true
	}
	end := number + bytes.Count(text, []byte("\n"))
	for line := range bytes.Lines(text) {
		if number > n.last && (number <= n.until || number >= end-n.lines) && !n.add(line, number) {
			return false
		}
		number++
	}
	return true
}

func (n *contextWindow) add(line []byte, number int) bool {
	if whole, ended := bytes.CutSuffix(line, []byte("\n")); ended {
		line = bytes.TrimSuffix(whole, []byte("\r"))
	}
	n.last = number
	near := hit{fmt.Sprintf("%s-%d-%s", printable(n.path), number, excerpt(line, 0, n.width)), n.path, number, true}
	if number <= n.until {
		return n.yield(near)
	}
	n.before = append(n.before[max(len(n.before)-n.lines, 0):], near)
	return true
}

// match yields a matching line after those before it, and reports whether to go on.
func (n *contextWindow) match(text string, number int) bool {
	for _, near := range n.before {
		if near.line >= number-n.lines && near.line < number && !n.yield(near) {
			return false
		}
	}
	n.last, n.until, n.before = number, number+n.lines, n.before[:0]
	return n.yield(hit{fmt.Sprintf("%s:%d:%s", printable(n.path), number, text), n.path, number, false})
}
