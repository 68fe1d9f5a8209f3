package python

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/zeebo/blake3"

	"github.com/rssrun/rssrun/programcache/internal/python/pack"
	"github.com/rssrun/rssrun/vm"
)

// Caches names the folders in which a build keeps its work. Either may be empty.
type Caches struct {
	// MachineCode is the folder of a [vm.Engine]. A run that shares it finds the engine compiled.
	MachineCode string
	// Bytecode keeps compiled modules from one build to the next.
	Bytecode string
}

// Link returns the module that runs the files from [Gather]. It compiles the
// modules that the loop will import, and fails on a syntax error in the author's.
func Link(ctx context.Context, files map[string][]byte, caches Caches) ([]byte, error) {
	var plan manifest
	if err := json.Unmarshal(files[manifestFile], &plan); err != nil {
		return nil, err
	}
	engine, err := unpackEngine()
	if err != nil {
		return nil, err
	}
	files = maps.Clone(files)
	var stale []string
	for _, name := range plan.Compile {
		if bytecode, ok := loadBytecode(caches.Bytecode, name, files[name]); ok {
			files[bytecodeName(name)] = bytecode
		} else {
			stale = append(stale, name)
		}
	}
	results, err := engine.compile(ctx, caches.MachineCode, files, stale)
	if err != nil {
		return nil, fmt.Errorf("compile its Python: %w", err)
	}
	for i, name := range stale {
		// A module that is not sure to be imported fails only if it is.
		if bytecode, err := pack.Bytecode(results[i]); err == nil {
			files[bytecodeName(name)] = bytecode
			storeBytecode(caches.Bytecode, name, files[name], bytecode)
		} else if slices.Contains(plan.Required, name) {
			return nil, errors.New("Python cannot compile it:\n" + strings.Replace(err.Error(), `File "/`+loopDir+"/", `File "`, 1))
		}
	}
	return engine.module(files), nil
}

func bytecodeName(source string) string {
	dir, file := path.Split(source)
	return dir + "__pycache__/" + strings.TrimSuffix(file, ".py") + ".cpython-313.pyc"
}

// compile has the engine compile the named files, which runs none of them.
func (e engine) compile(ctx context.Context, machineCode string, files map[string][]byte, names []string) (results [][]byte, err error) {
	if len(names) == 0 {
		return nil, nil
	}
	compiler, err := vm.NewEngine(machineCode)
	if err != nil {
		return nil, err
	}
	defer compiler.Close()
	module, err := compiler.Compile(ctx, e.wasm)
	if err != nil {
		return nil, err
	}
	task := pack.CompileTask(names)
	for _, name := range names {
		task[name] = files[name]
	}
	err = module.Run(ctx, vm.Guest{
		Script: e.input(task),
		Limits: vm.Limits{MaxMemory: 1 << 30, MaxTime: 5 * time.Minute, MaxRequest: vm.MaxModuleSize},
		Call: func(_ context.Context, result []byte) (vm.Reply, error) {
			results = append(results, slices.Clone(result))
			return vm.Reply{}, nil
		},
	})
	return results, err
}

// bytecodeFile is named by all that the bytecode depends on. It starts with a checksum of its name and the rest.
func bytecodeFile(dir, name string, source []byte) string {
	return filepath.Join(dir, fmt.Sprintf("%x", blake3.Sum256(fmt.Appendf(nil, "%s %q %s", interpreterDigest, name, source))))
}

func checksum(file string, bytecode []byte) []byte {
	sum := blake3.Sum256(append([]byte(filepath.Base(file)), bytecode...))
	return sum[:]
}

func loadBytecode(dir, name string, source []byte) ([]byte, bool) {
	const checksumSize = 32
	if dir == "" {
		return nil, false
	}
	file := bytecodeFile(dir, name, source)
	kept, _ := os.ReadFile(file) // what cannot be read is compiled again
	if len(kept) < checksumSize {
		return nil, false
	}
	return kept[checksumSize:], bytes.Equal(kept[:checksumSize], checksum(file, kept[checksumSize:]))
}

func storeBytecode(dir, name string, source, bytecode []byte) {
	if file := bytecodeFile(dir, name, source); dir != "" {
		_ = os.WriteFile(file, append(checksum(file, bytecode), bytecode...), 0o600) // a failure only costs the next build time
	}
}
