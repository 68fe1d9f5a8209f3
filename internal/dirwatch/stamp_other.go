//go:build !linux && !darwin

package dirwatch

import (
	"io/fs"
	"time"
)

// identity makes do with a time that can be forged: commands are not confined here anyway.
func identity(info fs.FileInfo) (inode uint64, changed time.Time) { return 0, info.ModTime() }
