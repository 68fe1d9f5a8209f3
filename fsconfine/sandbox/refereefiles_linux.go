package sandbox

import (
	"encoding/binary"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// An attributeCall changes a file's mode, owner, times or extended attributes, none of which Landlock governs.
type attributeCall struct {
	naming naming
	flags  int // which argument holds AT_ flags, or 0
	// prepare copies the arguments that follow the file's name.
	prepare func(c caller, arguments []uint64) (attributeChange, error)
}

type attributeChange func(path string) error

// A naming is how a call's first arguments name its file.
type naming int

const (
	byPath naming = iota
	byLink        // a path whose last link is not followed
	byDescriptor
	byFolderAndPath
)

// attributeCalls is a function, so that no program pays for it at start-up.
func attributeCalls() map[string]attributeCall {
	return map[string]attributeCall{
		"chmod":        {byPath, 0, newMode},
		"fchmod":       {byDescriptor, 0, newMode},
		"fchmodat":     {byFolderAndPath, 0, newMode},
		"fchmodat2":    {byFolderAndPath, 3, newMode},
		"chown":        {byPath, 0, newOwner},
		"lchown":       {byLink, 0, newOwner},
		"fchown":       {byDescriptor, 0, newOwner},
		"fchownat":     {byFolderAndPath, 4, newOwner},
		"utime":        {byPath, 0, newTimes(0)},
		"utimes":       {byPath, 0, newTimes(1000)},
		"futimesat":    {byFolderAndPath, 0, newTimes(1000)},
		"utimensat":    {byFolderAndPath, 3, newTimes(1)},
		"setxattr":     {byPath, 0, newAttribute},
		"lsetxattr":    {byLink, 0, newAttribute},
		"fsetxattr":    {byDescriptor, 0, newAttribute},
		"removexattr":  {byPath, 0, noAttribute},
		"lremovexattr": {byLink, 0, noAttribute},
		"fremovexattr": {byDescriptor, 0, noAttribute},
	}
}

func attributeCallNames() string {
	return strings.Join(slices.Sorted(maps.Keys(attributeCalls())), " ")
}

// changeAttribute opens the file, judges where that is, and changes it through the
// descriptor. So nothing that the command swaps meanwhile can redirect the change.
func (r referee) changeAttribute(q question, call attributeCall) error {
	fd, err := openNamed(q, call)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	rest := q.arguments[1:]
	if call.naming == byFolderAndPath {
		rest = rest[1:]
	}
	change, err := call.prepare(q.caller, rest)
	if err != nil {
		return err
	}
	handle := "/proc/self/fd/" + strconv.Itoa(fd) // leads to the file itself, even if that is a link
	if path, _ := os.Readlink(handle); !r.mayChange(path) || !r.stillWaits(q) {
		return unix.EROFS // as in the first tier
	}
	return change(handle)
}

// mayChange agrees with Landlock on what can be written, devices aside.
func (r referee) mayChange(path string) bool {
	if strings.HasPrefix(path, "pipe:") || strings.HasPrefix(path, "socket:") {
		return true
	} else if !filepath.IsAbs(path) {
		return false
	}
	folder := filepath.Dir(path)
	inMemory := folder == string(r.memory) || strings.HasPrefix(path, "/memfd:") && strings.HasSuffix(path, " (deleted)")
	kind := r.layout.at(path)
	return kind == writable || kind == frozen || inMemory
}

// openNamed finds a call's file as the caller would.
func openNamed(q question, call attributeCall) (fd int, err error) {
	folder, address, flags := int(int32(q.arguments[0])), q.arguments[1], 0
	if call.flags > 0 {
		flags = int(int32(q.arguments[call.flags]))
	}
	switch {
	case flags&^(unix.AT_SYMLINK_NOFOLLOW|unix.AT_EMPTY_PATH) != 0:
		return -1, unix.EINVAL
	case call.naming == byDescriptor, call.naming == byFolderAndPath && address == 0: // as futimens does
		return q.caller.open(folder)
	case call.naming != byFolderAndPath:
		folder, address = unix.AT_FDCWD, q.arguments[0]
	}
	path, err := q.caller.readString(address)
	if err != nil {
		return -1, err
	} else if path == "" && flags&unix.AT_EMPTY_PATH == 0 {
		return -1, unix.ENOENT
	}
	if call.naming == byLink || flags&unix.AT_SYMLINK_NOFOLLOW != 0 {
		return q.caller.openPath(folder, path, unix.O_NOFOLLOW)
	}
	return q.caller.openPath(folder, path, 0)
}

func (c caller) openPath(folder int, path string, flags uint64) (fd int, err error) {
	if number, rest, found := cutDescriptor(path); found {
		folder, path = number, rest
	}
	start := unix.AT_FDCWD
	if !filepath.IsAbs(path) {
		if start, err = c.openFolder(folder); err != nil || path == "" {
			return start, err
		}
		defer unix.Close(start)
	}
	// The links in /proc would lead to what the helper holds, or into another process's mounts.
	return unix.Openat2(start, path, &unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC | flags, Resolve: unix.RESOLVE_NO_MAGICLINKS})
}

// cutDescriptor splits a path that starts at one of the caller's descriptors, as those of glibc's lchmod do.
func cutDescriptor(path string) (fd int, rest string, found bool) {
	for _, prefix := range []string{"/proc/self/fd/", "/proc/thread-self/fd/", "/dev/fd/"} {
		if tail, found := strings.CutPrefix(path, prefix); found {
			number, rest, _ := strings.Cut(tail, "/")
			fd, err := strconv.ParseUint(number, 10, 31)
			return int(fd), strings.TrimLeft(rest, "/"), err == nil
		}
	}
	return 0, "", false
}

func (c caller) openFolder(fd int) (int, error) {
	if fd == unix.AT_FDCWD {
		return unix.Open(c.proc("cwd"), unix.O_PATH|unix.O_CLOEXEC, 0)
	}
	return c.open(fd)
}

func (c caller) open(fd int) (int, error) {
	opened, err := unix.Open(c.descriptor(fd), unix.O_PATH|unix.O_CLOEXEC, 0)
	if isMissing(err) {
		return -1, unix.EBADF
	}
	return opened, err
}

func newMode(_ caller, arguments []uint64) (attributeChange, error) {
	return func(path string) error { return unix.Chmod(path, uint32(arguments[0])) }, nil
}

func newOwner(_ caller, arguments []uint64) (attributeChange, error) {
	return func(path string) error { return unix.Chown(path, int(int32(arguments[0])), int(int32(arguments[1]))) }, nil
}

// newTimes reads two times, each in seconds and then, unless unit is 0, in units of so many nanoseconds.
func newTimes(unit int64) func(caller, []uint64) (attributeChange, error) {
	return func(c caller, arguments []uint64) (attributeChange, error) {
		var times []unix.Timespec // none means now
		if arguments[0] != 0 {
			size := 16
			if unit == 0 {
				size = 8
			}
			data, err := c.read(arguments[0], 2*size)
			if err != nil {
				return nil, err
			}
			for one := range slices.Chunk(data, size) {
				seconds, fraction := binary.NativeEndian.Uint64(one), binary.NativeEndian.Uint64(one[size-8:])
				times = append(times, unix.Timespec{Sec: int64(seconds), Nsec: int64(fraction) * unit})
			}
		}
		return func(path string) error { return unix.UtimesNanoAt(unix.AT_FDCWD, path, times, 0) }, nil
	}
}

func newAttribute(c caller, arguments []uint64) (attributeChange, error) {
	const largest = 64 << 10
	if arguments[2] > largest {
		return nil, unix.E2BIG
	}
	name, err := c.readString(arguments[0])
	if err != nil {
		return nil, err
	}
	value, err := c.read(arguments[1], int(arguments[2]))
	return func(path string) error { return unix.Setxattr(path, name, value, int(int32(arguments[3]))) }, err
}

func noAttribute(c caller, arguments []uint64) (attributeChange, error) {
	name, err := c.readString(arguments[0])
	return func(path string) error { return unix.Removexattr(path, name) }, err
}
