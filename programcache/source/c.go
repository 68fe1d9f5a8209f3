package source

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

const (
	// The stack comes first, so that an overflow traps and does not overwrite data.
	cFlags = "-std=gnu17 -O2 -I. -Iinclude -Wall -Werror=implicit-function-declaration -fno-color-diagnostics " +
		"-Wl,--stack-first,-z,stack-size=1048576,--strip-debug"
	cInstall = "on Debian or Ubuntu, `apt install clang lld wasi-libc libclang-rt-dev-wasm32`; elsewhere, put wasi-sdk's bin folder on PATH"
)

func clang() *language {
	return &language{
		name:         "c",
		sources:      []string{".c", ".h"},
		output:       []string{"*.o", "*.a", "CMakeFiles", "node_modules"},
		runsNoSource: true,
		recognises: func(dir, file string) bool {
			return filepath.Ext(file) == ".c" || file == "" && (holds(dir, "*.c") || holds(filepath.Join(dir, "src"), "*.c"))
		},
		gather: func(s *snapshot) error {
			if s.file == "" {
				return s.addTree(s.dir)
			}
			return addCFile(s, filepath.Join(s.dir, s.file))
		},
		toolchain: func(*snapshot) (string, error) {
			found, err := findClang()
			return fmt.Sprint(fileIdentity(found.clang), fileIdentity(found.libc), cFlags), err
		},
		build: buildC,
	}
}

// addCFile adds a file, the headers that it includes in quotes, and the source
// beside each. The SDK comes whole, and is supplied if the author has no copy.
func addCFile(s *snapshot, path string) error {
	if _, done := s.files[path]; done {
		return nil
	}
	text, err := s.addFile(s.dir, path)
	if err != nil {
		return err
	}
	for _, include := range regexp.MustCompile(`(?m)^\s*#\s*include\s*"([^"]+)"`).FindAllSubmatch(text, -1) {
		header := filepath.Join(filepath.Dir(path), string(include[1]))
		if sdk := filepath.Join(s.dir, "rssrun"); filepath.Dir(header) == sdk {
			if err := addCSDK(s, sdk); err != nil {
				return err
			}
			continue
		}
		for _, path := range []string{header, strings.TrimSuffix(header, ".h") + ".c"} {
			if err := addCFile(s, path); err != nil && !errors.Is(err, fs.ErrNotExist) { // the compiler says if it matters
				return err
			}
		}
	}
	return nil
}

func addCSDK(s *snapshot, dir string) error {
	if info, err := os.Lstat(dir); err == nil && info.IsDir() {
		return s.addTree(dir)
	}
	return addEmbedded(s.files, "c/template/rssrun", dir)
}

// A clangInstall is a compiler and a C library for WASI.
type clangInstall struct{ clang, sysroot, libc, target string }

func findClang() (clangInstall, error) {
	missing := "clang"
	for _, dir := range append(toolFolders(), "/opt/wasi-sdk/bin") {
		path, err := exec.LookPath(filepath.Join(dir, "clang"))
		if err != nil {
			continue
		}
		resolved, _ := filepath.EvalSymlinks(path)
		_, notBeside := exec.LookPath(filepath.Join(filepath.Dir(resolved), "wasm-ld"))
		if _, notOnPath := exec.LookPath("wasm-ld"); notBeside != nil && notOnPath != nil {
			missing = "wasm-ld"
			continue
		}
		prefix := filepath.Dir(dir)
		for _, sysroot := range []string{filepath.Join(prefix, "share", "wasi-sysroot"), "/usr", "/usr/share/wasi-sysroot", "/usr/wasm32-wasi"} {
			for _, target := range []string{"wasm32-wasip1", "wasm32-wasi"} {
				if library := filepath.Join(sysroot, "lib", target); holds(library, "libc.a") {
					return clangInstall{path, sysroot, filepath.Join(library, "libc.a"), target}, nil
				}
			}
		}
		missing = "wasi-libc"
	}
	return clangInstall{}, fmt.Errorf("%s is missing; %s", missing, cInstall)
}

// buildC compiles every C file but tests, which have a main of their own.
func buildC(ctx context.Context, j *job) ([]byte, error) {
	found, err := findClang()
	if err != nil {
		return nil, err
	}
	output := filepath.Join(j.out, "loop.wasm")
	command := append([]string{found.clang, "--target=" + found.target, "--sysroot=" + found.sysroot, "-o", output}, strings.Fields(cFlags)...)
	for _, path := range slices.Sorted(maps.Keys(j.source.files)) {
		name, _ := filepath.Rel(j.source.dir, path)
		name = filepath.ToSlash(name)
		top, _, _ := strings.Cut(name, "/")
		isTest := top == "test" || top == "tests" || strings.HasSuffix(name, "_test.c")
		if filepath.Ext(name) == ".c" && (!isTest || j.source.file != "") {
			command = append(command, "./"+name) // so that no name is taken for an option
		}
	}
	if err := j.run(ctx, nil, command...); err != nil {
		if strings.Contains(err.Error(), "libclang_rt.builtins") {
			err = fmt.Errorf("clang's runtime library for Wasm is missing; %s", cInstall)
		}
		return nil, err
	}
	return j.read(output)
}
