package programcache

import (
	"errors"
	"runtime"
	"testing"

	"github.com/rssrun/rssrun/vm"
)

func TestAProgramInUseIsRecalledWithoutReading(t *testing.T) {
	c, digest, reads := open(t, t.TempDir()), vm.Digest(module(7)), 0
	recall := func(name string, content byte) *Program {
		p, err := c.Recall(t.Context(), name, digest, func() ([]byte, error) { reads++; return module(content), nil })
		if err != nil || p.Name != name {
			t.Fatalf("got %+v, %v", p, err)
		}
		return p
	}
	lost := errors.New("lost")
	if _, err := c.Recall(t.Context(), "lost", digest, func() ([]byte, error) { return nil, lost }); !errors.Is(err, lost) {
		t.Errorf("got %v", err)
	}
	mistaken, first := recall("mistaken", 8), recall("first", 7)
	runtime.GC()
	wantSends(t, recall("second", 7), 7, func() {})
	if reads != 2 || first.Digest != digest || mistaken.Digest == digest {
		t.Errorf("%d reads, of %s and %s", reads, mistaken.Digest, first.Digest)
	}
	runtime.KeepAlive(first)
}
