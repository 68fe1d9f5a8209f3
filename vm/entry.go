package vm

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/experimental"

	"github.com/rssrun/rssrun/vm/internal/admission"
)

// entry is the compiled form of one module, in ROOT/DIGEST/VARIANT:
//
//	outline.wasm   the metered module without its function bodies
//	native/        wazero's cache, with the module's code filed as the outline's
//	checksum       of them both
//
// Most of wazero's time on a cache hit goes on validating function bodies that
// it then ignores. They were validated when compiled, so it is shown the outline.
type entry struct{ root, digest string }

const (
	outlineFile  = "outline.wasm"
	nativeDir    = "native"
	checksumFile = "checksum"
	draftPrefix  = "draft-"
	variant      = "v" + admission.Version + "-" + runtime.GOOS + "-" + runtime.GOARCH
)

func (e entry) home() string { return filepath.Join(e.root, e.digest) }
func (e entry) dir() string  { return filepath.Join(e.home(), variant) }

// load returns the module, and removes an entry that turns out to be unusable.
func (e entry) load(ctx context.Context) (*Module, error) {
	m, err := e.loadFrom(ctx, e.dir())
	if err != nil {
		discard(e.dir())
		return nil, err
	}
	_ = os.Chtimes(e.home(), time.Time{}, time.Now()) // a read-only cache still serves
	return m, nil
}

func (e entry) loadFrom(ctx context.Context, dir string) (*Module, error) {
	outline, outlineErr := os.ReadFile(filepath.Join(dir, outlineFile))
	sum, sumErr := e.checksum(dir, outline)
	if err := errors.Join(outlineErr, sumErr); err != nil {
		return nil, err
	}
	if stored, err := os.ReadFile(filepath.Join(dir, checksumFile)); err != nil || string(stored) != sum {
		return nil, errors.New("the cache entry is damaged")
	}
	cache, err := wazero.NewCompilationCacheWithDir(filepath.Join(dir, nativeDir))
	if err != nil {
		return nil, err
	}
	// Code for another processor or another wazero is a miss, and then the outline must
	// not be compiled in its place. Workers see the cancellation; a hit never looks.
	hitOnly, cancel := context.WithCancel(experimental.WithCompilationWorkers(ctx, 2))
	cancel()
	return newModule(hitOnly, wazero.NewRuntimeConfigCompiler().WithCompilationCache(cache), outline)
}

// checksum covers the entry in dir, whose outline is given. wazero checks only part of its file.
func (e entry) checksum(dir string, outline []byte) (string, error) {
	path, err := nativeFile(filepath.Join(dir, nativeDir))
	if err != nil {
		return "", err
	}
	native, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer native.Close()
	sum := crc32.New(crc32.MakeTable(crc32.Castagnoli))
	_, _ = sum.Write(outline)
	size, err := io.Copy(sum, native)
	return fmt.Sprintf("%s %d %x\n", e.digest, size, sum.Sum32()), err
}

// nativeFile returns the one file in a wazero cache folder.
func nativeFile(dir string) (string, error) {
	for range 2 { // a folder for the version, then the file
		children, err := os.ReadDir(dir)
		if err != nil {
			return "", err
		}
		if len(children) != 1 {
			return "", fmt.Errorf("%s holds %d files instead of one", dir, len(children))
		}
		dir = filepath.Join(dir, children[0].Name())
	}
	return dir, nil
}

// build compiles the module into a draft, loads that, and publishes it.
// Nothing is synced: an entry that a power cut spoils fails its checksum.
func (e entry) build(ctx context.Context, admitted admission.Module) (*Module, error) {
	if err := os.MkdirAll(e.home(), 0o700); err != nil {
		return nil, err
	}
	e.discardAbandonedDrafts()
	draft, err := os.MkdirTemp(e.home(), draftPrefix)
	if err != nil {
		return nil, err
	}
	defer func() {
		discard(draft)
		_ = os.Remove(e.home()) // succeeds only if nothing was ever published
	}()
	if err := os.WriteFile(filepath.Join(draft, outlineFile), admitted.Outline, 0o600); err != nil {
		return nil, err
	}
	if err := compileInChild(ctx, draft, admitted.Metered); err != nil {
		return nil, err
	}
	sum, err := e.checksum(draft, admitted.Outline)
	if err != nil {
		return nil, err
	}
	if err := os.WriteFile(filepath.Join(draft, checksumFile), []byte(sum), 0o600); err != nil {
		return nil, err
	}
	m, err := e.loadFrom(ctx, draft)
	if err == nil {
		_ = os.Rename(draft, e.dir()) // fails if another process was first, with the same result
	}
	return m, err
}

// writeNative fills the native folder of the draft, which already holds the outline.
func writeNative(ctx context.Context, draft string, metered []byte) error {
	outline, err := os.ReadFile(filepath.Join(draft, outlineFile))
	if err != nil {
		return err
	}
	scratch := filepath.Join(draft, "scratch")
	defer discard(scratch)
	code, err := compileToFile(ctx, scratch, metered)
	if err != nil {
		return err
	}
	outlineCode, err := compileToFile(ctx, filepath.Join(draft, nativeDir), outline)
	if err != nil {
		return err
	}
	return os.Rename(code, outlineCode)
}

func (e entry) discardAbandonedDrafts() {
	children, _ := os.ReadDir(e.home())
	for _, child := range children {
		info, err := child.Info()
		if err == nil && strings.HasPrefix(child.Name(), draftPrefix) && time.Since(info.ModTime()) > time.Hour {
			discard(filepath.Join(e.home(), child.Name()))
		}
	}
}

// discard removes what nothing depends on, so a failure costs only disk space.
func discard(path string) { _ = os.RemoveAll(path) }
