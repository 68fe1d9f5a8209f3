package checkpoint

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/zeebo/blake3"
)

// errReplaced means that a path has become something else since it was listed.
var errReplaced = errors.New("it was replaced meanwhile")

func modeOf(info fs.FileInfo) fs.FileMode {
	if info.Mode()&fs.ModeSymlink != 0 {
		return fs.ModeSymlink
	}
	return info.Mode() & (fs.ModeDir | fs.ModePerm | fs.ModeSetuid | fs.ModeSetgid | fs.ModeSticky)
}

// stampDigest stands for content that is not read.
func stampDigest(info fs.FileInfo) Digest {
	return blake3.Sum256(fmt.Append(nil, stampOf(info), info.Size()))
}

func isGone(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || errors.Is(err, errReplaced)
}

// unlessUnreadable passes over a folder that cannot be read or has gone: what was known of it stands.
func unlessUnreadable(err error) error {
	if errors.Is(err, fs.ErrPermission) || isGone(err) {
		return nil
	}
	return err
}

// enter opens the very folder that info describes. A command may be swapping it for a link.
func enter(parent *os.Root, name string, info fs.FileInfo) (*os.Root, error) {
	folder, err := parent.OpenRoot(name + "/.") // which fails rather than block on a pipe
	if err == nil {
		var opened fs.FileInfo
		if opened, err = folder.Stat("."); err == nil && os.SameFile(opened, info) {
			return folder, nil
		}
		_ = folder.Close()
	}
	return nil, unlessReplaced(parent, name, info, cmp.Or(err, errReplaced))
}

// unlessReplaced explains a failure by a change of the path, if there was one.
func unlessReplaced(folder *os.Root, name string, info fs.FileInfo, err error) error {
	if now, statErr := folder.Lstat(name); statErr == nil && stampOf(now) != stampOf(info) || isGone(statErr) {
		return errReplaced
	}
	if errors.Is(err, errReplaced) { // as on a file system whose inodes are not stable
		return errors.New("it is not the file that its folder lists")
	}
	return err
}

// openFolder follows no link on the way to dir.
func openFolder(root *os.Root, dir string) (*os.Root, error) {
	folder, err := root.OpenRoot(".")
	for name := range strings.SplitSeq(dir, "/") {
		if err != nil || name == "." {
			break
		}
		parent := folder
		var info fs.FileInfo
		if info, err = parent.Lstat(name); err == nil && !info.IsDir() {
			err = syscall.ENOTDIR
		} else if err == nil {
			folder, err = enter(parent, name, info)
		}
		_ = parent.Close()
	}
	return folder, err
}

// keep returns the version of a file or link in a folder, and puts its content in the store unless it is over the limit.
func (b *batch) keep(folder *os.Root, name string, info fs.FileInfo, limit int64) (version Version, err error) {
	version = Version{exists: true, mode: modeOf(info)}
	omitted := stampDigest(info)
	if version.isFile() && isGitObject(name) && info.Size() > linkFromBytes {
		// Its name is its content's hash, and git touches it without changing it.
		version.keeping, version.digest = linked, blake3.Sum256(fmt.Append(nil, path.Base(path.Dir(name)), path.Base(name), info.Size()))
		if b.link(filepath.Join(folder.Name(), path.Base(name)), info, version.digest) {
			return version, nil
		}
		version.keeping, omitted = stored, version.digest
	}
	content, err := readContent(folder, path.Base(name), info, limit)
	if errors.Is(err, errTooLarge) || errors.Is(err, fs.ErrPermission) {
		version.keeping, version.digest = leftOut, omitted
		return version, nil
	} else if err != nil {
		return version, unlessReplaced(folder, path.Base(name), info, err)
	}
	version.digest, err = b.put(content)
	return version, err
}

// openToRead are the bits that let a folder's owner list and enter it.
const openToRead = 0o500

// allowReading gives the user, until restore, the bits that they need for a file or folder of their own.
func allowReading(folder *os.Root, info fs.FileInfo, bits fs.FileMode) (restore func()) {
	if mode := info.Mode(); mode.Type()&^fs.ModeDir == 0 && mode&bits != bits && folder.Chmod(info.Name(), mode|bits) == nil {
		return func() { _ = folder.Chmod(info.Name(), mode) }
	}
	return func() {}
}

var errTooLarge = errors.New("too large")

func readContent(folder *os.Root, name string, info fs.FileInfo, limit int64) ([]byte, error) {
	if info.Mode()&fs.ModeSymlink != 0 {
		target, err := folder.Readlink(name)
		return []byte(target), err
	}
	if info.Size() > limit {
		return nil, errTooLarge
	}
	file, err := folder.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if opened, err := file.Stat(); err != nil || !os.SameFile(opened, info) || !opened.Mode().IsRegular() {
		return nil, cmp.Or(err, errReplaced)
	}
	content := bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead))
	if read, err := content.ReadFrom(io.LimitReader(file, limit+1)); err != nil || read > limit {
		return nil, cmp.Or(err, errTooLarge)
	}
	return content.Bytes(), nil
}

// readFile returns nothing for what is not a plain file, or cannot be read.
func readFile(root *os.Root, name string) []byte {
	info, err := root.Lstat(name)
	if err != nil || !info.Mode().IsRegular() {
		return nil
	}
	content, _ := readContent(root, name, info, maxFileBytes)
	return content
}

func readFileIn(dir, name string) []byte {
	root, err := os.OpenRoot(dir + "/.")
	if err != nil {
		return nil
	}
	defer root.Close()
	return readFile(root, name)
}

func readText(root *os.Root, name string) string { return asGitReads(readFile(root, name)) }
func readTextIn(dir, name string) string         { return asGitReads(readFileIn(dir, name)) }

func asGitReads(text []byte) string {
	return strings.ReplaceAll(strings.TrimPrefix(string(text), "\uFEFF"), "\r\n", "\n")
}
