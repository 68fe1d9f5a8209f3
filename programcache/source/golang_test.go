package source

import (
	"archive/zip"
	"bytes"
	"crypto/rand"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/mod/sumdb/dirhash"

	"github.com/rssrun/rssrun/fsconfine/sandbox"
	"github.com/rssrun/rssrun/internal/testing/testcache"
)

func TestGo(t *testing.T) {
	options := Options{CacheDir: testcache.Dir(t.TempDir()), Unconfined: sandbox.Probe(t.Context()).Tier == sandbox.TierNone}
	build := func(t *testing.T, ref string) []byte {
		t.Helper()
		wasm, err := Build(t.Context(), ref, options)
		if err != nil {
			t.Fatal(err)
		}
		return wasm
	}
	const usesLib = "package main\n\nimport \"example.test/lib\"\n\nfunc main() { println(lib.Name) }\n"
	const lib = "package lib\n\nconst Name = \"from the library\"\n"

	t.Run("a new loop builds the same anywhere", func(t *testing.T) {
		var builds [][]byte
		for _, name := range []string{"one", "an other"} {
			dir := filepath.Join(plant(t, nil), name)
			if err := New("go", dir); err != nil {
				t.Fatal(err)
			}
			s, err := goSnapshot(t, dir)
			if err != nil {
				t.Fatal(err)
			}
			wasm, err := wasmOf(fromSnapshot(t.Context(), s, dir, options)) // by a toolchain that the cache has not seen
			if err != nil {
				t.Fatal(err)
			}
			builds = append(builds, wasm)
		}
		if !bytes.Equal(builds[0], builds[1]) {
			t.Fatal("the builds differ")
		}
	})
	t.Run("a damaged object is compiled again", func(t *testing.T) {
		sound := rand.Text() // in no other build
		files := map[string]string{
			"go.mod": "module example.test\n", "main.go": usesLib, "lib/lib.go": "package lib\n\nvar Name = \"" + sound + "\"\n",
		}
		build(t, plant(t, files))
		objects, _ := filepath.Glob(filepath.Join(options.CacheDir, "sources", "*", "go-build", "*", "*-d"))
		damaged := 0
		for _, path := range objects {
			if data, _ := os.ReadFile(path); bytes.Contains(data, []byte(sound)) && os.WriteFile(path, bytes.ReplaceAll(data, []byte(sound), bytes.Repeat([]byte("x"), len(sound))), 0o600) == nil {
				damaged++
			}
		}
		files["README.md"] = "another tree"
		if damaged == 0 || !bytes.Contains(build(t, plant(t, files)), []byte(sound)) {
			t.Fatalf("the build is wrong after damage to %d objects", damaged)
		}
	})
	t.Run("a lone file has the SDK and what it embeds", func(t *testing.T) {
		dir := plant(t, map[string]string{"other.go": "broken", "prompt.md": "be kind", "loop.go": `package main
import (_ "embed"; "github.com/rssrun/rssrun/agentscripts/go/rssrun")
//go:embed prompt.md
var prompt string
func main() { rssrun.Finish(prompt, "") }`})
		if !bytes.Contains(build(t, filepath.Join(dir, "loop.go")), []byte("be kind")) {
			t.Fatal("the prompt is missing")
		}
	})
	t.Run("local dependencies come from the snapshot", func(t *testing.T) {
		elsewhere := plant(t, map[string]string{"go.mod": "module example.test/lib\n", "lib.go": lib})
		for _, files := range []map[string]string{
			{"loop/go.mod": "module loop\nrequire example.test/lib v0.0.0\nreplace example.test/lib => " + elsewhere + "\n"},
			{"loop/go.mod": "module loop\n", "go.work": "go 1.26\nuse (\n./loop\n./lib\n)\n", "lib/go.mod": "module example.test/lib\n", "lib/lib.go": lib},
		} {
			files["loop/cmd/main.go"] = usesLib
			if !bytes.Contains(build(t, filepath.Join(plant(t, files), "loop", "cmd")), []byte("from the library")) {
				t.Fatal("the library is missing")
			}
		}
	})
	t.Run("modules are fetched", func(t *testing.T) {
		const manifest = "module example.test/lib\n"
		var archive bytes.Buffer
		writer := zip.NewWriter(&archive)
		file, _ := writer.Create("example.test/lib@v1.0.0/lib.go")
		_, _ = file.Write([]byte(lib))
		_ = writer.Close()
		served := plant(t, map[string]string{"go.mod/go.mod": manifest, "example.test/lib/@v/v1.0.0.mod": manifest, "example.test/lib/@v/v1.0.0.zip": archive.String()})
		proxy := httptest.NewServer(http.FileServer(http.Dir(served)))
		defer proxy.Close()
		t.Setenv("GOPROXY", proxy.URL)
		t.Setenv("GOSUMDB", "off")
		zipSum, _ := dirhash.HashZip(filepath.Join(served, "example.test/lib/@v/v1.0.0.zip"), dirhash.Hash1)
		modSum, _ := dirhash.HashDir(filepath.Join(served, "go.mod"), "", dirhash.Hash1)
		build(t, plant(t, map[string]string{
			"main.go": usesLib, "go.mod": "module loop\n\ngo 1.26\n\nrequire example.test/lib v1.0.0\n",
			"go.sum": "example.test/lib v1.0.0 " + zipSum + "\nexample.test/lib v1.0.0/go.mod " + modSum + "\n",
		}))
	})
	t.Run("errors name the author's files", func(t *testing.T) {
		dir := plant(t, map[string]string{"go.mod": "module loop\n", "main.go": "package main\n\nfunc main() { nonesuch() }\n"})
		_, err := Build(t.Context(), dir, options)
		mustMention(t, err, filepath.Join(dir, "main.go")+":3:", "nonesuch")
		if strings.Contains(err.Error(), options.CacheDir) {
			t.Fatal(err)
		}
		_, err = Build(t.Context(), plant(t, map[string]string{"lib.go": lib}), options)
		mustMention(t, err, "package main")
	})
	t.Run("a missing compiler says what to install", func(t *testing.T) {
		t.Setenv("PATH", t.TempDir())
		_, err := Build(t.Context(), plant(t, map[string]string{"main.go": usesLib}), options)
		mustMention(t, err, "install Go")
	})
}
