package cli

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/rssrun/rssrun/fsconfine/sandbox"
)

func TestTheExampleLoopsPassTheirScenarios(t *testing.T) {
	folders, _ := filepath.Glob("../../../../examples/*/scenarios")
	if len(folders) == 0 {
		t.Fatal("there are no examples")
	}
	confine := "on"
	if sandbox.Probe(t.Context()).Tier == sandbox.TierNone {
		confine = "off"
	}
	for _, folder := range folders {
		loop, _ := filepath.Abs(filepath.Dir(folder))
		t.Run(filepath.Base(loop), func(t *testing.T) {
			u := newUser(t)
			if out := u.output(u.command(binary, "test", loop, "--sandbox", confine)); !strings.Contains(out, " 0 failed") {
				t.Fatal(out)
			}
		})
	}
}
