package grants

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/rssrun/rssrun/internal/realpath"
)

func TestRescueKeepsWhatMayBeTheUsers(t *testing.T) {
	s, err := openScratch(Scratch{Dir: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	files := []struct {
		name  string
		age   time.Duration
		wants bool
	}{
		{"home/notes/new", -time.Hour, true}, {"home/.state/new", -time.Hour, false}, {"tmp/new", -time.Hour, false},
		{"home/.local/moved", time.Hour, true}, {"system-tmp/moved", time.Hour, true}, {"home/.cache/unpacked", time.Hour, false},
	}
	for _, file := range files {
		path, changed := filepath.Join(s.dir, file.name), time.Now().Add(-file.age)
		if os.MkdirAll(filepath.Dir(path), 0o700) != nil || os.WriteFile(path, []byte("x"), 0o600) != nil || os.Chtimes(path, changed, changed) != nil {
			t.Fatal("cannot write", path)
		}
	}
	to := t.TempDir()
	if rescued, err := Rescue(s.dir, to); !rescued || err != nil {
		t.Fatal(rescued, err)
	}
	for _, file := range files {
		if realpath.Exists(to, file.name) != file.wants {
			t.Errorf("%s kept: want %v", file.name, file.wants)
		}
	}
}
