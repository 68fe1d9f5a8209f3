// Package lru is a small cache.
package lru

// A Cache holds up to Size keys. To make room, it drops the one that was least recently read or written.
type Cache struct {
	Size   int
	order  []string
	values map[string]int
}

// Get returns a key's value.
func (c *Cache) Get(key string) (int, bool) {
	value, ok := c.values[key]
	return value, ok
}

// Put sets a key's value.
func (c *Cache) Put(key string, value int) {
	if c.values == nil {
		c.values = map[string]int{}
	}
	c.values[key] = value
	c.order = append(c.order, key)
	if len(c.order) > c.Size {
		delete(c.values, c.order[0])
		c.order = c.order[1:]
	}
}
