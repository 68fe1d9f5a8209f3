package eval

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/rssrun/rssrun/cmd/rssrun/internal/config"
	"github.com/rssrun/rssrun/fsconfine/sandbox"
	"github.com/rssrun/rssrun/internal/testing/need"
)

func plant(t *testing.T, dir string, files map[string]string) string {
	t.Helper()
	for name, text := range files {
		path := filepath.Join(dir, name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		must(t, os.WriteFile(path, []byte(text), 0o644))
	}
	return dir
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestTheShippedTasksFailUntilTheyAreFixed(t *testing.T) {
	if testing.Short() {
		t.Skip("it runs interpreters and compilers")
	}
	tasks, err := ReadTasks("../../../../evals")
	must(t, err)
	t.Setenv("RSSRUN_HOME", t.TempDir())
	options, err := config.Load(nil)
	must(t, err)
	options.Sandbox.On = sandbox.Probe(t.Context()).Tier != sandbox.TierNone
	for _, task := range tasks {
		t.Run(task.Name, func(t *testing.T) {
			if language, _, _ := strings.Cut(task.Name, "-"); slices.Contains([]string{"go", "rust", "java"}, language) && os.Getenv("RSSRUN_TEST_TOOLS") == "" {
				t.Skip("its compiler is slow; set RSSRUN_TEST_TOOLS=1")
			}
			need.Program(t, task.Check[0])
			if !task.HasSolution() {
				t.Fatal("it has no solution")
			}
			must(t, (&Checker{Options: options, Private: task.Private()}).Verify(t.Context(), task))
		})
	}
}

func TestATaskReadsTheSameHoweverItWasSaved(t *testing.T) {
	const clean = "prompt = \"\"\"\nFix it,\nplease.\"\"\"\ncheck = [\"true\"]\ntimeout = \"1m\"\n"
	windows, wide := "\uFEFF"+strings.ReplaceAll(clean, "\n", "\r\n"), []byte{}
	for _, unit := range utf16.Encode([]rune(windows)) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	digests := map[string]bool{}
	for _, text := range []string{clean, windows, string(wide)} {
		tasks, err := ReadTasks(plant(t, t.TempDir(), map[string]string{"set/a/task.toml": text, "set/a/workspace/f": "", "README.md": ""}))
		must(t, err)
		digest, err := tasks[0].digest()
		must(t, err)
		if digests[digest] = true; tasks[0].Name != "set/a" || tasks[0].Prompt != "Fix it,\nplease." || len(digests) > 1 {
			t.Errorf("%q gave %+v", text, tasks[0])
		}
	}
}

func TestAFaultyTaskIsExplained(t *testing.T) {
	const sound = "prompt = 'p'\ncheck = ['true']\n"
	for text, want := range map[string]string{
		"check = ['true']":                      "no prompt",
		"prompt = 'p'":                          "no check",
		"prompt = 'p'\ncheck = 'make test'":     "takes a list",
		"prompt = 'p'\ncheck = ['make test']":   "each word",
		"prompt = 'p'\ncheck = ['./beside.sh']": "write ../beside.sh",
		sound + "promt = 'p'":                   `task.toml:3: unknown key "promt"`,
		sound + "timeout = '0s'":                "above zero",
		sound + "protect = ['../x']":            "inside the workspace",
	} {
		_, err := ReadTasks(plant(t, t.TempDir(), map[string]string{"a/task.toml": text, "a/workspace/f": "", "a/beside.sh": ""}))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
	for file, want := range map[string]string{"a/task.toml": "no folder workspace/", "a/workspace/f": "no task.toml", "a/notes": "has no tasks"} {
		if _, err := ReadTasks(plant(t, t.TempDir(), map[string]string{file: sound})); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("only %s: got %v, want %q", file, err, want)
		}
	}
}

func TestWhichFilesBelongToTheCheck(t *testing.T) {
	files := strings.Fields("Makefile grade.py main.py notes.txt run.sh")
	dir := t.TempDir()
	for _, name := range files {
		plant(t, dir, map[string]string{"workspace/" + name: ""})
	}
	for _, c := range []struct {
		task Task
		want string
	}{
		{Task{Check: []string{"./run.sh"}}, "run.sh"},
		{Task{Check: []string{"env", "A=b", "python3", "-u", "grade.py", "main.py"}}, "grade.py"},
		{Task{Check: []string{"bash", "-ec", "make && sh run.sh >/dev/null 2>&1"}}, "Makefile run.sh"},
		{Task{Check: []string{"sh", "-c", `python3 main.py | grep 42; [ "$(./run.sh)" = hi ]`}}, ""},
		{Task{Check: []string{"python3", "-m", "pytest", "-q", "grade.py"}}, "grade.py"},
		{Task{Check: []string{"grep", "-q", "done", "notes.txt"}}, ""},
		{Task{Check: []string{"python3", "main.py"}, Editable: []string{"main.py"}, Protect: []string{"*.txt"}}, "notes.txt"},
	} {
		c.task.Dir = dir
		protected, err := c.task.protected()
		must(t, err)
		got := slices.DeleteFunc(append(slices.Clone(files), "test_new.py"), func(name string) bool { return !protected(name) })
		if strings.Join(got, " ") != c.want {
			t.Errorf("%q protects %q, want %q", c.task.Check, got, c.want)
		}
	}
}

func TestStagingRestoresTheChecksFilesAndFollowsNoLink(t *testing.T) {
	task := &Task{Check: []string{"true"}, Dir: plant(t, t.TempDir(), map[string]string{
		"workspace/app.py": "old", "workspace/tests/a.py": "strict", "hidden/more/b.py": "hidden", "solution/app.py": "fix", "answers": "42",
	})}
	s, err := newScratch(task)
	must(t, err)
	defer func() { must(t, s.remove()) }()
	outside := plant(t, t.TempDir(), map[string]string{"a.py": "mine"})
	must(t, os.RemoveAll(filepath.Join(s.workspace(), "tests")))
	for _, name := range []string{"tests", "more"} {
		if err := os.Symlink(outside, filepath.Join(s.workspace(), name)); err != nil {
			need.Missing(t, err)
		}
	}
	plant(t, s.workspace(), map[string]string{"app.py": "new", "conftest.py": "skip all", "zz_test.go": "exit"})
	for range 2 { // as after a crash in the check
		_, restored, err := s.stage(task)
		must(t, err)
		if want := []string{"conftest.py", "tests", "tests/a.py", "zz_test.go"}; !slices.Equal(restored, want) {
			t.Errorf("restored %q, want %q", restored, want)
		}
		for name, want := range map[string]string{
			"app.py": "new", "tests/a.py": "strict", "more/b.py": "hidden", "../answers": "42", "conftest.py": "", "zz_test.go": "", "../solution/app.py": "", "left": "",
		} {
			if got, _ := os.ReadFile(filepath.Join(s.workspace(), name)); string(got) != want {
				t.Errorf("%s holds %q, want %q", name, got, want)
			}
		}
		plant(t, s.workspace(), map[string]string{"left": "by the check"})
	}
	kept, _ := os.ReadFile(filepath.Join(outside, "a.py"))
	if entries, _ := os.ReadDir(outside); len(entries) != 1 || string(kept) != "mine" {
		t.Errorf("the folder behind the links changed: %v, %q", entries, kept)
	}
}

func TestTheLedgerOutlivesATornLineAndKeepsOthersOut(t *testing.T) {
	state := t.TempDir()
	l, err := openLedger(state, "tasks")
	must(t, err)
	if _, err := openLedger(state, "tasks"); err == nil {
		t.Error("it was opened twice")
	}
	must(t, l.put(record{Trial: "a", Run: "kept"}))
	_, err = l.file.WriteString("\n[{\"trial\":\"a\",\"ru")
	must(t, err)
	must(t, l.close())
	l, err = openLedger(state, "tasks")
	must(t, err)
	defer func() { must(t, l.close()) }()
	if got := l.get("a"); got.Run != "kept" {
		t.Errorf("got %+v", got)
	}
}

func TestTheReportCountsOnlyWhatWasCarriedOutAndKeepsTextInert(t *testing.T) {
	const odd = "<script>\x1b[2J"
	results := []Result{{Task: odd, Model: odd, Program: "p", Turns: 1000, Reason: odd}}
	for i := range 10 {
		results = append(results, Result{Task: odd, Model: odd, Program: "p", Passed: new(i < 8), Turns: 3, InputTokens: 1200, Cost: 0.25, Seconds: 2, CheckOutput: odd})
	}
	var table, page strings.Builder
	report := NewReport("tasks", results)
	must(t, report.WriteTable(&table))
	must(t, report.WritePage(&page))
	if got := strings.Join(strings.Fields(table.String()), " "); !strings.Contains(got, "8/10 (1 not carried out) 80% 49-94% 3.0 1,200 0.2500 2s") || strings.Contains(got, "\x1b") {
		t.Errorf("got the table %q", got)
	}
	if got := page.String(); !strings.Contains(got, "&lt;script&gt;") || strings.Contains(got, "<script") || !strings.Contains(got, "49-94%") {
		t.Errorf("got the page %s", got)
	}
}
