package vm

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	w "github.com/rssrun/rssrun/vm/internal/wasmtest"
)

// compileAndRun runs a small guest with a new engine, and reports whether that had to compile it.
func compileAndRun(t *testing.T, dir string) (compiled bool) {
	t.Helper()
	guest := withBridge(ping + drop)
	guest.Data = append(guest.Data, w.Data(1000, strings.Repeat("data", 10)))
	wasm := guest.Encode()
	engine, err := NewEngine(dir)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = engine.Close() }()
	m, err := engine.CompileDigest(t.Context(), Digest(wasm), func() ([]byte, error) { compiled = true; return wasm, nil })
	if err != nil {
		t.Fatal(err)
	}
	pinged := errors.New("pinged")
	if err := m.Run(t.Context(), Guest{Call: func(context.Context, []byte) (Reply, error) { return Reply{}, pinged }}); !errors.Is(err, pinged) {
		t.Fatalf("got %v", err)
	}
	return compiled
}

func only(t *testing.T, pattern ...string) string {
	t.Helper()
	paths, _ := filepath.Glob(filepath.Join(pattern...))
	if len(paths) != 1 {
		t.Fatalf("%q matches %q", pattern, paths)
	}
	return paths[0]
}

func TestADamagedEntryHeals(t *testing.T) {
	rewrite := func(change func([]byte) []byte) func(string) error {
		return func(path string) error {
			content, err := os.ReadFile(path)
			return errors.Join(err, os.WriteFile(path, change(content), 0o600))
		}
	}
	damages := map[string]func(path string) error{
		"removed":        os.Remove,
		"truncated":      rewrite(func(b []byte) []byte { return b[:len(b)/2] }),
		"flipped":        rewrite(func(b []byte) []byte { b[20] ^= 0x10; return b }), // outside wazero's checksum
		"flipped midway": rewrite(func(b []byte) []byte { b[len(b)/2] ^= 0x10; return b }),
		"flipped last":   rewrite(func(b []byte) []byte { b[len(b)-1] ^= 0x10; return b }),
	}
	dir := t.TempDir()
	compileAndRun(t, dir)
	for _, file := range []string{outlineFile, imageFile, manifestFile, nativeDir + "/*/*"} {
		for name, damage := range damages {
			if err := damage(only(t, dir, "*", variant, file)); err != nil {
				t.Fatal(err)
			}
			if !compileAndRun(t, dir) || compileAndRun(t, dir) {
				t.Errorf("%s %s: want one compilation, then a hit", file, name)
			}
		}
	}
}

// The manifest leaves the middle of the code to wazero's own checksum.
func TestDamageAnywhereInTheCodeIsNoticed(t *testing.T) {
	const load = "\x28\x02\x00"
	wasm := w.Main(w.I32(0) + strings.Repeat(load, 1000) + drop).Encode()
	e := entry{t.TempDir(), Digest(wasm)}
	engine, _ := NewEngine(e.root)
	defer func() { _ = engine.Close() }()
	if _, err := engine.Compile(t.Context(), wasm); err != nil {
		t.Fatal(err)
	}
	path := only(t, e.dir(), nativeDir, "*", "*")
	code, err := os.ReadFile(path)
	if err != nil || len(code) < 16<<10 {
		t.Fatalf("%d bytes of code, and %v", len(code), err)
	}
	for i := range 101 {
		at := (len(code) - 1) * i / 100
		code[at] ^= 1
		if err := os.WriteFile(path, code, 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := e.loadFrom(t.Context(), e.dir()); err == nil {
			t.Fatalf("damage at byte %d of %d went unnoticed", at, len(code))
		}
		code[at] ^= 1
	}
}

// wazero files its code by processor and version, so other code is in another file.
func TestTheOutlineNeverRunsInPlaceOfMissingCode(t *testing.T) {
	dir := t.TempDir()
	compileAndRun(t, dir)
	native := only(t, dir, "*", variant, nativeDir, "*", "*")
	if err := os.Rename(native, native+"0"); err != nil {
		t.Fatal(err)
	}
	if !compileAndRun(t, dir) || compileAndRun(t, dir) {
		t.Error("want one compilation, then a hit")
	}
}

func TestAnUnwritableCacheStillRuns(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(file, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	compileAndRun(t, filepath.Join(file, "cache"))
	t.Setenv("TMPDIR", file)
	compileAndRun(t, filepath.Join(file, "cache"))
}

func TestEnginesShareAFolder(t *testing.T) {
	dir := t.TempDir()
	var engines sync.WaitGroup
	for range 6 {
		engines.Go(func() { compileAndRun(t, dir) })
	}
	engines.Wait()
	home := filepath.Dir(only(t, dir, "*", "*"))
	old := time.Now().Add(-time.Hour)
	if err := os.Chtimes(home, old, old); err != nil {
		t.Fatal(err)
	}
	if compileAndRun(t, dir) {
		t.Error("compiled again")
	}
	if info, err := os.Stat(home); err != nil || time.Since(info.ModTime()) > 30*time.Minute {
		t.Errorf("the use was not recorded: %v", err)
	}
}

func TestAnIllTypedModuleIsRefusedAndLeavesNothing(t *testing.T) {
	dir := t.TempDir()
	engine, _ := NewEngine(dir)
	_, err := engine.Compile(t.Context(), w.Main(drop).Encode())
	if err == nil || !strings.Contains(err.Error(), "not valid WebAssembly") {
		t.Errorf("got %v", err)
	}
	if left, _ := os.ReadDir(dir); len(left) > 0 {
		t.Errorf("left %v", left)
	}
}

// bomb passes admission, but each of its branches hands on a thousand values.
func bomb() []byte {
	const values = 1000
	m := w.Main("\x02\x01" + strings.Repeat(w.I32(0), values) + strings.Repeat(w.I32(0)+"\x0d\x00", 100_000) + "\x0b\x00")
	m.Types = []w.Bytes{w.Type("", strings.Repeat("\x7f", values))}
	return m.Encode()
}

func TestCompilingCanBeCancelled(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if _, err := sharedEngine.Compile(ctx, bomb()); !errors.Is(err, context.DeadlineExceeded) {
		t.Fatalf("got %v", err)
	}
}

func TestClosingSparesRunsInProgress(t *testing.T) {
	engine, _ := NewEngine("")
	m, err := engine.Compile(t.Context(), withBridge(ping+drop+ping+drop).Encode())
	if err != nil {
		t.Fatal(err)
	}
	if err := m.Run(t.Context(), Guest{Call: func(context.Context, []byte) (Reply, error) { return Reply{}, engine.Close() }}); err != nil {
		t.Fatal(err)
	}
	if err := m.Run(t.Context(), Guest{}); !errors.Is(err, ErrClosed) {
		t.Fatalf("got %v", err)
	}
}
