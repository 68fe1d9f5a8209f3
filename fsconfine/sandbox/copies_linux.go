package sandbox

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"syscall"
)

// A node is a copy of a file, a link or a folder.
type node struct {
	mode     fs.FileMode
	owner    [2]int
	links    uint64 // a new hard link would be a way to change the file later
	content  []byte // or a link's destination
	children map[string]*node
	exempt   bool // a writable zone inside a read-only one, or a socket or the like
}

type copier struct {
	layout layout
	room   int64
}

// copy returns nil for a path that does not exist.
func (c *copier) copy(path string) (*node, error) {
	info, err := os.Lstat(path)
	if isMissing(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if c.room -= info.Size() + 256; c.room < 0 {
		return nil, fmt.Errorf("the read-only paths hold more than %d MiB", maxKeptBytes>>20)
	}
	stat := info.Sys().(*syscall.Stat_t)
	n := &node{mode: info.Mode(), owner: [2]int{int(stat.Uid), int(stat.Gid)}, links: linkCount(info)}
	switch {
	case c.layout.Zones[path] == writable:
		n.exempt = true
	case info.Mode().IsRegular():
		n.content, err = os.ReadFile(path)
	case info.Mode()&fs.ModeSymlink != 0:
		var destination string
		destination, err = os.Readlink(path)
		n.content = []byte(destination)
	case info.IsDir():
		var entries []fs.DirEntry
		entries, err = os.ReadDir(path)
		n.children = map[string]*node{}
		for _, entry := range entries {
			if n.children[entry.Name()], err = c.copy(filepath.Join(path, entry.Name())); err != nil {
				break
			}
		}
	default:
		n.exempt = true
	}
	return n, err
}

func linkCount(info fs.FileInfo) uint64 {
	return uint64(info.Sys().(*syscall.Stat_t).Nlink) //nolint:unconvert // narrower on arm64
}

// putBack makes name in folder the same as want.
func (k *keeper) putBack(folder *os.Root, name string, want *node) error {
	info, err := folder.Lstat(name)
	missing := errors.Is(err, fs.ErrNotExist)
	switch {
	case want == nil && missing, want != nil && want.exempt:
		return nil
	case err != nil && !missing:
		return err
	case want != nil && !missing && want.mode.IsDir() && info.IsDir():
		if info.Mode() != want.mode {
			k.note(filepath.Join(folder.Name(), name), "")
		}
		return k.putBackContents(folder, name, want)
	case want != nil && !missing && want.matches(folder, name, info):
		return nil
	}
	if missing {
		k.note(filepath.Join(folder.Name(), name), "")
	} else if err := k.setAside(folder, name); err != nil {
		return err
	}
	switch {
	case want == nil:
		return nil
	case want.mode.IsDir():
		if err := folder.Mkdir(name, 0o700); err != nil {
			return err
		}
		_ = folder.Lchown(name, want.owner[0], want.owner[1]) // only root can, and only root needs to
		return k.putBackContents(folder, name, want)
	}
	return want.write(folder, name)
}

func (k *keeper) putBackContents(parent *os.Root, name string, want *node) error {
	folder, err := enter(parent, name)
	if err != nil {
		return err
	}
	defer folder.Close()
	entries, err := list(folder)
	problems := []error{err}
	for _, entry := range entries {
		if _, known := want.children[entry]; !known {
			problems = append(problems, k.putBack(folder, entry, nil))
		}
	}
	for child, n := range want.children {
		problems = append(problems, k.putBack(folder, child, n))
	}
	if info, err := folder.Stat("."); err != nil || info.Mode() != want.mode {
		problems = append(problems, folder.Chmod(".", want.mode))
	}
	return errors.Join(problems...)
}

func (n *node) matches(folder *os.Root, name string, info fs.FileInfo) bool {
	if info.Mode() != n.mode || linkCount(info) > n.links {
		return false
	}
	if !n.mode.IsRegular() {
		destination, _ := folder.Readlink(name)
		return destination == string(n.content)
	}
	file, err := folder.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0) // it may be a pipe by now
	if err != nil {
		return false
	}
	defer file.Close()
	if opened, err := file.Stat(); err != nil || !os.SameFile(opened, info) || !opened.Mode().IsRegular() {
		return false
	}
	content := make([]byte, len(n.content)+1)
	length, _ := io.ReadFull(file, content)
	return bytes.Equal(content[:length], n.content)
}

func (n *node) write(folder *os.Root, name string) (err error) {
	draft := fmt.Sprintf(".rssrun-%x", rand.Uint64())
	if n.mode.IsRegular() {
		var file *os.File
		if file, err = folder.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600); err != nil {
			return err
		}
		_, err = file.Write(n.content)
		_ = file.Chown(n.owner[0], n.owner[1]) // only root can, and only root needs to
		err = errors.Join(err, file.Chmod(n.mode), file.Close())
	} else {
		err = folder.Symlink(string(n.content), draft)
	}
	if err == nil {
		err = folder.Rename(draft, name)
	}
	if err != nil {
		_ = folder.Remove(draft)
	}
	return err
}

// enter opens a folder, but not a link to one, and unlocks it if a command locked it.
func enter(parent *os.Root, name string) (*os.Root, error) {
	info, err := parent.Lstat(name)
	if err != nil {
		return nil, err
	}
	if info.IsDir() && info.Mode()&0o700 != 0o700 {
		_ = parent.Chmod(name, info.Mode()|0o700) // if it mattered, what follows fails
	}
	folder, err := parent.OpenRoot(name + "/.") // the dot keeps a pipe from being opened
	if err != nil {
		return nil, err
	}
	if opened, err := folder.Stat("."); err != nil || !os.SameFile(info, opened) {
		folder.Close()
		return nil, fmt.Errorf("%s is being replaced", name)
	}
	return folder, nil
}

func list(folder *os.Root) ([]string, error) {
	file, err := folder.Open(".")
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return file.Readdirnames(-1)
}

// setAside moves something out of a read-only path, to a new folder at the top of the zone.
func (k *keeper) setAside(folder *os.Root, name string) error {
	if inner, err := enter(folder, name); err == nil { // a locked folder cannot be moved
		inner.Close()
	}
	zone, err := openZone(k.current.zone)
	if err != nil {
		return err
	}
	defer zone.Close()
	path := filepath.Join(folder.Name(), name)
	from, err := filepath.Rel(k.current.zone, path)
	if err != nil {
		return err
	}
	holder := fmt.Sprintf("set-aside-%08x", rand.Uint32())
	if err := zone.Mkdir(holder, 0o700); err != nil {
		return err
	}
	aside := filepath.Join(holder, name[:min(len(name), 100)]+".set-aside")
	if err := zone.Rename(from, aside); err != nil {
		return errors.Join(err, zone.Remove(holder))
	}
	_ = zone.WriteFile(filepath.Join(holder, ".gitignore"), []byte("*\n"), 0o600) // it is not the project's
	k.note(path, filepath.Join(k.current.zone, aside))
	return nil
}
