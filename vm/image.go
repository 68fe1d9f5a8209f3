package vm

import (
	"errors"
	"os"
)

// image is the initial content of a module's memory, from an offset on. Where it
// has a file, runs map that copy-on-write, and each pays only for the pages that it writes.
type image struct {
	offset  int
	content []byte // a read-only mapping, if there is a file
	file    *os.File
}

// openImage checks the image in a file and maps it, or reads it if it cannot be mapped.
func openImage(path string, offset int, want checksum) (image, error) {
	file, err := os.Open(path)
	if err != nil {
		return image{}, err
	}
	// It is checked by reading, since a fault in a mapping would end the process.
	if got, err := readChecksum(file); err != nil || got != want {
		return image{}, errors.Join(errDamaged, err, file.Close())
	}
	if content, err := mapFile(file, want.size); err == nil {
		return image{offset, content, file}, nil
	}
	defer file.Close()
	content := make([]byte, want.size)
	_, err = file.ReadAt(content, 0)
	return image{offset: offset, content: content}, err
}

// fill puts the image into fresh memory.
func (i image) fill(memory []byte) error {
	pages := memory[i.offset:][:len(i.content)]
	if i.file != nil {
		return mapOver(pages, i.file)
	}
	copy(pages, i.content)
	return nil
}

func (i image) close() {
	if i.file != nil {
		_, _ = unreserve(i.content), i.file.Close() // it was only read
	}
}
