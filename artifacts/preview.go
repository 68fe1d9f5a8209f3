package artifacts

import (
	"bytes"
	"fmt"
	"unicode/utf8"
)

// A Preview is what a model is shown of a [Capture].
type Preview struct {
	// Text is the output, or its head and tail round a marker that says where
	// the rest is. It is never longer than the capture's limit.
	Text      string
	Truncated bool   // Text leaves some of the output out
	Artifact  string // artifact://ID, if Text is truncated and anything was stored
	Total     int64  // bytes written to the capture
}

func (c *Capture) preview() Preview {
	unseen := c.written.bytes - c.seen.bytes
	if unseen <= int64(c.limit) {
		return Preview{Text: string(c.head), Total: c.written.bytes}
	}
	preview := Preview{Truncated: true, Total: c.written.bytes}
	if c.writer != nil && c.writer.size > 0 {
		preview.Artifact = Scheme + c.writer.id
	}

	// No marker is longer than the one with the largest numbers.
	lines := c.written.newlines + 1
	marker := c.marker
	if len(marker(preview.Artifact, unseen, lines, lines)) > c.limit*3/4 {
		marker = c.briefMarker
	}
	room := max(c.limit-len(marker(preview.Artifact, unseen, lines, lines))-len("\n"), 0)
	head := cutHead(c.head, room/2)
	tail := cutTail(c.tail, room-len(head))

	firstOmitted := c.seen.newlines + countNewlines(head) + 1
	lastOmitted := lines - countNewlines(last(c.tail, len(tail)+1))
	text := bytes.Clone(head)
	if len(head) > 0 && head[len(head)-1] != '\n' {
		text = append(text, '\n')
	}
	text = append(text, marker(preview.Artifact, unseen-int64(len(head)+len(tail)), firstOmitted, lastOmitted)...)
	text = append(text, tail...)
	preview.Text = string(text[:min(len(text), c.limit)]) // cuts only a marker that is alone too long
	return preview
}

func (c *Capture) marker(artifact string, omitted, firstLine, lastLine int64) string {
	const usage = "page it with read_file (offset, limit) or search it with search_files"
	gap := fmt.Sprintf("%d bytes omitted, in lines %d-%d", omitted, firstLine, lastLine)
	switch {
	case c.scope.NoReader:
		return fmt.Sprintf("[%s. To see them, ask for less at a time]\n", gap)
	case artifact == "":
		return fmt.Sprintf("[%s, and not stored (%v)]\n", gap, cause(c.failure))
	case c.failure != nil:
		return fmt.Sprintf("[%s. Only the first %d of %d bytes were stored (%v), in %s - %s]\n",
			gap, c.writer.size, c.written.bytes, cause(c.failure), artifact, usage)
	}
	return fmt.Sprintf("[%s. The whole output is in %s - %s]\n", gap, artifact, usage)
}

// briefMarker is for a limit that the full marker would use up.
func (c *Capture) briefMarker(artifact string, _, _, _ int64) string {
	switch {
	case c.scope.NoReader:
		return "[cut]\n"
	case artifact == "":
		return "[cut, not stored]\n"
	case c.failure != nil:
		return "[cut, start only in " + artifact + " ]\n"
	}
	return "[cut, see " + artifact + " ]\n"
}

// cutHead returns at most the first n bytes of p. It ends after a line if that
// costs under half of them, and never inside a character.
func cutHead(p []byte, n int) []byte {
	if end := bytes.LastIndexByte(p[:n], '\n') + 1; end > n/2 {
		return p[:end]
	}
	for back := 1; back < utf8.UTFMax && n > 0 && !utf8.RuneStart(p[n]); back++ {
		n--
	}
	return p[:n]
}

// cutTail is cutHead for the last n bytes.
func cutTail(p []byte, n int) []byte {
	if skip := bytes.IndexByte(last(p, n+1), '\n'); skip >= 0 && skip < n/2 {
		return last(p, n-skip)
	}
	p = last(p, n)
	for skip := 1; skip < utf8.UTFMax && len(p) > 0 && !utf8.RuneStart(p[0]); skip++ {
		p = p[1:]
	}
	return p
}
