package sandbox

import (
	"bytes"
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// A caller is a thread that waits for the referee. Its other threads run on, so whatever is read
// of it is a copy: the referee may act on that itself, but must not let the call continue on the strength of it.
type caller struct{ pid uint32 }

func (c caller) proc(name string) string { return "/proc/" + strconv.Itoa(int(c.pid)) + "/" + name }

func (c caller) descriptor(fd int) string { return c.proc("fd/" + strconv.Itoa(fd)) }

// readUpTo copies as much of size bytes as is mapped.
func (c caller) readUpTo(address uint64, size int) ([]byte, error) {
	memory, err := unix.Open(c.proc("mem"), unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, unix.EPERM // tracing is forbidden, by Yama or by the process itself
	}
	defer unix.Close(memory)
	data := make([]byte, size)
	n, err := unix.Pread(memory, data, int64(address))
	if err != nil {
		return nil, unix.EFAULT
	}
	return data[:n], nil
}

func (c caller) read(address uint64, size int) ([]byte, error) {
	data, err := c.readUpTo(address, size)
	if err == nil && len(data) < size {
		return nil, unix.EFAULT
	}
	return data, err
}

func (c caller) readString(address uint64) (string, error) {
	for _, size := range []int{256, unix.PathMax} { // most are short
		data, err := c.readUpTo(address, size)
		if err != nil {
			return "", err
		}
		if text, _, ended := bytes.Cut(data, []byte{0}); ended {
			return string(text), nil
		}
	}
	return "", unix.ENAMETOOLONG
}

// socket returns the inode of the socket that the caller holds as fd.
func (c caller) socket(fd int) (uint64, error) {
	var stat unix.Stat_t
	switch err := unix.Stat(c.descriptor(fd), &stat); {
	case isMissing(err):
		return 0, unix.EBADF
	case err != nil:
		return 0, err
	case stat.Mode&unix.S_IFMT != unix.S_IFSOCK:
		return 0, unix.ENOTSOCK
	}
	return stat.Ino, nil
}

// resolve returns the real path that a call's folder and path name for the caller. Its last step may be
// missing, or be one of a process's links in /proc, which can lead to what has no path.
func (c caller) resolve(folder int, address uint64, followLast bool) (string, error) {
	const maxLinks = 40 // the kernel's
	rest, err := c.readString(address)
	if err != nil || rest == "" {
		return "", cmp.Or[error](err, unix.ENOENT)
	}
	at, err := c.startOf(folder, rest)
	if err != nil {
		return "", err
	}
	for links := 0; links <= maxLinks; {
		step, after, more := strings.Cut(rest, "/")
		next := filepath.Join(at, step)
		target, err := c.readLink(strings.TrimSuffix(at, "/") + "/" + cmp.Or(step, "."))
		switch {
		case err != nil && !errors.Is(err, unix.EINVAL) && (more || !errors.Is(err, unix.ENOENT)):
			return "", err
		case !more && (err != nil || !followLast || processOf(next) != 0):
			return next, nil
		case err != nil: // not a link
			at, rest = next, after
			continue
		case filepath.IsAbs(target):
			at = "/"
		}
		links, rest = links+1, target+rest[len(step):]
	}
	return "", unix.ELOOP
}

// startOf returns the folder from which a path is followed.
func (c caller) startOf(folder int, path string) (string, error) {
	if filepath.IsAbs(path) {
		return "/", nil
	} else if folder == unix.AT_FDCWD {
		return os.Readlink(c.proc("cwd"))
	}
	start, err := os.Readlink(c.descriptor(folder))
	if err != nil {
		return "", unix.EBADF
	} else if !filepath.IsAbs(start) {
		return "", unix.ENOTDIR
	}
	return start, nil
}

// readLink reads a symlink as the caller would.
func (c caller) readLink(path string) (string, error) {
	switch path {
	case "/proc/self":
		return c.process(), nil
	case "/proc/thread-self":
		return c.process() + "/task/" + strconv.Itoa(int(c.pid)), nil
	}
	return os.Readlink(path)
}

func (c caller) status(field string) string {
	status, _ := os.ReadFile(c.proc("status"))
	_, rest, _ := strings.Cut(string(status), "\n"+field+":\t")
	text, _, _ := strings.Cut(rest, "\n")
	return text
}

// process returns the ID of the thread's process.
func (c caller) process() string { return cmp.Or(c.status("Tgid"), strconv.Itoa(int(c.pid))) }

func (c caller) umask() uint64 {
	mask, _ := strconv.ParseUint(c.status("Umask"), 8, 32) // the caller has died otherwise
	return mask
}
