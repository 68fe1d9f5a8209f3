package files

import (
	"bytes"
	"math/bits"
	"unicode/utf8"

	"github.com/rssrun/rssrun/tool"
)

// The kinds of binary file that no signature names.
const (
	holdsNUL   = "binary, or text in an encoding other than UTF-8 and UTF-16 with a byte-order mark (it holds NUL bytes)"
	binaryData = "binary data"
)

// signatures are how well-known formats begin. Some are ordinary words, so
// they count only in a file that is not plain text.
var signatures = []struct {
	offset      int
	start, kind string
}{
	{0, "\x89PNG", "a PNG image"},
	{0, "\xff\xd8\xff", "a JPEG image"},
	{0, "GIF87a", "a GIF image"},
	{0, "GIF89a", "a GIF image"},
	{8, "WEBPVP8", "a WebP image"},
	{0, "II*\x00", "a TIFF image"},
	{0, "MM\x00*", "a TIFF image"},
	{4, "ftypheic", "a HEIC image"},
	{4, "ftypavif", "an AVIF image"},
	{0, "PK\x03\x04", "a ZIP archive, or a document such as .docx or .xlsx"},
	{0, "\xd0\xcf\x11\xe0\xa1\xb1", "an Office document"},
	{0, "\x1f\x8b", "a gzip archive"},
	{3, "91AY&SY", "a bzip2 archive"},
	{0, "\xfd7zXZ", "an xz archive"},
	{0, "\x28\xb5\x2f\xfd", "a Zstandard archive"},
	{0, "7z\xbc\xaf\x27\x1c", "a 7-Zip archive"},
	{0, "Rar!\x1a\x07", "a RAR archive"},
	{0, "\x7fELF", "a compiled program"},
	{0, "\x00asm", "a WebAssembly module"},
	{0, "SQLite format 3\x00", "an SQLite database"},
}

// binaryKind says what a file that starts with head is, or nothing if it is text.
func binaryKind(head []byte) string {
	valid := utf8.Valid(head)
	if isPDF(head, valid) {
		return "a PDF document"
	}
	for _, s := range signatures {
		if bytes.HasPrefix(head[min(s.offset, len(head)):], []byte(s.start)) {
			if count, _ := controlBytes(head); !valid || count > 0 {
				return "binary: " + s.kind
			}
		}
	}
	if bytes.IndexByte(head, 0) >= 0 {
		return holdsNUL
	}
	// A tenth of compressed data is control bytes, of all sorts. Text may use a few as separators.
	if !valid {
		if count, sorts := controlBytes(head); sorts > 4 && count > len(head)/32 {
			return binaryData
		}
	}
	return ""
}

// isPDF allows for junk before the header, as PDF readers do, but not for text that only mentions it.
func isPDF(head []byte, validUTF8 bool) bool {
	const header, within = "%PDF-", 1024
	before, version, found := bytes.Cut(head[:min(len(head), within)], []byte(header))
	if !found || len(version) < 2 || version[1] != '.' {
		return false
	}
	return len(bytes.TrimSpace(before)) == 0 || !validUTF8 && bytes.Contains(head, []byte(" obj"))
}

// controlBytes counts those that neither text nor a terminal's output has, and their different values.
func controlBytes(head []byte) (count, sorts int) {
	const escape = 0x1b
	var met uint32
	for _, b := range head {
		if b < '\a' || b > '\r' && b < ' ' && b != escape {
			count++
			met |= 1 << b
		}
	}
	return count, bits.OnesCount32(met)
}

func binaryError(path string, size int64, f format) error {
	return tool.Errorf(tool.NotText, "%s (%d bytes) is %s. Only text can be read, searched or patched: "+
		"inspect or convert it with a command", printable(path), size, f.kind)
}
