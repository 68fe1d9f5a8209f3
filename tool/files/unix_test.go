//go:build linux || darwin

package files_test

import (
	"os"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/rssrun/rssrun/tool"
)

func TestAPipeNeverBlocks(t *testing.T) {
	w := newWorkspace(t)
	for _, name := range []string{"f", ".gitignore"} {
		must(t, syscall.Mkfifo(w.abs(name), 0o666))
	}
	w.refused(tool.NotText, "read_file", args{"path": "f"}, "pipe")
	w.refused(tool.NotText, "write_file", args{"path": "f", "content": "x"}, "pipe")
	w.refused(tool.NotText, "patch", edit("a", "b"), "pipe")
	w.refused(tool.NotText, "search_files", args{"path": "f", "pattern": "a"}, "pipe")
	w.refused(tool.NotFound, "read_file", args{"path": "f/below"})
	w.says(w.ok("search_files", args{"pattern": "a"}), "No matches")
}

func TestLinksSurviveEdits(t *testing.T) {
	w, outside := newWorkspace(t), newWorkspace(t)
	must(t, os.Symlink("deep/real", w.abs("dangling")))
	w.ok("write_file", args{"path": "dangling", "content": "one"})
	w.holds("deep/real", "one")
	w.put("deep/real", "two")
	w.refused(tool.StaleRead, "write_file", args{"path": "deep/real", "content": "three"})

	outside.put("shared", "old")
	must(t, os.Link(outside.abs("shared"), w.abs("f")))
	w.says(w.ok("patch", edit("old", "new")), "hard links")
	outside.holds("shared", "old")

	must(t, os.Symlink(outside.Root.Dir(), w.abs("folder")))
	must(t, os.Symlink(outside.abs("shared"), w.abs("file")))
	w.says(w.ok("search_files", args{"pattern": "old"}), "No matches")
}

func TestActionsNameTheSymlinkThatLedToThem(t *testing.T) {
	w := newWorkspace(t)
	w.put("real", "a")
	must(t, os.Symlink("real", w.abs("link")))
	for name, arguments := range map[string]args{
		"read_file": {}, "search_files": {"pattern": "a"}, "write_file": {"content": "a"}, "patch": {"old_string": "a", "new_string": "b"},
	} {
		for path, alias := range map[string]string{"./link": "link", w.abs("link"): "link", "./real": ""} {
			arguments["path"] = path
			action, err := w.prepare(name, arguments)
			must(t, err)
			w.equal(action.Path+" "+action.Alias, "real "+alias)
		}
	}
}

func TestAReadOnlyFileIsLeftAlone(t *testing.T) {
	w := newWorkspace(t)
	w.put("f", "old")
	must(t, os.Chmod(w.abs("f"), 0o444))
	w.refused(tool.PermissionDenied, "patch", edit("old", "new"), "read-only")
}

func TestOddNames(t *testing.T) {
	w := newWorkspace(t)
	longest := strings.Repeat("n", 255)
	w.ok("write_file", args{"path": longest, "content": "x"})
	w.holds(longest, "x")
	w.refused(tool.InvalidArguments, "write_file", args{"path": "new/" + longest + "n", "content": "x"}, "too long")
	w.refused(tool.InvalidArguments, "read_file", args{"path": "a\x00b"})
	w.put("two\nlines", "needle")
	w.equal(w.ok("search_files", args{"pattern": "needle"}), `"two\nlines":1:needle`)
}

func TestANameThatLooksTheSameIsSuggestedNotUsed(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the file system treats such names as one")
	}
	w := newWorkspace(t)
	for asked, actual := range map[string]string{
		"café/menu": "cafe\u0301/menu", "10 AM.txt": "10\u202fAM.txt", "it's": "it’s",
		"readme.md": "README.md", "app.js": "app.ts", "mian.go": "main.go",
	} {
		w.put(actual, "x")
		w.refused(tool.NotFound, "read_file", args{"path": asked}, "Did you mean "+actual)
	}
	w.says(w.ok("write_file", args{"path": "café/menu", "content": "y"}), `cafe\u0301/menu`)
	w.holds("cafe\u0301/menu", "x")
}
