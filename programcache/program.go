package programcache

import (
	"context"

	"github.com/rssrun/rssrun/programcache/internal/hashed"
	"github.com/rssrun/rssrun/vm"
)

// Program is a loop that is ready to run. It needs no closing, and does not
// depend on the file that it came from.
type Program struct {
	// Name is the reference or the name by which it was loaded.
	Name string
	// Digest is the BLAKE3 hash of its bytes, in hex.
	Digest string

	cache  *Cache
	read   func() ([]byte, error)
	shared *recalled // keeps it there for others to recall

	// Compiled code is kept under the digest of what vm.Split leaves, so all scripts share one engine.
	codeDigest string
	script     []byte
}

// Built is a build from source.Open, for [Cache.AddBuilt]. Its function Wasm returns the bytes.
type Built = hashed.Module

func (p *Program) readCode() ([]byte, error) {
	wasm, err := p.read()
	code, _ := vm.Split(wasm)
	return code, err
}

// Wasm returns the program's bytes, which the caller must not change.
func (p *Program) Wasm() ([]byte, error) { return p.read() }

// Run runs the program as vm.Module.Run does, first loading it again if it has left memory.
func (p *Program) Run(ctx context.Context, g vm.Guest) error {
	s, err := p.cache.acquire(ctx, p)
	if err != nil {
		return err
	}
	defer p.cache.release(s)
	g.Script = p.script
	return s.module.Run(ctx, g)
}

// Read returns the bytes and digest of the program that ref names. It checks
// that the program passes admission, but does not compile it.
func Read(ref string) (wasm []byte, digest string, err error) {
	p, err := resolve(ref)
	if err == nil {
		wasm, err = p.read()
	}
	if err == nil {
		err = vm.Admit(wasm)
	}
	if err != nil {
		return nil, "", unusable(ref, err)
	}
	return wasm, p.Digest, nil
}
