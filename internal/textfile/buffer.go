package textfile

import "strings"

// A Buffer collects a text of unknown length. Growing by steps would leave several copies of a long
// one behind, so it makes all of its Room at once. Room that is never written takes no memory.
type Buffer struct {
	Room int
	text strings.Builder
}

// Write never fails, and takes more than Room too.
func (b *Buffer) Write(data []byte) (int, error) {
	const long = 1 << 20
	if size := b.text.Len(); size > long && size < b.Room {
		b.text.Grow(b.Room - size)
	}
	return b.text.Write(data)
}

// String returns the text so far, without copying it.
func (b *Buffer) String() string { return b.text.String() }
