package dirwatch

import (
	"io/fs"
	"syscall"
	"time"
)

// Identity returns the inode and its change time, which a command cannot set back.
func Identity(info fs.FileInfo) (inode uint64, changed time.Time) {
	stat := info.Sys().(*syscall.Stat_t)
	return stat.Ino, time.Unix(stat.Ctim.Unix())
}
