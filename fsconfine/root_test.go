//go:build linux || darwin

package fsconfine_test

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/rssrun/rssrun/fsconfine"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func always(*fsconfine.File) error { return nil }

// workspace makes ws/sub/file and out/file in a new current folder, and opens ws by the symlink alias.
func workspace(t *testing.T) *fsconfine.Root {
	base, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	t.Chdir(base)
	for _, dir := range []string{"ws/sub", "out"} {
		must(t, os.MkdirAll(dir, 0o777))
		must(t, os.WriteFile(dir+"/file", []byte(dir), 0o666))
	}
	must(t, os.Symlink("ws", "alias"))
	root, err := fsconfine.Open("alias")
	must(t, err)
	t.Cleanup(func() { root.Close() })
	return root
}

func TestResolveGivesOneNameOrRefuses(t *testing.T) {
	root := workspace(t)
	base := filepath.Dir(root.Dir())
	for link, target := range map[string]string{
		"rel": "sub", "abs": base + "/ws/sub", "viaAlias": base + "/alias/sub", "round": "../ws/sub", "sub/deep": "new/deeper",
		"up": "..", "away": base + "/out", "gone": "../out/none", "loop": "loop",
	} {
		must(t, os.Symlink(target, "ws/"+link))
	}
	for path, want := range map[string]string{
		"": ".", base + "/ws/": ".", "./sub//file": "sub/file", base + "/alias/sub/file": "sub/file",
		"rel/file": "sub/file", "abs/file": "sub/file", "viaAlias/file": "sub/file", "round/file": "sub/file",
		"rel/new/file": "sub/new/file", "sub/deep/../x": "sub/new/x", "..x": "..x",
	} {
		if got, err := root.Resolve(path); got != want || err != nil {
			t.Errorf("Resolve(%q) = %q, %v; want %q", path, got, err, want)
		}
	}
	for _, path := range []string{"..", "../out/file", base + "/ws2", "up", "away/file", "away/new", "gone", "none/../away/file"} {
		if _, err := root.Resolve(path); !errors.Is(err, fsconfine.ErrOutside) {
			t.Errorf("Resolve(%q): %v", path, err)
		}
	}
	if _, err := root.Resolve("loop"); !errors.Is(err, syscall.ELOOP) {
		t.Errorf("a loop: %v", err)
	}
}

func TestOnlyAFolderIsAWorkspace(t *testing.T) {
	workspace(t)
	must(t, syscall.Mkfifo("pipe", 0o666))
	for _, dir := range []string{"none", "out/file", "pipe"} {
		if _, err := fsconfine.Open(dir); err == nil {
			t.Errorf("opened %s", dir)
		}
	}
}

func TestAPathThatBecomesASymlinkIsNotFollowed(t *testing.T) {
	root := workspace(t)
	must(t, os.Mkdir("ws/guarded", 0o777))
	must(t, os.WriteFile("ws/guarded/file", []byte("guarded"), 0o666))
	must(t, os.Symlink("guarded", "ws/link"))
	done := make(chan struct{})
	var mover sync.WaitGroup
	mover.Go(func() {
		defer close(done)
		for range 1000 {
			for _, name := range []string{"ws/sub", "ws/link"} {
				if err := errors.Join(os.Rename(name, "ws/moving"), os.Rename("ws/moving", name)); err != nil {
					t.Error(err)
				}
			}
		}
	})
	for moving := true; moving; {
		select {
		case <-done:
			moving = false
		default:
		}
		if file, err := root.OpenFile("moving/file"); err == nil {
			if content, _ := io.ReadAll(file); string(content) != "ws/sub" {
				t.Errorf("read %q", content)
			}
			file.Close()
		}
	}
	mover.Wait()
	if err := root.WriteFile("link/file", nil, always); !errors.Is(err, fsconfine.ErrChanged) {
		t.Errorf("a write through a symlink: %v", err)
	}
	if _, err := root.OpenFile("sub/../guarded/file"); !errors.Is(err, fs.ErrInvalid) {
		t.Errorf("a path that was not resolved: %v", err)
	}
}

func TestWriteKeepsModeOwnerAndAttributes(t *testing.T) {
	root := workspace(t)
	const name = "ws/sub/file"
	owner := os.Getuid()
	if os.Chown(name, 4321, 4321) == nil {
		owner = 4321
	}
	hasAttributes := unix.Setxattr(name, "user.note", []byte("kept"), 0) == nil
	must(t, os.Chmod(name, 0o757))
	defer syscall.Umask(syscall.Umask(0o027))
	must(t, root.WriteFile("sub/file", []byte("new"), always))
	must(t, root.WriteFile("a/b/new", nil, always))

	for path, want := range map[string]fs.FileMode{name: 0o757, "ws/a/b": 0o750, "ws/a/b/new": 0o640} {
		info, err := os.Stat(path)
		must(t, err)
		if info.Mode().Perm() != want || path == name && int(info.Sys().(*syscall.Stat_t).Uid) != owner {
			t.Errorf("%s: %v, %+v", path, info.Mode(), info.Sys())
		}
	}
	if size, err := unix.Getxattr(name, "user.note", make([]byte, 8)); hasAttributes && size != len("kept") {
		t.Errorf("the attribute is lost: %v", err)
	}
}

func TestARefusedWriteLeavesNoTrace(t *testing.T) {
	root := workspace(t)
	refusal := errors.New("no")
	for _, path := range []string{"sub/file", "sub/a/b/new"} {
		if err := root.WriteFile(path, []byte("new"), func(*fsconfine.File) error { return refusal }); !errors.Is(err, refusal) {
			t.Errorf("%s: %v", path, err)
		}
	}
	root.Guard = func(path string, _ fsconfine.Access) error {
		if path == "sub/hooks" {
			return refusal
		}
		return nil
	}
	if err := root.WriteFile("sub/hooks/new", nil, always); !errors.Is(err, refusal) {
		t.Errorf("making a guarded folder: %v", err)
	}
	entries, _ := os.ReadDir("ws/sub")
	if content, _ := os.ReadFile("ws/sub/file"); len(entries) != 1 || string(content) != "ws/sub" {
		t.Errorf("left %v, and %q", entries, content)
	}
}

func TestSettlingRemovesAStagedFileThatTheGuardWouldHide(t *testing.T) {
	root := workspace(t)
	root.Guard = func(path string, _ fsconfine.Access) error {
		if path != "sub/file" {
			return fs.ErrPermission
		}
		return nil
	}
	// While confirm runs, the folder is as a crash before the rename leaves it.
	err := root.WriteFile("sub/file", []byte("new"), func(*fsconfine.File) error { return root.SettleWrite("sub/file") })
	if content, _ := os.ReadFile("ws/sub/file"); !errors.Is(err, fs.ErrNotExist) || string(content) != "ws/sub" {
		t.Errorf("the staged file was still there to rename: %v, %q", err, content)
	}
}
