package cli

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/rssrun/rssrun/internal/testing/modeltest"
)

func TestTheUsersOwnRulesLieBesideTheConfig(t *testing.T) {
	u, home := newUser(t, modeltest.Say("done")), t.TempDir()
	u.env = append(u.env, "RSSRUN_HOME="+home)
	if err := os.WriteFile(filepath.Join(home, "AGENTS.md"), []byte("Answer in Welsh. @gone.md"), 0o644); err != nil {
		t.Fatal(err)
	}
	holds(t, u.expect(0, "run", "--model", "test-model", "-p", "go"), "warning: ", "gone.md")
	holds(t, u.model.Requests()[0].Messages[0].Content, "Answer in Welsh.")
}
