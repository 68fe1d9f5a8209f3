// Package python turns a Python loop into a Wasm module: CPython, from
// agentscripts/python/engine, with its library and the loop's files in a custom section.
package python

//go:generate go run ./generate

import (
	_ "embed"
	"slices"

	"github.com/klauspost/compress/flate"

	"github.com/rssrun/rssrun/programcache/internal/python/pack"
	"github.com/rssrun/rssrun/vm"
)

// The engine is kept in parts, so that a change of the SDK rewrites only the small ones.
var (
	//go:embed packed/interpreter.wasm.zst
	packedCode []byte
	//go:embed packed/interpreter.memory.zst
	packedMemory []byte
	//go:embed packed/library.image.zst
	packedLibrary []byte

	//go:embed packed/sdk.memory.zst
	packedSDKMemory []byte
	//go:embed packed/sdk.image
	sdk []byte

	//go:embed packed/interpreter.source
	interpreterDigest string
	//go:embed packed/sdk.source
	sdkDigest string
)

// EngineID changes when the engine does.
func EngineID() string { return "cpython " + sdkDigest }

// An engine is the interpreter, with its memory as it was once it had imported the SDK.
type engine struct{ wasm, library []byte }

func unpackEngine() (engine, error) {
	python, err := pack.Interpreter{Code: packedCode, Memory: packedMemory, Library: packedLibrary}.Decompress()
	if err != nil {
		return engine{}, err
	}
	changes, err := pack.Decompress(packedSDKMemory, nil)
	if err != nil {
		return engine{}, err
	}
	return engine{wasm: pack.Module(python.Code, pack.XOR(changes, python.Memory)), library: python.Library}, nil
}

// input returns the engine's standard input for a task.
func (e engine) input(task map[string][]byte) []byte {
	return slices.Concat(e.library, sdk, pack.Image(task, flate.NoCompression))
}

// module returns the engine with a loop's files. They are deflated, since every start reads and hashes the module.
func (e engine) module(files map[string][]byte) []byte {
	input := slices.Concat(pack.Image(pack.Files(e.library), flate.BestSpeed), sdk, pack.Image(files, flate.BestSpeed))
	return vm.AppendSection(e.wasm, vm.ScriptSection, input)
}
