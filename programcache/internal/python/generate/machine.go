package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/klauspost/compress/flate"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/imports/wasi_snapshot_preview1"

	"github.com/rssrun/rssrun/programcache/internal/prebuild"
	"github.com/rssrun/rssrun/programcache/internal/python/pack"
)

// A machine runs the engine from any state of its memory, and gives that memory
// back, which package vm does not. Its clock and randomness are wazero's fixed ones.
type machine struct {
	runtime  wazero.Runtime
	code     wazero.CompiledModule
	requests [][]byte
}

func newMachine(code []byte) (*machine, error) {
	ctx := context.Background()
	dir, err := prebuild.Kept("cpython-machine-code", func(string) error { return nil })
	if err != nil {
		return nil, err
	}
	cache, err := wazero.NewCompilationCacheWithDir(dir)
	if err != nil {
		return nil, err
	}
	m := &machine{runtime: wazero.NewRuntimeWithConfig(ctx, wazero.NewRuntimeConfig().WithCompilationCache(cache))}
	wasi_snapshot_preview1.MustInstantiate(ctx, m.runtime)
	call := func(_ context.Context, caller api.Module, pointer, size uint32) uint32 {
		request, _ := caller.Memory().Read(pointer, size)
		m.requests = append(m.requests, slices.Clone(request))
		return 0
	}
	_, err = m.runtime.NewHostModuleBuilder("rssrun_v1").
		NewFunctionBuilder().WithFunc(call).Export("call").
		NewFunctionBuilder().WithFunc(func(uint32) {}).Export("reply").Instantiate(ctx)
	if err != nil {
		return nil, err
	}
	m.code, err = m.runtime.CompileModule(ctx, code)
	return m, err
}

// initialMemory returns what a module's memory holds before it starts.
func (m *machine) initialMemory(wasm []byte) ([]byte, error) {
	instance, err := m.runtime.InstantiateWithConfig(context.Background(), wasm, wazero.NewModuleConfig().WithName("").WithStartFunctions())
	if err != nil {
		return nil, err
	}
	return memoryOf(instance), nil
}

func memoryOf(instance api.Module) []byte {
	memory, _ := instance.Memory().Read(0, instance.Memory().Size())
	return memory
}

// run starts the engine with the given memory and images, and returns its memory afterwards and its requests.
func (m *machine) run(memory []byte, images ...[]byte) (after []byte, requests [][]byte, err error) {
	ctx := context.Background()
	config := wazero.NewModuleConfig().WithName("").WithStartFunctions().
		WithStdin(bytes.NewReader(slices.Concat(images...))).WithStdout(os.Stderr).WithStderr(os.Stderr)
	instance, err := m.runtime.InstantiateModule(ctx, m.code, config)
	if err != nil {
		return nil, nil, err
	}
	instance.Memory().Grow((uint32(len(memory)) - instance.Memory().Size()) / pack.PageSize)
	instance.Memory().Write(0, memory)
	m.requests = nil
	if _, err := instance.ExportedFunction("_start").Call(ctx); err != nil {
		return nil, nil, err
	}
	return memoryOf(instance), m.requests, nil
}

// snapshot runs a script of the folder snapshots, and returns the memory that it leaves.
func (m *machine) snapshot(script string, memory []byte, images ...[]byte) ([]byte, error) {
	source, err := os.ReadFile(engineDir + "/snapshots/" + script)
	if err != nil {
		return nil, err
	}
	memory, _, err = m.run(memory, append(images, quickImage(pack.Task(source)))...)
	return memory, err
}

// compile returns the named sources as .pyc files, which Python imports with no source beside them.
func (m *machine) compile(names []string, memory []byte, images ...[]byte) (map[string][]byte, error) {
	_, results, err := m.run(memory, append(images, quickImage(pack.CompileTask(names)))...)
	if err != nil {
		return nil, err
	}
	compiled := map[string][]byte{}
	for i, name := range names {
		if compiled[name+"c"], err = pack.Bytecode(results[i]); err != nil {
			return nil, fmt.Errorf("compile %s:\n%w", name, err)
		}
	}
	return compiled, nil
}

func quickImage(files map[string][]byte) []byte { return pack.Image(files, flate.NoCompression) }
