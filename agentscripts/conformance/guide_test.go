package conformance

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rssrun/rssrun/internal/testing/need"
)

// guideFences gives the code blocks of the guide that are in a language, and the file to save one as.
var guideFences = map[string]struct{ fence, file string }{"python": {"python", "loop.py"}, "js": {"ts", "loop.ts"}}

// runGuide plays a scenario to each example of docs/writing-loops.md: the one in
// testdata/guide that is named after its heading, or else the one that the guide shows.
func (a *author) runGuide(t *testing.T, language string) {
	page, form := read(t, "../../docs/writing-loops.md"), guideFences[language]
	shown := codeBlocks(page, "toml")
	if len(shown) != 1 || len(codeBlocks(page, form.fence)) == 0 {
		t.Fatalf("the guide must show one scenario, and examples in %s", form.fence)
	}
	for section := range strings.SplitSeq(page, "\n## ") {
		heading, _, _ := strings.Cut(section, "\n")
		for _, code := range codeBlocks(section, form.fence) {
			t.Run(heading, func(t *testing.T) {
				dir := t.TempDir()
				scenario, err := os.ReadFile(filepath.Join("testdata", "guide", strings.ToLower(strings.ReplaceAll(heading, " ", "-"))+".toml"))
				if err != nil {
					scenario = []byte(shown[0])
				}
				write(t, filepath.Join(dir, "scenarios", "example.toml"), string(scenario))
				write(t, filepath.Join(dir, form.file), code)
				if strings.Contains(code, `from "zod"`) {
					installZod(t, dir)
				}
				trace, err := a.command(t, "test", filepath.Join(dir, form.file), "--trace").CombinedOutput()
				if err != nil {
					t.Fatalf("%v\n%s", err, trace)
				}
				if batches := strings.Count(string(trace), `"op":"provider.batch"`); heading == "A fan-out" && batches != 1 {
					t.Errorf("the questions went in %d batches, want 1:\n%s", batches, trace)
				}
			})
		}
	}
}

// installZod copies the package that .ci/install has pinned.
func installZod(t *testing.T, dir string) {
	installed := filepath.Join(os.Getenv("RSSRUN_MCP_REFERENCE"), "node_modules", "zod")
	if _, err := os.Stat(installed); err != nil {
		need.Missing(t, "set RSSRUN_MCP_REFERENCE to a folder in which you ran: npm install zod")
	}
	if err := os.CopyFS(filepath.Join(dir, "node_modules", "zod"), os.DirFS(installed)); err != nil {
		t.Fatal(err)
	}
}

func codeBlocks(markdown, fence string) (blocks []string) {
	for _, match := range regexp.MustCompile("(?s)```"+fence+"\n(.*?)```").FindAllStringSubmatch(markdown, -1) {
		blocks = append(blocks, match[1])
	}
	return blocks
}

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(content), "\r\n", "\n")
}
