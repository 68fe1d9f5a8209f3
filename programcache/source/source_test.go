package source

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rssrun/rssrun/fsconfine/sandbox"
	"github.com/rssrun/rssrun/internal/testing/need"
	"github.com/rssrun/rssrun/programcache/internal/hashed"
	"github.com/rssrun/rssrun/vm"
)

// smallestLoop exports a memory and an empty _start.
const smallestLoop = "\x00asm\x01\x00\x00\x00\x01\x04\x01\x60\x00\x00\x03\x02\x01\x00\x05\x03\x01\x00\x01" +
	"\x07\x13\x02\x06memory\x02\x00\x06_start\x00\x00\x0a\x04\x01\x02\x00\x0b"

func plant(t *testing.T, files map[string]string) string {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	for name, content := range files {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func mustMention(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Fatalf("got %v, want an error with %q", err, part)
		}
	}
}

func goSnapshot(t *testing.T, dir string) (*snapshot, error) {
	s := newSnapshot(t.Context(), golang(), dir, "", nil)
	return s, gatherGo(s)
}

func TestTheDigestFollowsSourceAlone(t *testing.T) {
	base := map[string]string{
		"loop/go.mod":  "module loop\n\nreplace lib => ../lib\n",
		"loop/main.go": "package main\n\nfunc main() {}\n",
		"lib/go.mod":   "module lib\n",
		"lib/lib.go":   "package lib\n",
	}
	digest := func(changes map[string]string) string {
		files := maps.Clone(base)
		maps.Copy(files, changes)
		s, err := goSnapshot(t, filepath.Join(plant(t, files), "loop"))
		if err != nil {
			t.Fatal(err)
		}
		return s.digest()
	}
	first := digest(nil)
	for name, c := range map[string]struct {
		changes map[string]string
		same    bool
	}{
		"another place":       {nil, true},
		"BOM and CRLF":        {map[string]string{"loop/go.mod": "\ufeffmodule loop\r\n\r\nreplace lib => ../lib\r\n"}, true},
		"git and keys":        {map[string]string{"loop/.git/HEAD": "x", "loop/.env": "KEY=1", "loop/.main.go.swp": "x"}, true},
		"build output":        {map[string]string{"loop/a.wasm": "x", "loop/loop": "\x7fELF", "loop/out": string(vm.AppendSection([]byte(smallestLoop), stampName, []byte(first)))}, true},
		"scenarios":           {map[string]string{"loop/scenarios/a.toml": "x", "loop/scenarios/fixture/a.go": "x"}, true},
		"an unused workspace": {map[string]string{"go.work": "use ./lib\n"}, true},
		"a comment":           {map[string]string{"loop/main.go": "package main // x\n\nfunc main() {}\n"}, false},
		"an empty file":       {map[string]string{"loop/prompt.md": ""}, false},
		"a dependency":        {map[string]string{"lib/lib.go": "package lib // x\n"}, false},
		"a scenarios package": {map[string]string{"loop/scenarios/a.go": "package scenarios"}, false},
		"a workspace":         {map[string]string{"go.work": "use ./loop\n"}, false},
	} {
		if same := digest(c.changes) == first; same != c.same {
			t.Errorf("%s: same digest is %v", name, same)
		}
	}
}

func TestWhatCannotBeSourceIsRefusedByName(t *testing.T) {
	outside := plant(t, map[string]string{"secret": "x"})
	for want, spoil := range map[string]func(path string) error{
		"outside":  func(path string) error { return os.Symlink(filepath.Join(outside, "secret"), path) },
		"holds it": func(path string) error { return os.Symlink(".", path) },
		"special":  func(path string) error { return exec.Command("mkfifo", path).Run() },
		"too large": func(path string) error {
			return errors.Join(os.WriteFile(path, nil, 0o600), os.Truncate(path, maxTreeBytes+1))
		},
	} {
		t.Run(want, func(t *testing.T) {
			dir := plant(t, map[string]string{"go.mod": "module loop\n"})
			if err := spoil(filepath.Join(dir, "culprit")); err != nil {
				need.Missing(t, "cannot make one here:", err)
			}
			_, err := Build(t.Context(), dir, Options{})
			mustMention(t, err, "culprit", want)
		})
	}
}

func TestAReplaceCannotTakeInJustAnyFolder(t *testing.T) {
	dir := plant(t, map[string]string{"loop/go.mod": "module loop\nreplace x => ../keys\n", "keys/id": "x"})
	_, err := goSnapshot(t, filepath.Join(dir, "loop"))
	mustMention(t, err, "replaces x", filepath.Join("keys", "go.mod"))
}

func TestALinkInsideTheTreeIsReadAsItsTarget(t *testing.T) {
	dir := plant(t, map[string]string{"go.mod": "module loop\n", "texts/a.md": "hello"})
	if err := os.Symlink("texts", filepath.Join(dir, "more")); err != nil {
		need.Missing(t, "cannot make a link here:", err)
	}
	s, err := goSnapshot(t, dir)
	if err != nil || string(s.files[filepath.Join(dir, "more", "a.md")]) != "hello" {
		t.Fatal(err, s.files)
	}
}

// buildWith builds dir in a language whose compiler is step.
func buildWith(ctx context.Context, dir, toolchain string, options Options, step func(*job) error) ([]byte, error) {
	s := newSnapshot(ctx, &language{name: "test", build: func(_ context.Context, j *job) ([]byte, error) {
		return []byte(smallestLoop), step(j)
	}}, dir, "", nil)
	if err := s.addTree(dir); err != nil {
		return nil, err
	}
	return wasmOf(fromSnapshot(ctx, s, toolchain, options))
}

func wasmOf(built *hashed.Module, err error) ([]byte, error) {
	if err != nil {
		return nil, err
	}
	return built.Wasm()
}

func TestATreeIsBuiltOnceForEachToolchainUnlessItsEntryIsDamaged(t *testing.T) {
	dir, options := plant(t, map[string]string{"a": "1"}), Options{CacheDir: t.TempDir()}
	var builds atomic.Int32
	ask := func(toolchain string, want int32) {
		t.Helper()
		var all sync.WaitGroup
		for range 8 {
			all.Go(func() {
				wasm, err := buildWith(t.Context(), dir, toolchain, options, func(*job) error { builds.Add(1); return nil })
				if err != nil || !bytes.HasPrefix(wasm, []byte(smallestLoop)) {
					t.Error(err, wasm)
				}
			})
		}
		if all.Wait(); builds.Load() != want {
			t.Fatalf("%d builds, want %d", builds.Load(), want)
		}
	}
	ask("v1", 1)
	ask("v1", 1)
	entries, _ := filepath.Glob(filepath.Join(options.CacheDir, "sources", "*", entryFile))
	data, _ := os.ReadFile(entries[0])
	data[len(data)/2]++
	if err := os.WriteFile(entries[0], data, 0o600); err != nil {
		t.Fatal(err)
	}
	ask("v1", 2)
	ask("v2", 3)
}

func TestACacheThatCannotBeWrittenServesWhatItHasAndStopsNoBuild(t *testing.T) {
	if os.Geteuid() <= 0 {
		t.Skip("permissions bind only an ordinary user of Unix")
	}
	dir, options := plant(t, map[string]string{"a": "1"}), Options{CacheDir: t.TempDir()}
	chmod := func(mode string) {
		if err := exec.Command("chmod", "-R", mode, options.CacheDir).Run(); err != nil {
			t.Fatal(err)
		}
	}
	defer chmod("u+w")
	built := ""
	for _, toolchain := range []string{"a", "a", "b", "b"} {
		if _, err := buildWith(t.Context(), dir, toolchain, options, func(*job) error { built += toolchain; return nil }); err != nil {
			t.Fatal(err)
		}
		chmod("a-w")
	}
	if built != "abb" {
		t.Fatal(built)
	}
}

func TestAnEditDuringABuildIsNotPartOfIt(t *testing.T) {
	dir, options := plant(t, map[string]string{"a": "before"}), Options{CacheDir: t.TempDir()}
	var saw []string
	for range 2 {
		_, err := buildWith(t.Context(), dir, "", options, func(j *job) error {
			editErr := os.WriteFile(filepath.Join(dir, "a"), []byte("after"), 0o600)
			content, err := j.read(filepath.Join(j.dir, "a"))
			saw = append(saw, string(content))
			return errors.Join(editErr, err)
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	if strings.Join(saw, " ") != "before after" {
		t.Fatal(saw)
	}
}

func TestTheCacheDropsWhatWasUsedLongestAgo(t *testing.T) {
	c, err := openCache(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	c.limit = 2500
	built := ""
	for _, tree := range strings.Split("abacab", "") {
		time.Sleep(20 * time.Millisecond) // file times are coarse
		if _, err := c.get(t.Context(), tree, "", func(string) ([]byte, error) { built += tree; return make([]byte, 1000), nil }); err != nil {
			t.Fatal(err)
		}
	}
	if built != "abcb" {
		t.Fatal(built)
	}
}

func TestABuildScriptReachesOnlyItsOwnFolderAndCache(t *testing.T) {
	if report := sandbox.Probe(t.Context()); report.Tier == sandbox.TierNone {
		need.Missing(t, report.Reason)
	}
	t.Setenv("OPENAI_API_KEY", "key")
	options := Options{CacheDir: t.TempDir()}
	run := func(dir, toolchain, script string) (cache string) {
		t.Helper()
		_, err := buildWith(t.Context(), dir, toolchain, options, func(j *job) error {
			cache = j.cache
			return j.run(t.Context(), []string{"CACHE=" + j.cache, "TREE=" + dir}, "sh", "-exc", script)
		})
		if err != nil {
			t.Fatal(err)
		}
		return cache
	}
	one, other := plant(t, map[string]string{"a": "1"}), plant(t, map[string]string{"a": "2"})
	cache := run(one, "v1", `[ -z "$OPENAI_API_KEY" ]; cat a; cat "$TREE/a" && exit 1; echo kept > "$CACHE/mark"`)
	run(other, "v1", `cat "$CACHE/mark" && exit 1; (echo spoilt > '`+cache+`/mark') || true`)
	run(one, "v2", `[ "$(cat "$CACHE/mark")" = kept ]`)
}

func TestNewSparesAFolderThatHoldsAnything(t *testing.T) {
	dir := plant(t, map[string]string{"main.go": "mine"})
	mustMention(t, New("go", dir), "not empty", "main.go")
	mustMention(t, New("cobol", t.TempDir()), "cobol", "go")
}
