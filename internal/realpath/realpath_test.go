//go:build unix

package realpath

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestWithinComparesWholeNames(t *testing.T) {
	for _, c := range []struct {
		path string
		dirs []string
		want bool
	}{
		{"/a", []string{"/a"}, true},
		{"/a/b", []string{"/x", "/a"}, true},
		{"/a", []string{"/"}, true},
		{"/", []string{"/"}, true},
		{"/ab", []string{"/a"}, false},
		{"/a", []string{"/a/b"}, false},
		{"/a", nil, false},
	} {
		if got := Within(c.path, c.dirs...); got != c.want {
			t.Errorf("Within(%q, %q) = %v", c.path, c.dirs, got)
		}
	}
}

func TestLinksAreFollowedAsTheKernelWould(t *testing.T) {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	if err := os.MkdirAll(dir+"/deep/er", 0o755); err != nil {
		t.Fatal(err)
	}
	for link, target := range map[string]string{"down": "deep/er", "dangling": dir + "/down/gone", "loop": "loop"} {
		if err := os.Symlink(target, dir+"/"+link); err != nil {
			t.Fatal(err)
		}
	}
	t.Chdir(dir)
	for path, want := range map[string]string{
		dir + "/down/..":   "/deep",
		dir + "/dangling":  "/deep/er/gone",
		dir + "/loop":      "/loop",
		"down/..":          "/deep",
		"down/not/yet/out": "/deep/er/not/yet/out",
	} {
		if got := Of(path); got != dir+want {
			t.Errorf("Of(%q) = %q, want %q", path, got, dir+want)
		}
	}
	if _, links := Follow("dangling"); !slices.Equal(links, []string{dir + "/dangling", dir + "/down"}) {
		t.Errorf("the links on the way are %q", links)
	}
}
