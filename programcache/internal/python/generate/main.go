// Generate rebuilds the Python engine if its source has changed. With -check it
// writes nothing, and fails instead. It runs in programcache/internal/python.
//
// The engine has two layers. The interpreter's is megabytes, and needs the C compiler.
// The SDK's is small, and is made by running the interpreter that is committed.
package main

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/rssrun/rssrun/programcache/internal/prebuild"
)

const (
	engineDir = "../../../agentscripts/python/engine"
	sdkDir    = "../../../agentscripts/python/rssrun"

	codeFile      = "packed/interpreter.wasm.zst"
	memoryFile    = "packed/interpreter.memory.zst"
	libraryFile   = "packed/library.image.zst"
	sdkMemoryFile = "packed/sdk.memory.zst"
	sdkFile       = "packed/sdk.image"
)

type layer struct {
	digestFile string
	sources    []string // patterns
	build      func() error
}

func main() { prebuild.Main(generate) }

func generate(check bool) error {
	layers := []layer{
		{"packed/interpreter.source", []string{
			engineDir + "/*.[ch]", engineDir + "/lib/*.py", engineDir + "/snapshots/common.py", "generate/compile.go", "generate/library.go",
		}, buildInterpreter},
		{"packed/sdk.source", []string{
			"packed/interpreter.source", engineDir + "/_rssrun_engine/*.py", engineDir + "/snapshots/sdk.py", sdkDir + "/*.py", sdkDir + "/*/*.py",
		}, buildSDK},
	}
	for _, l := range layers {
		if err := l.update(check); err != nil {
			return err
		}
	}
	return nil
}

func (l layer) update(check bool) error {
	digest, err := prebuild.SourceDigest(glob(l.sources...))
	if err != nil {
		return err
	}
	return prebuild.Refresh(check, "./programcache/internal/python", l.digestFile, digest, l.build)
}

func glob(patterns ...string) (paths []string) {
	for _, pattern := range patterns {
		found, _ := filepath.Glob(pattern) // the patterns are well formed
		paths = append(paths, found...)
	}
	return paths
}

func writeFiles(files map[string][]byte) (err error) {
	for name, content := range files {
		err = errors.Join(err, os.WriteFile(name, content, 0o644))
	}
	return err
}
