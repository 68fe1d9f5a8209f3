package files

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"unicode/utf8"
)

// scanLongLine judges a line that does not fit in a chunk, without holding it in
// memory, and reports whether to go on. The line begins with start.
func (s *scanner) scanLongLine(text *bufio.Reader, start []byte) (more bool, err error) {
	start = bytes.Clone(start[:2*s.width])
	line := &lineReader{text: text}
	line.skipTo(s.pattern.prefix)
	skipped := line.dropped + len(line.recent)
	match := s.pattern.regexp.FindReaderIndex(line)
	if line.err != nil {
		return false, line.err
	}
	if match == nil {
		more = s.out.pass(start, s.line)
	} else {
		line.take(len(line.peek(4 * s.width)))
		if end := skipped + match[1]; end >= line.dropped {
			more = s.out.match(s.show(line.recent, line.dropped, end), s.line)
		} else { // the expression read far past its match
			more = s.out.match(excerpt(start, 0, s.width)+nearColumn(end), s.line)
		}
	}
	for err = bufio.ErrBufferFull; more && errors.Is(err, bufio.ErrBufferFull); {
		_, err = text.ReadSlice('\n')
	}
	if !more || errors.Is(err, io.EOF) {
		return false, nil
	}
	return err == nil, err
}

// A lineReader reads up to the end of a line, and keeps only the latest of it.
type lineReader struct {
	text    *bufio.Reader
	recent  []byte
	dropped int // the bytes of the line before recent
	err     error
}

// peek returns the next n bytes of the line, or fewer at its end.
func (r *lineReader) peek(n int) []byte {
	ahead, err := r.text.Peek(n)
	if err != nil && !errors.Is(err, io.EOF) {
		r.err = err
	}
	if line, _, ended := bytes.Cut(ahead, []byte("\n")); ended {
		return bytes.TrimSuffix(line, []byte("\r"))
	}
	return ahead
}

// take moves past n bytes that peek returned.
func (r *lineReader) take(n int) {
	if extra := len(r.recent) - chunkBytes; extra > chunkBytes {
		r.recent, r.dropped = append(r.recent[:0], r.recent[extra:]...), r.dropped+extra
	}
	taken, _ := r.text.Peek(n)
	r.recent = append(r.recent, taken...)
	_, _ = r.text.Discard(n)
}

// skipTo passes over the chunks in which no match can start, which is much
// faster than having the expression read them.
func (r *lineReader) skipTo(prefix []byte) {
	for {
		ahead := r.peek(chunkBytes)
		if len(ahead) < chunkBytes || bytes.Contains(ahead, prefix) {
			return
		}
		r.take(runeStart(ahead, len(ahead)-len(prefix)))
	}
}

func (r *lineReader) ReadRune() (rune, int, error) {
	next, size := utf8.DecodeRune(r.peek(utf8.UTFMax))
	if size == 0 {
		return 0, 0, io.EOF
	}
	r.take(size)
	return next, size, nil
}
