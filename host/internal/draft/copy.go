package draft

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/rssrun/rssrun/internal/realpath"
)

// A copier copies one tree. It reads through folders that it holds open, so that a
// command which swaps one for a link cannot have it copy something from elsewhere.
type copier struct {
	ctx      context.Context
	from, to string
	private  []string
	common   string // the git folder that from shares with its other worktrees
	leftOut  []string
}

// A place says how the entries of a folder are copied.
type place struct {
	// relocate is set where tools have written the tree's own path into files.
	relocate bool
	// git is set inside a git folder.
	git bool
}

func copyTree(ctx context.Context, from, to string, private []string) (leftOut []string, err error) {
	c := &copier{ctx: ctx, from: from, to: to, private: private}
	_, c.common = gitFolders(from)
	root, err := os.OpenRoot(from)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	err = c.folder(root, to, place{}, nil)
	return c.leftOut, err
}

// folder copies what is in a folder, but for the names to skip.
func (c *copier) folder(source *os.Root, to string, at place, skip []string) error {
	list, err := source.Open(".")
	if err != nil {
		return err
	}
	entries, err := list.Readdir(-1)
	if _ = list.Close(); err != nil {
		return err
	}
	if err := os.MkdirAll(to, 0o700); err != nil {
		return err
	}
	for _, info := range entries {
		if c.ctx.Err() != nil {
			return context.Cause(c.ctx)
		}
		path := filepath.Join(source.Name(), info.Name())
		if slices.Contains(skip, info.Name()) || slices.Contains(c.private, path) {
			continue
		}
		switch err := c.entry(source, info, filepath.Join(to, info.Name()), at); {
		case errors.Is(err, fs.ErrPermission), errors.Is(err, errLeadsBack):
			c.leftOut = append(c.leftOut, path)
		case err != nil && !errors.Is(err, fs.ErrNotExist): // or else it has just been deleted
			return err
		}
	}
	return nil
}

// errLeadsBack means that a copy of something would be a way into the original.
var errLeadsBack = errors.New("it leads back to the original")

func (c *copier) entry(source *os.Root, info fs.FileInfo, to string, at place) error {
	name, path := info.Name(), filepath.Join(source.Name(), info.Name())
	switch {
	case name == ".git" && !at.git:
		return c.repository(filepath.Dir(path), to)
	case at.git && filepath.Ext(name) == ".lock", info.IsDir() && name == "__pycache__" && !at.relocate:
		return nil // a lock would stop git, and pytest's bytecode names the original's files
	case info.Mode()&fs.ModeSymlink != 0:
		return c.link(path, to)
	case info.Mode().IsRegular():
		return c.file(source, info, to, at.relocate && mayNamePaths(path, info))
	case !info.IsDir():
		return nil
	case !at.git && c.isOtherWorktree(path):
		return errLeadsBack
	}
	inner, err := source.OpenRoot(name + "/.") // which fails rather than block on a pipe
	if err != nil {
		return err
	}
	defer inner.Close()
	if opened, err := inner.Stat("."); err != nil || !os.SameFile(opened, info) {
		return fmt.Errorf("%s was replaced while it was being copied", path)
	}
	at.relocate = at.relocate || !at.git && IsGenerated(path)
	if err := c.folder(inner, to, at, nil); err != nil {
		return err
	}
	return os.Chmod(to, info.Mode())
}

// file never makes a hard link. Where the file system can, io.Copy shares the blocks.
func (c *copier) file(source *os.Root, info fs.FileInfo, to string, relocate bool) error {
	original, err := source.OpenFile(info.Name(), os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	defer original.Close()
	if opened, err := original.Stat(); err != nil || !os.SameFile(opened, info) {
		// An editor has saved it by rename, or a link has taken its place.
		if info, err = source.Lstat(info.Name()); err != nil {
			return err
		} else if !info.Mode().IsRegular() || !os.SameFile(opened, info) {
			return fmt.Errorf("%s was replaced while it was being copied", original.Name())
		}
	}
	content, modified := io.Reader(original), info.ModTime() // kept, so that a build is as fresh as it was
	if relocate {
		text, err := io.ReadAll(original)
		if err != nil {
			return err
		}
		if moved := replacePath(string(text), c.from, c.to); moved != string(text) && bytes.IndexByte(text, 0) < 0 {
			text, modified = []byte(moved), time.Now()
		}
		content = bytes.NewReader(text)
	}
	file, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Chmod(info.Mode()), file.Close(), os.Chtimes(to, time.Time{}, modified))
}

// link makes a link that leads where the original does, or to the copy of that.
func (c *copier) link(path, to string) error {
	target, err := os.Readlink(path)
	if err != nil {
		return err
	}
	named, resolved := target, realpath.Of(path)
	if !filepath.IsAbs(target) {
		named = filepath.Join(filepath.Dir(path), target)
	}
	inside, _ := filepath.Rel(c.from, filepath.Dir(path))
	switch {
	case !filepath.IsAbs(target) && filepath.IsLocal(filepath.Join(inside, target)):
	case realpath.Within(named, c.from):
		target, err = filepath.Rel(filepath.Dir(to), move(filepath.Clean(named), c.from, c.to))
	case realpath.Within(resolved, c.from):
		target, err = filepath.Rel(filepath.Dir(to), move(resolved, c.from, c.to))
	case realpath.Within(c.from, resolved), c.common != "" && (realpath.Within(resolved, c.common) || realpath.Within(c.common, resolved)):
		return errLeadsBack
	default:
		target = named
	}
	if err != nil {
		return err
	}
	return os.Symlink(target, to)
}
