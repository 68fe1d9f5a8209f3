//go:build !linux && !darwin

package checkpoint

import (
	"io/fs"
	"time"
)

// identity makes do with the size and the time of the last write.
func identity(info fs.FileInfo) (inode uint64, changed time.Time) {
	return uint64(info.Size()), info.ModTime()
}
