package sandbox

import (
	"bytes"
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

// resolve returns the real path that a call's folder and path name for the caller, or "". Its last step may be missing.
func (c caller) resolve(folder int, address uint64, followLast bool) string {
	const maxLinks = 40 // the kernel's
	rest, err := c.readString(address)
	if err != nil || rest == "" || strings.HasSuffix(rest, "/") {
		return ""
	}
	at := "/"
	if !filepath.IsAbs(rest) {
		start := c.descriptor(folder)
		if folder == unix.AT_FDCWD {
			start = c.proc("cwd")
		}
		if at, _ = os.Readlink(start); !filepath.IsAbs(at) {
			return ""
		}
	}
	for links := 0; rest != "" && links <= maxLinks; {
		var step string
		step, rest, _ = strings.Cut(rest, "/")
		next := filepath.Join(at, step)
		if next == "/proc/self" || next == "/proc/thread-self" {
			next = filepath.Clean(c.proc(""))
		}
		target, err := os.Readlink(next)
		switch {
		case rest == "" && (err != nil || !followLast):
			return next
		case errors.Is(err, unix.EINVAL): // not a link
			at = next
			continue
		case err != nil:
			return ""
		case filepath.IsAbs(target):
			at = "/"
		}
		links, rest = links+1, strings.TrimSuffix(target+"/"+rest, "/")
	}
	return ""
}

func (c caller) umask() uint64 {
	status, _ := os.ReadFile(c.proc("status"))
	_, rest, _ := strings.Cut(string(status), "\nUmask:\t")
	text, _, _ := strings.Cut(rest, "\n")
	mask, _ := strconv.ParseUint(text, 8, 32) // the helper's own applies in any case
	return mask
}
