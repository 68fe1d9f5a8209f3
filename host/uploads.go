package host

import (
	"context"
	"fmt"

	"github.com/rssrun/rssrun/programcache"
)

// maxUploads is how many programs an owner keeps.
const maxUploads = 100

const uploadName = "upload"

// Upload admits a program as [Host.Add] does, and stores it for
// [Host.Uploaded] in any process. An owner keeps the 100 that they uploaded
// last; a run keeps its own program regardless. If the program is sound but
// cannot be stored, the error is a [*StoreError].
func (h *Host) Upload(ctx context.Context, owner string, wasm []byte) (*programcache.Program, error) {
	program, err := h.Add(ctx, uploadName, wasm)
	if err != nil {
		return nil, err
	}
	blob, err := pack(wasm)
	if err == nil {
		err = h.store.PutUpload(ctx, owner, program.Digest, blob, maxUploads)
	}
	if err != nil {
		return nil, &StoreError{fmt.Errorf("store the program: %w", err)}
	}
	return program, nil
}

// Uploaded returns one of an owner's programs. It fails with
// journal.ErrNotFound both for an unknown digest and for someone else's.
func (h *Host) Uploaded(ctx context.Context, owner, digest string) (*programcache.Program, error) {
	blob, err := h.store.Upload(ctx, owner, digest)
	if err != nil {
		return nil, fmt.Errorf("program %.80q: %w", digest, err)
	}
	wasm, err := unpack("program "+digest, blob)
	if err != nil {
		return nil, err
	}
	return h.Add(ctx, uploadName, wasm)
}
