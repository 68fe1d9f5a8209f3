package archive

import (
	"archive/tar"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/dustin/go-humanize"
)

// Unpack fills an empty folder, which nothing else may use meanwhile, from a tar archive that may be gzipped.
// The folder's name must be one that nobody can guess, or a link could leave it and come back by that.
// Files keep their permissions and times, but not their owners. After an error the folder holds a part.
// It returns the links that it left out, which lead to a Python on the sender's machine.
func Unpack(body io.Reader, dir string, limits Limits) (leftOut []string, _ error) {
	entries, err := openStream(body, limits)
	if err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	u := &unpacker{root: root, limits: limits, buffer: make([]byte, 64<<10)}
	if err := errors.Join(u.unpack(entries), u.leave(0)); err != nil {
		return nil, err
	}
	return checkPointers(dir)
}

type unpacker struct {
	root         *os.Root
	limits, used Limits
	open         []folder // from the top down to the current one
	previous     string
	buffer       []byte
}

// A folder gets its mode and time when it is left, since filling it would need the one and change the other.
type folder struct {
	*os.Root
	name     string
	mode     fs.FileMode
	modified time.Time
}

func (u *unpacker) unpack(entries *stream) error {
	for {
		header, err := entries.next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		switch err := u.add(header, entries); {
		case errors.Is(err, syscall.ENAMETOOLONG), errors.Is(err, syscall.EINVAL), errors.Is(err, syscall.EILSEQ):
			return errorf("%.200q has a name or a target that the server's disk cannot hold", header.Name)
		case err != nil:
			return err
		}
	}
}

func (u *unpacker) add(header *tar.Header, content io.Reader) error {
	const volumeLabel = 'V'
	if header.Typeflag == tar.TypeXGlobalHeader || header.Typeflag == volumeLabel { // git archive names its commit in one
		return nil
	}
	name, err := localName(header.Name)
	if err != nil {
		return err
	}
	if err := u.dropAppleDouble(name); err != nil {
		return err
	}
	switch header.Typeflag {
	case tar.TypeDir:
		if _, err = u.enter(name); err == nil && name != "." {
			current := &u.open[len(u.open)-1]
			current.mode, current.modified = header.FileInfo().Mode().Perm()|0o500, header.ModTime
		}
		return err
	case tar.TypeReg, tar.TypeGNUSparse, tar.TypeCont:
		return u.addFile(name, header, header.Size, content)
	case tar.TypeSymlink:
		return u.addLink(name, header.Linkname)
	case tar.TypeLink:
		return u.addCopy(name, header)
	}
	return errorf("%.200q is a device, a pipe or the like; an archive may hold only files, folders and links", header.Name)
}

func localName(given string) (string, error) {
	name := path.Clean(given)
	switch {
	case !filepath.IsLocal(name) || slices.Contains(strings.Split(given, "/"), ".."):
		return "", errorf("%.200q is absolute or has .. in it; give paths from the top of the workspace, as tar -C FOLDER . does", given)
	case strings.Count(name, "/") >= maxDepth:
		return "", errorf("%.200q is more than %d folders deep", given, maxDepth)
	}
	return name, nil
}

// dropAppleDouble removes the file ._NAME in which a Mac's tar puts the attributes of the entry that follows.
func (u *unpacker) dropAppleDouble(name string) error {
	previous := u.previous
	if u.previous = name; previous != path.Join(path.Dir(name), "._"+path.Base(name)) {
		return nil
	}
	file, err := u.root.Open(previous)
	if err != nil {
		return nil // it is a link that leads nowhere
	}
	var magic [4]byte
	_, _ = io.ReadFull(file, magic[:])
	if err := file.Close(); err != nil || string(magic[:]) != "\x00\x05\x16\x07" {
		return err
	}
	return u.root.Remove(previous)
}

// enter makes a folder the current one, and creates what is missing of it. It passes through no link.
func (u *unpacker) enter(dir string) (*os.Root, error) {
	var names []string
	if dir != "." {
		names = strings.Split(dir, "/")
	}
	shared := 0
	for shared < min(len(names), len(u.open)) && u.open[shared].name == names[shared] {
		shared++
	}
	if err := u.leave(shared); err != nil {
		return nil, err
	}
	for i := shared; i < len(names); i++ {
		parent, next := u.current(), folder{name: names[i], mode: 0o755}
		info, err := parent.Lstat(next.name)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			if err = u.count(0); err == nil {
				err = parent.Mkdir(next.name, 0o700)
			}
		case err != nil:
		case info.IsDir():
			next.mode, next.modified = info.Mode().Perm(), info.ModTime()
			err = parent.Chmod(next.name, 0o700)
		default:
			err = errorf("the archive uses %.200q as a folder, but that is a link or a file", path.Join(names[:i+1]...))
		}
		if err == nil {
			next.Root, err = parent.OpenRoot(next.name)
		}
		if err != nil {
			return nil, err
		}
		u.open = append(u.open, next)
	}
	return u.current(), nil
}

func (u *unpacker) current() *os.Root {
	if len(u.open) == 0 {
		return u.root
	}
	return u.open[len(u.open)-1].Root
}

// leave closes the folders below a depth.
func (u *unpacker) leave(depth int) (err error) {
	for len(u.open) > depth {
		last := u.open[len(u.open)-1]
		u.open = u.open[:len(u.open)-1]
		err = errors.Join(err, last.Close(), u.current().Chmod(last.name, last.mode), u.current().Chtimes(last.name, time.Time{}, last.modified))
	}
	return err
}

func (u *unpacker) count(size int64) error {
	var over *Error
	switch {
	case u.used.Entries >= u.limits.Entries:
		over = errorf("the archive has more than %d files, folders and links, which is the limit", u.limits.Entries)
	case size > u.limits.Bytes-u.used.Bytes:
		over = errorf("the archive unpacks to more than %s, which is all the room that there is for it", humanize.IBytes(uint64(u.limits.Bytes)))
	default:
		u.used.Entries, u.used.Bytes = u.used.Entries+1, u.used.Bytes+size
		return nil
	}
	over.TooLarge = true
	return over
}

// makeWay returns the folder for a file or a link. As in tar, that replaces an earlier one of its name.
func (u *unpacker) makeWay(name string, size int64) (*os.Root, error) {
	parent, err := u.enter(path.Dir(name))
	if err != nil {
		return nil, err
	}
	if err := u.count(size); err != nil {
		return nil, err
	}
	switch info, err := parent.Lstat(path.Base(name)); {
	case errors.Is(err, fs.ErrNotExist):
		return parent, nil
	case err != nil:
		return nil, err
	case info.IsDir():
		return nil, errorf("the archive has %.200q both as a folder and as something else", name)
	}
	return parent, parent.Remove(path.Base(name))
}

func (u *unpacker) addFile(name string, header *tar.Header, size int64, content io.Reader) error {
	parent, err := u.makeWay(name, size)
	if err != nil {
		return err
	}
	file, err := parent.OpenFile(path.Base(name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.CopyBuffer(struct{ io.Writer }{file}, content, u.buffer) // or else each file would get a buffer of its own
	if err := errors.Join(err, file.Chmod(header.FileInfo().Mode().Perm()|0o400), file.Close()); err != nil {
		return err
	}
	return parent.Chtimes(path.Base(name), time.Time{}, header.ModTime)
}

// addLink leaves it to checkPointers to see where the link leads, since later entries can change that.
func (u *unpacker) addLink(name, target string) error {
	if target == "" {
		return errorf("the link %.200q has no target", name)
	}
	parent, err := u.makeWay(name, 0)
	if err != nil {
		return err
	}
	return parent.Symlink(target, path.Base(name))
}

// addCopy stands in for a hard link, so that a change to one file is never a change to another.
func (u *unpacker) addCopy(name string, header *tar.Header) error {
	source, err := localName(header.Linkname)
	if err != nil {
		return errorf("%.200q is a hard link to %.200q, which is outside the archive", name, header.Linkname)
	}
	if target, err := u.root.Readlink(source); err == nil {
		return u.addLink(name, target)
	}
	info, err := u.root.Lstat(source)
	if err != nil || !info.Mode().IsRegular() {
		return errorf("%.200q is a hard link to %.200q, which is not an earlier file of the archive", name, header.Linkname)
	} else if source == name { // tar was given the file twice
		return nil
	}
	content, err := u.root.Open(source)
	if err != nil {
		return err
	}
	defer content.Close()
	return u.addFile(name, header, info.Size(), io.LimitReader(content, info.Size()))
}
