package files_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/rssrun/rssrun/tool"
)

func TestABinaryFileNeedsNoNULToBeKnown(t *testing.T) {
	random, noise := rand.New(rand.NewPCG(7, 8)), make([]byte, 20_000)
	for i := range noise {
		noise[i] = byte(1 + random.IntN(255))
	}
	for start, kind := range map[string]string{
		"%PDF-1.4\n1 0 obj\n": "a PDF", "\r\n%PDF-2.0\n": "a PDF", "junk\n%PDF-1.7\n%\xe2\xe3\n1 0 obj": "a PDF",
		"\x89PNG\r\n\x1a\n": "a PNG image", "\xff\xd8\xff\xdb": "a JPEG image", "GIF89a\x01\x01": "a GIF image", "RIFF\x10\x01\x01\x01WEBPVP8 ": "a WebP image",
		"PK\x03\x04": "a ZIP archive", "\x1f\x8b\x08": "a gzip archive", string(noise): "binary data", string(noise[:200]): "binary data",
	} {
		w := newWorkspace(t)
		w.put("f", start+"\nneedle\n")
		w.fails(tool.NotText, w.call("read_file", args{"path": "f"}), kind)
		w.fails(tool.NotText, w.call("search_files", args{"path": "f", "pattern": "needle"}), kind)
		w.refused(tool.NotText, "patch", edit("needle", "x"), kind)
		w.says(w.ok("search_files", args{"pattern": "needle"}), "No matches")
		w.fails(tool.NotText, w.call("read_file", args{"path": w.call("write_file", overwrite).Artifacts[0]}), kind)
	}
}

func TestTextIsNotTakenForBinary(t *testing.T) {
	w := newWorkspace(t)
	for _, start := range []string{
		"A PDF starts with\n%PDF-1.4\n1 0 obj", "GIF89a is a format", "GIF89a " + strings.Repeat("é", 5000), "\x1b[1mcaf\xe9\x1b[0m\b\f", "a\x01b\x01\xe9\x02",
	} {
		w.put("f", start+"\nneedle\n")
		w.says(w.ok("read_file", args{"path": "f"}), "needle")
	}
}
