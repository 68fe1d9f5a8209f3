package vm

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
)

// seal returns the checksum of the entry in dir, whose outline and data are given.
func (e entry) seal(dir string, outline, data []byte) (string, error) {
	path, err := nativeFile(filepath.Join(dir, nativeDir))
	if err != nil {
		return "", err
	}
	native, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = native.Close() }()
	sum := crc32.New(crc32.MakeTable(crc32.Castagnoli))
	_, _ = sum.Write(outline)
	_, _ = sum.Write(data)
	size, err := copyAroundCode(sum, native)
	return fmt.Sprintf("%s %d %x\n", e.digest, size, sum.Sum32()), err
}

// copyAroundCode copies all of a wazero cache file but the machine code, which
// is nearly all of it and the only part that wazero checks. It returns the file's size.
func copyAroundCode(to io.Writer, native io.ReadSeeker) (size int64, err error) {
	from := io.TeeReader(native, to)
	var header struct {
		Magic         [6]byte
		VersionLength uint8
	}
	var functions uint32
	var codeLength int64
	read := func(field any) { err = errors.Join(err, binary.Read(from, binary.LittleEndian, field)) }
	pass := func(length int64) {
		_, failure := io.CopyN(io.Discard, from, length)
		err = errors.Join(err, failure)
	}
	read(&header)
	pass(int64(header.VersionLength))
	read(&functions)
	pass(8 * int64(functions)) // their offsets
	if read(&codeLength); err != nil {
		return 0, err
	}
	codeEnd, err := native.Seek(codeLength, io.SeekCurrent)
	if err != nil {
		return 0, err
	}
	rest, err := io.Copy(io.Discard, from)
	return codeEnd + rest, err
}
