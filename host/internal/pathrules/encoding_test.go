package pathrules

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/rssrun/rssrun/internal/realpath"
	"github.com/rssrun/rssrun/internal/testing/need"
	"github.com/rssrun/rssrun/tool"
)

func TestAFolderNamedInAnotherEncodingIsNotHiddenWhole(t *testing.T) {
	workspace := realpath.Of(t.TempDir())
	folder := filepath.Join(workspace, "caf\xe9")
	if err := os.Mkdir(folder, 0o755); err != nil {
		need.Missing(t, "this file system refuses the name:", err)
	}
	secret := filepath.Join(folder, ".env")
	if err := os.WriteFile(secret, nil, 0o644); err != nil {
		t.Fatal(err)
	}
	if hidden := NewFinder(workspace, []tool.Rule{{Verdict: tool.Deny, Path: ".env"}}).Denied().Hidden; !slices.Equal(hidden, []string{secret}) {
		t.Errorf("hid %q", hidden)
	}
}
