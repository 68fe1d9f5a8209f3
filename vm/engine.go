package vm

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"github.com/zeebo/blake3"

	"github.com/rssrun/rssrun/vm/internal/admission"
)

// MaxModuleSize is the size of the largest module, in bytes.
const MaxModuleSize = admission.MaxSize

// ErrClosed is returned on use of a closed Engine or Module.
var ErrClosed = errors.New("the program was closed")

// Digest returns the BLAKE3 hash of a module, in hex.
func Digest(wasm []byte) string {
	sum := blake3.Sum256(wasm)
	return hex.EncodeToString(sum[:])
}

// Admit reports whether a module passes admission: its sizes, counts, imports,
// exports and opcodes. Only compiling it checks its types.
func Admit(wasm []byte) error {
	_, err := admission.Admit(wasm, signatureOf)
	return err
}

// Engine compiles modules, and keeps the native code on disk. It is safe for
// concurrent use, and processes may share its folder.
//
// The folder holds a subfolder for each digest, whose modification time is its
// last use. Any of them may be removed at any time, but not overwritten while in
// use. Their contents run unchecked, and are mapped into guests' memory, so no
// guest or command may be able to write there.
type Engine struct {
	dir string

	mu      sync.Mutex
	modules map[*Module]struct{} // nil once closed
}

// NewEngine returns an engine that keeps code in cacheDir. If that is "" or
// cannot be written, modules are compiled anew each time.
func NewEngine(cacheDir string) (*Engine, error) {
	e := &Engine{modules: map[*Module]struct{}{}}
	if cacheDir != "" {
		var err error
		if e.dir, err = filepath.Abs(cacheDir); err != nil {
			return nil, fmt.Errorf("find the cache folder %s: %w", cacheDir, err)
		}
	}
	return e, nil
}

// Compile admits, meters and compiles a module, or loads it from the cache.
// The reason for a refusal is a clause, such as "it exports no function _start".
func (e *Engine) Compile(ctx context.Context, wasm []byte) (*Module, error) {
	return e.CompileDigest(ctx, Digest(wasm), func() ([]byte, error) { return wasm, nil })
}

// CompileDigest is Compile for a module whose Digest is known. It calls read
// only if the cache does not have the module.
func (e *Engine) CompileDigest(ctx context.Context, digest string, read func() ([]byte, error)) (*Module, error) {
	if sum, err := hex.DecodeString(digest); err != nil || len(sum) != 32 {
		return nil, fmt.Errorf("%q is not a digest", digest)
	}
	m, err := e.loadCached(ctx, digest)
	if err != nil {
		m, err = e.compile(ctx, digest, read)
	}
	if err != nil {
		return nil, err
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.modules == nil {
		return nil, errors.Join(ErrClosed, m.close())
	}
	m.engine = e
	e.modules[m] = struct{}{}
	return m, nil
}

// Has reports whether the cache holds an entry for the digest. It may yet prove damaged.
func (e *Engine) Has(digest string) bool {
	_, err := os.Lstat(entry{e.dir, digest}.dir())
	return e.dir != "" && err == nil
}

func (e *Engine) loadCached(ctx context.Context, digest string) (*Module, error) {
	if !e.Has(digest) {
		return nil, fs.ErrNotExist
	}
	return entry{e.dir, digest}.load(ctx)
}

func (e *Engine) compile(ctx context.Context, digest string, read func() ([]byte, error)) (*Module, error) {
	wasm, err := read()
	if err != nil {
		return nil, err
	}
	if got := Digest(wasm); got != digest {
		return nil, fmt.Errorf("its digest is %s, not %s", got, digest)
	}
	admitted, err := admission.Admit(wasm, signatureOf)
	if err != nil {
		return nil, err
	}
	if e.dir != "" {
		if m, err := (entry{e.dir, digest}).build(ctx, admitted); isFinal(ctx, err) {
			return m, err
		}
	}
	if dir, err := os.MkdirTemp("", "rssrun-compile-"); err == nil {
		defer discard(dir)
		if m, err := (entry{dir, digest}).build(ctx, admitted); isFinal(ctx, err) {
			return m, err
		}
	}
	return compileHere(ctx, admitted)
}

// isFinal reports whether building somewhere else would end the same way.
func isFinal(ctx context.Context, err error) bool {
	return err == nil || ctx.Err() != nil || errors.As(err, new(compileError))
}

// Close closes every module of the engine.
func (e *Engine) Close() error {
	e.mu.Lock()
	modules := e.modules
	e.modules = nil
	e.mu.Unlock()
	var err error
	for m := range modules {
		err = errors.Join(err, m.Close())
	}
	return err
}

func (e *Engine) forget(m *Module) {
	e.mu.Lock()
	defer e.mu.Unlock()
	delete(e.modules, m)
}
