// Package display shows runs to people. Whatever comes from a model, a tool, a
// guest or a file name is made inert here before a terminal sees it.
package display

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"
)

// A style is the parameter of an SGR sequence.
type style string

const (
	plain      style = ""
	bold       style = "1"
	dim        style = "2"
	italic     style = "3"
	underlined style = "4"
	red        style = "31"
	green      style = "32"
	yellow     style = "33"
	cyan       style = "36"
)

// A span is text in one style.
type span struct {
	style style
	text  string
}

// A Screen writes progress for a person. It is safe for concurrent use. A run
// does not depend on it, so a failed write is only kept for [Screen.Err].
type Screen struct {
	out    io.Writer
	styled bool // colours and a spinner

	mu        sync.Mutex
	midLine   bool
	lastWrite time.Time
	spinner   spinner
	footer    *footer // only in a chat
	err       error
}

// NewScreen returns a screen that is plain unless out is a terminal that wants colour.
func NewScreen(out io.Writer) *Screen {
	return &Screen{out: out, styled: os.Getenv("NO_COLOR") == "" && MovesCursor(out)}
}

// MovesCursor reports whether out is a terminal that understands escape sequences.
func MovesCursor(out io.Writer) bool {
	return IsTerminal(out) && os.Getenv("TERM") != "dumb" && enableEscapes(out.(*os.File))
}

// IsTerminal reports whether out is a terminal.
func IsTerminal(out io.Writer) bool {
	file, ok := out.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// Note writes a line of rssrun's own.
func (s *Screen) Note(format string, args ...any) { s.line(span{dim, fmt.Sprintf(format, args...)}) }

// Warn writes what the person should know, though the command goes on.
func (s *Screen) Warn(warning string) { s.line(span{yellow, "warning: " + warning}) }

// Error writes why a command failed.
func (s *Screen) Error(err error) { s.line(span{red, "rssrun: "}, span{plain, err.Error()}) }

// Ask writes a question, and leaves the cursor after it.
func (s *Screen) Ask(question string) {
	s.Rest()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.breakLine()
	s.write(s.paint(span{yellow, question}) + " ")
}

// Suggest writes a command for the person to run.
func (s *Screen) Suggest(purpose, command string) {
	s.line(span{dim, purpose + " "}, span{bold, command})
}

// Err returns the error of the first write that failed.
func (s *Screen) Err() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.err
}

// line writes spans on a line of their own.
func (s *Screen) line(spans ...span) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.breakLine()
	s.write(s.paint(spans...) + "\n")
}

// stream writes a piece of text where the last one ended.
func (s *Screen) stream(piece span) {
	if piece.text = Text(piece.text); piece.text == "" {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.footer != nil {
		s.streamAbove(piece)
	} else {
		s.write(s.paint(piece))
	}
	s.midLine = !strings.HasSuffix(piece.text, "\n")
}

// endLine finishes a message of streamed text.
func (s *Screen) endLine() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.breakLine()
	if s.footer != nil {
		s.footer.markdown = markdown{}
	}
}

func (s *Screen) breakLine() {
	switch {
	case !s.midLine:
	case s.footer != nil:
		s.write(s.finishDraft())
	default:
		s.write("\n")
	}
	s.midLine = false
}

func (s *Screen) paint(spans ...span) string {
	var out strings.Builder
	for _, span := range spans {
		if !s.styled || span.style == plain || span.text == "" {
			out.WriteString(Text(span.text))
		} else {
			out.WriteString("\x1b[" + string(span.style) + "m" + Text(span.text) + "\x1b[0m")
		}
	}
	return out.String()
}

// write puts text in the spinner's place.
func (s *Screen) write(text string) {
	switch {
	case s.footer != nil:
		s.footer.status = ""
		text = s.aboveFooter(text)
	case s.spinner.drawn:
		text = eraseLine + text
	}
	s.spinner.drawn, s.lastWrite = false, time.Now()
	s.send(text)
}

func (s *Screen) send(text string) {
	if _, err := io.WriteString(s.out, text); s.err == nil {
		s.err = err
	}
}
