package files

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync/atomic"

	"github.com/rssrun/rssrun/internal/redact"
)

const (
	chunkBytes   = 128 << 10
	excerptBytes = 400
)

// A scanner searches one file after another, a chunk of whole lines at a time.
// Its prefilter picks out lines, and the regular expression judges them.
type scanner struct {
	pattern   *pattern
	prefilter prefilter
	width     int // of the text shown for a hit
	raw       *bufio.Reader
	buffer    []byte
	redactor  *redact.Redactor
	scanned   *atomic.Int64
	// filterFirst says that redaction cannot add a needle, so a text without any needs none.
	filterFirst bool

	out  contextWindow
	line int
}

func (s *search) newScanner() *scanner {
	width := min(excerptBytes, s.pageBytes()/2)
	return &scanner{
		out:       contextWindow{lines: s.context, width: width},
		prefilter: prefilter{needles: s.pattern.needles},
		pattern:   s.pattern,
		width:     width,
		raw:       bufio.NewReaderSize(nil, bufferBytes),
		buffer:    make([]byte, chunkBytes),
		redactor:  s.Redactor,
		scanned:   &s.scanned,
		filterFirst: s.Redactor != nil && s.pattern.needles != nil &&
			!slices.ContainsFunc(s.pattern.needles, func(n needle) bool { return redact.MayOverlapMarker(string(n.text)) }),
	}
}

// scan yields each line of src that matches. Only a binary file gives a [*tool.Error].
func (s *scanner) scan(ctx context.Context, src source, at location, yield func(hit) bool) error {
	text, format, err := s.decode(ctx, src)
	if err != nil {
		return err
	}
	if format.binary() && at.mustBeText() {
		return binaryError(at.path, src.size, format)
	}
	s.out.start(at.path, yield)
	s.line, s.redactor = 1, s.redactor.InFile(at.path)
	s.scanned.Add(src.size)
	if src.size < chunkBytes/2 { // however it is encoded, it fits in one chunk
		return s.scanWhole(text)
	}
	if s.filterFirst {
		if found, err := s.prefilter.finds(text, s.buffer); !found {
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
		s.prefilter.load(chunk)
		if s.filterFirst && s.prefilter.next(0) < 0 {
			return nil
		}
		chunk = append(chunk[:0], s.redactor.String(string(chunk))...)
	}
	s.scanLines(chunk)
	return nil
}

func (s *scanner) scanChunks(from io.Reader) error {
	for text := bufio.NewReaderSize(from, chunkBytes); ; {
		chunk, err := text.Peek(chunkBytes)
		if errors.Is(err, io.EOF) {
			s.scanLines(chunk)
			return nil
		}
		if err != nil {
			return err
		}
		whole := chunk[:bytes.LastIndexByte(chunk, '\n')+1]
		if len(whole) == 0 {
			if more, err := s.scanLongLine(text, chunk); !more {
				return err
			}
			s.line++
			continue
		}
		next := s.line + bytes.Count(whole, []byte("\n"))
		if !s.scanLines(whole) {
			return nil
		}
		s.line = next
		_, _ = text.Discard(len(whole)) // it is buffered
	}
}

// scanLines judges the lines that the prefilter lets through, and reports whether to go on.
func (s *scanner) scanLines(chunk []byte) bool {
	s.prefilter.load(chunk)
	passed, passedLine := 0, s.line
	for from, counted := 0, 0; from < len(chunk); {
		candidate := s.prefilter.next(from)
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
		if match := s.pattern.find(line); match != nil {
			if !s.out.pass(chunk[passed:start], passedLine) || !s.out.match(s.show(line, 0, match[1]), s.line) {
				return false
			}
			passed, passedLine = min(from, len(chunk)), s.line+1
		}
	}
	return s.out.pass(chunk[passed:], passedLine)
}

// show returns the text round the end of a match. Text starts at offset in its line.
func (s *scanner) show(text []byte, offset, end int) string {
	focus := max(0, end-offset-s.width/4)
	shown := excerpt(text, focus, s.width)
	if offset+len(text) > 2*s.width {
		shown += nearColumn(offset + runeStart(text, focus))
	}
	return shown
}

func nearColumn(offset int) string { return fmt.Sprintf(" [near column=%d]", offset+1) }
