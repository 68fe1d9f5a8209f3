package sandbox

import (
	"bytes"
	"strconv"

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
