// Package blobs keeps the programs of runs in the store, compressed.
package blobs

import (
	"context"
	"fmt"

	"github.com/klauspost/compress/zstd"

	"github.com/rssrun/rssrun/journal"
	"github.com/rssrun/rssrun/programcache"
	"github.com/rssrun/rssrun/vm"
)

// Pack compresses a program for the store: each edit of a script brings a whole engine with it.
func Pack(wasm []byte) ([]byte, error) {
	encoder, err := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1))
	if err != nil {
		return nil, err
	}
	return encoder.EncodeAll(wasm, nil), nil
}

// Unpack undoes [Pack]. The name is for errors.
func Unpack(name string, blob []byte) ([]byte, error) {
	decoder, err := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(vm.MaxModuleSize))
	if err != nil {
		return nil, err
	}
	defer decoder.Close()
	wasm, err := decoder.DecodeAll(blob, nil)
	if err != nil {
		return nil, fmt.Errorf("%s: %w: %w", name, journal.ErrDamaged, err)
	}
	return wasm, nil
}

// Load returns the Wasm of a run's program.
func Load(ctx context.Context, store journal.Blobs, runID, digest string) ([]byte, error) {
	blob, err := store.Blob(ctx, digest)
	if err != nil {
		return nil, fmt.Errorf("the program of run %s: %w", runID, err)
	}
	return Unpack("the program of run "+runID, blob)
}

// Store packs the program only if the store does not have it yet.
func Store(ctx context.Context, store journal.Blobs, program *programcache.Program) error {
	return store.PutBlob(ctx, program.Digest, func() ([]byte, error) {
		wasm, err := program.Wasm()
		if err != nil {
			return nil, err
		}
		return Pack(wasm)
	})
}
