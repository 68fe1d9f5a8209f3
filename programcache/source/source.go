// Package source builds a loop from its source, and starts new loops from templates.
//
// A build reads the tree once into a snapshot, and everything else, from the
// digest to the compiler's input, comes from that snapshot. Package host does
// not import this one: give the Wasm to its Host.Add.
package source

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/rssrun/rssrun/fsconfine/grants"
	"github.com/rssrun/rssrun/programcache"
	"github.com/rssrun/rssrun/vm"
)

// stampName names the custom section that ends a built module, and holds the digest of its tree.
const stampName = "rssrun.source"

// Options configure a build.
type Options struct {
	// CacheDir is the host's cache. Builds are kept in its folder "sources".
	// If it is empty or cannot be written, nothing more is kept.
	CacheDir string
	// Private lists files and folders that no build can read.
	Private []string
	// Unconfined runs compilers, and any build script, without the sandbox.
	Unconfined bool
	// Building, if set, is called when the cache has no build of the tree.
	Building func()
}

// Is reports whether ref names something for [Build]: a folder, or a source file.
func Is(ref string) bool {
	if strings.HasPrefix(ref, "builtin:") {
		return false
	}
	dir, file, err := locate(ref)
	return err == nil && (file == "" || recognise(dir, file) != nil)
}

// Build returns the Wasm of the program in a source folder or file. The module
// ends with the digest of its source tree, so any change to that changes its own.
func Build(ctx context.Context, ref string, options Options) ([]byte, error) {
	built, err := Open(ctx, ref, options)
	if err != nil {
		return nil, err
	}
	return built.Wasm()
}

// Open is [Build] for a program that is to be run, through Host.AddBuilt. It leaves
// a cached build on disk until its bytes are needed. The result needs no closing.
func Open(ctx context.Context, ref string, options Options) (*programcache.Built, error) {
	built, err := build(ctx, ref, options)
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot build %s: %w", ref, err)
	}
	return built, nil
}

func build(ctx context.Context, ref string, options Options) (*programcache.Built, error) {
	dir, file, err := locate(ref)
	if err != nil {
		return nil, err
	}
	l := recognise(dir, file)
	if l == nil {
		return nil, fmt.Errorf("it holds no program in a known language (%s); start one with rssrun new", strings.Join(Languages(), ", "))
	}
	s := newSnapshot(ctx, l, dir, file, append([]string{options.CacheDir}, options.Private...))
	s.cacheDir = options.CacheDir
	if err := l.gather(s); err != nil {
		return nil, err
	}
	toolchain, err := l.toolchain(s)
	if err != nil {
		return nil, err
	}
	return fromSnapshot(ctx, s, toolchain, options)
}

func fromSnapshot(ctx context.Context, s *snapshot, toolchain string, options Options) (*programcache.Built, error) {
	if c, err := openCache(options.CacheDir); err == nil {
		built, err := throughCache(ctx, c, s, toolchain, options)
		if !errors.Is(err, fs.ErrPermission) && !errors.Is(err, syscall.EROFS) {
			return built, err
		}
	}
	temporary, err := os.MkdirTemp("", "rssrun-build-*")
	if err != nil {
		return nil, err
	}
	defer func() { _ = grants.RemoveTree(temporary) }()
	c, err := openCache(temporary)
	if err != nil {
		return nil, err
	}
	return throughCache(ctx, c, s, toolchain, options)
}

func throughCache(ctx context.Context, c *cache, s *snapshot, toolchain string, options Options) (*programcache.Built, error) {
	tree := s.digest()
	return c.get(ctx, tree, toolchain, func(folder string) ([]byte, error) {
		if options.Building != nil {
			options.Building()
		}
		wasm, err := runJob(ctx, s, c, folder, options)
		if err != nil {
			return nil, err
		}
		wasm = vm.AppendSection(wasm, stampName, []byte(tree))
		return wasm, vm.Admit(wasm)
	})
}

// locate splits a reference into a real folder and, unless it names one, a file in it.
func locate(ref string) (dir, file string, err error) {
	path, err := filepath.Abs(ref)
	if err == nil {
		path, err = filepath.EvalSymlinks(path)
	}
	if err != nil {
		return "", "", err
	}
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return "", "", err
	case ref == "":
		return "", "", errors.New("the program's name is empty")
	case info.IsDir():
		return path, "", nil
	}
	return filepath.Dir(path), filepath.Base(path), nil
}
