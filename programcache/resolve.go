package programcache

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"syscall"

	"github.com/rssrun/rssrun/programcache/builtin"
	"github.com/rssrun/rssrun/programcache/internal/hashed"
	"github.com/rssrun/rssrun/vm"
)

const builtinPrefix = "builtin:"

// resolve finds the program that ref names. Like vm's, its errors are clauses.
func resolve(ref string) (*Program, error) {
	if name, ok := strings.CutPrefix(ref, builtinPrefix); ok {
		digest, ok := builtin.Digest(name)
		if !ok {
			return nil, fmt.Errorf("there is no such built-in loop; choose from %s%s",
				builtinPrefix, strings.Join(builtin.Names(), ", "+builtinPrefix))
		}
		return &Program{Name: ref, Digest: digest, codeDigest: digest, read: func() ([]byte, error) { return builtin.Wasm(name) }}, nil
	}
	wasm, err := readFile(ref)
	if errors.Is(err, fs.ErrNotExist) {
		if _, ok := builtin.Digest(ref); ok {
			return nil, fmt.Errorf("%w; the built-in loop is %s%s", err, builtinPrefix, ref)
		}
		return nil, fmt.Errorf("%w; name a .wasm file, a source folder or file, or %sNAME", err, builtinPrefix)
	}
	if err != nil {
		return nil, err
	}
	return fromBytes(ref, wasm)
}

func fromBytes(name string, wasm []byte) (*Program, error) {
	if err := mistakenFormat(wasm); err != nil {
		return nil, err
	}
	return fromBuilt(name, hashed.Of(wasm)), nil
}

func fromBuilt(name string, built *Built) *Program {
	return &Program{Name: name, Digest: built.Digest, codeDigest: built.CodeDigest, script: built.Script, read: built.Wasm}
}

func readFile(path string) ([]byte, error) {
	// Opening a FIFO would otherwise wait for a writer.
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, errors.Unwrap(err) // the caller names the path
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	switch {
	case err != nil:
		return nil, err
	case info.IsDir():
		return nil, errors.New("it is a folder; name a .wasm file, or build it with package programcache/source")
	case info.Mode()&fs.ModeNamedPipe != 0:
		return nil, errors.New("it is a pipe (FIFO); save the module to a file first")
	case !info.Mode().IsRegular():
		return nil, errors.New("it is not a regular file")
	case info.Size() > vm.MaxModuleSize:
		return nil, fmt.Errorf("it is too large: %d bytes, and the limit is %d MiB", info.Size(), vm.MaxModuleSize>>20)
	}
	wasm := make([]byte, info.Size())
	_, err = io.ReadFull(file, wasm)
	return wasm, err
}

// mistakenFormat names what people pass by mistake for a module.
func mistakenFormat(data []byte) error {
	data = bytes.TrimSpace(bytes.TrimPrefix(data, []byte("\ufeff")))
	startsWith := func(prefixes ...string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return bytes.HasPrefix(data, []byte(prefix)) })
	}
	switch {
	case startsWith("(module", "(component", ";;", "(;"):
		return errors.New("it is WebAssembly text (WAT); assemble it first, for example with wat2wasm")
	case startsWith("version https://git-lfs"):
		return errors.New("it is a Git LFS pointer; fetch the module with git lfs pull")
	case startsWith("\x7fELF", "MZ", "\xcf\xfa\xed\xfe"):
		return errors.New("it is a native executable, not WebAssembly; build it for wasip1 (in Go, GOOS=wasip1 GOARCH=wasm)")
	case startsWith("!<arch>"):
		return errors.New("it is a library archive, not a WebAssembly module; build a command (in Go, package main)")
	case startsWith("\x1f\x8b", "\x28\xb5\x2f\xfd", "PK\x03\x04"):
		return errors.New("it is compressed, not a WebAssembly module; unpack it first")
	}
	return nil
}
