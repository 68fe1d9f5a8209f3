//go:build unix

package grants

import (
	"io/fs"
	"os"
	"syscall"
)

func isOwn(info fs.FileInfo) bool { return int(info.Sys().(*syscall.Stat_t).Uid) == os.Geteuid() }

// plainFileOnly opens a file where a command may have left a link or a pipe.
const plainFileOnly = syscall.O_NOFOLLOW | syscall.O_NONBLOCK
