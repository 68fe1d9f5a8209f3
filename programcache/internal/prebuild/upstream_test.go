package prebuild

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

func TestOnlyThePinnedArchiveIsUnpacked(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux has a variable for the user's cache")
	}
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	origin := t.TempDir()
	if err := Run(origin, "sh", "-c", "mkdir lib-1 && echo text >lib-1/a.c && tar -czf lib-1.tgz lib-1"); err != nil {
		t.Fatal(err)
	}
	archive, _ := os.ReadFile(filepath.Join(origin, "lib-1.tgz"))
	source := Upstream{File: "lib-1.tgz", SHA256: "00", Download: []string{"cp", filepath.Join(origin, "lib-1.tgz"), "."}}
	dir := filepath.Join(t.TempDir(), "source")
	if err := source.Unpack(dir); err == nil || !strings.Contains(err.Error(), "not the pinned") {
		t.Errorf("another hash gave %v", err)
	}

	source.SHA256 = fmt.Sprintf("%x", sha256.Sum256(archive))
	for range 2 {
		if err := source.Unpack(dir); err != nil {
			t.Fatal(err)
		}
		source.Download = []string{"false"}
	}
	if text, err := os.ReadFile(filepath.Join(dir, "a.c")); string(text) != "text\n" {
		t.Errorf("unpacked %q; %v", text, err)
	}
}
