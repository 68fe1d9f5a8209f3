//go:build linux || darwin

package fsconfine

import (
	"errors"
	"os"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/rssrun/rssrun/internal/foldersync"
)

const neverBlock = syscall.O_NONBLOCK | syscall.O_NOCTTY

// HardLinked reports whether the file has other names.
func (f *File) HardLinked() bool { return f.Info.Sys().(*syscall.Stat_t).Nlink > 1 }

// Changed returns when the file last changed. Unlike the time of modification,
// no program can set it back. It is zero if the system does not tell.
func (f *File) Changed() time.Time {
	var stat unix.Stat_t
	if unix.Fstat(int(f.Fd()), &stat) != nil {
		return time.Time{}
	}
	return time.Unix(stat.Ctim.Unix())
}

// inherit gives file the owner, extended attributes and mode of old, in that
// order, because a change of owner clears some of the others.
func inherit(file *os.File, old *File) error {
	owner, mode := old.Info.Sys().(*syscall.Stat_t), old.Info.Mode()
	if file.Chown(int(owner.Uid), int(owner.Gid)) != nil {
		// Only root can give a file away, but a member can keep the group.
		_ = file.Chown(-1, int(owner.Gid))
		mode &^= os.ModeSetuid | os.ModeSetgid
	}
	copyAttributes(int(file.Fd()), int(old.Fd()))
	if err := file.Chmod(mode); !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	return nil
}

// copyAttributes copies those extended attributes, access lists among them, that the user may set.
func copyAttributes(to, from int) {
	const maxBytes = 64 << 10
	buffer := make([]byte, maxBytes)
	n, err := unix.Flistxattr(from, buffer)
	if err != nil || n == 0 {
		return
	}
	for name := range strings.SplitSeq(string(buffer[:n-1]), "\x00") {
		if n, err := unix.Fgetxattr(from, name, buffer); err == nil {
			_ = unix.Fsetxattr(to, name, buffer[:n], 0)
		}
	}
}

func (f *Folder) writable(name string) error {
	dir, err := f.handle.Open(".")
	if err != nil {
		return err
	}
	defer dir.Close()
	return unix.Faccessat(int(dir.Fd()), name, unix.W_OK, 0)
}

// sync makes the folder's entries durable, where the file system can.
func (f *Folder) sync() error {
	if err := foldersync.Sync(f.handle.Open, "."); err != nil {
		return pathError("sync", f.path, err)
	}
	return nil
}
