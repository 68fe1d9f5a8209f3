package grants

import (
	"encoding/binary"
	"iter"
	"unsafe"

	"golang.org/x/sys/unix"
)

// unshared lists what other users cannot read in dir, to some depth. A run's
// first command waits for it, and through package os it takes half as long again.
func unshared(dir string, depth int) []string {
	return appendUnshared(nil, unix.AT_FDCWD, dir, dir, depth)
}

// appendUnshared is unshared for the folder at path, which is called name in parent.
func appendUnshared(paths []string, parent int, name, path string, depth int) []string {
	dir, err := unix.Openat(parent, name, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return paths // what cannot be listed here cannot be in the sandbox
	}
	defer unix.Close(dir)
	for name := range namesButLinks(dir) {
		var stat unix.Stat_t
		err := unix.Fstatat(dir, name, &stat, unix.AT_SYMLINK_NOFOLLOW)
		switch folder := stat.Mode&unix.S_IFMT == unix.S_IFDIR; {
		case err != nil:
		case stat.Mode&unix.S_IROTH == 0, folder && stat.Mode&unix.S_IXOTH == 0:
			paths = append(paths, path+separator+name)
		case folder && depth > 1:
			paths = appendUnshared(paths, dir, name, path+separator+name, depth-1)
		}
	}
	return paths
}

// namesButLinks lists an open folder. Most of /etc is symlinks, whose modes say nothing.
func namesButLinks(dir int) iter.Seq[string] {
	const (
		sizeAt = unsafe.Offsetof(unix.Dirent{}.Reclen)
		typeAt = unsafe.Offsetof(unix.Dirent{}.Type)
		nameAt = unsafe.Offsetof(unix.Dirent{}.Name)
	)
	return func(yield func(string) bool) {
		var buffer [8 << 10]byte
		for {
			n, err := unix.Getdents(dir, buffer[:])
			if err != nil || n == 0 {
				return
			}
			for rest := buffer[:n]; len(rest) > 0; rest = rest[binary.NativeEndian.Uint16(rest[sizeAt:]):] {
				if rest[typeAt] == unix.DT_LNK {
					continue
				}
				if name := unix.ByteSliceToString(rest[nameAt:]); name != "." && name != ".." && !yield(name) {
					return
				}
			}
		}
	}
}
