package programcache

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rssrun/rssrun/vm"
)

// module returns a guest that sends one request: the byte n.
func module(n byte) []byte {
	return append([]byte("\x00asm\x01\x00\x00\x00"+
		"\x01\x0a\x02\x60\x00\x00\x60\x02\x7f\x7f\x01\x7f"+
		"\x02\x12\x01\x09rssrun_v1\x04call\x00\x01"+
		"\x03\x02\x01\x00"+
		"\x05\x03\x01\x00\x01"+
		"\x07\x13\x02\x06memory\x02\x00\x06_start\x00\x01"+
		"\x0a\x0b\x01\x09\x00\x41\x00\x41\x01\x10\x00\x1a\x0b"+
		"\x0b\x07\x01\x00\x41\x00\x0b\x01"), n)
}

func open(t testing.TB, dir string) *Cache {
	t.Helper()
	c, err := Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := c.Close(); err != nil {
			t.Error(err)
		}
	})
	return c
}

func write(t *testing.T, path string, content []byte) string {
	t.Helper()
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// wantSends runs p, and calls meanwhile while it waits for its reply.
func wantSends(t *testing.T, p *Program, n byte, meanwhile func()) {
	t.Helper()
	var sent []byte
	err := p.Run(t.Context(), vm.Guest{Call: func(_ context.Context, request []byte) (vm.Reply, error) {
		sent = bytes.Clone(request)
		meanwhile()
		return vm.Reply{}, nil
	}})
	if err != nil || !bytes.Equal(sent, []byte{n}) {
		t.Errorf("sent %v, want %d; %v", sent, n, err)
	}
}

func TestAProgramIsItsBytesAndNotItsPath(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "cache")
	c := open(t, dir)
	path := filepath.Join(t.TempDir(), "agent.wasm")
	var programs []*Program
	for n := range byte(2) {
		p, err := c.Load(t.Context(), write(t, path, module(n)))
		if err != nil {
			t.Fatal(err)
		}
		programs = append(programs, p)
	}
	for n, p := range programs {
		wantSends(t, p, byte(n), func() {})
		if wasm, err := p.Wasm(); err != nil || !bytes.Equal(wasm, module(byte(n))) || p.Digest != vm.Digest(wasm) {
			t.Errorf("program %d has other bytes: %v", n, err)
		}
		if info, err := os.Stat(filepath.Join(dir, p.Digest)); err != nil || runtime.GOOS != "windows" && info.Mode().Perm() != 0o700 {
			t.Errorf("the entry is missing or not private: %v", err)
		}
	}
}

// echo is a guest that sends the first byte of its standard input.
const echo = "\x00asm\x01\x00\x00\x00" +
	"\x01\x12\x03\x60\x00\x00\x60\x02\x7f\x7f\x01\x7f\x60\x04\x7f\x7f\x7f\x7f\x01\x7f" +
	"\x02\x33\x02\x09rssrun_v1\x04call\x00\x01\x16wasi_snapshot_preview1\x07fd_read\x00\x02" +
	"\x03\x02\x01\x00" +
	"\x05\x03\x01\x00\x01" +
	"\x07\x13\x02\x06memory\x02\x00\x06_start\x00\x02" +
	"\x0a\x16\x01\x14\x00\x41\x00\x41\x04\x41\x01\x41\x10\x10\x01\x1a\x41\x00\x41\x01\x10\x00\x1a\x0b" +
	"\x0b\x07\x01\x00\x41\x08\x0b\x01\x01"

func TestScriptsShareTheCodeOfTheirEngine(t *testing.T) {
	dir := t.TempDir()
	c := open(t, dir)
	for n := range byte(3) {
		wasm := vm.AppendSection([]byte(echo), vm.ScriptSection, []byte{n})
		wasm = vm.AppendSection(wasm, "rssrun.note", []byte{n + 10})
		p, err := c.Add(t.Context(), "script", wasm)
		if err != nil || p.Digest != vm.Digest(wasm) {
			t.Fatalf("the digest does not cover the script: %v", err)
		}
		wantSends(t, p, n, func() {})
		wantSends(t, p, n, func() {})
		if _, err := c.Add(t.Context(), "cut", wasm[:len(wasm)-1]); err == nil {
			t.Error("a module that was cut short was accepted")
		}
	}
	if entries, err := os.ReadDir(dir); err != nil || len(entries) != 1 {
		t.Errorf("compiled %d modules: %v", len(entries), err)
	}
}

func TestABuiltinHasTheDigestOfItsBytes(t *testing.T) {
	wasm, digest, err := Read("builtin:coding")
	if err != nil || digest != vm.Digest(wasm) {
		t.Fatalf("got %s, %v", digest, err)
	}
}

func TestMistakesAreNamed(t *testing.T) {
	dir := t.TempDir()
	file := func(name, content string) string { return write(t, filepath.Join(dir, name), []byte(content)) }
	huge := file("huge.wasm", "")
	if err := os.Truncate(huge, vm.MaxModuleSize+1); err != nil {
		t.Fatal(err)
	}
	c := open(t, "")
	for ref, want := range map[string]string{
		filepath.Join(dir, "missing.wasm"):      "name a .wasm file",
		dir:                                     "folder",
		huge:                                    "too large",
		"coding":                                "builtin:coding",
		"builtin:nope":                          "builtin:coding",
		file("empty.wasm", ""):                  "empty",
		file("notes.wasm", "hello"):             "not a WebAssembly module",
		file("text.wasm", "\ufeff\r\n(module)"): "WAT",
		file("lfs.wasm", "version https://git-lfs.github.com/spec/v1\n"): "git lfs pull",
		file("native.wasm", "\x7fELF"):                                   "GOOS=wasip1",
		file("component.wasm", "\x00asm\x0d\x00\x01\x00"):                "component",
		file("cut.wasm", string(module(0)[:50])):                         "damaged",
	} {
		_, loadErr := c.Load(t.Context(), ref)
		_, _, readErr := Read(ref)
		for _, err := range []error{loadErr, readErr} {
			if err == nil {
				t.Fatalf("%s was accepted", ref)
			}
			if _, cause, named := strings.Cut(err.Error(), ref+": "); !named || !strings.Contains(cause, want) {
				t.Errorf("got %q, want the name and %q", err, want)
			}
		}
	}
}

func TestLoadsShareOneCompilationThatOutlivesItsFirstCaller(t *testing.T) {
	c := open(t, "")
	var reads atomic.Int32
	reading, proceed := make(chan struct{}, 10), make(chan struct{})
	program := func() *Program {
		return &Program{codeDigest: vm.Digest(module(1)), read: func() ([]byte, error) {
			reads.Add(1)
			reading <- struct{}{}
			<-proceed
			return module(1), nil
		}}
	}
	ctx, cancel := context.WithCancel(t.Context())
	first := make(chan error)
	go func() { _, err := c.prepare(ctx, program()); first <- err }()
	<-reading
	waiting, err := c.join(t.Context(), program())
	if err != nil {
		t.Fatal(err)
	}
	defer c.release(waiting)
	cancel()
	if err := <-first; !errors.Is(err, context.Canceled) {
		t.Errorf("the first caller got %v", err)
	}
	var loads sync.WaitGroup
	for range 5 {
		loads.Go(func() {
			if _, err := c.prepare(t.Context(), program()); err != nil {
				t.Error(err)
			}
		})
	}
	close(proceed)
	loads.Wait()
	if reads.Load() != 1 {
		t.Errorf("compiled %d times", reads.Load())
	}
}

func TestMemoryIsBoundedButProgramsStayUsable(t *testing.T) {
	c := open(t, t.TempDir())
	add := func(n byte) *Program {
		p, err := c.Add(t.Context(), "guest", module(n))
		if err != nil {
			t.Fatal(err)
		}
		return p
	}
	evicted := add(100)
	wantSends(t, add(101), 101, func() {
		for n := range byte(maxIdle + 2) {
			add(n)
		}
		if len(c.slots) != maxIdle+1 || c.slots[vm.Digest(module(101))] == nil {
			t.Errorf("holds %d modules, want the running one and %d more", len(c.slots), maxIdle)
		}
	})
	wantSends(t, evicted, 100, func() {})
}

func TestTheDiskIsBoundedByDroppingWhatWasUsedLongestAgo(t *testing.T) {
	dir := t.TempDir()
	old, recent, foreign := vm.Digest(module(1)), vm.Digest(module(2)), "2024"
	for age, name := range []string{recent, old, foreign} {
		home, used := filepath.Join(dir, name), time.Now().Add(-time.Duration(1+age)*time.Hour)
		err := errors.Join(os.Mkdir(home, 0o700), os.WriteFile(filepath.Join(home, "code"), make([]byte, 600<<10), 0o600), os.Chtimes(home, used, used))
		if err != nil {
			t.Fatal(err)
		}
	}
	c := open(t, dir)
	c.limit = 1 << 20
	p, err := c.Add(t.Context(), "new", module(3))
	if err := errors.Join(err, c.Close()); err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]bool{p.Digest: true, recent: true, old: false, foreign: true} {
		if _, err := os.Stat(filepath.Join(dir, name)); (err == nil) != want {
			t.Errorf("%s: want kept to be %v; %v", name, want, err)
		}
	}
}

// BenchmarkStart times the built-in loop from opening the cache to its first request.
func BenchmarkStart(b *testing.B) {
	started := errors.New("started")
	start := func(b *testing.B, dir string) {
		c, err := Open(dir)
		if err != nil {
			b.Fatal(err)
		}
		p, err := c.Load(b.Context(), "builtin:coding")
		if err == nil {
			err = p.Run(b.Context(), vm.Guest{Call: func(context.Context, []byte) (vm.Reply, error) { return vm.Reply{}, started }})
		}
		if closeErr := c.Close(); !errors.Is(err, started) || closeErr != nil {
			b.Fatal(err, closeErr)
		}
	}
	b.Run("cold", func(b *testing.B) {
		for b.Loop() {
			start(b, b.TempDir())
		}
	})
	b.Run("warm", func(b *testing.B) {
		dir := b.TempDir()
		start(b, dir)
		for b.Loop() {
			start(b, dir)
		}
	})
}
