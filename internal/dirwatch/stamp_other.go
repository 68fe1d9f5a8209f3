//go:build !linux && !darwin

package dirwatch

import (
	"io/fs"
	"time"
)

// Identity makes do with the size and the time of the last write, which can be forged: commands are not confined here anyway.
func Identity(info fs.FileInfo) (inode uint64, changed time.Time) {
	return uint64(info.Size()), info.ModTime()
}
