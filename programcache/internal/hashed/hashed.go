// Package hashed keeps a module with its digests, in memory or in a file. A warm
// start needs only those and the script, and an interpreter is tens of megabytes.
package hashed

import (
	"encoding/hex"

	"github.com/zeebo/blake3"

	"github.com/rssrun/rssrun/vm"
)

// Module is a module, whose bytes may not have been read yet.
type Module struct {
	// Digest is the [vm.Digest] of the whole.
	Digest string
	// CodeDigest is that of the code that [vm.Split] leaves, and Script is its script.
	CodeDigest string
	Script     []byte
	// Wasm returns the bytes, which the caller must not change.
	Wasm func() ([]byte, error)
}

// Of hashes a module, and keeps it.
func Of(wasm []byte) *Module {
	code, script := vm.Split(wasm)
	m := &Module{Script: script, Wasm: func() ([]byte, error) { return wasm, nil }}
	hash := blake3.New()
	_, _ = hash.Write(code)
	m.CodeDigest = hex.EncodeToString(hash.Sum(nil))
	_, _ = hash.Write(wasm[len(code):])
	m.Digest = hex.EncodeToString(hash.Sum(nil))
	return m
}
