package lru

import "testing"

func TestEvictsTheLeastRecentlyUsed(t *testing.T) {
	c := Cache{Size: 2}
	c.Put("a", 1)
	c.Put("b", 2)
	c.Put("b", 3)
	c.Get("a")
	c.Get("absent")
	c.Put("c", 4)
	for key, want := range map[string]int{"a": 1, "b": 0, "c": 4} {
		if got, ok := c.Get(key); got != want || ok != (want != 0) {
			t.Errorf("%s: got %d, %t; want %d", key, got, ok, want)
		}
	}
}
