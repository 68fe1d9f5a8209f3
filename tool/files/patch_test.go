package files_test

import (
	"os"
	"testing"
	"time"

	"github.com/aymanbagabas/go-udiff"

	"github.com/rssrun/rssrun/tool"
	"github.com/rssrun/rssrun/tool/files"
)

func edits(pairs ...string) args {
	var list []args
	for i := 0; i < len(pairs); i += 2 {
		list = append(list, args{"old_string": pairs[i], "new_string": pairs[i+1]})
	}
	return args{"path": "f", "edits": list}
}

func TestEditsAreMadeInOrderAndShownAsOne(t *testing.T) {
	const before, after = "one\ntwo\nx x\né\n", "1\nzwei\ny y\n"
	for name, spell := range spellings() {
		t.Run(name, func(t *testing.T) {
			w := newWorkspace(t)
			w.put("f", spell(before))
			call := edits("two", "2", "one\n2", "1\nzwei", "x", "y", "é\n", "")
			call["edits"].([]args)[2]["replace_all"] = true
			action, err := w.prepare("patch", call)
			must(t, err)
			w.equal(action.Diff, udiff.Unified("a/f", "b/f", before, after))
			w.says(w.ok("patch", call), "5 replacements, starting at line 1")
			w.holds("f", spell(after))
		})
	}
}

func TestOneFailedEditStopsAll(t *testing.T) {
	w := newWorkspace(t)
	w.put("f", "one\ntwo\n")
	w.refused(tool.NoMatch, "patch", edits("one", "1", "absent", "?"), "edit 2 of 2", "none was made")
	w.refused(tool.AmbiguousMatch, "patch", edits("one", "two", "two", "2", "w", "v"), "edit 2 of 3")
	w.refused(tool.InvalidArguments, "patch", edits("", "1", "two", "2"), "edit 1 of 2", "empty")
	w.refused(tool.InvalidArguments, "patch", edits("one", "1", "1", "one"), "undo each other")
	w.holds("f", "one\ntwo\n")
}

func TestAPatchTakesOneFormAndIgnoresAnEmptyOther(t *testing.T) {
	w := newWorkspace(t)
	w.put("f", "a b c d")
	w.ok("patch", args{"path": "f", "old_string": "a", "new_string": "A", "edits": []args{}})
	w.ok("patch", args{"path": "f", "old_string": " b", "new_string": "", "edits": edits("", "")["edits"]})
	w.ok("patch", args{"path": "f", "old_string": "", "new_string": "", "edits": edits("c", "C")["edits"]})
	w.refused(tool.InvalidArguments, "patch", args{"path": "f", "old_string": "A", "new_string": "a", "edits": edits("d", "D")["edits"]}, "not both")
	w.refused(tool.InvalidArguments, "patch", args{"path": "f", "old_string": "d"}, "new_string")
	w.refused(tool.InvalidArguments, "patch", args{"path": "f"}, "edits")
	w.ok("patch", args{"path": "f", "old_string": "null", "new_string": "null", "edits": edits("d", "None")["edits"]})
	w.holds("f", "A C None")
}

func TestSeveralEditsKeepSecretsHidden(t *testing.T) {
	w := newWorkspace(t).redacting()
	w.put("f", settings)
	action, err := w.prepare("patch", edits("db:", "database:", "port: 1", "port: 2"))
	must(t, err)
	w.hides(action.Diff)
	w.says(action.Diff, "+database:", "+port: 2")
	w.refused(tool.InvalidArguments, "patch", edits("port: 1", "port: 2", "db:\n  password", "db:\n  colour"), "secret")
}

// command changes a file as one of the run's commands would, and tells the tools as a host does.
func (w *workspace) command(name, content string) {
	from := time.Now().Add(-time.Minute)
	w.put(name, content)
	w.memory[files.ActivityKey] = files.AddActivity(w.memory[files.ActivityKey], from, time.Now(), "")
}

func TestAUniqueMatchIsPatchedAfterTheRunsOwnCommand(t *testing.T) {
	w := newWorkspace(t)
	w.put("f", "a=1\nb=2\nlimit=3\nx\n")
	w.ok("read_file", args{"path": "f"})
	w.command("f", "a = 1\nb=2\nlimit=30\nx\nx\n")
	w.refused(tool.StaleRead, "patch", edit("a=1", "a=5"))
	w.refused(tool.StaleRead, "patch", edit("limit=3", "limit=6"))
	w.refused(tool.StaleRead, "patch", args{"path": "f", "old_string": "x", "new_string": "y", "replace_all": true})
	w.says(w.ok("patch", edit("b=2", "b=3")), "changed other parts")

	// The change is still unread, however many patches follow.
	delete(w.memory, files.ActivityKey)
	w.ok("patch", edit("b=3", "b=4"))
	w.refused(tool.StaleRead, "write_file", args{"path": "f", "content": "ours"})
	w.holds("f", "a = 1\nb=4\nlimit=30\nx\nx\n")
	w.ok("read_file", args{"path": "f"})
	w.equal(w.ok("write_file", args{"path": "f", "content": "ours"}), "Wrote f (1 line, 4 bytes).")
}

func TestAChangeOutsideTheRunsCommandsIsTheUsers(t *testing.T) {
	w, now := newWorkspace(t), time.Now()
	at := func(minutes time.Duration) time.Time { return now.Add(minutes * time.Minute) }
	w.put("f", "a\n")
	w.ok("read_file", args{"path": "f"})
	w.put("f", "a\ntheirs\n")
	must(t, os.Chtimes(w.abs("f"), at(-30), at(-30)))
	before := files.AddActivity("", at(-10), at(-5), "p1")
	w.memory[files.ActivityKey] = files.AddActivity(before, at(5), at(10), "")
	w.refused(tool.StaleRead, "patch", edit("a", "b"))

	w.put("f", "a\na watcher's\n")
	w.memory[files.ActivityKey] = files.AddActivity(before, at(5), at(10), "p1")
	w.ok("patch", edit("a\n", "b\n"))
}
