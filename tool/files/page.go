package files

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/rssrun/rssrun/internal/lazyregexp"
	"github.com/rssrun/rssrun/tool"
)

// A page is the numbered lines of one read_file result. It holds no more of the
// text than it shows, however long the text or its lines.
type page struct {
	text *bufio.Reader
	room int

	out         []byte
	line        []byte // the start of the line just scanned
	first, last int    // the lines shown
	scanned     int    // the lines passed
	ended       bool   // scanned is the whole text
	truncated   bool
	cut         bool // a line is shown only in part
	lossy       bool
}

const (
	lossyNote = "[Bytes that are not valid UTF-8 show as " + unreadable + ". Edits keep them.]"
	emptyNote = "[The file is empty.]"
)

var pagingNotes = lazyregexp.New(`^\[Lines \d+-\d+( of \d+)?\. Read on with offset=\d+\.\]$|… \[line cut; the rest is at offset=\d+ column=\d+\]$`)

// pageNote returns the note of a page that a line is or ends in, if any.
func pageNote(line string) string {
	switch {
	case line == lossyNote || line == emptyNote:
		return line
	case strings.HasSuffix(line, "]") && strings.Contains(line, " offset="):
		return pagingNotes().FindString(line)
	}
	return ""
}

// fill shows lines from offset on, the first from column on. Zero means no limit and no column.
func (p *page) fill(offset, limit, column int) error {
	p.first, p.last = offset, offset-1
	if err := p.skipThrough(offset - 1); err != nil {
		return err
	}
	for ; !p.ended && (limit == 0 || p.last < offset+limit-1); column = 0 {
		if err := p.scan(max(column-1, 0), p.room+utf8.UTFMax); err != nil {
			return err
		}
		if p.scanned == p.last {
			break
		}
		if !p.show(column, limit == 1) {
			p.truncated = true
			break
		}
		p.last++
	}
	return nil
}

// scan passes one line, and keeps at most keep bytes of it, after the first skip.
func (p *page) scan(skip, keep int) error {
	p.line = p.line[:0]
	for length := 0; ; {
		chunk, err := p.text.ReadSlice('\n')
		length += len(chunk)
		skipped := min(skip, len(chunk))
		skip -= skipped
		p.line = append(p.line, chunk[skipped:min(len(chunk), skipped+keep-len(p.line))]...)
		if errors.Is(err, bufio.ErrBufferFull) {
			continue
		}
		if err == nil {
			_, err = p.text.Peek(1)
		}
		if length > 0 {
			p.scanned++
		}
		if line, found := bytes.CutSuffix(p.line, []byte("\n")); found {
			p.line = bytes.TrimSuffix(line, []byte("\r"))
		}
		if p.ended = errors.Is(err, io.EOF); p.ended {
			return nil
		}
		return err
	}
}

// show adds the scanned line, unless it belongs on the next page. A line that no
// page could hold is cut: to a sample, unless it was asked for in particular.
func (p *page) show(column int, alone bool) bool {
	const sampleBytes = 2000
	out := append(strconv.AppendInt(p.out, int64(p.scanned), 10), '\t')
	left := p.room - len(out) - 1
	sample := len(p.line) > p.room && column == 0 && !alone && left > sampleBytes
	if sample {
		left = sampleBytes
	}
	out, used := appendText(out, p.line, left)
	if fits := sample || left >= 0 && used == len(p.line); !fits && len(p.out) > 0 {
		return false
	}
	p.out = out
	p.cut = p.cut || column > 1 || used < len(p.line)
	p.lossy = p.lossy || !utf8.Valid(p.line[:used])
	if used < len(p.line) {
		p.truncated = true
		p.out = fmt.Appendf(p.out, "… [line cut; the rest is at offset=%d column=%d]", p.scanned, max(column, 1)+used)
	}
	p.out = append(p.out, '\n')
	return true
}

// skipThrough passes lines up to the one with this number, or to the end of the text.
func (p *page) skipThrough(line int) (err error) {
	for err == nil && p.scanned < line && !p.ended {
		err = p.scan(0, 0)
	}
	return err
}

func (p *page) result() tool.Result {
	data, total := map[string]any{}, ""
	if p.ended {
		data["total_lines"], total = p.scanned, " of "+strconv.Itoa(p.scanned)
	}
	if p.lossy {
		p.out = append(p.out, lossyNote+"\n"...)
	}
	switch {
	case p.scanned == 0:
		p.out = append(p.out, emptyNote+"\n"...)
	case p.last < p.first:
		p.out = fmt.Appendf(p.out, "[Offset %d is past the end: the file has %s.]\n", p.first, plural(p.scanned, "line"))
	case !p.ended || p.last < p.scanned:
		data["next_offset"] = p.last + 1
		p.out = fmt.Appendf(p.out, "[Lines %d-%d%s. Read on with offset=%d.]\n", p.first, p.last, total, p.last+1)
	}
	return tool.Result{OK: true, Content: string(p.out[:len(p.out)-1]), Data: data, Truncated: p.truncated}
}
