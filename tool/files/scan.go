package files

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"unicode/utf8"

	"github.com/rssrun/rssrun/internal/redact"
)

const (
	chunkBytes   = 128 << 10
	excerptBytes = 400
)

// A binaryFile is the error of a scan that met one.
type binaryFile struct{ format }

func (binaryFile) Error() string { return "binary file" }

// A scanner searches one file after another, a chunk of whole lines at a time.
// Its sieve picks out lines, and its automaton judges them. A line longer than a
// chunk goes through the automaton in pieces.
type scanner struct {
	sieve     sieve
	automaton *automaton
	width     int // of the text shown for a hit
	raw       *bufio.Reader
	buffer    []byte
	redactor  *redact.Redactor
	// siftFirst says that redaction cannot add a needle, so a text without any needs none.
	siftFirst bool

	out  neighbourhood
	line int
	// Within a long line: the bytes of it that came before the chunk, and the
	// automaton's state at excerptBytes into the chunk. Otherwise zero.
	column   int
	state    *state
	longLine []byte // its start, to show as context
}

func (s *search) newScanner() *scanner {
	width := min(excerptBytes, s.pageBytes()/2)
	return &scanner{
		out:       neighbourhood{lines: s.context, width: width},
		sieve:     sieve{needles: s.pattern.needles},
		automaton: newAutomaton(s.pattern.program),
		width:     width,
		raw:       bufio.NewReaderSize(nil, bufferBytes),
		buffer:    make([]byte, chunkBytes),
		redactor:  s.Redactor,
		siftFirst: s.Redactor != nil && s.pattern.needles != nil &&
			!slices.ContainsFunc(s.pattern.needles, func(n needle) bool { return redact.MayOverlapMarker(string(n.text)) }),
	}
}

// scan yields each line of src that matches.
func (s *scanner) scan(ctx context.Context, src source, at location, yield func(hit) bool) error {
	text, format, err := s.decode(ctx, src)
	if err != nil {
		return err
	}
	if format.binary() && at.mustBeText() {
		return binaryFile{format}
	}
	s.out.start(at.path, yield)
	s.line, s.column, s.state = 1, 0, nil
	if src.size < chunkBytes/2 { // however it is encoded, it fits in one chunk
		return s.scanWhole(text)
	}
	if s.siftFirst {
		if found, err := s.sieve.finds(text, s.buffer); !found {
			return err
		}
		if _, err := src.Seek(0, io.SeekStart); err != nil {
			return err
		}
		if text, _, err = s.decode(ctx, src); err != nil {
			return err
		}
	}
	return s.scanChunks(newRedactedText(text, s.redactor))
}

func (s *scanner) decode(ctx context.Context, src source) (*bufio.Reader, format, error) {
	s.raw.Reset(src.until(ctx))
	return streamText(s.raw)
}

func (s *scanner) scanWhole(text io.Reader) error {
	n, err := io.ReadFull(text, s.buffer)
	if !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
		return err
	}
	chunk := s.buffer[:n]
	if s.redactor != nil {
		s.sieve.load(chunk)
		if s.siftFirst && s.sieve.next(0) < 0 {
			return nil
		}
		chunk = append(chunk[:0], s.redactor.String(string(chunk))...)
	}
	s.scanLines(chunk)
	return nil
}

func (s *scanner) scanChunks(text io.Reader) error {
	for held := 0; ; {
		n, err := io.ReadFull(text, s.buffer[held:])
		chunk := s.buffer[:held+n]
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			s.scanLines(chunk)
			return nil
		}
		if err != nil {
			return err
		}
		done := bytes.LastIndexByte(chunk, '\n') + 1
		if done > 0 {
			next := s.line + bytes.Count(chunk[:done], []byte("\n"))
			if !s.scanLines(chunk[:done]) {
				return nil
			}
			s.line = next
		} else {
			// Text is held back on both sides of the cut, to show round a match near it.
			until := runeStart(chunk, len(chunk)-excerptBytes)
			if !s.scanPiece(chunk, until) {
				return nil
			}
			done = until - excerptBytes
			s.column += done
		}
		held = copy(s.buffer, chunk[done:])
	}
}

// scanPiece judges part of a long line, and reports whether to go on.
func (s *scanner) scanPiece(piece []byte, until int) bool {
	if s.column == 0 {
		s.longLine = append(s.longLine[:0], piece[:s.width+2*utf8.UTFMax]...)
	}
	match, found := s.judge(piece, until)
	return !found || s.out.match(match, s.line)
}

// pass hands on lines that did not match, with the start of a long one in place of its end.
func (s *scanner) pass(text []byte, line int, endsLongLine bool) bool {
	return (!endsLongLine || len(text) == 0 || s.out.pass(s.longLine, line)) && s.out.pass(text, line)
}

// scanLines judges the lines that the sieve lets through, and reports whether to go on.
func (s *scanner) scanLines(chunk []byte) bool {
	s.sieve.load(chunk)
	passed, passedLine, inLongLine := 0, s.line, s.column > 0
	for from, counted := 0, 0; from < len(chunk); {
		candidate := from
		if s.state == nil {
			candidate = s.sieve.next(from)
		}
		if candidate < 0 {
			break
		}
		start := from + bytes.LastIndexByte(chunk[from:candidate], '\n') + 1
		line, _, ended := bytes.Cut(chunk[start:], []byte("\n"))
		from = start + len(line) + 1
		if ended {
			line = bytes.TrimSuffix(line, []byte("\r"))
		}
		s.line, counted = s.line+bytes.Count(chunk[counted:start], []byte("\n")), start
		if match, found := s.judge(line, len(line)); found {
			if !s.pass(chunk[passed:start], passedLine, inLongLine) || !s.out.match(match, s.line) {
				return false
			}
			passed, passedLine, inLongLine = min(from, len(chunk)), s.line+1, false
		}
		s.column, s.state = 0, nil
	}
	return s.pass(chunk[passed:], passedLine, inLongLine)
}

// judge runs the automaton up to an offset in a line, or in a piece of one. It
// returns the text round the line's first match, once.
func (s *scanner) judge(line []byte, until int) (match string, found bool) {
	from := excerptBytes
	switch s.state {
	case s.automaton.matched:
		return "", false
	case nil:
		from, s.state = 0, s.automaton.start
	}
	var used int
	s.state, used = s.automaton.run(s.state, line[from:until], until == len(line))
	if s.state != s.automaton.matched {
		return "", false
	}
	focus := max(0, from+used-s.width/4)
	match = excerpt(line, focus, s.width)
	if s.column+len(line) > 2*s.width {
		match += fmt.Sprintf(" [near column=%d]", s.column+runeStart(line, focus)+1)
	}
	return match, true
}
