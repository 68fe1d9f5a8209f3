package main

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"

	"github.com/klauspost/compress/flate"

	"github.com/rssrun/rssrun/programcache/internal/python/pack"
)

func buildInterpreter() error {
	upstream, err := unpackUpstream()
	if err != nil {
		return err
	}
	wasm, err := compileEngine(upstream)
	if err != nil {
		return err
	}
	code := pack.Code(wasm)
	m, err := newMachine(code)
	if err != nil {
		return err
	}
	memory, err := m.initialMemory(wasm)
	if err != nil {
		return err
	}
	library, err := buildLibrary(m, memory, upstream)
	if err != nil {
		return err
	}
	if memory, err = m.snapshot("common.py", memory, library); err != nil {
		return err
	}
	packed, err := pack.Interpreter{Code: code, Memory: memory, Library: library}.Compress()
	if err != nil {
		return err
	}
	return errors.Join(writeNotice(upstream), writeFiles(map[string][]byte{codeFile: packed.Code, memoryFile: packed.Memory, libraryFile: packed.Library}))
}

func readInterpreter() (packed pack.Interpreter, err error) {
	for name, part := range map[string]*[]byte{codeFile: &packed.Code, memoryFile: &packed.Memory, libraryFile: &packed.Library} {
		if *part, err = os.ReadFile(name); err != nil {
			return packed, err
		}
	}
	return packed.Decompress()
}

func buildSDK() error {
	python, err := readInterpreter()
	sources := map[string][]byte{}
	if err := errors.Join(err, addRunner(sources), addSources(sources, sdkDir, "sdk/rssrun", nil)); err != nil {
		return err
	}
	m, err := newMachine(python.Code)
	if err != nil {
		return err
	}
	compiled, err := m.compile(slices.Sorted(maps.Keys(sources)), python.Memory, python.Library, quickImage(sources))
	if err != nil {
		return err
	}
	sdk := pack.Image(compiled, flate.BestCompression)
	after, err := m.snapshot("sdk.py", python.Memory, python.Library, sdk)
	if err != nil {
		return err
	}
	changes, err := pack.Compress(pack.XOR(after, python.Memory), nil)
	if err != nil {
		return err
	}
	return writeFiles(map[string][]byte{sdkFile: sdk, sdkMemoryFile: changes})
}

func addRunner(files map[string][]byte) error {
	return addSources(files, engineDir+"/_rssrun_engine", "sdk/_rssrun_engine", nil)
}

// addSources adds the .py files under dir to files, in the folder to, less the paths that are left out.
func addSources(files map[string][]byte, dir, to string, leftOut []string) error {
	tree := os.DirFS(dir)
	return fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		switch skip := slices.Contains(leftOut, name); {
		case err != nil:
			return err
		case skip && entry.IsDir():
			return fs.SkipDir
		case !skip && path.Ext(name) == ".py":
			files[path.Join(to, name)], err = fs.ReadFile(tree, name)
		}
		return err
	})
}
