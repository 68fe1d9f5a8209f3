package hashed

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"os"
	"runtime"
	"sync"

	"github.com/rssrun/rssrun/vm"
)

// A file holds a checksum, a header and the module. The checksum covers the
// other two and a key, so a file that lies under the wrong name fails it too.
type header struct {
	Digest, CodeDigest         [64]byte
	Size, ScriptAt, ScriptSize uint32
}

var errDamaged = errors.New("the cached build is damaged")

// Save writes the module to a file, which only the same key opens.
func (m *Module) Save(path, key string) error {
	wasm, err := m.Wasm()
	if err != nil {
		return err
	}
	head, err := binary.Append(nil, binary.BigEndian, header{
		Digest: [64]byte([]byte(m.Digest)), CodeDigest: [64]byte([]byte(m.CodeDigest)),
		Size: uint32(len(wasm)), ScriptAt: uint32(bytes.LastIndex(wasm, m.Script)), ScriptSize: uint32(len(m.Script)),
	})
	if err != nil {
		return err
	}
	sum := crc32.NewIEEE()
	for _, part := range [][]byte{[]byte(key), head, wasm} {
		_, _ = sum.Write(part)
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, headErr := file.Write(append(sum.Sum(nil), head...))
	_, err = file.Write(wasm)
	return errors.Join(headErr, err, file.Close())
}

// Open checks all of a file from [Module.Save], but keeps only the script. The file stays
// open until the module is read or collected, so it may be removed or replaced meanwhile.
func Open(path, key string) (*Module, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	h, err := check(file, key)
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	start := int64(crc32.Size + binary.Size(h))
	m := &Module{Digest: string(h.Digest[:]), CodeDigest: string(h.CodeDigest[:]), Script: make([]byte, h.ScriptSize)}
	if _, err := file.ReadAt(m.Script, start+int64(h.ScriptAt)); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	m.Wasm = sync.OnceValues(func() ([]byte, error) {
		defer file.Close()
		wasm := make([]byte, h.Size)
		if _, err := file.ReadAt(wasm, start); err != nil || vm.Digest(wasm) != string(h.Digest[:]) {
			return nil, errors.Join(errDamaged, err)
		}
		return wasm, nil
	})
	if runtime.GOOS == "windows" { // where an open file cannot be removed
		_, err = m.Wasm()
	}
	return m, err
}

func check(file io.Reader, key string) (h header, err error) {
	var want uint32
	if err := binary.Read(file, binary.BigEndian, &want); err != nil {
		return h, err
	}
	sum := crc32.NewIEEE()
	_, _ = io.WriteString(sum, key)
	if err := binary.Read(io.TeeReader(file, sum), binary.BigEndian, &h); err != nil {
		return h, err
	}
	if size, err := io.Copy(sum, file); err != nil || size != int64(h.Size) || sum.Sum32() != want {
		return h, errors.Join(errDamaged, err)
	}
	return h, nil
}
