package server

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rssrun/rssrun/host"
)

func TestOwnersCannotShareARootInARepository(t *testing.T) {
	repository := t.TempDir()
	must(exec.Command("git", "init", "-q", "--template=", repository).Output())
	below := filepath.Join(repository, "workspaces")
	must(0, os.Mkdir(below, 0o700))
	h := must(host.Open(t.Context(), host.Options{StateDir: t.TempDir()}))
	defer h.Close()
	for _, root := range []string{repository, below} {
		_, err := New(Options{
			Host: h, Queue: struct{ Queue }{}, Workspaces: must(OpenWorkspaces(root)),
			Tokens: map[string]string{"one": "one-token", "two": "two-token"},
		})
		if err == nil || !strings.Contains(err.Error(), "is in a git repository") {
			t.Errorf("a root at %s gave %v", root, err)
		}
	}
}
