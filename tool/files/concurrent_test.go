package files_test

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"github.com/rssrun/rssrun/tool"
	"github.com/rssrun/rssrun/tool/files"
)

const editors, patchesEach = 8, 12

func lineOf(editor any, patch int, state string) string {
	return fmt.Sprintf("editor %v, line %d: %s\n", editor, patch, state)
}

func allLines(state string) string {
	var text strings.Builder
	for i := range editors * patchesEach {
		text.WriteString(lineOf(i/patchesEach, i%patchesEach, state))
	}
	return text.String()
}

// patchOwnLines makes each patch as a run that has not read the file.
func patchOwnLines(w *workspace, editor any) {
	for i := range patchesEach {
		clear(w.memory)
		if result := w.call("patch", edit(lineOf(editor, i, "old"), lineOf(editor, i, "new"))); !result.OK {
			w.Errorf("refused: %s", result.Content)
		}
	}
}

func TestRunsThatPatchDifferentLinesAllSucceed(t *testing.T) {
	w := newWorkspace(t)
	w.put("f", allLines("old"))
	var running sync.WaitGroup
	for editor := range editors {
		own := workspaceAt(t, w.Root.Dir(), 32<<10)
		running.Go(func() { patchOwnLines(own, editor) })
	}
	running.Wait()
	w.holds("f", allLines("new"))
}

func TestProcessesThatPatchDifferentLinesAllSucceed(t *testing.T) {
	if editor, dir, isEditor := strings.Cut(os.Getenv("RSSRUN_TEST_EDITOR"), " "); isEditor {
		patchOwnLines(workspaceAt(t, dir, 32<<10), editor)
		return
	}
	w := newWorkspace(t)
	w.put("f", allLines("old"))
	var running sync.WaitGroup
	for editor := range editors {
		process := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
		process.Env = append(os.Environ(), fmt.Sprintf("RSSRUN_TEST_EDITOR=%d %s", editor, w.Root.Dir()))
		running.Go(func() {
			if output, err := process.CombinedOutput(); err != nil {
				t.Errorf("editor %d: %v\n%s", editor, err, output)
			}
		})
	}
	running.Wait()
	w.holds("f", allLines("new"))
	if entries, err := os.ReadDir(w.Root.Dir()); err != nil || len(entries) != 1 {
		t.Errorf("the workspace holds %v: %v", entries, err)
	}
}

func TestAPatchThatIsOvertakenAppliesOnlyIfItMeansTheSame(t *testing.T) {
	for name, c := range map[string]struct {
		read, ask     bool
		theirs, after string
	}{
		"another line":       {theirs: "a\nB\n", after: "A\nB\n"},
		"the same line":      {theirs: "x\nb\n"},
		"a further match":    {theirs: "a\na\n"},
		"after a read":       {theirs: "a\nB\n", read: true},
		"during an approval": {theirs: "a\nB\n", ask: true},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorkspace(t)
			if w.put("f", "a\nb\n"); c.read {
				w.ok("read_file", args{"path": "f"})
			}
			if c.ask {
				w.Policy = func() tool.Policy { return tool.Policy{Mode: tool.AskMode} }
				w.tools = files.Tools(w.Options)
			}
			action, err := w.prepare("patch", args{"path": "f", "old_string": "a", "new_string": "A", "replace_all": true})
			must(t, err)
			w.put("f", c.theirs)
			if result := action.Run(t.Context()); c.after == "" {
				w.fails(tool.StaleRead, result)
				w.holds("f", c.theirs)
			} else {
				w.says(result.Content, "Patched")
				w.holds("f", c.after)
			}
		})
	}
}
