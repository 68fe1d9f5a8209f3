package source

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rssrun/rssrun/internal/testing/need"
)

// gathered returns a script loop's bundle, and the digest of its tree.
func gathered(t *testing.T, dir, cacheDir string, private ...string) (script, digest string) {
	t.Helper()
	dir, _ = filepath.EvalSymlinks(dir)
	s := newSnapshot(t.Context(), js(), dir, "loop.ts", private)
	s.cacheDir = cacheDir
	if err := gatherScript(s); err != nil {
		return err.Error(), ""
	}
	return string(s.files[filepath.Join(dir, bundleFile)]), s.digest()
}

func TestAKeptBundleIsWhatBundlingAgainWouldGive(t *testing.T) {
	cacheDir, dir := t.TempDir(), plant(t, map[string]string{
		"loop.ts": `import "p"; import "./own"`, "own.js": `console.log("own js")`,
		"node_modules/p/index.js": `require("q"); try { require("optional") } catch {}`, "node_modules/p/other.js": `console.log("other main")`,
		"store/q1/index.js": `console.log("first q")`, "store/q2/index.js": `console.log("second q")`,
	})
	write := func(name, content string) func() error {
		return func() error { return writeFiles(dir, map[string][]byte{name: []byte(content)}, 0o644) }
	}
	link := func(target string) func() error {
		return func() error {
			_ = os.Remove(filepath.Join(dir, "node_modules", "q"))
			if err := os.Symlink(target, filepath.Join(dir, "node_modules", "q")); err != nil {
				need.Missing(t, "cannot make a symlink:", err)
			}
			return nil
		}
	}
	for _, step := range []struct {
		change func() error
		want   string
	}{
		{link("../store/q1"), "first q"},
		{write("store/q1/index.js", `console.log("fresh q")`), "fresh q"},
		{link("../store/q2"), "second q"},
		{write("node_modules/p/node_modules/q/index.js", `console.log("nearer q")`), "nearer q"},
		{write("node_modules/optional/index.js", `console.log("now installed")`), "now installed"},
		{write("own.ts", `console.log("own ts")`), "own ts"},
		{write("node_modules/p/package.json", `{"main":"other.js"}`), "other main"},
		{func() error { return os.Remove(filepath.Join(dir, "own.ts")) }, "own js"},
		{write("own.js", `import "absent"`), "no node_modules/absent"},
		{write("own.js", `console.log("mended")`), "mended"},
	} {
		if err := step.change(); err != nil {
			t.Fatal(err)
		}
		wantScript, wantDigest := gathered(t, dir, "")
		for range 2 {
			if script, digest := gathered(t, dir, cacheDir); script != wantScript || digest != wantDigest || !strings.Contains(script, step.want) {
				t.Fatalf("%s: got %s\n%s", step.want, digest, script)
			}
		}
	}
	if refusal, _ := gathered(t, dir, cacheDir, filepath.Join(dir, "own.js")); !strings.Contains(refusal, "private") {
		t.Errorf("a file that has become private gave %s", refusal)
	}
}

func TestAKeptBundleIsUsedUnlessItIsDamaged(t *testing.T) {
	cacheDir, dir := t.TempDir(), plant(t, map[string]string{"loop.ts": `console.log(1)`})
	want, _ := gathered(t, dir, cacheDir)
	files, _ := filepath.Glob(filepath.Join(cacheDir, "sources", "*", keptBundleFile))
	c, err := openCache(cacheDir)
	if err != nil || len(files) != 1 {
		t.Fatal(files, err)
	}
	name := filepath.Base(filepath.Dir(files[0]))
	kept, _ := c.loadBundle(name)
	c.saveBundle(name, keptBundle{kept.observations, []byte("from the cache")})
	if script, _ := gathered(t, dir, cacheDir); script != "from the cache" {
		t.Errorf("it was bundled again, as %s", script)
	}
	for _, size := range []int64{40, 0} {
		if err := os.Truncate(files[0], size); err != nil {
			t.Fatal(err)
		}
		if script, _ := gathered(t, dir, cacheDir); script != want {
			t.Errorf("cut to %d bytes, it gave %s", size, script)
		}
	}
}
