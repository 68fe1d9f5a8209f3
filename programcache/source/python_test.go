package source

import (
	"os"
	"path/filepath"
	"testing"
	"unicode/utf16"

	"github.com/rssrun/rssrun/internal/testing/need"
)

func pythonSnapshot(t *testing.T, dir string) (*snapshot, error) {
	t.Helper()
	s := newSnapshot(t.Context(), recognise(dir, ""), dir, "", nil)
	return s, gatherPython(s)
}

func TestPythonIsTheSameHoweverItWasSaved(t *testing.T) {
	wide := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune("# coding: utf-16\r\nprint('é')\r\n")) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	const clean = "# coding: utf-8\nprint('é')\n"
	for _, saved := range []string{clean, "\ufeff# coding: utf-8\r\nprint('é')\r\n", string(wide)} {
		s, err := pythonSnapshot(t, plant(t, map[string]string{"loop.py": saved}))
		if got := string(s.files[filepath.Join(s.dir, "loop", "loop.py")]); got != clean {
			t.Errorf("%q was read as %q; %v", saved, got, err)
		}
	}
}

func TestPythonFindsItsProjectsEnvironment(t *testing.T) {
	const site = "project/.venv/lib/python3.12/site-packages/"
	top := plant(t, map[string]string{
		"project/pyproject.toml": "", "project/.venv/pyvenv.cfg": "", "project/agents/loop.py": "import installed, editable, outside",
		site + "installed.py": "1", site + "unused.py": "1", "project/src/editable.py": "1", "elsewhere/outside.py": "1",
	})
	paths := filepath.Join(top, "project", "src") + "\r\nimport os\n" + filepath.Join(top, "elsewhere")
	if err := os.WriteFile(filepath.Join(top, site, "project.pth"), []byte(paths), 0o600); err != nil {
		t.Fatal(err)
	}
	s, err := pythonSnapshot(t, filepath.Join(top, "project", "agents"))
	for name, want := range map[string]bool{"installed.py": true, "editable.py": true, "unused.py": false, "outside.py": false} {
		if _, got := s.files[filepath.Join(s.dir, "site-packages", name)]; got != want {
			t.Errorf("%s: gathered is %v; %v", name, got, err)
		}
	}
}

func TestPythonCannotImportThroughALinkThatLeadsOut(t *testing.T) {
	top := plant(t, map[string]string{"private.py": "1", "loop/loop.py": "import linked"})
	if err := os.Symlink("../private.py", filepath.Join(top, "loop", "linked.py")); err != nil {
		need.Missing(t, "cannot make a symlink:", err)
	}
	_, err := pythonSnapshot(t, filepath.Join(top, "loop"))
	mustMention(t, err, "linked.py is a symlink")
}
