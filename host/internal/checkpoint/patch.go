package checkpoint

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/zlib"
	"crypto/sha1"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/rssrun/rssrun/host/api"
)

// writePatch writes one path's change in git's form, and counts its lines in file.
func writePatch(w io.Writer, b *batch, prefix string, c Change, file *api.ChangedFile) error {
	if c.Before.hasContent() && c.After.hasContent() && c.Before.isLink() != c.After.isLink() { // git has no form for a change of type
		return cmp.Or(writePatch(w, b, prefix, Change{Path: c.Path, Before: c.Before}, file), writePatch(w, b, prefix, Change{Path: c.Path, After: c.After}, file))
	}
	before, beforeErr := sideOf(b, "a/"+prefix+c.Path, c.Before)
	after, err := sideOf(b, "b/"+prefix+c.Path, c.After)
	if err := errors.Join(beforeErr, err); err != nil || before.mode == after.mode && before.id == after.id {
		return err // git knows only whether a file is executable
	}
	out := bufio.NewWriter(w)
	fmt.Fprintf(out, "diff --git %s %s\n", before.name, after.name)
	switch {
	case before.mode == "":
		fmt.Fprintf(out, "new file mode %s\n", after.mode)
	case after.mode == "":
		fmt.Fprintf(out, "deleted file mode %s\n", before.mode)
	case before.mode != after.mode:
		fmt.Fprintf(out, "old mode %s\nnew mode %s\n", before.mode, after.mode)
	}
	unchangedMode := ""
	if before.mode == after.mode {
		unchangedMode = " " + before.mode
	}
	switch file.Binary = isBinary(before.content) || isBinary(after.content); {
	case before.id == after.id:
	case file.Binary:
		fmt.Fprintf(out, "index %s..%s%s\nGIT binary patch\n", before.id, after.id, unchangedMode)
		writeLiteral(out, after.content)
		writeLiteral(out, before.content)
	default:
		fmt.Fprintf(out, "index %.7s..%.7s%s\n", before.id, after.id, unchangedMode)
		old := string(before.content)
		hunks, err := udiff.ToUnifiedDiff(before.label(), after.label(), old, udiff.Lines(old, string(after.content)), udiff.DefaultContextLines)
		if err != nil {
			return err
		}
		for _, hunk := range hunks.Hunks {
			for _, line := range hunk.Lines {
				switch line.Kind {
				case udiff.Insert:
					file.Added++
				case udiff.Delete:
					file.Removed++
				}
			}
		}
		_, _ = out.WriteString(hunks.String())
	}
	return out.Flush()
}

// A side is a version as git sees it. Its mode is empty if there is no file.
type side struct {
	name, mode, id string
	content        []byte
}

func sideOf(b *batch, name string, v Version) (s side, err error) {
	s = side{name: quote(name), id: strings.Repeat("0", 2*sha1.Size)}
	switch {
	case !v.hasContent():
		return s, nil
	case v.isLink():
		s.mode = "120000"
	case v.mode&0o100 != 0:
		s.mode = "100755"
	default:
		s.mode = "100644"
	}
	s.content, err = b.get(v.digest)
	s.id = fmt.Sprintf("%x", sha1.Sum(append(fmt.Appendf(nil, "blob %d\x00", len(s.content)), s.content...)))
	return s, err
}

func (s side) label() string {
	if s.mode == "" {
		return "/dev/null"
	} else if strings.Contains(s.name, " ") {
		return s.name + "\t"
	}
	return s.name
}

// quote spells a name as git does, with octal escapes for all but printable ASCII.
func quote(name string) string {
	var quoted []byte
	for _, c := range []byte(name) {
		if c < ' ' || c > '~' || c == '"' || c == '\\' {
			quoted = fmt.Appendf(quoted, `\%03o`, c)
		} else {
			quoted = append(quoted, c)
		}
	}
	if len(quoted) == len(name) {
		return name
	}
	return `"` + string(quoted) + `"`
}

// writeLiteral writes content deflated, in lines of git's base 85 that each start with their length.
func writeLiteral(out *bufio.Writer, content []byte) {
	const (
		digits  = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~"
		lengths = 10 // where A stands among them, for a line of one byte
	)
	var deflated bytes.Buffer
	deflater := zlib.NewWriter(&deflated)
	_, _ = deflater.Write(content) // a Buffer takes everything
	_ = deflater.Close()
	fmt.Fprintf(out, "literal %d\n", len(content))
	for line := range slices.Chunk(deflated.Bytes(), 52) {
		text := []byte{digits[lengths+len(line)-1]}
		for word := range slices.Chunk(line, 4) {
			n := binary.BigEndian.Uint32(append(word, 0, 0, 0))
			text = append(text, digits[n/85/85/85/85], digits[n/85/85/85%85], digits[n/85/85%85], digits[n/85%85], digits[n%85])
		}
		_, _ = out.Write(append(text, '\n'))
	}
	_ = out.WriteByte('\n')
}
