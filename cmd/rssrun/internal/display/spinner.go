package display

import (
	"fmt"
	"time"
)

const (
	frameTime = 100 * time.Millisecond
	// A wait shorter than this passes unremarked.
	spinnerDelay = 300 * time.Millisecond
	// Streamed text must stall for this long before the spinner breaks its line.
	midLineDelay = 3 * time.Second

	frames = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"

	eraseLine = "\r\x1b[K"
	// With wrapping off, the spinner is one row on any terminal, and so can be erased.
	wrapOff, wrapOn = "\x1b[?7l", "\x1b[?7h"
)

// A spinner is the state of a screen's last line while it waits.
type spinner struct {
	label  string // empty when nothing is awaited
	detail string // the last line of a command
	since  time.Time
	drawn  bool
	timer  *time.Timer
}

// Wait says what is being waited for, until the next Wait or [Screen.Rest].
// The spinner appears only when nothing has been written for a while.
func (s *Screen) Wait(label string) {
	if !s.styled {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.spinner.label, s.spinner.detail, s.spinner.since = Line(label, 80), "", time.Now()
	if s.spinner.timer == nil {
		s.spinner.timer = time.AfterFunc(frameTime, s.spin)
	}
	s.spinner.timer.Reset(frameTime)
}

// Rest removes the spinner.
func (s *Screen) Rest() {
	if !s.styled {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.spinner.label = ""
	if s.spinner.drawn {
		s.write("")
	}
}

func (s *Screen) spin() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.spinner.label == "" {
		return
	}
	s.spinner.timer.Reset(frameTime)

	waited, quiet := time.Since(s.spinner.since), time.Since(s.lastWrite)
	if !s.spinner.drawn && (min(waited, quiet) < spinnerDelay || s.midLine && quiet < midLineDelay) {
		return
	}
	glyphs := []rune(frames)
	status := fmt.Sprintf("%c %s", glyphs[int(waited/frameTime)%len(glyphs)], s.spinner.label)
	if waited >= time.Second {
		status += " " + waited.Truncate(time.Second).String()
	}
	if s.spinner.detail != "" {
		status += " · " + s.spinner.detail
	}
	if s.footer != nil {
		s.footer.status = status
		s.send(s.aboveFooter(""))
	} else {
		s.breakLine()
		s.write(wrapOff + s.paint(span{dim, status}) + wrapOn)
	}
	s.spinner.drawn = true
}
