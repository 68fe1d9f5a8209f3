package files_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/rssrun/rssrun/artifacts"
	"github.com/rssrun/rssrun/tool"
	"github.com/rssrun/rssrun/tool/files"
)

func TestReadSaysWhereItStands(t *testing.T) {
	w := newWorkspace(t)
	w.put("f", "a\n\nc\n")
	w.put("empty", "")
	w.put("latin", "caf\xe9\n")
	w.equal(w.ok("read_file", args{"path": "f", "offset": json.Number("2.0"), "limit": json.Number("1e0")}), "2\t\n[Lines 2-2 of 3. Read on with offset=3.]")
	w.equal(w.ok("read_file", args{"path": "f", "offset": 3, "limit": 1e300}), "3\tc")
	w.says(w.ok("read_file", args{"path": "f", "offset": 4}), "past the end", "3 lines")
	w.says(w.ok("read_file", args{"path": "empty"}), "empty")
	w.says(w.ok("read_file", args{"path": "latin"}), "1\tcaf\ufffd\n", "not valid UTF-8")
	w.equal(w.call("read_file", args{"path": w.abs("x/../f")}).Data["path"].(string), "f")
}

func TestPagesAddUpToTheWholeText(t *testing.T) {
	var text strings.Builder
	for i := range 300 {
		fmt.Fprintf(&text, "%s%d\n", strings.Repeat("é", i*i*i%977*(1+i%50/49*40)), i)
	}
	cutLine := regexp.MustCompile(`… \[line cut; the rest is at offset=\d+ column=(\d+)]$`)
	for _, limit := range []int{512, 4096, 32 << 10} {
		w := workspaceAt(t, t.TempDir(), limit)
		w.put("f", text.String())
		id, err := w.Artifacts.Put([]byte(text.String()))
		must(t, err)
		for _, path := range []string{"f", artifacts.Scheme + id} {
			var got strings.Builder
			for offset := any(1); offset != nil; {
				page := w.call("read_file", args{"path": path, "offset": offset})
				if offset = page.Data["next_offset"]; offset != nil && !page.Truncated {
					t.Fatal("a partial page is not marked as truncated")
				}
				for line := range strings.SplitSeq(page.Content, "\n") {
					number, rest, numbered := strings.Cut(line, "\t")
					for cut := cutLine.FindStringSubmatch(rest); cut != nil; cut = cutLine.FindStringSubmatch(rest) {
						got.WriteString(strings.TrimSuffix(rest, cut[0]))
						more := w.ok("read_file", args{"path": path, "offset": json.Number(number), "column": json.Number(cut[1]), "limit": 1})
						rest, _, _ = strings.Cut(strings.TrimPrefix(more, number+"\t"), "\n")
					}
					if numbered {
						got.WriteString(rest + "\n")
					}
				}
			}
			w.equal(got.String(), text.String())
		}
	}
}

func TestAHugeFileIsReadInFlatMemoryAndNotEdited(t *testing.T) {
	w := newWorkspace(t)
	w.put("f", strings.Repeat("line\n", 2000))
	file, err := os.OpenFile(w.abs("f"), os.O_WRONLY, 0)
	must(t, err)
	_, err = file.WriteAt([]byte("\nlast\n"), 128<<20)
	must(t, errors.Join(err, file.Close()))

	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	w.equal(w.ok("read_file", args{"path": "f", "offset": 2002}), "2002\tlast")
	w.equal(w.ok("search_files", args{"pattern": "last"}), "f:2002:last")
	w.refused(tool.TooLarge, "patch", edit("last", "end"))
	runtime.ReadMemStats(&after)
	if used := after.TotalAlloc - before.TotalAlloc; used > 16<<20 {
		t.Fatalf("allocated %d bytes", used)
	}
}

func TestWhatIsNotTextGetsAClearAnswer(t *testing.T) {
	w := newWorkspace(t)
	w.put("f", "\x89PNG\x00\x01")
	w.put("src/main.go", "")
	w.fails(tool.NotText, w.call("read_file", args{"path": "f"}), "binary")
	w.fails(tool.NotText, w.call("search_files", args{"path": "f", "pattern": "PNG"}), "binary")
	w.refused(tool.NotText, "patch", edit("PNG", "GIF"), "binary")
	w.refused(tool.NotText, "write_file", args{"path": "src", "content": ""}, "folder")
	w.refused(tool.NotFound, "read_file", args{"path": "artifact://unknown"})
	w.refused(tool.PathDenied, "write_file", args{"path": "artifact://unknown", "content": ""})
	w.refused(tool.InvalidArguments, "write_file", args{"path": "new/", "content": ""})
	if _, _, err := files.ReadText(w.Root, nil, "none/AGENTS.md", 10); !errors.Is(err, fs.ErrNotExist) {
		t.Fatalf("ReadText: %v", err)
	}
}

func BenchmarkRead(b *testing.B) {
	w := newWorkspace(b).redacting()
	w.put("f", strings.Repeat("a line of a source file, of about the usual length\n", 80))
	b.ReportAllocs()
	for b.Loop() {
		w.ok("read_file", args{"path": "f"})
	}
}

// BenchmarkReadLargeFile reads a file's last line. Memory must not follow the size.
func BenchmarkReadLargeFile(b *testing.B) {
	const linesPerMiB = 1 << 14
	block := strings.Repeat(fmt.Sprintf("%-63s\n", "12:00:00 level=info request served"), linesPerMiB)
	for _, mib := range []int{100, 1024} {
		b.Run(fmt.Sprint(mib, "MiB"), func(b *testing.B) {
			w := newWorkspace(b).redacting()
			file, err := os.Create(w.abs("log"))
			must(b, err)
			for range mib {
				_, err = file.WriteString(block)
				must(b, err)
			}
			must(b, file.Close())
			b.SetBytes(int64(mib) << 20)
			for b.Loop() {
				w.says(w.ok("read_file", args{"path": "log", "offset": mib * linesPerMiB}), "request served")
			}
			var memory runtime.MemStats
			runtime.ReadMemStats(&memory)
			b.ReportMetric(float64(memory.Sys)/(1<<20), "peak-MiB")
		})
	}
}
