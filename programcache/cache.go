// Package programcache turns a reference to a program into a compiled module,
// which it keeps by digest, in memory and on disk.
//
// A host has a [Cache] of its own, behind Host.Load and Host.Add. Open one
// yourself only to run a guest without a host. Package source builds the Wasm.
package programcache

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"weak"

	"github.com/rssrun/rssrun/internal/prune"
	"github.com/rssrun/rssrun/vm"
)

// maxIdle is how many compiled modules stay in memory while no run uses them.
const maxIdle = 8

// Cache keeps compiled programs. It is safe for concurrent use.
type Cache struct {
	dir      string
	limit    int64 // bytes on disk
	engine   *vm.Engine
	compiles sync.WaitGroup

	mu    sync.Mutex
	slots map[string]*slot // by digest; nil once closed
	idle  []*slot          // those without users, least recently used first

	recalled map[string]weak.Pointer[recalled] // by the digest of the whole program
}

// slot is a module in memory, or on its way there.
type slot struct {
	digest string
	users  int
	cancel context.CancelFunc

	ready  chan struct{} // closed once module or err is set
	module *vm.Module
	err    error
}

// Open returns a cache that keeps compiled code in dir, which other processes
// may share. See vm.Engine for what is in it. Past 2 GiB, what was used longest
// ago is dropped. If dir is "" or cannot be written, programs still run, and are
// compiled once by each process.
func Open(dir string) (*Cache, error) {
	engine, err := vm.NewEngine(dir)
	if err != nil {
		return nil, err
	}
	return &Cache{dir: dir, limit: prune.DefaultLimit, engine: engine, slots: map[string]*slot{}, recalled: map[string]weak.Pointer[recalled]{}}, nil
}

// Close stops any compilation and frees the modules. Runs in progress carry on.
func (c *Cache) Close() error {
	c.mu.Lock()
	for _, s := range c.slots {
		s.cancel()
	}
	c.slots, c.idle = nil, nil
	c.mu.Unlock()
	c.compiles.Wait()
	return c.engine.Close()
}

// Load returns the program that ref names, compiled: "builtin:NAME", or the path of a .wasm file.
// It fails if there is no such program, if the module is refused or does not compile,
// if ctx ends first, and with [vm.ErrClosed] once the cache is closed.
func (c *Cache) Load(ctx context.Context, ref string) (*Program, error) {
	p, err := resolve(ref)
	if err != nil {
		return nil, unusable(ref, err)
	}
	if strings.HasPrefix(ref, builtinPrefix) && c.engine.Has(p.codeDigest) && ctx.Err() == nil {
		return c.prefetch(ctx, p)
	}
	return c.prepare(ctx, p)
}

// Add returns wasm as a compiled program with the given name.
// The program keeps wasm, which must not change afterwards. It fails as [Cache.Load] does.
func (c *Cache) Add(ctx context.Context, name string, wasm []byte) (*Program, error) {
	p, err := fromBytes(name, wasm)
	if err != nil {
		return nil, unusable(name, err)
	}
	return c.prepare(ctx, p)
}

// AddBuilt is [Cache.Add] for a build from source.Open. If its code is cached, its bytes are not read.
func (c *Cache) AddBuilt(ctx context.Context, name string, built *Built) (*Program, error) {
	return c.prepare(ctx, fromBuilt(name, built))
}

func (c *Cache) prepare(ctx context.Context, p *Program) (*Program, error) {
	p.cache = c
	s, err := c.acquire(ctx, p)
	if err != nil {
		return nil, err
	}
	c.release(s)
	return p, nil
}

// prefetch loads a program that cannot be refused while the caller sets up its run.
func (c *Cache) prefetch(ctx context.Context, p *Program) (*Program, error) {
	p.cache = c
	s, err := c.join(ctx, p)
	if err != nil {
		return nil, err
	}
	go func() {
		<-s.ready
		c.release(s)
	}()
	return p, nil
}

// acquire returns the program's slot, with a module that stays open until release.
func (c *Cache) acquire(ctx context.Context, p *Program) (*slot, error) {
	s, err := c.join(ctx, p)
	if err != nil {
		return nil, err
	}
	select {
	case <-s.ready:
		if s.err == nil {
			return s, nil
		}
		err = unusable(p.Name, s.err)
	case <-ctx.Done():
		err = context.Cause(ctx)
	}
	c.release(s)
	return nil, err
}

// join adds a user to the program's slot, and starts compiling if there was none.
func (c *Cache) join(ctx context.Context, p *Program) (*slot, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.slots == nil {
		return nil, vm.ErrClosed
	}
	s := c.slots[p.codeDigest]
	if s == nil {
		s = &slot{digest: p.codeDigest, ready: make(chan struct{})}
		c.slots[p.codeDigest] = s
		// The compilation serves all who wait, and ends when the last of them gives up.
		ctx, s.cancel = context.WithCancel(context.WithoutCancel(ctx))
		c.compiles.Go(func() { c.compile(ctx, s, p) })
	}
	s.users++
	c.idle = slices.DeleteFunc(c.idle, func(other *slot) bool { return other == s })
	return s, nil
}

func (c *Cache) compile(ctx context.Context, s *slot, p *Program) {
	if c.dir != "" && !c.engine.Has(s.digest) {
		defer prune.To(c.dir, c.limit, func(name string) bool { return os.RemoveAll(filepath.Join(c.dir, name)) == nil })
	}
	module, err := c.engine.CompileDigest(ctx, s.digest, p.readCode)
	c.mu.Lock()
	defer c.mu.Unlock()
	s.module, s.err = module, err
	close(s.ready)
	if s.users == 0 || err != nil {
		c.evict(s)
	}
}

func (c *Cache) release(s *slot) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if s.users--; s.users > 0 || c.slots == nil {
		return
	}
	if s.module == nil {
		c.evict(s)
		return
	}
	c.idle = append(c.idle, s)
	if len(c.idle) > maxIdle {
		c.evict(c.idle[0])
		c.idle = slices.Delete(c.idle, 0, 1)
	}
}

func (c *Cache) evict(s *slot) {
	s.cancel()
	if s.module != nil {
		_ = s.module.Close() // nobody is left to tell
	}
	if c.slots[s.digest] == s {
		delete(c.slots, s.digest)
	}
}

func unusable(name string, err error) error {
	return fmt.Errorf("cannot use the program %s: %w", name, err)
}
