package source

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rssrun/rssrun/internal/testing/need"
	"github.com/rssrun/rssrun/vm"
)

func TestAScriptsDigestFollowsWhatItImports(t *testing.T) {
	t.Setenv("PATH", "")
	files := map[string]string{"package.json": "{}", "src/loop.ts": `import "p"`, "node_modules/p/index.js": "console.log(1)"}
	options := Options{CacheDir: t.TempDir()}
	digestWith := func(name, content string) string {
		files[name] = content
		wasm, err := Build(t.Context(), filepath.Join(plant(t, files), "src", "loop.ts"), options)
		if err != nil {
			t.Fatal(err)
		}
		return vm.Digest(wasm)
	}
	first := digestWith("src/other.ts", "a")
	if digestWith("src/other.ts", "b") != first {
		t.Error("the project's place, or a file that is not imported, changed the digest")
	}
	if digestWith("node_modules/p/index.js", "console.log(2)") == first {
		t.Error("a changed package kept the digest")
	}
}

func TestAScriptCannotImportFromOutsideItsFolder(t *testing.T) {
	dir := plant(t, map[string]string{
		"secret.json": "1", "node_modules/p/index.js": "", "loop/up.js": `import "../secret.json"`,
		"loop/package.js": `import "p"`, "loop/linked.js": `import "./link.json"`,
	})
	if err := os.Symlink("../secret.json", filepath.Join(dir, "loop", "link.json")); err != nil {
		need.Missing(t, "cannot make a symlink:", err)
	}
	for file, want := range map[string]string{
		"up.js": "outside the loop's folder", "package.js": "no node_modules/p", "linked.js": "link.json is a symlink", "": "no loop.ts",
	} {
		if _, err := Build(t.Context(), filepath.Join(dir, "loop", file), Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want %q", file, err, want)
		}
	}
}
