package programcache

import (
	"context"
	"maps"
	"sync"
	"weak"

	"github.com/rssrun/rssrun/programcache/builtin"
)

// recalled is the one copy of a stored program, which lives as long as any Program made from it.
type recalled struct {
	mu      sync.Mutex
	program *Program // nil until someone has read it
}

// Recall is [Cache.Add] for a program whose digest is known, such as a stored run's. It calls read
// only if that is neither built in nor in use already, so thousands of runs can share one copy.
// An error from read is returned as it is.
func (c *Cache) Recall(ctx context.Context, name, digest string, read func() ([]byte, error)) (*Program, error) {
	for _, loop := range builtin.Names() {
		if p, err := resolve(builtinPrefix + loop); err == nil && p.Digest == digest {
			p.Name = name
			return c.prepare(ctx, p)
		}
	}
	shared := c.recalledAs(digest)
	original, err := shared.load(name, digest, read)
	if err != nil {
		return nil, err
	}
	p := *original
	p.Name, p.shared = name, shared
	return c.prepare(ctx, &p)
}

func (c *Cache) recalledAs(digest string) *recalled {
	c.mu.Lock()
	defer c.mu.Unlock()
	shared := c.recalled[digest].Value()
	if shared == nil {
		maps.DeleteFunc(c.recalled, func(_ string, other weak.Pointer[recalled]) bool { return other.Value() == nil })
		shared = &recalled{}
		c.recalled[digest] = weak.Make(shared)
	}
	return shared
}

func (r *recalled) load(name, digest string, read func() ([]byte, error)) (*Program, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.program != nil {
		return r.program, nil
	}
	wasm, err := read()
	if err != nil {
		return nil, err
	}
	p, err := fromBytes(name, wasm)
	if err != nil {
		return nil, unusable(name, err)
	}
	if p.Digest == digest { // or others would get a program that they did not name
		r.program = p
	}
	return p, nil
}
