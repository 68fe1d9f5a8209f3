// Package artifacts stores output that is too large to show a model. Every
// artifact has an owner, counts against that owner's quota and is removed with it.
package artifacts

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
)

// Scheme is the prefix that turns an ID into a reference that tools accept.
const Scheme = "artifact://"

var (
	// ErrNotFound is the answer both for an artifact that does not exist and
	// for someone else's, so that the two cannot be told apart.
	ErrNotFound = errors.New("no such artifact")
	// ErrQuota means that a write would have passed one of the [Quotas].
	ErrQuota = errors.New("artifact quota reached")
)

// Quotas bound what is stored, in bytes. Zero means the default.
type Quotas struct {
	PerArtifact int64 // default 256 MiB
	PerOwner    int64 // default 1 GiB
}

// A Store holds the artifacts of many owners. Goroutines and processes may share one.
type Store struct {
	backend Backend
	quotas  Quotas
}

// Open returns the store in dir, which only the current user can read.
// It creates dir if need be, and fails if it cannot or if a quota is negative.
func Open(dir string, quotas Quotas) (*Store, error) {
	dir, err := filepath.Abs(dir)
	if err == nil {
		err = os.MkdirAll(dir, 0o700)
	}
	if err != nil {
		return nil, fmt.Errorf("open the artifact store: %w", err)
	}
	return New(disk{dir}, quotas)
}

// New returns a store that keeps its bytes in backend. It fails if a quota is negative.
func New(backend Backend, quotas Quotas) (*Store, error) {
	if quotas.PerArtifact < 0 || quotas.PerOwner < 0 {
		return nil, errors.New("artifact quotas cannot be negative")
	}
	quotas.PerArtifact = cmp.Or(quotas.PerArtifact, 256<<20)
	quotas.PerOwner = cmp.Or(quotas.PerOwner, 1<<30)
	return &Store{backend: backend, quotas: quotas}, nil
}

// Remove deletes all that owner stored, which may be nothing.
func (s *Store) Remove(owner string) error {
	if err := checkOwner(owner); err != nil {
		return err
	}
	return s.backend.RemoveOwner(owner)
}

// Size returns how many bytes owner has stored.
func (s *Store) Size(owner string) (int64, error) {
	if err := checkOwner(owner); err != nil {
		return 0, err
	}
	return s.backend.Size(owner)
}

// Owners returns, in order, the owners that have stored something.
func (s *Store) Owners() ([]string, error) { return s.backend.Owners() }

func checkOwner(owner string) error {
	if !isName(owner) {
		return fmt.Errorf("artifact owner %q must be 1 to %d letters, digits, - or _", owner, maxName)
	}
	return nil
}

const maxName = 128

// isName reports whether an owner or ID is safe as one element of a path.
func isName(name string) bool {
	return name != "" && len(name) <= maxName && !strings.ContainsFunc(name, func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && r != '-' && r != '_'
	})
}

// A Backend keeps a [Store]'s bytes. The store checks names and quotas first.
type Backend interface {
	// Create starts an empty artifact under an ID that the owner does not have.
	Create(owner, id string) (Blob, error)
	// Open fails with ErrNotFound. It works on an artifact that is still growing.
	Open(owner, id string) (*Reader, error)
	// Remove deletes one artifact.
	Remove(owner, id string) error
	// RemoveOwner deletes all of an owner's artifacts. Having none is no error.
	RemoveOwner(owner string) error
	// Size returns the bytes that an owner has stored.
	Size(owner string) (int64, error)
	// Owners returns, in order, the owners that have stored something.
	Owners() ([]string, error)
}

// A Blob is an artifact's bytes while they are being written.
type Blob interface {
	io.WriteCloser
	// Sync makes what was written so far readable, and safe from a power cut.
	Sync() error
}
