package display

import (
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

const (
	liveLines  = 8    // the end of a running command's output
	patchLines = 2000 // of one patch
)

// CommandOutput returns what a command wrote as a terminal would leave it, but with
// no colours: a line that was drawn again, as a progress bar is, has its last state.
func CommandOutput(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		line = strings.TrimRight(line, "\r")
		lines[i] = ansi.Strip(line[strings.LastIndexByte(line, '\r')+1:])
	}
	return strings.Join(lines, "\n")
}

// Output writes lines that a command wrote.
func (s *Screen) Output(lines string) {
	s.line(span{plain, indent("    ", CommandOutput(strings.TrimSuffix(lines, "\n")))})
}

// showLive keeps the end of a running command's output in view, until [Screen.clearLive].
// A screen with no footer shows the last line beside its spinner.
// The next call replaces what is unfinished.
func (s *Screen) showLive(text, unfinished string) {
	whole, pending := outputLinesOf(text), outputLinesOf(unfinished)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.footer == nil {
		if lines := slices.Concat(whole, pending); len(lines) > 0 {
			s.spinner.detail = Line(lines[len(lines)-1], 60)
		}
		return
	}
	f := s.footer
	lines := slices.Concat(f.live[:len(f.live)-f.unfinished], whole, pending)
	f.live, f.unfinished = lines[max(len(lines)-liveLines, 0):], min(len(pending), liveLines)
	s.send(s.aboveFooter(""))
}

func outputLinesOf(text string) []string {
	if text == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(CommandOutput(text), "\n"), "\n")
}

func (s *Screen) clearLive() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.footer != nil && s.footer.live != nil {
		s.footer.live, s.footer.unfinished = nil, 0
		s.send(s.aboveFooter(""))
	}
}

// Patch writes a unified diff of any number of files, and returns how many lines were too many to show.
func (s *Screen) Patch(patch string) (left int) {
	var spans []span
	inHunk := false
	for line := range strings.Lines(patch) {
		if len(spans) == patchLines {
			left++
			continue
		}
		style := dim
		switch {
		case strings.HasPrefix(line, "diff "):
			style, inHunk = bold, false
		case strings.HasPrefix(line, "@@"):
			style, inHunk = cyan, true
		case inHunk && line[0] == '+':
			style = green
		case inHunk && line[0] == '-':
			style = red
		}
		if len(spans) > 0 {
			line = "\n" + line
		}
		spans = append(spans, span{style, clip(strings.TrimSuffix(line, "\n"), 5*lineWidth)})
	}
	if len(spans) > 0 {
		s.line(spans...)
	}
	return left
}
