package archive

import (
	"archive/tar"
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"
	"time"
)

// smallFile is the most that is read before its size is written, so that it may change meanwhile.
const smallFile = 1 << 20

// Pack writes a folder as a tar archive, less the slash-separated paths in leftOut, and pipes, sockets
// and devices. The folder may be changing: what vanishes or changes its kind meanwhile is left out too.
// Pack does not close the archive, so that one that failed cannot pass for whole.
func Pack(to *tar.Writer, root *os.Root, leftOut []string) error {
	p := &packer{to: to, leftOut: leftOut}
	return p.addContents(root, ".")
}

// errReplaced says that what was opened is not what was looked at: it has been saved anew, or has become a link.
var errReplaced = errors.New("replaced")

type packer struct {
	to      *tar.Writer
	leftOut []string
	head    bytes.Buffer
}

func (p *packer) addContents(dir *os.Root, at string) error {
	if strings.Count(at, "/") >= maxDepth {
		return errorf("%.200q is more than %d folders deep", at, maxDepth)
	}
	names, err := namesIn(dir)
	if err != nil {
		return unlessChanged(err, at)
	}
	for _, base := range names {
		name := path.Join(at, base)
		if slices.Contains(p.leftOut, name) {
			continue
		}
		err := errReplaced
		for try := 0; errors.Is(err, errReplaced) && try < 100; try++ {
			err = p.add(dir, name)
		}
		if errors.Is(err, errReplaced) {
			return errorf("%.200q keeps changing; try again", name)
		} else if err != nil {
			return err
		}
	}
	return nil
}

// namesIn does not use package fs, which refuses names that are not UTF-8.
func namesIn(dir *os.Root) ([]string, error) {
	list, err := dir.Open(".")
	if err != nil {
		return nil, err
	}
	defer list.Close()
	names, err := list.Readdirnames(0)
	slices.Sort(names)
	return names, err
}

func (p *packer) add(dir *os.Root, name string) error {
	base := path.Base(name)
	info, err := dir.Lstat(base)
	if err != nil {
		return unlessChanged(err, name)
	}
	header := &tar.Header{Name: name, Mode: int64(info.Mode().Perm()), ModTime: info.ModTime().Truncate(time.Second)}
	switch info.Mode().Type() {
	case 0:
		return p.addFile(dir, header, info)
	case fs.ModeDir:
		return p.addFolder(dir, header, info)
	case fs.ModeSymlink:
		header.Typeflag = tar.TypeSymlink
		if header.Linkname, err = dir.Readlink(base); err != nil {
			return unlessChanged(err, name)
		}
		return p.to.WriteHeader(header)
	}
	return nil
}

func (p *packer) addFolder(parent *os.Root, header *tar.Header, seen fs.FileInfo) error {
	name := header.Name
	dir, err := parent.OpenRoot(path.Base(name) + "/.") // the dot keeps a pipe in its place from blocking
	if err != nil {
		return unlessChanged(err, name)
	}
	defer dir.Close()
	if opened, err := dir.Stat("."); err != nil {
		return unlessChanged(err, name)
	} else if !os.SameFile(seen, opened) {
		return errReplaced
	}
	header.Typeflag, header.Name = tar.TypeDir, name+"/"
	if err := p.to.WriteHeader(header); err != nil {
		return err
	}
	return p.addContents(dir, name)
}

func (p *packer) addFile(dir *os.Root, header *tar.Header, seen fs.FileInfo) error {
	file, err := dir.OpenFile(path.Base(header.Name), os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return unlessChanged(err, header.Name)
	}
	defer file.Close()
	opened, err := file.Stat()
	if err != nil {
		return err
	} else if !os.SameFile(seen, opened) || !opened.Mode().IsRegular() {
		return errReplaced
	}
	p.head.Reset()
	if header.Size, err = p.head.ReadFrom(io.LimitReader(file, smallFile)); err != nil {
		return err
	} else if header.Size == smallFile {
		header.Size = max(smallFile, opened.Size())
	}
	if err := p.to.WriteHeader(header); err != nil {
		return err
	}
	if _, err = p.head.WriteTo(p.to); err == nil && header.Size > smallFile {
		_, err = io.CopyN(p.to, file, header.Size-smallFile)
	}
	if errors.Is(err, io.EOF) {
		return errorf("%.200q shrank while it was being read; try again", header.Name)
	}
	return err
}

// unlessChanged passes over the errors that come of an entry's going or turning into something else.
func unlessChanged(err error, name string) error {
	errno, fromSystem := errors.AsType[syscall.Errno](err)
	switch {
	case errors.Is(err, fs.ErrPermission):
		return errorf("%.200q cannot be read; a run can change its permissions", name)
	case !fromSystem: // os.Root has refused to follow what is a link now
		return nil
	case errors.Is(err, fs.ErrNotExist), slices.Contains([]syscall.Errno{syscall.ENOTDIR, syscall.ELOOP, syscall.EINVAL, syscall.ENXIO}, errno):
		return nil
	}
	return err
}
