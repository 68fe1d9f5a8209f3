package checkpoint

import (
	"encoding/binary"
	"io/fs"
	"time"

	"github.com/rssrun/rssrun/internal/dirwatch"
)

// A Digest names content in the store.
type Digest [32]byte

// keeping says where a version's content is.
type keeping uint8

const (
	stored  keeping = iota // in the database, if it has any
	linked                 // as a hard link: one of git's packs, which never change
	leftOut                // nowhere: the digest only tells when it changes
)

// A Version is what a path holds. The zero value is nothing at all.
type Version struct {
	exists  bool
	mode    fs.FileMode
	keeping keeping
	digest  Digest // of a file's bytes, or a link's target
}

// A Change is what became of a path, which is relative and slash-separated.
type Change struct {
	Path          string
	Before, After Version
}

func (v Version) isDir() bool  { return v.mode.IsDir() }
func (v Version) isLink() bool { return v.mode&fs.ModeSymlink != 0 }
func (v Version) isFile() bool { return v.exists && v.mode.IsRegular() }

// hasContent is true of a file or a link.
func (v Version) hasContent() bool { return v.exists && !v.isDir() }

func (c Change) leftOut() bool   { return c.Before.keeping == leftOut || c.After.keeping == leftOut }
func (c Change) reverse() Change { return Change{c.Path, c.After, c.Before} }

const versionBytes = 4 + 1 + len(Digest{})

func (v Version) append(data []byte) []byte {
	if !v.exists {
		return data
	}
	return append(append(binary.BigEndian.AppendUint32(data, uint32(v.mode)), byte(v.keeping)), v.digest[:]...)
}

func decodeVersion(data []byte) Version {
	if len(data) < versionBytes {
		return Version{}
	}
	return Version{true, fs.FileMode(binary.BigEndian.Uint32(data)), keeping(data[4]), Digest(data[5:versionBytes])}
}

// A stamp tells whether a path has changed since it was read. One without a time matches nothing.
type stamp struct {
	inode   uint64
	changed int64
}

func stampOf(info fs.FileInfo) stamp {
	inode, changed := dirwatch.Identity(info)
	return stamp{inode, changed.UnixNano()}
}

// settled returns the stamp of a path that was looked at no earlier than at. File times
// move in ticks, so a second change within the same tick would not show.
func (s stamp) settled(at time.Time) stamp {
	tick := 20 * time.Millisecond
	if s.changed%int64(time.Second) == 0 {
		tick = 2 * time.Second
	}
	if at.Sub(time.Unix(0, s.changed)).Abs() < tick {
		s.changed = 0
	}
	return s
}
