package gitguard

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/rssrun/rssrun/internal/realpath"
)

const (
	separator    = string(filepath.Separator)
	maxSymlinks  = 40
	maxFileBytes = 16 << 20
)

var errUnfit = errors.New("not a regular file, or too large")

// ancestors returns dir and the folders above it, nearest first.
func ancestors(dir string) []string {
	all := []string{dir}
	for up := filepath.Dir(dir); up != dir; dir, up = up, filepath.Dir(up) {
		all = append(all, up)
	}
	return all
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// existingTarget returns path without symlinks, or "" if git would find nothing there.
func existingTarget(path string) string {
	resolved, _ := filepath.EvalSymlinks(path)
	return resolved
}

// readSmall reads a file that may have been made a pipe or a terabyte long.
func readSmall(open func(string, int, fs.FileMode) (*os.File, error), path string) ([]byte, error) {
	return readAtMost(open, path, maxFileBytes)
}

func readAtMost(open func(string, int, fs.FileMode) (*os.File, error), path string, limit int64) ([]byte, error) {
	file, err := open(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() || info.Size() > limit {
		return nil, errUnfit
	}
	data := make([]byte, info.Size())
	_, err = io.ReadFull(file, data)
	return data, err
}

// readPointer returns the path that a .git, commondir or gitdir file names, or "".
func readPointer(file, prefix string) string {
	data, _ := readSmall(os.OpenFile, file)
	target, ok := strings.CutPrefix(strings.TrimRight(string(data), "\r\n"), prefix)
	target, _, _ = strings.Cut(target, "\x00")
	if !ok || target == "" {
		return ""
	}
	return realpath.From(filepath.Dir(file), target)
}

// filesBelow returns the paths of all but the folders in dir, at any depth.
func filesBelow(dir string) (paths []string) {
	for _, entry := range listFolder(dir) {
		if path := filepath.Join(dir, entry.Name()); entry.IsDir() {
			paths = append(paths, filesBelow(path)...)
		} else {
			paths = append(paths, path)
		}
	}
	return paths
}

// listFolder also lists a folder that can be entered and not read, since git needs no more.
func listFolder(dir string) []fs.DirEntry {
	entries, err := os.ReadDir(dir + separator + ".")
	if !errors.Is(err, fs.ErrPermission) {
		return entries
	}
	parent, err := os.OpenRoot(filepath.Dir(dir))
	if err != nil {
		return nil
	}
	defer parent.Close()
	name := filepath.Base(dir)
	if info, err := parent.Lstat(name); err == nil && info.Mode()&0o100 != 0 && parent.Chmod(name, info.Mode()|0o400) == nil {
		entries, _ = os.ReadDir(dir + separator + ".") // left readable, so that what is in it can be set aside
	}
	return entries
}

// fold gives one spelling to the names that some file system takes for the same.
func fold(name string) string {
	name, _, _ = strings.Cut(name, ":") // an NTFS stream
	name = strings.Map(func(r rune) rune {
		if 0x200c <= r && r <= 0x200f || 0x202a <= r && r <= 0x202e || 0x206a <= r && r <= 0x206f || r == 0xfeff {
			return -1 // HFS+ ignores these
		}
		return r
	}, name)
	return strings.ToLower(strings.ToUpper(strings.TrimRight(name, ". ")))
}

// marks are the names in a folder by which git knows a repository.
type marks uint8

const (
	hasDotGit marks = 1 << iota
	hasHead
	hasObjects
	hasRefs
	hasCommonDir
)

func markOf(name string) marks {
	switch fold(name) {
	case ".git", "git~1":
		return hasDotGit
	case "head":
		return hasHead
	case "objects":
		return hasObjects
	case "refs":
		return hasRefs
	case "commondir":
		return hasCommonDir
	}
	return 0
}

func (m marks) isGitDir() bool {
	return m&hasHead != 0 && (m&hasCommonDir != 0 || m&hasObjects != 0 && m&hasRefs != 0)
}

// gitDirMarks returns the marks of dir that bear on whether it is a git folder.
func gitDirMarks(dir string) (found marks) {
	for _, name := range []string{"HEAD", "objects", "refs", "commondir"} {
		if info, err := os.Lstat(filepath.Join(dir, name)); err == nil && (name != "HEAD" || !info.IsDir()) {
			found |= markOf(name)
		}
	}
	return found
}
