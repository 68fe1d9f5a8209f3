package source

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"github.com/zeebo/blake3"

	"github.com/rssrun/rssrun/fsconfine/grants"
	"github.com/rssrun/rssrun/internal/prune"
	"github.com/rssrun/rssrun/programcache/internal/hashed"
)

const (
	lockRetry = 20 * time.Millisecond
	entryFile = "program"
)

// A cache holds built programs and compilers' own caches. Each is a folder with
// a hex name, whose modification time is its last use. Processes can share it.
type cache struct {
	dir   string
	limit int64
}

func openCache(parent string) (*cache, error) {
	if parent == "" {
		return nil, errors.New("there is no cache")
	}
	dir, err := filepath.Abs(filepath.Join(parent, "sources"))
	if err == nil {
		err = os.MkdirAll(filepath.Join(dir, "locks"), 0o700)
	}
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	return &cache{dir: dir, limit: prune.DefaultLimit}, err
}

// get returns the build of a tree by a toolchain. Of all who find it missing or
// damaged, one calls build, with an empty private folder, and the rest wait.
func (c *cache) get(ctx context.Context, tree, toolchain string, build func(folder string) ([]byte, error)) (*hashed.Module, error) {
	name := fmt.Sprintf("%x", blake3.Sum256([]byte(tree+"\n"+toolchain)))
	if built, ok := c.load(name); ok {
		return built, nil
	}
	lock := c.lock(name)
	if _, err := lock.TryLockContext(ctx, lockRetry); err != nil {
		return nil, err
	}
	defer lock.Close()
	if built, ok := c.load(name); ok {
		return built, nil
	}

	entry := filepath.Join(c.dir, name)
	folder := filepath.Join(entry, "build")
	if err := errors.Join(grants.RemoveTree(entry), os.MkdirAll(folder, 0o700)); err != nil {
		return nil, err
	}
	defer prune.To(c.dir, c.limit, c.removeIdle)
	wasm, err := build(folder)
	if err != nil {
		_ = grants.RemoveTree(entry) // what stays is pruned in time
		return nil, err
	}
	_ = grants.RemoveTree(folder)
	// No sync, as the checksum catches a torn file; and a full disk only costs a rebuild.
	built, staged := hashed.Of(wasm), filepath.Join(entry, "staged")
	if built.Save(staged, name) == nil {
		_ = os.Rename(staged, filepath.Join(entry, entryFile))
	}
	return built, nil
}

func (c *cache) load(name string) (*hashed.Module, bool) {
	built, err := hashed.Open(filepath.Join(c.dir, name, entryFile), name)
	if err != nil {
		return nil, false
	}
	_ = os.Chtimes(filepath.Join(c.dir, name), time.Time{}, time.Now())
	return built, true
}

// share makes a compiler's cache, and keeps it from being pruned until release.
// If alone is set, it keeps other builds out too.
func (c *cache) share(ctx context.Context, name string, alone bool) (dir string, release func(), err error) {
	lock := c.lock(name)
	acquire := lock.TryRLockContext
	if alone {
		acquire = lock.TryLockContext
	}
	if _, err := acquire(ctx, lockRetry); err != nil {
		return "", nil, err
	}
	dir = filepath.Join(c.dir, name)
	if err := errors.Join(os.MkdirAll(dir, 0o700), os.Chtimes(dir, time.Time{}, time.Now())); err != nil {
		return "", nil, errors.Join(err, lock.Close())
	}
	return dir, func() { _ = lock.Close() }, nil
}

// lock returns a folder's lock. Lock files cannot safely be removed, so folders
// share a fixed set. The length keeps programs and compilers' caches apart.
func (c *cache) lock(name string) *flock.Flock {
	return flock.New(filepath.Join(c.dir, "locks", fmt.Sprintf("%d-%.2s", len(name), name)))
}

func (c *cache) removeIdle(name string) bool {
	lock := c.lock(name)
	defer lock.Close()
	idle, _ := lock.TryLock()
	return idle && grants.RemoveTree(filepath.Join(c.dir, name)) == nil
}
