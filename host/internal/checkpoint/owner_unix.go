//go:build unix

package checkpoint

import (
	"io/fs"
	"os"
	"syscall"
)

func hasOtherLinks(info fs.FileInfo) bool { return info.Sys().(*syscall.Stat_t).Nlink > 1 }

// giveTo gives a file the owner of another, as far as the user may.
func giveTo(file *os.File, other fs.FileInfo) {
	stat := other.Sys().(*syscall.Stat_t)
	_ = file.Chown(int(stat.Uid), int(stat.Gid))
}
