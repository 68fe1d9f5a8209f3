package fsconfine

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
)

// ErrChanged reports a path that became something else while it was in use,
// such as a symlink.
var ErrChanged = errors.New("was replaced while in use")

// A KindError reports a path that is not a regular file.
type KindError struct {
	Path string
	Mode fs.FileMode
}

func (e *KindError) Error() string {
	kind := "not a regular file"
	switch {
	case e.Mode.IsDir():
		kind = "a folder"
	case e.Mode&fs.ModeNamedPipe != 0:
		kind = "a named pipe (FIFO), not a regular file"
	case e.Mode&fs.ModeSocket != 0:
		kind = "a socket, not a regular file"
	case e.Mode&fs.ModeDevice != 0:
		kind = "a device, not a regular file"
	}
	return e.Path + " is " + kind
}

// A File is a regular file, open for reading.
type File struct {
	*os.File
	Info fs.FileInfo
}

// A Folder is an open folder of the workspace. Walking by Folders costs one
// step a name, however deep it lies.
type Folder struct {
	root   *Root
	handle *os.Root
	path   string
	shares atomic.Int32
}

// OpenFile opens the regular file at a resolved path, and never blocks.
// Anything else there gives a [*KindError].
func (r *Root) OpenFile(resolved string) (*File, error) {
	if err := r.permit(resolved, Read); err != nil {
		return nil, err
	}
	folder, err := r.reach(path.Dir(resolved))
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	return folder.open(path.Base(resolved))
}

// OpenFolder opens the folder at a resolved path.
func (r *Root) OpenFolder(resolved string) (*Folder, error) {
	if err := r.permit(resolved, Read); err != nil {
		return nil, err
	}
	return r.reach(resolved)
}

func (r *Root) reach(dir string) (*Folder, error) {
	folder, missing, err := r.nearest(dir)
	if err == nil && len(missing) > 0 {
		folder.Close()
		return nil, pathError("open", dir, syscall.ENOENT)
	}
	return folder, err
}

// nearest opens as much of dir as exists, and returns the names that remain.
func (r *Root) nearest(dir string) (folder *Folder, missing []string, err error) {
	folder, names, err := r.origin(dir)
	if err != nil {
		return nil, nil, err
	}
	for i, name := range names {
		child, err := folder.enter(name)
		if errors.Is(err, fs.ErrNotExist) {
			return folder, names[i:], nil
		}
		folder.Close()
		if err != nil {
			return nil, nil, err
		}
		folder = child
	}
	return folder, nil, nil
}

// Path returns the resolved path of the entry called name.
func (f *Folder) Path(name string) string { return path.Join(f.path, name) }

// Share returns the folder for another user, who must close it too.
func (f *Folder) Share() *Folder {
	f.shares.Add(1)
	return f
}

// Close releases the folder. What was opened from it stays open.
func (f *Folder) Close() {
	if f.shares.Add(-1) < 0 && f.handle != f.root.handle {
		_ = f.handle.Close() // nothing was written through it
	}
}

// Entries lists what may be read in the folder, sorted by name.
func (f *Folder) Entries() ([]fs.DirEntry, error) {
	entries, err := f.list()
	entries = slices.DeleteFunc(entries, func(entry fs.DirEntry) bool {
		return f.root.permit(f.Path(entry.Name()), Read) != nil
	})
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return entries, err
}

func (f *Folder) list() ([]fs.DirEntry, error) {
	dir, err := f.handle.Open(".")
	if err != nil {
		return nil, pathError("list", f.path, err)
	}
	defer dir.Close()
	entries, err := dir.ReadDir(-1)
	if err != nil {
		return nil, pathError("list", f.path, err)
	}
	return entries, nil
}

// OpenFile is [Root.OpenFile] for one of the folder's entries.
func (f *Folder) OpenFile(name string) (*File, error) {
	if err := f.permitEntry(name); err != nil {
		return nil, err
	}
	return f.open(name)
}

// OpenFolder is [Root.OpenFolder] for one of the folder's entries.
func (f *Folder) OpenFolder(name string) (*Folder, error) {
	if err := f.permitEntry(name); err != nil {
		return nil, err
	}
	return f.enter(name)
}

func (f *Folder) permitEntry(name string) error {
	if strings.Contains(name, "/") {
		return pathError("open", f.Path(name), fs.ErrInvalid)
	}
	return f.root.permit(f.Path(name), Read)
}

// open makes sure that it got the very file that bears the name, because
// os.Root follows any symlink that stays inside it.
func (f *Folder) open(name string) (*File, error) {
	const attempts = 32 // editors and other runs save by rename
	for range attempts {
		named, err := f.lstat(name)
		if err != nil {
			return nil, err
		}
		if !named.Mode().IsRegular() {
			return nil, &KindError{Path: f.Path(name), Mode: named.Mode()}
		}
		file, err := f.handle.OpenFile(name, os.O_RDONLY|neverBlock, 0)
		if err != nil {
			return nil, pathError("open", f.Path(name), err)
		}
		opened, err := file.Stat()
		if err == nil && opened.Mode().IsRegular() && os.SameFile(named, opened) {
			return &File{File: file, Info: opened}, nil
		}
		_ = file.Close()
	}
	return nil, pathError("open", f.Path(name), ErrChanged)
}

// enter is open for a folder.
func (f *Folder) enter(name string) (*Folder, error) {
	named, err := f.lstat(name)
	if err != nil {
		return nil, err
	}
	if !named.IsDir() {
		return nil, pathError("open", f.Path(name), syscall.ENOTDIR)
	}
	handle, err := f.handle.OpenRoot(asFolder(name))
	if err != nil {
		return nil, pathError("open", f.Path(name), err)
	}
	if opened, err := handle.Stat("."); err != nil || !os.SameFile(named, opened) {
		_ = handle.Close()
		return nil, pathError("open", f.Path(name), cmp.Or(err, ErrChanged))
	}
	return &Folder{root: f.root, handle: handle, path: f.Path(name)}, nil
}

func (f *Folder) lstat(name string) (fs.FileInfo, error) {
	info, err := f.handle.Lstat(name)
	if err == nil && info.Mode()&fs.ModeSymlink != 0 {
		err = ErrChanged
	}
	if err != nil {
		return nil, pathError("open", f.Path(name), err)
	}
	return info, nil
}
