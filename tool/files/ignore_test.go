package files

import (
	"os"
	"path/filepath"
	"testing"
)

func TestRulesAboveTheWorkspaceApplyWithinARepository(t *testing.T) {
	top := t.TempDir()
	workspace := filepath.Join(top, "packages", "app")
	for _, err := range []error{
		os.MkdirAll(workspace, 0o755),
		os.Mkdir(filepath.Join(top, ".git"), 0o755),
		os.WriteFile(filepath.Join(top, ".gitignore"), []byte("node_modules/\n/packages/*/dist\n/src\n*.log\n"), 0o644),
		os.WriteFile(filepath.Join(top, "packages", ".gitignore"), []byte("!kept.log\n"), 0o644),
	} {
		if err != nil {
			t.Fatal(err)
		}
	}
	rules := outerRules(workspace)
	for path, want := range map[string]bool{"a/node_modules": true, "dist": true, "a/dist": false, "src": false, "a.log": true, "kept.log": false} {
		if rules.Ignore(path, true) != want {
			t.Errorf("%s: want ignored to be %v", path, want)
		}
	}
	if len(outerRules(top)) != 0 {
		t.Error("a repository's top has outer rules")
	}
}
