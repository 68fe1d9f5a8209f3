package vm

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/experimental"

	"github.com/rssrun/rssrun/vm/internal/admission"
)

// entry is the compiled form of one module, in ROOT/DIGEST/VARIANT:
//
//	outline.wasm   the metered module without its function bodies and initial memory
//	image          that memory
//	native/        wazero's cache, with the module's code filed as the outline's
//	manifest       their checksums
//
// Most of wazero's time on a cache hit goes on validating function bodies that
// it then ignores. They were validated when compiled, so it is shown the outline.
type entry struct{ root, digest string }

const (
	outlineFile  = "outline.wasm"
	nativeDir    = "native"
	imageFile    = "image"
	manifestFile = "manifest"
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
	want, err := readManifest(filepath.Join(dir, manifestFile))
	if err != nil || want.digest != e.digest {
		return nil, errDamaged
	}
	// The image may be as large as the code, so it is checked while that loads.
	var initial image
	var imageErr error
	var opening sync.WaitGroup
	opening.Go(func() { initial, imageErr = openImage(filepath.Join(dir, imageFile), want.imageOffset, want.image) })
	m, err := loadCode(ctx, dir, want)
	opening.Wait()
	if err != nil {
		initial.close()
		return nil, err
	}
	if imageErr != nil {
		return nil, errors.Join(imageErr, m.close())
	}
	m.image = initial
	return m, nil
}

func loadCode(ctx context.Context, dir string, want manifest) (*Module, error) {
	outline, outlineErr := os.ReadFile(filepath.Join(dir, outlineFile))
	code, codeErr := checksumOfCode(dir, outline)
	if err := errors.Join(outlineErr, codeErr); err != nil {
		return nil, err
	}
	if checksumOf(outline) != want.outline || code != want.code {
		return nil, errDamaged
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

// checksumOfCode covers the two ends of wazero's file. wazero checks the machine code
// between them, but not the header, with its 8 bytes a function, nor the trailer.
func checksumOfCode(dir string, outline []byte) (checksum, error) {
	path, err := nativeFile(filepath.Join(dir, nativeDir))
	if err != nil {
		return checksum{}, err
	}
	native, err := os.Open(path)
	if err != nil {
		return checksum{}, err
	}
	defer native.Close()
	info, err := native.Stat()
	if err != nil {
		return checksum{}, err
	}
	end := min(info.Size(), 4096+2*int64(len(outline))) // the outline has 5 bytes a function, or more
	sum, err := readChecksum(io.MultiReader(io.NewSectionReader(native, 0, end), io.NewSectionReader(native, info.Size()-end, end)))
	sum.size = int(info.Size())
	return sum, err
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
	if err := os.WriteFile(filepath.Join(draft, imageFile), admitted.Image.Content, 0o600); err != nil {
		return nil, err
	}
	if err := compileInChild(ctx, draft, admitted.Metered); err != nil {
		return nil, err
	}
	code, err := checksumOfCode(draft, admitted.Outline)
	if err != nil {
		return nil, err
	}
	made := manifest{e.digest, admitted.Image.Offset, checksumOf(admitted.Outline), code, checksumOf(admitted.Image.Content)}
	if err := os.WriteFile(filepath.Join(draft, manifestFile), made.encode(), 0o600); err != nil {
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
