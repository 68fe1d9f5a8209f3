package checkpoint

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
)

// Stores gives each owner of runs a [Store], so that none can fill another's, or push
// another's checkpoints out of it. It is safe for concurrent use.
type Stores struct {
	Dir string
	// Shared says that several machines mount Dir. It is then divided by workspace, and so by owner too: see [NewShared].
	Shared bool
	// MayRestore says whether an undo may write a git folder that lies outside its workspace.
	// None may if it is nil, nor ever in a shared store or an owner's.
	MayRestore func(workspace, gitDir string) bool

	byDir sync.Map
}

// Of returns an owner's store. That of the runs with no owner is Dir itself.
func (s *Stores) Of(owner string) *Store {
	if s.Shared {
		return NewShared(s.Dir)
	} else if owner == "" {
		return s.in(s.Dir)
	}
	digest := sha256.Sum256([]byte(owner)) // a name may be any text
	return s.in(filepath.Join(s.Dir, "owners", fmt.Sprintf("%x", digest[:16])))
}

// All returns the stores that may hold anything.
func (s *Stores) All() []*Store {
	all := []*Store{s.Of("")}
	entries, _ := os.ReadDir(filepath.Join(s.Dir, "owners"))
	for _, entry := range entries {
		all = append(all, s.in(filepath.Join(s.Dir, "owners", entry.Name())))
	}
	return all
}

func (s *Stores) in(dir string) *Store {
	store := New(dir)
	if dir == s.Dir {
		store.mayRestore = s.MayRestore
	}
	kept, _ := s.byDir.LoadOrStore(dir, store)
	return kept.(*Store)
}

// Close closes those that were opened.
func (s *Stores) Close() (err error) {
	for _, store := range s.byDir.Range {
		err = errors.Join(err, store.(*Store).Close())
	}
	return err
}
