package service

import (
	"context"
	"fmt"

	"github.com/rssrun/rssrun/host/internal/blobs"
	"github.com/rssrun/rssrun/host/internal/engine"
	"github.com/rssrun/rssrun/programcache"
)

// maxUploads is how many programs an owner keeps.
const maxUploads = 100

const uploadName = "upload"

// Upload checks a program as [host.Host.Add] does, and stores it for
// [Service.Uploaded] in any process. An owner keeps the 100 that they uploaded
// last; a run keeps its own program regardless. If the program is sound but
// cannot be stored, the error is a [*StoreError].
func (s Service) Upload(ctx context.Context, owner string, wasm []byte) (*programcache.Program, error) {
	program, err := s.host.Add(ctx, uploadName, wasm)
	if err != nil {
		return nil, err
	}
	blob, err := blobs.Pack(wasm)
	if err == nil {
		err = s.engine.Store.PutUpload(ctx, owner, program.Digest, blob, maxUploads)
	}
	if err != nil {
		return nil, &StoreError{Err: fmt.Errorf("store the program: %w", err)}
	}
	return program, nil
}

// Uploaded returns one of an owner's programs. It fails with
// journal.ErrNotFound both for an unknown digest and for someone else's.
func (s Service) Uploaded(ctx context.Context, owner, digest string) (*programcache.Program, error) {
	blob, err := s.engine.Store.Upload(ctx, owner, digest)
	if err != nil {
		return nil, fmt.Errorf("program %.80q: %w", digest, err)
	}
	return engine.WhileOpen(s.engine, func() (*programcache.Program, error) {
		return s.engine.Programs.Recall(ctx, uploadName, digest, func() ([]byte, error) { return blobs.Unpack("program "+digest, blob) })
	})
}
