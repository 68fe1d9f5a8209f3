package vm

import (
	"context"
	"errors"
	"fmt"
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
//	outline.wasm   the metered module without its function bodies and data
//	data           what its memory starts with
//	native/        wazero's cache, with the module's code filed as the outline's
//	seal           a checksum of them all
//
// Most of wazero's time on a cache hit goes on validating function bodies that
// it then ignores. They were validated when compiled, so it is shown the outline.
type entry struct{ root, digest string }

const (
	outlineFile = "outline.wasm"
	dataFile    = "data"
	nativeDir   = "native"
	sealFile    = "seal"
	draftPrefix = "draft-"
	variant     = "v" + admission.Version + "-" + runtime.GOOS + "-" + runtime.GOARCH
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
	data, dataErr := os.ReadFile(filepath.Join(dir, dataFile))
	seal, sealErr := e.seal(dir, outline, data)
	if err := errors.Join(outlineErr, dataErr, sealErr); err != nil {
		return nil, err
	}
	if stored, err := os.ReadFile(filepath.Join(dir, sealFile)); err != nil || string(stored) != seal {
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
	return newModule(hitOnly, wazero.NewRuntimeConfigCompiler().WithCompilationCache(cache), outline, data)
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
// Nothing is synced: an entry that a power cut spoils fails its seal.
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
	write := func(name string, content []byte) error {
		return os.WriteFile(filepath.Join(draft, name), content, 0o600)
	}
	if err := errors.Join(write(outlineFile, admitted.Outline), write(dataFile, admitted.Data)); err != nil {
		return nil, err
	}
	if err := compileInChild(ctx, draft, admitted.Metered); err != nil {
		return nil, err
	}
	seal, err := e.seal(draft, admitted.Outline, admitted.Data)
	if err != nil {
		return nil, err
	}
	if err := write(sealFile, []byte(seal)); err != nil {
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
