package gitguard

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rssrun/rssrun/internal/gitconfig"
	"github.com/rssrun/rssrun/internal/realpath"
)

const (
	because = "Git runs outside the sandbox, as the user, so only the user may set that up."
	putBack = "was put back, since it decides which hooks and config git uses"
)

// inArea acts on a path that commands can write. They may still be running, so
// no symlink that they swap in may lead the host's hand elsewhere.
func (in *inspection) inArea(path string, act func(root *os.Root, name string) error) error {
	area := in.layout.areaOf(path)
	if area == "" {
		return fs.ErrPermission
	}
	root, err := os.OpenRoot(area)
	if err != nil {
		return err
	}
	defer root.Close()
	return act(root, "."+path[len(area):])
}

// change is inArea for a change to a folder that a command may have made read-only.
func (in *inspection) change(path string, act func(root *os.Root, name string) error) error {
	delete(in.infos, path)
	in.watched[path] = stamp{} // look again next time
	return in.inArea(path, func(root *os.Root, name string) error {
		err := act(root, name)
		if !errors.Is(err, fs.ErrPermission) {
			return err
		}
		at := "."
		for step := range strings.SplitSeq(filepath.Dir(name), separator) {
			at = filepath.Join(at, step)
			if info, err := root.Stat(at); err == nil {
				_ = root.Chmod(at, info.Mode()|0o700)
			}
		}
		return act(root, name)
	})
}

// asideName is short whatever the file was called, and cannot be taken in advance.
func asideName(path string) string {
	name := filepath.Base(path)
	return filepath.Join(filepath.Dir(path), name[:min(len(name), 100)]+".set-aside-"+strings.ToLower(rand.Text()[:8]))
}

func (in *inspection) setAside(path, why string) {
	var aside string
	err := in.change(path, func(root *os.Root, name string) error {
		aside = asideName(name)
		target, err := root.Readlink(name)
		if err != nil {
			return root.Rename(name, aside)
		}
		// Git could be led to a symlink of any name, so it is kept as text.
		if err := root.Remove(name); err != nil {
			return err
		}
		return root.WriteFile(aside, []byte("symlink to "+target+"\n"), 0o666)
	})
	in.report(path, err, fmt.Sprintf("was set aside as %q: %s", filepath.Base(aside), why))
}

// cut takes parts out of a file, and keeps the whole beside it.
func (in *inspection) cut(file place, data []byte, parts []gitconfig.Span, what string) {
	slices.SortFunc(parts, func(a, b gitconfig.Span) int { return cmp.Compare(a.Start, b.Start) })
	var rest []byte
	at := 0
	for _, part := range parts {
		rest, at = append(rest, data[at:part.Start]...), part.End
	}
	rest = append(rest, data[at:]...)

	var aside string
	err := in.change(file.path, func(root *os.Root, name string) error {
		aside = asideName(name)
		staged := asideName(name)
		// The rename comes first because it works on a full disk.
		if err := root.Rename(name, aside); err != nil {
			return err
		}
		if err := root.WriteFile(staged, rest, file.info.Mode().Perm()); err != nil {
			return err
		}
		return root.Rename(staged, name)
	})
	in.report(file.path, err, fmt.Sprintf("had %s taken out, which could make git run a program; the whole file is kept as %q", what, filepath.Base(aside)))
}

// vetPointer sets aside a file that leads git to a folder which no sweep covers,
// unless the user made it so, and puts back what the user had there.
func (in *inspection) vetPointer(path, leadsTo string, covered bool, why string) bool {
	info := in.lstat(path)
	if info == nil || in.layout.areaOf(path) == "" {
		return true
	}
	if covered || in.trust.allows(path, info, "leads to "+leadsTo) {
		if in.trust.learning && info.Mode().IsRegular() {
			in.trust.pointers[path], _ = in.read(place{path: path, info: info})
		}
		return true
	}
	in.setAside(path, why)
	// What the user had may be what leads astray now, through a new symlink: then it goes back only once.
	if original, known := in.trust.pointers[path]; known {
		delete(in.trust.pointers, path)
		err := in.change(path, func(root *os.Root, name string) error { return root.WriteFile(name, original, 0o666) })
		in.report(path, err, putBack)
		in.restored = true
	}
	return false
}

// restoreSymlink puts back a symlink of the user's, which no mount can hold.
func (in *inspection) restoreSymlink(path string) {
	target, known := in.trust.symlinks[path]
	if !known {
		return
	}
	if now, _ := os.Readlink(path); now == target {
		return
	}
	if exists(path) {
		in.setAside(path, "it replaced the user's symlink")
	}
	err := in.change(path, func(root *os.Root, name string) error { return root.Symlink(target, name) })
	in.report(path, err, putBack)
	in.restored = in.restored || err == nil
}

func (in *inspection) report(path string, err error, done string) {
	if realpath.Within(path, in.layout.workspace) {
		path, _ = filepath.Rel(in.layout.workspace, path)
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		in.notes = append(in.notes, fmt.Sprintf("%q could make git run a program, and could not be undone (%q). Tell the user to look at it before running git.", path, err))
	default:
		in.notes = append(in.notes, fmt.Sprintf("%q %s. %s", path, done, because))
	}
}
