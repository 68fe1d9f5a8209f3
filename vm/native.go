package vm

import (
	"bufio"
	"crypto/sha256"
	"io"
	"reflect"

	"github.com/tetratelabs/wazero"
)

// nativeStore is wazero's internal interface to its files of machine code.
type nativeStore interface {
	Get(key [sha256.Size]byte) (content io.ReadCloser, ok bool, err error)
	Add(key [sha256.Size]byte, content io.Reader) error
	Delete(key [sha256.Size]byte) error
}

// readFaster makes the cache read through a nativeReader. wazero has no option
// for that, so this sets an unexported field. It reports whether there was one:
// an embedder may build with another wazero, which then reads in its own way.
func readFaster(cache wazero.CompilationCache) bool {
	field := reflect.ValueOf(cache).Elem().FieldByName("fileCache")
	if !field.IsValid() || !reflect.TypeFor[fastStore]().AssignableTo(field.Type()) {
		return false
	}
	field = reflect.NewAt(field.Type(), field.Addr().UnsafePointer()).Elem()
	store, ok := reflect.TypeAssert[nativeStore](field)
	if ok {
		field.Set(reflect.ValueOf(fastStore{store}))
	}
	return ok
}

type fastStore struct{ nativeStore }

func (s fastStore) Get(key [sha256.Size]byte) (io.ReadCloser, bool, error) {
	file, ok, err := s.nativeStore.Get(key)
	if !ok {
		return nil, false, err
	}
	return nativeReader{bufio.NewReader(file), file}, true, nil
}

// nativeReader spares a warm start its two largest costs. Left alone, wazero makes
// a system call for each function, and takes a page fault for each 4 KiB of code.
type nativeReader struct {
	buffered *bufio.Reader
	io.Closer
}

func (r nativeReader) Read(p []byte) (int, error) {
	if len(p) >= hugePage { // only the code is so long, and p is its own mapping
		preferHugePages(p)
	}
	return io.ReadFull(r.buffered, p) // wazero takes a short read for the end
}

const hugePage = 2 << 20
