package files

import (
	"bytes"
	"cmp"
	"iter"
	"strings"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"

	"github.com/rssrun/rssrun/tool"
)

// A document is a whole file: its bytes, and the text that a model sees in them.
type document struct {
	format
	raw  []byte
	text string
}

func newDocument(raw []byte) *document { return sniff(raw).decode(raw) }

func (f format) decode(raw []byte) *document {
	d := &document{format: f, raw: raw}
	if d.binary() {
		return d
	}
	if body := raw[len(d.mark):]; utf8.Valid(raw) && bytes.IndexByte(body, '\r') < 0 {
		d.text = string(body)
		return d
	}
	var text strings.Builder
	text.Grow(len(raw))
	for c := d.start(); c.raw < len(raw); {
		text.WriteRune(c.step())
	}
	d.text = text.String()
	return d
}

// A cursor walks a document's bytes and its text in step.
type cursor struct {
	doc       *document
	raw, text int
	ending    string // of the last line passed
}

func (d *document) start() cursor { return cursor{doc: d, raw: len(d.mark), ending: "\n"} }

func (c *cursor) step() rune {
	r, size := c.doc.next(c.doc.raw[c.raw:])
	c.raw += size
	switch r {
	case '\n':
		c.ending = "\n"
	case '\r':
		if after, size := c.doc.next(c.doc.raw[c.raw:]); after == '\n' {
			r, c.ending = '\n', "\r\n"
			c.raw += size
		} else if c.doc.crOnly {
			r, c.ending = '\n', "\r"
		}
	}
	c.text += utf8.RuneLen(r)
	return r
}

// seek moves forward to an offset in the text, and returns the offset in the bytes.
func (c *cursor) seek(text int) int {
	for c.text < text {
		c.step()
	}
	return c.raw
}

// endingAt moves past the line that holds an offset, and returns how that line
// ends or, if it does not, how the one before it does.
func (c *cursor) endingAt(text int) string {
	for ended := c.text > text; !ended && c.raw < len(c.doc.raw); {
		ended = c.step() == '\n' && c.text > text
	}
	return c.ending
}

// apply returns the document's bytes after ordered edits of its text. Bytes
// outside the edits are copied, never encoded again. New lines end with ending
// or, if that is empty, like the line that they are written into.
func (d *document) apply(edits iter.Seq[udiff.Edit], ending string) ([]byte, error) {
	out := make([]byte, 0, len(d.raw))
	copied, at, ahead := 0, d.start(), d.start()
	var addsUnreadable bool
	for edit := range edits {
		out = append(out, d.raw[copied:at.seek(edit.Start)]...)
		copied = at.seek(edit.End)
		addsUnreadable = addsUnreadable || strings.Contains(edit.New, unreadable)
		if strings.Contains(edit.New, "\n") {
			edit.New = strings.ReplaceAll(edit.New, "\n", cmp.Or(ending, ahead.endingAt(edit.Start)))
		}
		if out = d.appendEncoded(out, edit.New); len(out) > maxEditBytes {
			return nil, tooLarge("the edited file")
		}
	}
	out = append(out, d.raw[copied:]...)
	if addsUnreadable && d.lossy() {
		return nil, tool.Errorf(tool.NotText, "the file has bytes that are not valid UTF-8, shown as %s, and this edit would "+
			"put that sign in their place. Edit around them, or convert the file first (with iconv, say)", unreadable)
	}
	return out, nil
}

// lossy reports whether the text has stand-ins for bytes that could not be decoded.
func (d *document) lossy() bool { return !d.wide() && !utf8.Valid(d.raw) }
