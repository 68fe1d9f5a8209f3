package gitguard

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"mvdan.cc/sh/v3/syntax"

	"github.com/rssrun/rssrun/internal/dirwatch"
	"github.com/rssrun/rssrun/internal/gitconfig"
	"github.com/rssrun/rssrun/internal/realpath"
)

const (
	putBack   = "was put back as it was, since it decides what git runs"
	asideMark = ".set-aside-"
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
	if in.patrol.leaves(path) {
		return fs.ErrNotExist // which is not reported
	}
	delete(in.infos, path)
	in.watched[path] = dirwatch.Stamp{} // look again next time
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
// It lies outside a folder of hooks, where some hooks run all that they find.
func asideName(path string) string {
	dir, name := filepath.Dir(path), filepath.Base(path)
	if filepath.Base(dir) == "hooks" {
		dir = filepath.Dir(dir)
	}
	return filepath.Join(dir, name[:min(len(name), 100)]+asideMark+strings.ToLower(rand.Text()[:8]))
}

func (in *inspection) setAside(path, why string) {
	aside := in.asideOf(path)
	restore := "mv " + quote(aside) + " " + quote(path)
	err := in.change(path, func(root *os.Root, name string) error {
		target, err := root.Readlink(name)
		if err != nil {
			return root.Rename(name, aside[len(root.Name())+1:])
		}
		// Git could be led to a symlink of any name, so it is kept as text.
		restore = "ln -sfn -- " + quote(target) + " " + quote(path)
		if err := root.Remove(name); err != nil {
			return err
		}
		return root.WriteFile(aside[len(root.Name())+1:], []byte("symlink to "+target+"\n"), 0o666)
	})
	in.report(path, err, "was set aside: "+why+ifYours+restore)
}

const ifYours = ", and a command may have written it. If it is the user's own, they can restore it with: "

// asideOf returns where to keep a writable path.
func (in *inspection) asideOf(path string) string {
	area := in.layout.areaOf(path)
	return filepath.Join(area, asideName("."+path[len(area):]))
}

// quote makes one word for a shell, in which no character acts on a terminal.
func quote(text string) string {
	quoted, _ := syntax.Quote(text, syntax.LangBash) // fails only for a NUL, which no path has
	return quoted
}

// cut takes parts out of a file and appends more. It keeps the whole beside it, and returns what is left.
func (in *inspection) cut(file place, data []byte, parts []gitconfig.Span, more []byte, what string) (rest []byte) {
	slices.SortFunc(parts, func(a, b gitconfig.Span) int { return cmp.Compare(a.Start, b.Start) })
	at := 0
	for _, part := range parts {
		rest, at = append(rest, data[at:part.Start]...), part.End
	}
	rest = append(append(rest, data[at:]...), more...)

	aside := in.asideOf(file.path)
	err := in.change(file.path, func(root *os.Root, name string) error {
		defer lock(root, name)()
		if now, _ := readSmall(root.OpenFile, name); in.patient && !bytes.Equal(now, data) {
			in.restored = true
			return fs.ErrNotExist // what was judged is gone, and the next pass judges what is there
		}
		if private := in.keepPrivately(file.path, original{data, file.info.Mode().Perm()}); private != "" {
			if aside = private; overwrite(root, name, rest) {
				return nil
			}
			return write(root, name, original{rest, file.info.Mode().Perm()})
		}
		// The rename comes first because it works on a full disk.
		if err := root.Rename(name, aside[len(root.Name())+1:]); err != nil {
			return err
		}
		return write(root, name, original{rest, file.info.Mode().Perm()})
	})
	in.report(file.path, err, fmt.Sprintf("had %s taken out: that could make git run a program or send data elsewhere%smv %s %s", what, ifYours, quote(aside), quote(file.path)))
	return rest
}

// lock takes git's lock on a file, or the user's git could write back what it has read.
// A command may have left the lock lying, so the wait for it is short.
func lock(root *os.Root, name string) (unlock func()) {
	const patience = 250 * time.Millisecond
	for began := time.Now(); time.Since(began) < patience; time.Sleep(time.Millisecond) {
		file, err := root.OpenFile(name+".lock", os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if err == nil {
			_ = file.Close()
			return func() { _ = root.Remove(name + ".lock") }
		}
		if !errors.Is(err, fs.ErrExist) {
			break
		}
	}
	return func() {}
}

// keepPrivately saves a version of a config that holds a login where no command can read it.
// It returns that path, or "" if there is no login or no such place.
func (in *inspection) keepPrivately(path string, version original) (aside string) {
	if _, hasLogin := gitconfig.WithoutLogins(version.Content); !hasLogin || in.layout.private == "" {
		return ""
	}
	aside = asideName(filepath.Join(in.layout.private, filepath.Base(path)))
	if os.MkdirAll(in.layout.private, 0o700) != nil || os.WriteFile(aside, version.Content, version.Mode) != nil {
		_ = os.Remove(aside)
		return ""
	}
	return aside
}

// overwrite changes a regular file with one write, and reports whether it could. Unlike a
// new file, this one keeps the mount that hides it from commands.
func overwrite(root *os.Root, name string, content []byte) bool {
	was, err := root.Lstat(name)
	if err != nil || !was.Mode().IsRegular() {
		return false
	}
	file, err := root.OpenFile(name, os.O_WRONLY|syscall.O_NONBLOCK, 0) // it may be a pipe by now
	if err != nil {
		return false
	}
	defer file.Close()
	if now, err := file.Stat(); err != nil || !os.SameFile(was, now) {
		return false
	}
	// Blank lines keep it valid until it is cut to length.
	_, err = file.Write(slices.Concat(content, bytes.Repeat([]byte{'\n'}, max(int(was.Size())-len(content), 0))))
	return err == nil && file.Truncate(int64(len(content))) == nil
}

// write makes a file in one step, so that git never finds half of it.
func write(root *os.Root, name string, file original) error {
	if _, hasLogin := gitconfig.WithoutLogins(file.Content); hasLogin && overwrite(root, name, file.Content) {
		return nil
	}
	staged := asideName(name)
	if err := root.WriteFile(staged, file.Content, file.Mode); err != nil {
		return err
	}
	return root.Rename(staged, name)
}

// vetPointer sets aside a file that leads git to a folder which no sweep covers,
// unless the user made it so, and puts back what the user had there.
func (in *inspection) vetPointer(path, leadsTo string, covered bool, why string) bool {
	file := place{path: path, info: in.lstat(path)}
	if file.info == nil || in.layout.areaOf(path) == "" {
		return true
	}
	if covered || in.allows(file, "leads to "+leadsTo) {
		if in.trust.quiet && file.info.Mode().IsRegular() {
			data, _ := in.read(file)
			in.trust.keep(file, data)
		}
		return true
	}
	in.setAside(path, why)
	in.restoreOriginal(path)
	return false
}

// restoreOriginal puts back what the user had at a path that is now empty. That may be
// what leads astray, through a new symlink, so it goes back only once.
func (in *inspection) restoreOriginal(path string) {
	file, known := in.trust.Originals[path]
	if !known || exists(path) || in.patrol.leaves(path) {
		return
	}
	delete(in.trust.Originals, path)
	in.report(path, in.change(path, func(root *os.Root, name string) error {
		if err := root.MkdirAll(filepath.Dir(name), 0o777); err != nil {
			return err
		}
		return write(root, name, file)
	}), putBack)
	in.restored = true
}

// restoreRemoved puts back a git folder's protected hooks and config, if no mount kept commands from removing them.
func (in *inspection) restoreRemoved(gitDir string) {
	if in.trust.quiet || in.trust.Mounted || in.patrol != nil {
		return
	}
	for path := range in.trust.Originals {
		if (path == filepath.Join(gitDir, "config") || realpath.Within(path, filepath.Join(gitDir, "hooks"))) && realpath.Within(path, in.trust.Protected...) {
			in.restoreOriginal(path)
		}
	}
}

// restoreSymlink puts back a symlink of the user's, which no mount can hold.
func (in *inspection) restoreSymlink(path string) {
	target, known := in.trust.Symlinks[path]
	if now, _ := os.Readlink(path); !known || now == target {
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
		in.notes = append(in.notes, fmt.Sprintf("%q could make git run a program, and could not be set aside (%q). The user should look at it before running git.", path, err))
	default:
		in.notes = append(in.notes, fmt.Sprintf("%q %s", path, done))
	}
}
