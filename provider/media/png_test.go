package media

import (
	"bytes"
	"image"
	"image/png"
	"slices"
	"testing"
)

func TestAnOptionalChunkWithAWrongChecksumIsDropped(t *testing.T) {
	var sound bytes.Buffer
	if err := png.Encode(&sound, image.NewGray(image.Rect(0, 0, 40, 30))); err != nil {
		t.Fatal(err)
	}
	const afterHeader = 33
	part, err := New("logo", slices.Concat(sound.Bytes()[:afterHeader], []byte("\x00\x00\x00\x01iCCPxoops"), sound.Bytes()[afterHeader:]))
	if err != nil || !bytes.Equal(part.Media.Data, sound.Bytes()) {
		t.Errorf("got %q, %v", part.Text, err)
	}
}
