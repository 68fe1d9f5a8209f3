package files_test

import (
	"strings"
	"testing"

	"github.com/rssrun/rssrun/tool"
)

func TestLineNumbersNeverReachTheDisk(t *testing.T) {
	const text, table = "[app]\nport=1\n\nhost=a\n", "1\tann\n2\tbob\n"
	for _, name := range []string{"app.ini", "notes.txt", "f"} {
		w := newWorkspace(t)
		w.put(name, text)
		shown := w.ok("read_file", args{"path": name})
		for _, content := range []string{
			shown, strings.Replace(shown, "port=1", "port=2", 1), "# new\n" + shown, strings.ReplaceAll(shown, "\n", "\r\n"),
			"[app]\n2\tport=2\n\nhost=a\n", "     1\t[app]\n     2\tport=1\n",
		} {
			w.refused(tool.InvalidArguments, "write_file", args{"path": name, "content": content}, "line numbers")
		}
		w.refused(tool.InvalidArguments, "write_file", args{"path": "copy-" + name, "content": shown}, "line numbers")
		patch := func(old, replacement string) args {
			return args{"path": name, "old_string": old, "new_string": replacement}
		}
		w.refused(tool.NoMatch, "patch", patch("2\tport=1", "2\tport=2"), "line numbers")
		w.refused(tool.NoMatch, "patch", patch("port=1\n3\t\n4\thost=a", "x"), "line numbers")
		w.refused(tool.InvalidArguments, "patch", patch("port=1", "2\ttimeout=5"), "new_string", "line numbers")
		w.refused(tool.InvalidArguments, "patch", patch("[app]\nport=1", "1\t[app]\n2\tport=2"), "line numbers")
		w.refused(tool.InvalidArguments, "patch", patch("port=1", "7\tport=2"), "line numbers")
		several := edits("[app]", "# new\n[app]", "host=a", "4\tmode=b")
		several["path"] = name
		w.refused(tool.InvalidArguments, "patch", several, "edit 2 of 2", "line numbers")
		w.holds(name, text)
	}

	w := newWorkspace(t)
	w.refused(tool.InvalidArguments, "write_file", args{"path": "new.go", "content": "1\tpackage x\n2\t\n"}, "line numbers")
	w.put("t.tsv", table)
	shown := w.ok("read_file", args{"path": "t.tsv"})
	w.refused(tool.InvalidArguments, "write_file", args{"path": "t.tsv", "content": strings.Replace(shown, "bob", "rob", 1)}, "line numbers")
	w.refused(tool.InvalidArguments, "write_file", args{"path": "copy.tsv", "content": shown}, "line numbers")
	w.refused(tool.InvalidArguments, "patch", args{"path": "t.tsv", "old_string": "2\tbob", "new_string": "2\t2\trob"}, "line numbers")
	w.refused(tool.NoMatch, "patch", args{"path": "t.tsv", "old_string": "2\t2\tbob", "new_string": "x"}, "line numbers")
}

func TestAPagesNotesNeverReachTheDisk(t *testing.T) {
	w := newWorkspace(t)
	w.put("f", "a\n"+strings.Repeat("b", 40_000)+"\nc\n")
	for _, limit := range []int{1, 3} {
		shown := w.ok("read_file", args{"path": "f", "limit": limit})
		content := strings.NewReplacer("1\t", "", "2\t", "", "3\t", "").Replace(shown)
		w.refused(tool.InvalidArguments, "write_file", args{"path": "f", "content": content}, "read_file's note")
	}
}

func TestAFileMayNumberItsOwnLines(t *testing.T) {
	for _, name := range []string{"t.tsv", "t.txt", "t"} {
		w := newWorkspace(t)
		w.put(name, "placeholder\n")
		w.ok("read_file", args{"path": name})
		w.ok("write_file", args{"path": name, "content": "1\tann\n2\tbob\n"})
		w.ok("read_file", args{"path": name})
		w.ok("write_file", args{"path": "copy-" + name, "content": "1\tann\n2\tbob\n"})
		w.ok("write_file", args{"path": name, "content": "1\tanne\n2\tbob\n3\tcy\n"})
		w.ok("patch", args{"path": name, "old_string": "2\tbob\n", "new_string": "2\t30\tbob\n"})
		w.ok("patch", args{"path": name, "old_string": "cy\n", "new_string": "cy\n4\tdi\n"})
		w.holds(name, "1\tanne\n2\t30\tbob\n3\tcy\n4\tdi\n")

		w.put("ids-"+name, "name\nuser1\nuser2\n")
		w.ok("read_file", args{"path": "ids-" + name})
		w.ok("write_file", args{"path": "ids-" + name, "content": "id\tname\n1\tuser1\n2\tuser2\n"})
	}
	w := newWorkspace(t)
	w.ok("write_file", args{"path": "t.py", "content": "ROWS = '''\n1\tann\n2\tbob\n'''\n"})
	w.ok("patch", args{"path": "t.py", "old_string": "2\tbob", "new_string": "2\trob\n3\tcy"})
}
