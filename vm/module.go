package vm

import (
	"context"
	"errors"
	"sync"

	"github.com/tetratelabs/wazero"
)

// Module is a compiled guest. Any number of runs may use it at once.
type Module struct {
	engine *Engine
	// Each module has a runtime of its own, which keeps all that it ever compiled.
	runtime  wazero.Runtime
	compiled wazero.CompiledModule
	image    image
	streams  bool // requests come on standard output

	mu      sync.Mutex
	running int
	closed  bool
}

func newModule(ctx context.Context, config wazero.RuntimeConfig, wasm []byte) (*Module, error) {
	m := &Module{runtime: wazero.NewRuntimeWithConfig(ctx, config)}
	var err error
	if m.compiled, err = m.runtime.CompileModule(ctx, wasm); err == nil {
		err = m.link(context.WithoutCancel(ctx))
	}
	if err != nil {
		return nil, errors.Join(err, m.runtime.Close(ctx))
	}
	return m, nil
}

// link provides the functions that the module imports.
func (m *Module) link(ctx context.Context) error {
	builders := map[string]wazero.HostModuleBuilder{}
	for _, imported := range m.compiled.ImportedFunctions() {
		from, name, _ := imported.Import()
		if builders[from] == nil {
			builders[from] = m.runtime.NewHostModuleBuilder(from)
		}
		builders[from].NewFunctionBuilder().
			WithGoModuleFunction(hostFunctions()[from][name], imported.ParamTypes(), imported.ResultTypes()).
			Export(name)
	}
	m.streams = builders[bridgeModule] == nil
	for _, builder := range builders {
		if _, err := builder.Instantiate(ctx); err != nil {
			return err
		}
	}
	return nil
}

// Close frees the module once the runs in progress have ended, without waiting for them.
func (m *Module) Close() error {
	m.engine.forget(m)
	return m.close()
}

func (m *Module) close() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.closed = true
	return m.freeIfUnused()
}

func (m *Module) acquire() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.closed {
		return ErrClosed
	}
	m.running++
	return nil
}

func (m *Module) release() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.running--
	_ = m.freeIfUnused() // the run's own outcome matters more
}

func (m *Module) freeIfUnused() error {
	if !m.closed || m.running > 0 || m.compiled == nil {
		return nil
	}
	ctx := context.Background()
	err := errors.Join(m.compiled.Close(ctx), m.runtime.Close(ctx))
	m.image.close()
	m.compiled, m.runtime, m.image = nil, nil, image{} // wazero unmaps the code when it is collected
	return err
}
