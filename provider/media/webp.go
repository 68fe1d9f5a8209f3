package media

import (
	"bytes"
	"encoding/binary"
	"errors"
	"image"
	"io"
	"iter"
	"slices"

	"golang.org/x/image/webp"
)

const riffHeaderBytes = 12

func webpMetadata(data []byte) (meta metadata) {
	for name, body := range riffChunks(data[riffHeaderBytes:]) {
		switch name {
		case "VP8 ":
			meta.lossy = true
		case "EXIF":
			meta.readEXIF(body)
		case "ANMF":
			meta.animated = true
		}
	}
	return meta
}

func riffChunks(data []byte) iter.Seq2[string, []byte] {
	return func(yield func(string, []byte) bool) {
		for len(data) >= 8 {
			end := 8 + int(min(int64(binary.LittleEndian.Uint32(data[4:])), int64(len(data)-8)))
			if !yield(string(data[:4]), data[8:end]) {
				return
			}
			data = data[min(end+end%2, len(data)):]
		}
	}
}

// decodeWebP gives an animation's first frame a file of its own, as the decoder takes only still images.
func decodeWebP(file io.Reader) (image.Image, error) {
	const frameHeaderBytes, hasAlpha = 16, 0x10
	data, _ := io.ReadAll(file) // it is in memory
	canvas, err := webp.DecodeConfig(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	for name, frame := range riffChunks(data[riffHeaderBytes:]) {
		if name != "ANMF" || len(frame) < frameHeaderBytes {
			continue
		}
		size, chunks := frame[6:12], frame[frameHeaderBytes:]
		if bytes.HasPrefix(chunks, []byte("ALPH")) {
			chunks = slices.Concat([]byte("VP8X\x0a\x00\x00\x00"), []byte{hasAlpha, 0, 0, 0}, size, chunks)
		}
		data = slices.Concat(binary.LittleEndian.AppendUint32([]byte("RIFF"), uint32(4+len(chunks))), []byte("WEBP"), chunks)
		if still, err := webp.DecodeConfig(bytes.NewReader(data)); err != nil || still.Width > canvas.Width || still.Height > canvas.Height {
			return nil, errors.New("its first frame does not fit its header")
		}
		break
	}
	decoded, err := webp.Decode(bytes.NewReader(data))
	switch lossy := decoded.(type) {
	case *image.YCbCr:
		widenLevels(lossy)
	case *image.NYCbCrA:
		widenLevels(&lossy.YCbCr)
	}
	return decoded, err
}

// widenLevels converts from video's levels, in which white is 235, to the JPEG's that package image assumes.
func widenLevels(picture *image.YCbCr) {
	for i, y := range picture.Y {
		picture.Y[i] = uint8(min(max(((int(y)-16)*255+109)/219, 0), 255))
	}
	for _, plane := range [][]uint8{picture.Cb, picture.Cr} {
		for i, c := range plane {
			plane[i] = uint8(min(max((int(c)-128)*255/224+128, 0), 255))
		}
	}
}
