package realpath

import (
	"path/filepath"
	"runtime"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

// dataVolume is a second way to /Users and the like, which no symlink shows.
const dataVolume = "/System/Volumes/Data"

// spelling gives a resolved path's folders the names that the kernel has for them. Paths
// are compared as text, and on macOS /users/me and /Users/me are one folder.
func spelling(path string) string {
	if path == separator {
		return path
	}
	// Never a file: closing one would drop this process's locks on it.
	fd, err := unix.Open(path, unix.O_EVTONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return filepath.Join(spelling(filepath.Dir(path)), filepath.Base(path))
	}
	defer unix.Close(fd)
	buffer := new([unix.PathMax]byte)
	var pinner runtime.Pinner
	pinner.Pin(buffer)
	defer pinner.Unpin()
	if _, err := unix.FcntlInt(uintptr(fd), unix.F_GETPATH, int(uintptr(unsafe.Pointer(buffer)))); err != nil {
		return path
	}
	name := unix.ByteSliceToString(buffer[:])
	if strings.HasPrefix(name, dataVolume) && !strings.EqualFold(name, path) {
		return path // the usual name is the one that Seatbelt matches
	}
	return name
}
