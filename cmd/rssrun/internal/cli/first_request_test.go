package cli

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/rssrun/rssrun/internal/testing/modeltest"
)

func TestTheFirstRequestIsUnderTenKilobytes(t *testing.T) {
	u := newUser(t, modeltest.Say("done"))
	u.output(u.command("git", "init", "-q", "-b", "feature/a-name-of-the-usual-length"))
	if err := os.WriteFile(filepath.Join(u.workspace, "new"), nil, 0o644); err != nil {
		t.Fatal(err)
	}
	u.output(u.task())
	size := len(u.model.Requests()[0].Body)
	if t.Logf("it has %d bytes", size); size >= 10_000 {
		t.Error("the first request is too large")
	}
}
