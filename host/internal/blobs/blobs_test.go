package blobs_test

import (
	"bytes"
	"errors"
	"testing"

	"github.com/rssrun/rssrun/host/internal/blobs"
	"github.com/rssrun/rssrun/journal"
)

func TestAProgramComesBackWholeOrIsDamaged(t *testing.T) {
	wasm := bytes.Repeat([]byte("\x00asm"), 1000)
	blob, _ := blobs.Pack(wasm)
	if got, err := blobs.Unpack("p", blob); err != nil || !bytes.Equal(got, wasm) {
		t.Errorf("got %d bytes, %v", len(got), err)
	}
	if _, err := blobs.Unpack("p", blob[:len(blob)-2]); !errors.Is(err, journal.ErrDamaged) {
		t.Errorf("got %v", err)
	}
}
