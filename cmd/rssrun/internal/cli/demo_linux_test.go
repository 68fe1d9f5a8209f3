package cli

import (
	"strings"
	"testing"

	"github.com/rssrun/rssrun/fsconfine/sandbox/sandboxtest"
)

func TestTheDemoRunsWhereNoSandboxDoesAndSaysSo(t *testing.T) {
	u := newUser(t)
	u.env = append(u.env, "TMPDIR="+t.TempDir())
	demo := u.command(binary, "demo")
	var output strings.Builder
	demo.Stdout, demo.Stderr = &output, &output
	if err := (sandboxtest.Machine{NoNamespaces: true, NoLandlock: true}).Start(demo); err != nil {
		t.Fatal(err)
	}
	if err := demo.Wait(); err != nil {
		t.Errorf("the demo failed: %v", err)
	}
	for _, want := range []string{"run with no sandbox here", "no Landlock", "A real run refuses commands", "Fixed: "} {
		if !strings.Contains(output.String(), want) {
			t.Errorf("%q is not in:\n%s", want, &output)
		}
	}
}
