package vm

import (
	"errors"
	"os"
)

// image is the initial content of a module's memory, from an offset on. Where it
// is a file, runs map it copy-on-write, and each pays only for the pages that it writes.
type image struct {
	offset, size int
	file         *os.File
	content      []byte // if there is no file
}

// openImage checks the image in a file, and keeps it open, or reads it if it cannot be mapped.
func openImage(path string, offset int, want checksum) (image, error) {
	file, err := os.Open(path)
	if err != nil {
		return image{}, err
	}
	size := want.size
	if got, err := readChecksum(file); err != nil || got != want {
		return image{}, errors.Join(errDamaged, err, file.Close())
	}
	if canMap(file, size) {
		return image{offset: offset, size: size, file: file}, nil
	}
	defer file.Close()
	content := make([]byte, size)
	_, err = file.ReadAt(content, 0)
	return image{offset: offset, size: size, content: content}, err
}

// fill puts the image into fresh memory.
func (i image) fill(memory []byte) error {
	pages := memory[i.offset:][:i.size]
	if i.file != nil {
		return mapOver(pages, i.file)
	}
	copy(pages, i.content)
	return nil
}

func (i image) close() {
	if i.file != nil {
		_ = i.file.Close() // it was only read
	}
}
