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

func TestPackagesAreFoundThroughTheLinksOfPnpmAndWorkspaces(t *testing.T) {
	const store = "node_modules/.pnpm/"
	for _, c := range []struct{ manifest, content, refusal string }{
		{"pnpm-workspace.yaml", "packages:\r\n  - 'apps/*'\r\n", ""},
		{"package.json", "\ufeff" + `{"workspaces":["./apps/**"]}`, ""},
		{"package.json", `{"workspaces":{"packages":["apps/loop"]}}`, ""},
		{"pnpm-workspace.yaml", "packages: ['apps/*', '!apps/loop']", "leads outside the source tree"},
		{"package.json", `{"workspaces":["other/*"]}`, "leads outside the source tree"},
	} {
		dir := plant(t, map[string]string{
			c.manifest: c.content, "apps/loop/package.json": "{}", "apps/loop/loop.ts": `import "p"; import "@our/lib"`,
			"apps/lib/index.ts":                     `console.log("the sibling")`,
			store + "p@1/node_modules/p/index.js":   `import "q"`,
			store + "q@2/node_modules/q/index.js":   `console.log("the second q")`,
			"apps/loop/node_modules/q/index.js":     `console.log("the other q")`,
			"apps/loop/node_modules/@our/README.md": "",
		})
		for link, target := range map[string]string{
			"apps/loop/node_modules/p":        "../../../" + store + "p@1/node_modules/p",
			"apps/loop/node_modules/@our/lib": "../../../lib",
			store + "p@1/node_modules/q":      "../../q@2/node_modules/q",
		} {
			if err := os.Symlink(target, filepath.Join(dir, link)); err != nil {
				need.Missing(t, "cannot make a symlink:", err)
			}
		}
		wasm, err := Build(t.Context(), filepath.Join(dir, "apps", "loop"), Options{})
		holds := func(text string) bool { return strings.Contains(string(wasm), text) }
		if c.refusal == "" && (!holds("the sibling") || !holds("the second q") || holds("the other q")) {
			t.Errorf("%s led to the wrong files: %v", c.content, err)
		} else if c.refusal != "" && (err == nil || !strings.Contains(err.Error(), c.refusal)) {
			t.Errorf("%s gave %v, want %q", c.content, err, c.refusal)
		}
	}
}
