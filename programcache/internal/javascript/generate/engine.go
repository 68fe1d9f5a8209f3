package main

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/rssrun/rssrun/programcache/internal/prebuild"
)

// Each project's C comes in a crate.
const (
	quickJSVersion = "0.18.0"
	quickJSCrate   = "0.15.0"
	quickJSHash    = "a0204d8d85764c3e52c58764a91cfcd962d4f3eeb7cba6f37f570e86d4c3a940"
	dlmallocCrate  = "0.2.4"
	dlmallocHash   = "203540e710bfadb90e5e29930baf5d10270cec1f43ab34f46f78b147b2de715a"
	zstdCrate      = "2.2.1+zstd.1.6.0"
	zstdHash       = "f2942abde77c8e89708627091e1001f664c8f50e4979ca99d0d30a4ee5f40127"
)

func unpackUpstream(dir string) error {
	return errors.Join(
		prebuild.Crate("rquickjs-sys", quickJSCrate, quickJSHash).Unpack(dir),
		prebuild.Crate("dlmalloc", dlmallocCrate, dlmallocHash).Unpack(filepath.Join(dir, "dlmalloc")),
		prebuild.Crate("zstd-sys", zstdCrate, zstdHash).Unpack(filepath.Join(dir, "zstd")))
}

func refreshEngine(check bool) error {
	glue := filepath.Join(sourceDir, "engine")
	files, _ := filepath.Glob(filepath.Join(glue, "*.[ch]"))
	sum, err := digest("engine.go", files)
	if err != nil {
		return err
	}
	return prebuild.Refresh(check, pkg, "engine.source", sum+" zig "+prebuild.ZigVersion, func() error { return buildEngine(glue) })
}

func buildEngine(glue string) error {
	dir, err := os.MkdirTemp("", "rssrun-engine-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if err := errors.Join(unpackUpstream(dir), os.CopyFS(filepath.Join(dir, "engine"), os.DirFS(glue))); err != nil {
		return err
	}
	// A small module compiles sooner, which is most of a first start.
	flags := []string{"-Os", "-g0", "-DNDEBUG", "-D_GNU_SOURCE", "-Iquickjs", "-Izstd/zstd/lib",
		// QuickJS then dispatches with a switch, which Wasm does natively.
		"-DEMSCRIPTEN",
		"-DHUF_FORCE_DECOMPRESS_X1", "-DZSTD_FORCE_DECOMPRESS_SEQUENCES_SHORT", "-DZSTD_NO_INLINE", "-DZSTD_STRIP_ERROR_STRINGS", "-DZSTD_TRACE=0",
	}
	if err := prebuild.CC(dir, append(flags, "-include", "engine/heap.h", "-c", "dlmalloc/src/dlmalloc.c", "-o", "dlmalloc.o")...); err != nil {
		return err
	}
	sources := []string{"dlmalloc.o", "quickjs/quickjs.c", "quickjs/libregexp.c", "quickjs/libunicode.c", "quickjs/dtoa.c"}
	for _, pattern := range []string{"engine/*.c", "zstd/zstd/lib/common/*.c", "zstd/zstd/lib/decompress/*.c"} {
		files, _ := fs.Glob(os.DirFS(dir), pattern)
		sources = append(sources, files...)
	}
	// The stack is SCRIPT_STACK in main.c, and room for the C that runs past that limit.
	if err := prebuild.CC(dir, slices.Concat(flags, sources, []string{"-s", "-Wl,-z,stack-size=6291456", "-o", "engine.wasm"})...); err != nil {
		return err
	}
	wasm, err := os.ReadFile(filepath.Join(dir, "engine.wasm"))
	if err != nil {
		return err
	}
	return errors.Join(writeEngineNotice(dir), prebuild.Pack("engine.wasm.zst", wasm))
}

func writeEngineNotice(dir string) error {
	var notice prebuild.Notice
	notice.Add("dlmalloc 2.8.6", []byte("Written by Doug Lea, and released to the public domain under CC0 1.0."))
	err := errors.Join(
		notice.AddFiles("QuickJS-ng "+quickJSVersion, filepath.Join(dir, "quickjs", "LICENSE")),
		notice.AddFiles("Zstandard 1.6.0", filepath.Join(dir, "zstd", "zstd", "LICENSE")),
		notice.AddCLibrary())
	if err != nil {
		return err
	}
	return os.WriteFile("engine.notice", notice.Bytes(), 0o644)
}
