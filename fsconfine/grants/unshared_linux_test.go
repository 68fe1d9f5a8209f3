package grants

import (
	"fmt"
	"os"
	"slices"
	"syscall"
	"testing"
)

func TestWhatOthersCannotReadIsFound(t *testing.T) {
	defer syscall.Umask(syscall.Umask(0o022))
	entries := []string{"key", "a/key", "a/b/too-deep", "shut/file", "listed-only/file", "link -> key"}
	for i := range 300 { // more than one read of the folder
		entries = append(entries, fmt.Sprintf("a/%040d", i))
	}
	dir := newTree(t, entries...)
	for name, mode := range map[string]os.FileMode{
		"key": 0o600, "a/key": 0o640, "a/b/too-deep": 0o600, "shut": 0o700, "listed-only": 0o754,
	} {
		if err := os.Chmod(dir+"/"+name, mode); err != nil {
			t.Fatal(err)
		}
	}
	got := slices.Sorted(slices.Values(unshared(dir, 2)))
	if want := []string{dir + "/a/key", dir + "/key", dir + "/listed-only", dir + "/shut"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
