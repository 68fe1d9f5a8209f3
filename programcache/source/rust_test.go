package source

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rssrun/rssrun/fsconfine/sandbox"
	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/internal/testing/need"
	"github.com/rssrun/rssrun/provider/script"
)

// needs skips a test for want of a compiler, and otherwise returns options for it.
func needs(t *testing.T, missing error) Options {
	t.Helper()
	switch {
	case testing.Short():
		t.Skip("it runs a compiler")
	case missing != nil:
		need.Missing(t, missing)
	}
	return Options{CacheDir: t.TempDir(), Unconfined: sandbox.Probe(t.Context()).Tier == sandbox.TierNone}
}

func TestRustComesWithItsPathDependenciesAndWorkspace(t *testing.T) {
	elsewhere := plant(t, map[string]string{"Cargo.toml": "[package]\nname = 'far'\nversion = '0.1.0'\n", "src/lib.rs": `pub const NAME: &str = "from afar";`})
	dir := plant(t, map[string]string{
		"Cargo.toml":             "[workspace]\nmembers = ['loop', 'near']\n",
		"target/junk.rs":         "output",
		"loop/Cargo.toml":        "[package]\nname = 'my-loop'\nversion = '0.1.0'\nedition = '2021'\n[dependencies]\nnear = { path = '../near' }\n",
		"loop/src/main.rs":       "mod target;\nfn main() { eprintln!(\"{}\", target::NAME) }",
		"loop/src/target/mod.rs": "pub use near::NAME;",
		"near/Cargo.toml":        fmt.Sprintf("[package]\nname = 'near'\nversion = '0.1.0'\nedition = '2021'\n[target.'cfg(all())'.dependencies.far]\npath = %q\n", elsewhere),
		"near/src/lib.rs":        "pub use far::NAME;",
	})
	s := newSnapshot(t.Context(), rust(), filepath.Join(dir, "loop"), "", nil)
	if err := gatherRust(s); err != nil || len(s.files) != 8 {
		t.Fatalf("got %d files, %v; want all but target/junk.rs", len(s.files), err)
	}
	_, missing := findRust(s)
	wasm, err := Build(t.Context(), s.dir, needs(t, missing))
	if err != nil || !bytes.Contains(wasm, []byte("from afar")) {
		t.Fatalf("the dependency is missing: %v", err)
	}
}

func TestRustErrorsNameTheAuthorsFile(t *testing.T) {
	dir := plant(t, map[string]string{"Cargo.toml": "[package]\nname = 'a'\nversion = '0.1.0'\n", "src/main.rs": "\nfn main() { nope() }"})
	_, missing := findRust(&snapshot{})
	_, err := Build(t.Context(), dir, needs(t, missing))
	mustMention(t, err, filepath.Join(dir, "src", "main.rs")+":2", "nope")
}

func TestALoneRustFileRunsWithNoWASIAndLogsItsPanic(t *testing.T) {
	dir := plant(t, map[string]string{"my loop.rs": `fn main() { rssrun::start(|run| panic!("no {}", run.prompt)) }`})
	l := rust()
	s := newSnapshot(t.Context(), l, dir, "my loop.rs", nil)
	found, missing := findRust(s)
	if found.target = "wasm32-unknown-unknown"; missing == nil {
		_, missing = os.Stat(filepath.Join(found.library, "..", "..", found.target))
	}
	options := needs(t, missing)
	l.build = func(ctx context.Context, j *job) ([]byte, error) { return buildRust(ctx, j, found) }
	if err := gatherRust(s); err != nil {
		t.Fatal(err)
	}
	wasm, err := wasmOf(fromSnapshot(t.Context(), s, found.target, options))
	if err != nil {
		t.Fatal(err)
	}

	h, err := host.Open(t.Context(), host.Options{StateDir: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	defer h.Close()
	program, err := h.Add(t.Context(), "loop", wasm)
	if err != nil {
		t.Fatal(err)
	}
	run, err := h.Start(t.Context(), host.Task{Program: program, Prompt: "thänks", Provider: script.New(), Settings: host.Settings{Workspace: t.TempDir()}})
	if err != nil {
		t.Fatal(err)
	}
	var log string
	for event, err := range run.Events(t.Context()) {
		if err != nil {
			t.Fatal(err)
		} else if event.Type == host.GuestLog {
			log += event.Text
		}
	}
	if !strings.Contains(log, "my loop.rs:1") || !strings.Contains(log, "no thänks") {
		t.Errorf("the log is %q", log)
	}
}

func TestTheFirstRustWithAWasmTargetIsUsed(t *testing.T) {
	dir := plant(t, map[string]string{
		"plain/bin/cargo": "", "plain/bin/rustc": "", "conda/bin/cargo": "", "conda/bin/rustc": "",
		"conda/lib/rustlib/wasm32-unknown-unknown/lib/libstd-1.rlib": "",
	})
	programs, _ := filepath.Glob(filepath.Join(dir, "*", "bin", "*"))
	for _, program := range programs {
		if err := os.Chmod(program, 0o700); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("CONDA_PREFIX", "")
	t.Setenv("PATH", dir)
	_, err := findRust(&snapshot{})
	mustMention(t, err, "not on PATH", "rustup.rs")

	t.Setenv("PATH", filepath.Join(dir, "plain", "bin"))
	_, err = findRust(&snapshot{})
	mustMention(t, err, "no Wasm target", "rustup target add wasm32-wasip1")

	t.Setenv("CONDA_PREFIX", filepath.Join(dir, "conda"))
	if found, err := findRust(&snapshot{}); err != nil || found.rustc != filepath.Join(dir, "conda", "bin", "rustc") {
		t.Fatalf("got %+v, %v", found, err)
	}
}

func TestAFetchOfCratesReadsNoSettingsThatABuildCouldWrite(t *testing.T) {
	dir := plant(t, map[string]string{".cargo/config.toml": ""})
	const finds = `[ "$CARGO_NET_GIT_FETCH_WITH_CLI" = false ] && until [ "$PWD" = "$CACHE" ]; do [ ! -e .cargo ] || exit 1; cd ..; done`
	_, missing := exec.LookPath("sh")
	options := needs(t, missing)
	_, err := buildWith(t.Context(), dir, "", Options{CacheDir: options.CacheDir, Unconfined: true}, func(j *job) error {
		return errors.Join(j.run(t.Context(), nil, "sh", "-c", "cp -R .cargo .. && cp -R .cargo ../out"),
			fetchCrates(t.Context(), j, []string{"CACHE=" + filepath.Dir(j.cache)}, []string{"sh", "-c", finds}))
	})
	if err != nil {
		t.Fatal(err)
	}
}
