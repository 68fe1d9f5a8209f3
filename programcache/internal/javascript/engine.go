// Package javascript turns a JavaScript or TypeScript loop into a Wasm module:
// the engine in agentscripts/js/engine, with the bundled script in a custom section.
package javascript

//go:generate go run ./generate

import (
	"cmp"
	"context"
	"embed"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"io/fs"
	"path"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/klauspost/compress/zstd"

	"github.com/rssrun/rssrun/agentscripts/js"
	"github.com/rssrun/rssrun/vm"
)

var (
	//go:embed engine.wasm.zst
	packedEngine []byte
	//go:embed parts/*.js.zst
	packedParts embed.FS
	//go:embed bundle.go resolve.go standin.go
	bundlerSource embed.FS
)

// EngineID changes when what [Link] adds to a script does.
func EngineID() string {
	return fmt.Sprintf("quickjs %x", addFiles(crc32.ChecksumIEEE(packedEngine), packedParts, js.Files))
}

// BundlerID changes when what [Bundle] makes of a tree may: with its own code, the SDK or esbuild.
func BundlerID() string {
	var esbuild string
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, module := range info.Deps {
			if module.Path == "github.com/evanw/esbuild" {
				esbuild = cmp.Or(module.Replace, module).Version
			}
		}
	}
	return fmt.Sprintf("esbuild %s %x", esbuild, addFiles(0, bundlerSource, js.Files))
}

// addFiles adds the content of trees to a checksum.
func addFiles(sum uint32, trees ...embed.FS) uint32 {
	for _, files := range trees {
		// Embedded files can always be read.
		_ = fs.WalkDir(files, ".", func(name string, _ fs.DirEntry, _ error) error {
			content, _ := files.ReadFile(name)
			sum = crc32.Update(sum, crc32.IEEETable, content)
			return nil
		})
	}
	return sum
}

// Link returns the module that runs a script from [Bundle]: the engine, and in its
// script the runtime before the loop and the parts after it.
func Link(ctx context.Context, script []byte) ([]byte, error) {
	runtime, err := bundleRuntime(ctx)
	if err != nil {
		return nil, err
	}
	script = slices.Concat(entry("runtime", runtime), script)
	parts, _ := fs.Glob(packedParts, "parts/*.js.zst")
	for _, file := range parts {
		code, err := packedParts.ReadFile(file)
		if err != nil {
			return nil, err
		}
		// The engine unpacks those that it uses.
		script = append(script, entry("part "+strings.TrimSuffix(path.Base(file), ".js.zst"), code)...)
	}
	decoder, err := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1))
	if err != nil {
		return nil, err
	}
	defer decoder.Close()
	engine, err := decoder.DecodeAll(packedEngine, nil)
	if err != nil {
		return nil, err
	}
	return vm.AppendSection(engine, vm.ScriptSection, script), nil
}

// entry returns a named text in the form that the engine's script.c reads.
func entry(name string, text []byte) []byte {
	header := make([]byte, 64)
	copy(header, name)
	return append(binary.LittleEndian.AppendUint32(header, uint32(len(text))), text...)
}
