package media

import (
	"bytes"
	"encoding/binary"
)

// metadata is what Go's decoders do not tell of an image.
type metadata struct {
	hasEXIF     bool
	orientation int // 1 to 8, or 0
	animated    bool
	lossy       bool
	progressive bool // or interlaced, which takes more memory to decode
}

const exifHeader = "Exif\x00\x00"

func jpegMetadata(data []byte) metadata {
	const padding, progressiveFrame, startOfScan, app1 = 0xff, 0xc2, 0xda, 0xe1
	meta := metadata{lossy: true}
	for rest := data[2:]; len(rest) >= 4 && rest[1] != startOfScan; {
		if rest[0] != 0xff || rest[1] == padding {
			rest = rest[1:]
			continue
		}
		end := min(max(2+int(binary.BigEndian.Uint16(rest[2:])), 4), len(rest))
		if rest[1] == app1 { // XMP, which may repeat the EXIF data, comes in these too
			meta.readEXIF(rest[4:end])
		}
		meta.progressive = meta.progressive || rest[1] == progressiveFrame
		rest = rest[end:]
	}
	return meta
}

func pngMetadata(data []byte) (meta metadata) {
	const framing, interlaceAt = 12, 12
	for rest := data[8:]; len(rest) >= framing; {
		size := int(min(int64(binary.BigEndian.Uint32(rest)), int64(len(rest)-framing)))
		switch body := rest[8 : 8+size]; string(rest[4:8]) {
		case "IHDR":
			meta.progressive = size > interlaceAt && body[interlaceAt] != 0
		case "eXIf":
			meta.readEXIF(body)
		case "acTL":
			meta.animated = true
		}
		rest = rest[framing+size:]
	}
	return meta
}

// gifMetadata looks for the extension that makes an animation loop, or for the timing of a second frame.
func gifMetadata(data []byte) metadata {
	return metadata{animated: bytes.Contains(data, []byte("NETSCAPE2.0")) || bytes.Count(data, []byte("\x00\x21\xf9\x04")) > 1}
}

// readEXIF finds the orientation in the first directory.
func (m *metadata) readEXIF(data []byte) {
	const orientationTag, entryBytes = 0x0112, 12
	m.hasEXIF = true
	data = bytes.TrimPrefix(data, []byte(exifHeader))
	var order binary.ByteOrder = binary.BigEndian
	if bytes.HasPrefix(data, []byte("II*\x00")) {
		order = binary.LittleEndian
	} else if !bytes.HasPrefix(data, []byte("MM\x00*")) {
		return
	}
	if len(data) < 8 || int64(order.Uint32(data[4:]))+2 > int64(len(data)) {
		return
	}
	directory := data[order.Uint32(data[4:]):]
	for count, entries := order.Uint16(directory), directory[2:]; count > 0 && len(entries) >= entryBytes; count, entries = count-1, entries[entryBytes:] {
		if value := order.Uint16(entries[8:]); order.Uint16(entries) == orientationTag && value <= 8 {
			m.orientation = int(value)
		}
	}
}
