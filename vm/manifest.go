package vm

import (
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
)

var errDamaged = errors.New("the cache entry is damaged")

// manifest says where an entry's image goes, and tells a sound entry from a damaged one.
type manifest struct {
	digest               string
	imageOffset          int
	outline, code, image checksum
}

const manifestFormat = "module %s\noutline %d %x\ncode %d %x\nimage %d %x at %d\n"

// encode ends with a checksum of the manifest itself.
func (m manifest) encode() []byte {
	text := fmt.Appendf(nil, manifestFormat, m.digest, m.outline.size, m.outline.crc, m.code.size, m.code.crc, m.image.size, m.image.crc, m.imageOffset)
	return fmt.Appendf(text, "%x\n", checksumOf(text).crc)
}

func readManifest(path string) (m manifest, err error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return m, err
	}
	_, err = fmt.Sscanf(string(text), manifestFormat, &m.digest, &m.outline.size, &m.outline.crc, &m.code.size, &m.code.crc, &m.image.size, &m.image.crc, &m.imageOffset)
	if err != nil || !bytes.Equal(m.encode(), text) {
		return m, errDamaged
	}
	return m, nil
}

type checksum struct {
	size int
	crc  uint32
}

func checksumOf(content []byte) checksum {
	return checksum{len(content), crc32.ChecksumIEEE(content)}
}

func readChecksum(r io.Reader) (checksum, error) {
	sum := crc32.NewIEEE()
	size, err := io.Copy(sum, r)
	return checksum{int(size), sum.Sum32()}, err
}
