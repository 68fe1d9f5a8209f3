package vm

import (
	"context"
	"math"
	"strings"
	"sync"

	"github.com/tetratelabs/wazero/api"

	"github.com/rssrun/rssrun/vm/internal/admission"
)

const (
	bridgeModule = "rssrun_v1"
	wasiModule   = "wasi_snapshot_preview1"
)

// hostFunction is a function that a guest can import.
type hostFunction struct {
	// A letter for each value: i for i32, I for i64.
	params, results string
	body            func(r *run, args []uint64) uint64
}

// hostFunctions returns all of them, by module and name.
var hostFunctions = sync.OnceValue(func() map[string]map[string]hostFunction {
	return map[string]map[string]hostFunction{
		bridgeModule: {
			"call":  {"ii", "i", (*run).bridgeCall},
			"reply": {"i", "", (*run).bridgeReply},
		},
		admission.HostModule: {
			admission.Refuel: {"i", "i", (*run).refuel},
			admission.Grown:  {"i", "i", (*run).grown},
		},
		wasiModule: wasiFunctions(),
	}
})

// signatureOf tells admission what a guest may import.
func signatureOf(module, name string) string {
	f, ok := hostFunctions()[module][name]
	if !ok || module == admission.HostModule {
		return ""
	}
	list := func(letters string) string {
		return "(" + strings.TrimSpace(strings.NewReplacer("i", "i32 ", "I", "i64 ").Replace(letters)) + ")"
	}
	return list(f.params) + " -> " + list(f.results)
}

// Call implements api.GoModuleFunction. Every call is a chance to stop the guest.
func (f hostFunction) Call(ctx context.Context, caller api.Module, stack []uint64) {
	r := ctx.Value(runKey{}).(*run)
	r.memory = caller.Memory()
	r.check()
	for i := range len(f.params) {
		if f.params[i] == 'i' {
			stack[i] &= math.MaxUint32 // wazero leaves the upper half undefined
		}
	}
	if result := f.body(r, stack); f.results != "" {
		stack[0] = result
	}
}

func (r *run) bridgeCall(args []uint64) uint64 {
	var err error
	r.reply, err = r.request(r.bytes(args[0], args[1]))
	r.stopIf(err)
	r.replyLen = r.reply.Len()
	return uint64(r.replyLen)
}

func (r *run) bridgeReply(args []uint64) uint64 {
	r.reply.appendTo(r.bytes(args[0], uint64(r.replyLen))[:0:r.replyLen])
	return 0
}

func (r *run) refuel(args []uint64) uint64 {
	if stackLeft := int32(args[0]); stackLeft < 0 {
		r.stopIf(r.fault(FaultTrap, "the guest trapped: stack overflow"))
	}
	return admission.Fuel
}

func (r *run) grown(args []uint64) uint64 {
	if int32(args[0]) == -1 {
		r.growRefused = true
	}
	return args[0]
}
