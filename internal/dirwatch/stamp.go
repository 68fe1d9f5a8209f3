package dirwatch

import (
	"io/fs"
	"time"
)

// A Stamp tells whether a file or folder has changed. The zero Stamp matches nothing.
type Stamp struct {
	inode   uint64
	changed int64
}

// StampOf returns the zero Stamp for a file that has changed too lately for its times to be relied on.
func StampOf(info fs.FileInfo) Stamp {
	inode, changed := Identity(info)
	// File times move in ticks, and a second change within one would not show.
	tick := 20 * time.Millisecond
	if changed.Nanosecond() == 0 {
		tick = 2 * time.Second
	}
	if time.Since(changed).Abs() < tick {
		return Stamp{}
	}
	return Stamp{inode, changed.UnixNano()}
}

// Matches reports whether a file is as it was when it was stamped.
func (s Stamp) Matches(info fs.FileInfo) bool {
	inode, changed := Identity(info)
	return s != Stamp{} && s == Stamp{inode, changed.UnixNano()}
}

// ChangeTime returns when a file last changed. On Linux and macOS, no command can set that back.
func ChangeTime(info fs.FileInfo) time.Time {
	_, changed := Identity(info)
	return changed
}
