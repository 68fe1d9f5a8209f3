package media

import (
	"encoding/binary"
	"hash/crc32"
)

// withoutBadChunks drops the optional chunks of a PNG whose checksums are wrong, as
// browsers do. Go's decoder would refuse the image. It returns a sound file as it is.
func withoutBadChunks(data []byte) []byte {
	const signature, framing, optional = 8, 12, 0x20
	var kept []byte
	from := 0
	for at := signature; len(data)-at >= framing; {
		length := binary.BigEndian.Uint32(data[at:])
		if int64(length) > int64(len(data)-at-framing) {
			break
		}
		end := at + framing + int(length)
		if data[at+4]&optional != 0 && crc32.ChecksumIEEE(data[at+4:end-4]) != binary.BigEndian.Uint32(data[end-4:]) {
			kept, from = append(kept, data[from:at]...), end
		}
		at = end
	}
	if kept == nil {
		return data
	}
	return append(kept, data[from:]...)
}
