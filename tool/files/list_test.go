package files_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/rssrun/rssrun/fsconfine"
	"github.com/rssrun/rssrun/tool"
)

func TestAFolderIsListedWithoutWhatIsDenied(t *testing.T) {
	w := newWorkspace(t)
	for _, name := range []string{".hidden", "a", "secret", "src/b", "vault/key"} {
		w.put(name, "")
	}
	must(t, os.Mkdir(w.abs("src/empty"), 0o777))
	w.Root.Guard = func(path string, _ fsconfine.Access) error {
		if path == "secret" || strings.HasPrefix(path, "vault") {
			return tool.Errorf(tool.PermissionDenied, "by policy")
		}
		return nil
	}
	w.equal(w.ok("read_file", args{"path": "."}), ".hidden\na\nsrc/")
	w.equal(w.ok("read_file", args{"path": ".", "offset": 2, "limit": 1}), "a\n[Entries 2-2 of 3. Read on with offset=3.]")
	w.says(w.ok("read_file", args{"path": "src/", "offset": 9}), "past the end")
	w.equal(w.ok("read_file", args{"path": "src/empty"}), "[The folder is empty.]")
	w.refused(tool.PermissionDenied, "read_file", args{"path": "vault"})
}

func TestPagesAddUpToTheWholeFolder(t *testing.T) {
	w := workspaceAt(t, t.TempDir(), 400)
	var want, got []string
	for i := range 100 {
		want = append(want, fmt.Sprintf("file-%03d", i))
		w.put(want[i], "")
	}
	for offset := any(1); offset != nil; {
		result := w.call("read_file", args{"path": ".", "offset": offset})
		names, _, _ := strings.Cut(result.Content, "[")
		got, offset = append(got, strings.Fields(names)...), result.Data["next_offset"]
	}
	w.equal(fmt.Sprint(got), fmt.Sprint(want))
}
