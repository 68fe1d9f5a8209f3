package dirwatch

import (
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
)

// A view is the names in each folder of a tree.
type view map[string]string

func (v view) read(dir string) (subfolders []string) {
	entries, _ := os.ReadDir(dir)
	v[dir] = ""
	for _, entry := range entries {
		if v[dir] += entry.Name() + " "; entry.IsDir() {
			subfolders = append(subfolders, entry.Name())
		}
	}
	return subfolders
}

func (v view) forget(dir string) { delete(v, dir) }

func TestATreeKeepsUpWithOrWithoutAWatcher(t *testing.T) {
	for _, watcher := range []*Watcher{NewWatcher(), nil} {
		random, root, got := rand.New(rand.NewPCG(1, 2)), t.TempDir(), view{}
		draw := func() string {
			path := root
			for range 1 + random.IntN(3) {
				path = filepath.Join(path, string(rune('a'+random.IntN(3))))
			}
			return path
		}
		tree := NewTree(watcher, []string{root}, got.read, got.forget)
		for step := range 200 {
			for range 1 + random.IntN(5) { // each fails where something is in the way
				switch random.IntN(6) {
				case 0, 1:
					_ = os.MkdirAll(draw(), 0o755)
				case 2:
					_ = os.WriteFile(draw(), nil, 0o600)
				case 3, 4:
					_ = os.Rename(draw(), draw())
				case 5:
					_ = os.RemoveAll(draw())
				}
			}
			tree.Refresh()
			want := view{}
			if NewTree(nil, []string{root}, want.read, want.forget); !maps.Equal(got, want) {
				t.Fatalf("step %d: got %v, want %v", step, got, want)
			}
		}
		if watcher != nil && tree.Refresh() {
			t.Error("a folder was read though nothing had changed")
		}
		tree.Close()
	}
}
