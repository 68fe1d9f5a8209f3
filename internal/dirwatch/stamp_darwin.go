package dirwatch

import (
	"io/fs"
	"syscall"
	"time"
)

// identity uses the inode's change time, which a command cannot set back.
func identity(info fs.FileInfo) (inode uint64, changed time.Time) {
	stat := info.Sys().(*syscall.Stat_t)
	return stat.Ino, time.Unix(stat.Ctimespec.Unix())
}
