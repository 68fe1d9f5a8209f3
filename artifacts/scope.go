package artifacts

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/base32"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
)

// A Scope is one owner's view of a [Store]. It is safe for concurrent use.
type Scope struct {
	// NoReader says that the owner's model has no tool that reads artifacts, so
	// previews do not send it to one. Set it before the first capture.
	NoReader bool

	store    *Store
	owner    string
	readable []string

	mu       sync.Mutex
	measured bool
	used     int64
}

// Scope returns a view that writes as owner, and reads what owner and the
// inherited owners stored. It counts the quota on from what is stored when it
// first writes, so an owner should write through one Scope at a time.
// An owner's name is 1 to 128 letters, digits, - or _; with any other, writes fail.
func (s *Store) Scope(owner string, inherited ...string) *Scope {
	return &Scope{store: s, owner: owner, readable: append([]string{owner}, inherited...)}
}

// Put stores all of data durably, or none of it, and returns its new ID.
// It fails with [ErrQuota] if data does not fit.
func (s *Scope) Put(data []byte) (id string, err error) {
	id = newID()
	if err := s.put(id, data); err != nil {
		return "", err
	}
	return id, nil
}

// IDFor returns the ID that a key stands for, so that an artifact can be named
// in a journal before [Scope.PutAs] stores it.
func IDFor(key string) string {
	digest := sha256.Sum256([]byte(key))
	return strings.ToLower(base32.StdEncoding.EncodeToString(digest[:])[:idLength])
}

// PutAs is [Scope.Put] under an ID from [IDFor], with or without the [Scheme].
// It replaces what the owner has under that ID, such as a part that a crash left.
func (s *Scope) PutAs(id string, data []byte) error {
	id = strings.TrimPrefix(id, Scheme)
	if len(id) != idLength || !isName(id) {
		return fmt.Errorf("%.80q is not an artifact ID", id)
	}
	if err := checkOwner(s.owner); err != nil {
		return err
	}
	if earlier, err := s.store.backend.Open(s.owner, id); err == nil {
		if err := errors.Join(earlier.Close(), s.store.backend.Remove(s.owner, id)); err != nil {
			return fmt.Errorf("replace an artifact: %w", err)
		}
		s.release(earlier.Size())
	}
	return s.put(id, data)
}

func (s *Scope) put(id string, data []byte) error {
	w, err := s.create(id)
	if err != nil {
		return err
	}
	_, err = w.Write(data)
	if err = errors.Join(err, w.Close()); err != nil {
		w.discard()
	}
	return err
}

// Create starts an artifact, which can be opened while it grows. The caller closes
// the Writer. It fails with [ErrQuota] if the owner has no room left.
func (s *Scope) Create() (*Writer, error) { return s.create(newID()) }

func newID() string { return strings.ToLower(rand.Text()[:idLength]) }

func (s *Scope) create(id string) (*Writer, error) {
	if err := checkOwner(s.owner); err != nil {
		return nil, err
	}
	if err := s.checkRoom(); err != nil {
		return nil, err
	}
	blob, err := s.store.backend.Create(s.owner, id)
	if err != nil {
		return nil, fmt.Errorf("create an artifact: %w", err)
	}
	return &Writer{scope: s, id: id, blob: blob}, nil
}

// idLength gives 80 random bits, in few enough letters for a model to copy.
const idLength = 16

// A Reader reads an artifact as it was when opened. Its Size is that length.
type Reader struct {
	*io.SectionReader
	io.Closer
}

// Open reads an artifact by its ID, with or without the [Scheme]. The caller closes the
// Reader. It fails with [ErrNotFound] unless the owner, or an inherited one, stored it.
func (s *Scope) Open(id string) (*Reader, error) {
	id = strings.TrimPrefix(id, Scheme)
	for _, owner := range s.readable {
		if len(id) != idLength || !isName(id) || !isName(owner) {
			continue
		}
		if reader, err := s.store.backend.Open(owner, id); !errors.Is(err, ErrNotFound) {
			return reader, err
		}
	}
	return nil, fmt.Errorf("%w: %.80q", ErrNotFound, Scheme+id)
}

func (s *Scope) checkRoom() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.measured {
		used, err := s.store.backend.Size(s.owner)
		if err != nil {
			return fmt.Errorf("measure stored artifacts: %w", err)
		}
		s.used, s.measured = used, true
	}
	if s.used >= s.store.quotas.PerOwner {
		return s.errFull()
	}
	return nil
}

// reserve takes up to n bytes of the owner's quota, and returns how many it got.
func (s *Scope) reserve(n int64) int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	n = min(n, s.store.quotas.PerOwner-s.used)
	s.used += n
	return n
}

func (s *Scope) release(n int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.used -= n
}

func (s *Scope) errFull() error {
	return fmt.Errorf("%w: %d bytes a run", ErrQuota, s.store.quotas.PerOwner)
}
