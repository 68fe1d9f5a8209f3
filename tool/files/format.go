package files

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
)

const (
	sniffBytes  = 8 << 10
	bufferBytes = 32 << 10

	markUTF8    = "\xef\xbb\xbf"
	markUTF16LE = "\xff\xfe"
	markUTF16BE = "\xfe\xff"
)

// A format is how a file spells its text, as its first bytes tell. Without a
// byte-order mark it is taken for UTF-8: no encoding is guessed.
type format struct {
	mark   string
	crOnly bool   // a lone CR ends a line; otherwise it is a character like any other
	kind   string // what the file is, if it is not text
}

func (f format) binary() bool { return f.kind != "" }

func sniff(head []byte) format {
	var f format
	for _, mark := range []string{markUTF8, markUTF16LE, markUTF16BE} {
		if bytes.HasPrefix(head, []byte(mark)) {
			f.mark = mark
		}
	}
	partial := len(head) >= sniffBytes
	head = head[len(f.mark):min(len(head), sniffBytes)]
	if f.wide() {
		head, _ = io.ReadAll(f.decoder(bytes.NewReader(head))) // reading from memory cannot fail
	}
	if partial {
		head = bytes.TrimSuffix(head, []byte("\r")) // its LF may come next
	}
	f.crOnly = bytes.IndexByte(head, '\n') < 0 && bytes.IndexByte(head, '\r') >= 0
	if last := runeStart(head, len(head)-1); partial && last >= 0 && !utf8.FullRune(head[last:]) {
		head = head[:last] // a character that was cut in two
	}
	f.kind = binaryKind(head)
	return f
}

func (f format) wide() bool { return f.mark == markUTF16LE || f.mark == markUTF16BE }

func (f format) decoder(wide io.Reader) io.Reader {
	order := unicode.LittleEndian
	if f.mark == markUTF16BE {
		order = unicode.BigEndian
	}
	return unicode.UTF16(order, unicode.IgnoreBOM).NewDecoder().Reader(wide)
}

// streamText returns raw as UTF-8 with no mark, in lines that end in LF or
// CRLF. Invalid UTF-8 passes through.
func streamText(raw *bufio.Reader) (*bufio.Reader, format, error) {
	head, err := raw.Peek(sniffBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, format{}, err
	}
	f := sniff(head)
	_, _ = raw.Discard(len(f.mark)) // already buffered
	text := raw
	if f.wide() {
		text = bufio.NewReader(f.decoder(text))
	}
	if f.crOnly {
		text = bufio.NewReader(crReader{text})
	}
	return text, f, nil
}

// A crReader turns each lone CR into LF.
type crReader struct{ from *bufio.Reader }

func (r crReader) Read(p []byte) (int, error) {
	n, err := r.from.Read(p)
	for i, b := range p[:n] {
		if b != '\r' {
			continue
		}
		next := p[i+1 : n]
		if len(next) == 0 {
			next, _ = r.from.Peek(1) // the next Read meets any error again
		}
		if len(next) == 0 || next[0] != '\n' {
			p[i] = '\n'
		}
	}
	return n, err
}

// next returns the first character of raw and its size, which is zero only at the end.
func (f format) next(raw []byte) (r rune, size int) {
	if !f.wide() {
		return utf8.DecodeRune(raw)
	}
	if len(raw) < 2 {
		return utf8.RuneError, len(raw)
	}
	unit := binary.LittleEndian.Uint16
	if f.mark == markUTF16BE {
		unit = binary.BigEndian.Uint16
	}
	r = rune(unit(raw))
	if !utf16.IsSurrogate(r) {
		return r, 2
	}
	if len(raw) >= 4 {
		if pair := utf16.DecodeRune(r, rune(unit(raw[2:]))); pair != utf8.RuneError {
			return pair, 4
		}
	}
	return utf8.RuneError, 2
}

// appendEncoded appends text in the format's encoding.
func (f format) appendEncoded(raw []byte, text string) []byte {
	if !f.wide() {
		return append(raw, text...)
	}
	appendUnit := binary.LittleEndian.AppendUint16
	if f.mark == markUTF16BE {
		appendUnit = binary.BigEndian.AppendUint16
	}
	for _, unit := range utf16.Encode([]rune(text)) {
		raw = appendUnit(raw, unit)
	}
	return raw
}

// normalize spells text from a model the way that it is shown files of this format.
func (f format) normalize(text string) string {
	if f.mark != "" {
		text = strings.TrimPrefix(text, markUTF8)
	}
	text = strings.ReplaceAll(text, "\r\n", "\n")
	if f.crOnly {
		text = strings.ReplaceAll(text, "\r", "\n")
	}
	return text
}
