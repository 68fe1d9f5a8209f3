package javascript

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
)

type files map[string]string

func (f files) bundle(t *testing.T) ([]byte, error) {
	tree := fstest.MapFS{}
	for name, content := range f {
		tree[name] = &fstest.MapFile{Data: []byte(content)}
	}
	return Bundle(t.Context(), tree, "loop.ts")
}

func TestImportsAreFoundAsNodeAndTypeScriptFindThem(t *testing.T) {
	const right, wrong = `console.log("RIGHT")`, `console.log("WRONG")`
	const pkg = "node_modules/p/"
	for name, tree := range map[string]files{
		"./a":      {"a.ts": right, "a/index.ts": wrong},
		"./a.js":   {"a.ts": right},
		"./a.mjs":  {"a.mts": right},
		"./lib":    {"lib/index.js": `import "../b"`, "b.js": right},
		"./wide":   {"wide.js": "\xff\xfe" + strings.Join(strings.Split(right, ""), "\x00") + "\x00"},
		"./bang":   {"bang.js": "#!/usr/bin/env node\r\n" + right},
		"#own":     {"package.json": `{"imports":{"#own":{"node":"./n.js","default":"./d.js"}}}`, "d.js": right, "n.js": wrong},
		"p":        {pkg + "package.json": `{"main":"lib"}`, pkg + "lib/index.js": right, pkg + "index.js": wrong},
		"p/deep":   {pkg + "deep.js": `require("q")`, pkg + "node_modules/q/index.js": right, "node_modules/q/index.js": wrong},
		"p/x/y":    {pkg + "package.json": `{"exports":{"./*":"./w.js","./x/*":{"import":"./m/*.js"}}}`, pkg + "m/y.js": right, pkg + "w.js": wrong},
		"p/trying": {pkg + "trying.js": `try { require("fs") } catch {};` + right},
		"p/swap":   {pkg + "package.json": `{"browser":{"./swap.js":"./web.js","fs":false}}`, pkg + "swap.js": wrong, pkg + "web.js": `import "fs";` + right},
		"p/worker": {pkg + "package.json": `{"exports":{"./worker":{"node":"./w.js","browser":"./w.js","worker":"./r.js"}}}`, pkg + "w.js": wrong, pkg + "r.js": right},
		"@s/p":     {"node_modules/@s/p/package.json": `{"exports":{"require":"./c.js","import":"./m.js"}}`, "node_modules/@s/p/m.js": right},
	} {
		tree["loop.ts"] = `import "` + name + `"`
		if script, err := tree.bundle(t); err != nil || !strings.Contains(string(script), "RIGHT") || strings.Contains(string(script), "WRONG") {
			t.Errorf("%s led to the wrong file: %v", name, err)
		}
	}
}

func TestMistakesAreNamedWithTheirPlace(t *testing.T) {
	for source, want := range map[string]string{
		"\nconst é = ;":                 "loop.ts:2:11: Unexpected",
		`import "./bad"`:                "bad.ts:1:5: ",
		`import "node:fs"`:              `loop.ts:1:8: cannot import "node:fs": a loop has no Node.js modules`,
		`import "fs/promises"`:          "no Node.js modules",
		`import "left-pad"`:             "npm install",
		`import "./gone"`:               "there is no file gone",
		`import "../loop.ts"`:           "outside the loop's folder",
		`import "/loop.ts"`:             "only relative paths",
		`import "./a.css"`:              "a.css: it is not JavaScript",
		`import "p/hidden.js"`:          "does not export ./hidden.js",
		"let a = '\xe9'":                "loop.ts is not UTF-8",
		`import {x} from "rssrun"; x()`: `loop.ts:1:9: No matching export in "rssrun" for import "x"`,
	} {
		_, err := files{
			"loop.ts": source, "bad.ts": "1 + ;", "a.css": "",
			"node_modules/p/package.json": `{"exports":"./a.js"}`, "node_modules/p/hidden.js": "",
		}.bundle(t)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want %q", source, err, want)
		}
	}
}

func TestTheDiskHasNoSayInABundle(t *testing.T) {
	dir := t.TempDir()
	sourceMap := filepath.Join(dir, "a.map")
	tree := files{"loop.ts": "console.log(1)\n//# sourceMappingURL=file://" + filepath.ToSlash(sourceMap)}
	before, err := tree.bundle(t)
	if err != nil {
		t.Fatal(err)
	}
	for name, content := range (files{
		"a.map": `{"version":3,"sources":["secret"],"mappings":"AAAA"}`, "package.json": "{", "tsconfig.json": "{", "loop.ts": "",
	}) {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	t.Chdir(dir)
	if after, err := tree.bundle(t); err != nil || string(after) != string(before) {
		t.Errorf("the bundle changed: %v", err)
	}
}
