package files_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rssrun/rssrun/artifacts"
	"github.com/rssrun/rssrun/internal/testing/need"
	"github.com/rssrun/rssrun/tool"
)

func TestSearchPagesInTheOrderOfPaths(t *testing.T) {
	w := workspaceAt(t, t.TempDir(), 2048)
	var want, got []string
	for i := range 150 {
		name := fmt.Sprintf("d%d/f%03d", i/40, i)
		w.put(name, strings.Repeat("hay\nneedle\n", 3))
		want = append(want, name+":2:needle", name+":4:needle", name+":6:needle")
	}
	for offset := any(0); offset != nil; {
		page := w.call("search_files", args{"pattern": "needle", "offset": offset, "limit": 500})
		lines := strings.Split(page.Content, "\n")
		if offset = page.Data["next_offset"]; page.Truncated {
			w.says(lines[len(lines)-1], fmt.Sprint("offset=", offset))
			lines = lines[:len(lines)-1]
		}
		got = append(got, lines...)
	}
	w.equal(strings.Join(got, "\n"), strings.Join(want, "\n"))
	w.says(w.ok("search_files", args{"pattern": "needle", "offset": 450}), "past the end")
}

func TestSearchShowsAWindowOfAHugeLine(t *testing.T) {
	w := newWorkspace(t)
	for _, length := range []int{1000, 128<<10 - 403, 128<<10 - 9, 128<<10 - 3, 2 << 20} {
		id, err := w.Artifacts.Put([]byte("first\n" + strings.Repeat("x", length) + "findMe(42)" + strings.Repeat("x", 5000) + ".\nfindMe\n"))
		must(t, err)
		found := w.ok("search_files", args{"pattern": "findMe", "path": artifacts.Scheme + id})
		w.says(found, ":2:…xxx", "findMe(42)", fmt.Sprintf("column=%d]", length-93), ":3:findMe")
		if len(found) > 1024 {
			t.Fatalf("%d bytes for two matches", len(found))
		}
	}
	w.put("f", "a"+strings.Repeat("yz", 2<<20)+"b\n")
	w.says(w.ok("search_files", args{"pattern": "^yz|^zy|[yz]$"}), "No matches")
	w.says(w.ok("search_files", args{"pattern": "^a(yz)+b$"}), "f:1:…", "yzb")
	w.put("f", "ab"+strings.Repeat("y", 1<<20)+"\r\nend")
	w.says(w.ok("search_files", args{"pattern": "a.*z|b"}), "f:1:aby", "column=3]")
	w.says(w.ok("search_files", args{"pattern": "y$", "context": 1}), "f:1:…", "f-2-end")
	w.says(w.ok("search_files", args{"pattern": "end", "context": 1}), "f-1-aby", "f:2:end")
}

func TestSearchIgnoresWhatGitIgnores(t *testing.T) {
	need.Program(t, "git")
	w := newWorkspace(t)
	git := func(arguments ...string) string {
		command := exec.Command("git", arguments...)
		command.Dir = w.Root.Dir()
		command.Env = append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1", "XDG_CONFIG_HOME="+t.TempDir())
		out, err := command.Output()
		must(t, err)
		return string(out)
	}
	git("init", "-q")
	w.put(".git/info/exclude", "mine\nshared\n")
	w.put(".gitignore", "\ufeff*.log\r\n!keep.log\n# note\n\\#hash\n/top\nbuild/\n!build/in\ndocs/**\n!docs/kept\n**/gen/*.go\na/**/z\n{x,y}\n[0-9].t\nspace  \n!shared\n[bad\n[[:upper:]].c\n")
	w.put("a/.gitignore", "!*.log\n/local\n")
	for _, dir := range []string{"", "a/", "a/b/", "build/", "docs/", "gen/", "a/gen/", "c/"} {
		for name := range strings.FieldsSeq("x.log keep.log #hash top in kept m.go z x {x,y} 1.t space mine shared local .env [bad Q.c q.c") {
			w.put(dir+name, "")
		}
	}
	w.put("c/build", "")
	want := strings.Fields(git("ls-files", "--others", "--exclude-standard"))
	got := strings.Fields(w.ok("search_files", args{"pattern": "*", "target": "files", "limit": 1000}))
	slices.Sort(got)
	w.equal(strings.Join(got, " "), strings.Join(want, " "))
}

func TestANamedPathIsSearchedEvenIfIgnored(t *testing.T) {
	w := newWorkspace(t)
	w.put(".gitignore", "build/\nout/*\n*.log\n")
	w.put("venv/.gitignore", "*\n")
	w.put("src/binary", "needle\x00")
	for _, name := range []string{"build/a", "out/a", "venv/a", ".git/a", "src/a", "src/a.log"} {
		w.put(name, "needle")
	}
	w.equal(w.ok("search_files", args{"pattern": "needle"}), "src/a:1:needle")
	for _, dir := range []string{"build", "out", "venv", ".git", "src"} {
		w.equal(w.ok("search_files", args{"pattern": "needle", "path": dir}), dir+"/a:1:needle")
	}
	w.equal(w.ok("search_files", args{"pattern": "needle", "path": "src/a.log"}), "src/a.log:1:needle")
}

func TestGlobsChooseFiles(t *testing.T) {
	w := newWorkspace(t)
	for _, name := range []string{"a.go", "src/b.go", "src/ui/c.ts"} {
		w.put(name, "x")
	}
	for glob, want := range map[string]string{
		"*.go": "a.go\nsrc/b.go", "./*.go": "a.go", "src/**/*.{go,ts}": "src/b.go\nsrc/ui/c.ts", "!*.go": "src/ui/c.ts", "src/ui/": "src/ui/c.ts",
	} {
		w.equal(w.ok("search_files", args{"pattern": glob, "target": "files"}), want)
	}
	w.equal(w.ok("search_files", args{"pattern": "x", "path": "src", "file_glob": "ui/*"}), "src/ui/c.ts:1:x")
}

func TestAPatternWithVeryManyStatesStillMatches(t *testing.T) {
	w := newWorkspace(t)
	var noise strings.Builder
	for i := range 2000 {
		fmt.Fprintf(&noise, "%b", i*7919)
	}
	w.put("f", noise.String()+"0000000000000000x\n"+noise.String()+"1000000000000000x\n")
	found := w.ok("search_files", args{"pattern": "1[01]{15}x"})
	if !strings.HasPrefix(found, "f:2:") || strings.Contains(found, "\n") {
		t.Fatal(found)
	}
}

func TestBadSearchesSayWhatToDo(t *testing.T) {
	w := newWorkspace(t)
	w.refused(tool.InvalidArguments, "search_files", args{"pattern": "call("}, `call\(`)
	w.refused(tool.InvalidArguments, "search_files", args{"pattern": "*.go"}, "target=files")
	w.refused(tool.InvalidArguments, "search_files", args{"pattern": `a\nb`}, "one line")
	w.refused(tool.InvalidArguments, "search_files", args{"pattern": "a", "file_glob": "*.{go"}, "glob")
	w.refused(tool.NotFound, "search_files", args{"pattern": "a", "path": "missing"})
}

// FuzzSearch holds the shortcuts of a search to what the regular expression says of each line.
func FuzzSearch(f *testing.F) {
	random := rand.New(rand.NewPCG(3, 4))
	some := func(most int, choices ...string) (s string) {
		for range 1 + random.IntN(most) {
			s += choices[random.IntN(len(choices))]
		}
		return s
	}
	for range 300 {
		f.Add(some(5, "a", "k", "s", "é", "ab", "(?i)", "|", "b?", "(a|sk)", "^", "$", `\b`, ".", "[A-Z]", `\w+`, `\s`, "a{2}", "\ufffd", `\B`, "[^a]"),
			"\n"+some(60, "a", "b", "A", "B", "k", "\u212a", "s", "\u017f", "é", "É", " ", "\n", "\r\n", "\xe9"))
	}
	w := newWorkspace(f)
	f.Fuzz(func(t *testing.T, pattern, text string) {
		re, err := regexp.Compile(pattern)
		if err != nil || len(text) > 400 || !strings.HasPrefix(text, "\n") || strings.Contains(text, "\x00") {
			t.Skip()
		}
		w.TB = t
		w.put("f", text)
		result := w.call("search_files", args{"pattern": pattern, "path": "f", "limit": 1000})
		if !result.OK {
			w.fails(tool.InvalidArguments, result)
			return
		}
		number := 0
		for line := range strings.Lines(strings.ReplaceAll(text, "\r\n", "\n")) {
			number++
			if want := re.MatchString(strings.TrimSuffix(line, "\n")); want != strings.Contains("\n"+result.Content, fmt.Sprintf("\nf:%d:", number)) {
				t.Fatalf("%q on line %d, %q: want %v in %q", pattern, number, line, want, result.Content)
			}
		}
	})
}

// BenchmarkSearch goes through all of GOROOT/src, and compares the time with ripgrep's.
func BenchmarkSearch(b *testing.B) {
	goroot, err := exec.Command("go", "env", "GOROOT").Output()
	must(b, err)
	need.Program(b, "rg")
	w := workspaceAt(b, filepath.Join(strings.TrimSpace(string(goroot)), "src"), 64<<20)
	w.redacting()
	for _, c := range []struct{ name, pattern string }{
		{"literal", "ErrUnexpectedEOF"},
		{"regexp", `func \(\w+ \*\w+\) Close\(`},
		{"ignoring case", "(?i)deadline exceeded"},
		{"alternatives", "TODO|FIXME|XXX"},
		{"common literal", `\w+\s*=\s*\d{12}`},
		{"no literal", `[A-Z]{5}[0-9]{4}[a-z]`},
	} {
		b.Run(c.name, func(b *testing.B) {
			var ours, theirs time.Duration
			for b.Loop() {
				start := time.Now()
				w.ok("search_files", args{"pattern": c.pattern, "limit": 1e9})
				ours += time.Since(start)
				b.StopTimer()
				start = time.Now()
				_, err := exec.Command("rg", "--no-config", "--hidden", "-n", c.pattern, w.Root.Dir()).Output()
				must(b, err)
				theirs += time.Since(start)
				b.StartTimer()
			}
			b.ReportMetric(float64(ours)/float64(theirs), "x-ripgrep")
		})
	}
}

func TestBracketsAreNamesAsWellAsClasses(t *testing.T) {
	w := newWorkspace(t)
	folders := []string{"[slug]", "[...slug]", "[[...slug]]", "[post-id]", "(group)", "(group)/[a]/[b]", "(.)photo", "@modal", "{{name}}"}
	for _, folder := range folders {
		w.put("app/"+folder+"/page.tsx", "x")
	}
	for _, folder := range folders {
		glob, want := "app/"+folder+"/*.tsx", "app/"+folder+"/page.tsx"
		w.equal(w.ok("search_files", args{"pattern": glob, "target": "files"}), want)
		w.equal(w.ok("search_files", args{"pattern": "**/" + folder + "/page.{ts,tsx}", "target": "files"}), want)
		w.equal(w.ok("search_files", args{"pattern": "x", "file_glob": glob}), want+":1:x")
		w.equal(w.ok("search_files", args{"pattern": "x", "path": glob}), want+":1:x")
		w.says(w.ok("search_files", args{"pattern": "x", "path": "app/" + folder}), want)
	}
	for _, name := range []string{"[id]/a.go", "[id]/b.go", "[id]/c.go", "[id]/[id].go"} {
		w.put(name, "")
	}
	for glob, want := range map[string]string{
		"[ab].go": "[id]/a.go\n[id]/b.go", "[id]/[b-c].go": "[id]/b.go\n[id]/c.go", "[!ab].go": "[id]/c.go",
		"[id].go": "[id]/[id].go", `\[id\]/a*`: "[id]/a.go", "{[a],[id]}.go": "[id]/[id].go\n[id]/a.go",
	} {
		w.equal(w.ok("search_files", args{"pattern": glob, "target": "files"}), want)
	}
	w.says(w.ok("search_files", args{"pattern": "x", "path": "app/[slug]", "file_glob": "!app/[slug]/"}), "No matches")
	w.says(w.ok("search_files", args{"pattern": "x", "path": "app/*/*/page.tsx"}), "No matches")
	w.says(w.ok("search_files", args{"pattern": "app/[slug]/*.tsx"}), "target=files")
	w.refused(tool.NotFound, "read_file", args{"path": `app/\[slug\]/page.tsx`}, "Did you mean app/[slug]/page.tsx")
}

func TestAPlaceholderNarrowsNoSearch(t *testing.T) {
	w := newWorkspace(t)
	w.put("a", "x")
	w.put("none/b", "x")
	w.equal(w.ok("search_files", args{"pattern": "x", "path": "null", "file_glob": "None"}), "a:1:x\nnone/b:1:x")
	w.equal(w.ok("search_files", args{"pattern": "x", "path": "none"}), "none/b:1:x")
}
