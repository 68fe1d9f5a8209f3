package vm

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime/debug"
	"strings"
	"time"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"
)

// run is the state of one guest. Only the goroutine of Run touches it.
type run struct {
	ctx    context.Context
	guest  Guest
	limits Limits

	memory   api.Memory
	pages    *linearMemory // behind memory
	random   *rand.ChaCha8
	clock    clock
	log      guestLog
	streams  *streams      // nil when requests come through the imports
	script   *bytes.Buffer // what is left of Guest.Script
	reply    Reply
	replyLen int

	computed  time.Duration // since the last reply
	lastCheck time.Time

	growRefused bool // since the last reply
	stopped     error
}

type runKey struct{}

// errExited unwinds a guest that exits with status 0.
var errExited = errors.New("the guest exited")

// Run runs a fresh instance of the module to its end. It returns nil if the
// guest returns or exits with status 0, and otherwise the error from g.Call,
// the cause of ctx's end, or a *Fault.
func (m *Module) Run(ctx context.Context, g Guest) error {
	if err := m.acquire(); err != nil {
		return err
	}
	defer m.release()
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}

	r := &run{
		ctx:    ctx,
		guest:  g,
		limits: g.Limits.withDefaults(),
		script: bytes.NewBuffer(g.Script),
		random: rand.NewChaCha8(g.Seed),
		clock:  newClock(g.Start),
		log:    guestLog{to: g.Log},
	}
	if m.streams {
		r.streams = &streams{}
	}
	return r.execute(m)
}

func (r *run) execute(m *Module) error {
	initial := int64(m.compiled.ExportedMemories()["memory"].Min()) * pageSize
	if initial > min(r.limits.MaxMemory, maxAddressable) {
		return r.fault(FaultMemory, "the guest needs %s of memory to start, and the limit is %s", size(initial), size(r.limits.MaxMemory))
	}
	memory, err := newLinearMemory(initial, r.limits.MaxMemory, m.image)
	if err != nil {
		return fmt.Errorf("reserve %s of memory for the guest: %w", size(r.limits.MaxMemory), err)
	}
	defer memory.release()
	r.pages = memory

	// The run's own context stays out of wazero, so that Call never sees these values.
	ctx := experimental.WithMemoryAllocator(context.WithValue(context.Background(), runKey{}, r), memory)
	r.lastCheck = time.Now()
	instance, err := m.runtime.InstantiateModule(ctx, m.compiled, wazero.NewModuleConfig().WithName("").WithStartFunctions())
	if err == nil {
		defer func() { _ = instance.Close(ctx) }() // it holds nothing that can fail to close
		_, err = instance.ExportedFunction("_start").Call(ctx)
	}
	return r.outcome(err)
}

// outcome turns wazero's account of how the guest ended into Run's.
func (r *run) outcome(err error) error {
	switch {
	case err == nil, r.stopped == errExited: //nolint:errorlint // identity is meant
		if r.streams != nil {
			return r.endLine()
		}
		return nil
	case r.stopped != nil:
		return r.stopped
	default:
		return r.died("trapped: " + strings.TrimPrefix(err.Error(), "wasm error: "))
	}
}

// died describes an abnormal end. Languages abort when memory cannot grow, each in its own way.
func (r *run) died(how string) *Fault {
	if !r.growRefused {
		return r.fault(FaultTrap, "the guest %s", how)
	}
	if pages, declared := r.memory.Definition().Max(); declared && int64(pages)*pageSize < r.limits.MaxMemory {
		return r.fault(FaultMemory, "the guest ran out of memory: it was built with a maximum of %s", size(int64(pages)*pageSize))
	}
	return r.fault(FaultMemory, "the guest ran out of memory: the limit is %s", size(r.limits.MaxMemory))
}

// stopIf unwinds the guest if err is not nil. wazero recovers the panic.
func (r *run) stopIf(err error) {
	if err != nil {
		r.stopped = err
		panic(err)
	}
}

// longestStep caps the time charged between two checks. A guest never gets near
// it, so a longer gap means that the process was suspended, as by Ctrl-Z.
const longestStep = 500 * time.Millisecond

// check stops a guest that was cancelled or has computed for too long.
func (r *run) check() {
	if r.ctx.Err() != nil {
		r.stopIf(context.Cause(r.ctx))
	}
	step := time.Since(r.lastCheck)
	r.lastCheck = r.lastCheck.Add(step)
	r.computed += min(step, longestStep)
	if r.computed > r.limits.MaxTime {
		r.stopIf(r.fault(FaultTime, "the guest computed for more than %v without making a request", r.limits.MaxTime))
	}
}

// request passes one request to the host, whether it came through an import or a stream.
func (r *run) request(request []byte) (Reply, error) {
	if err := r.checkRequestSize(len(request)); err != nil {
		return Reply{}, err
	}
	reply, err := r.call(request)
	if err != nil {
		return Reply{}, err
	}
	r.clock.replied(reply.Time)
	r.computed, r.lastCheck, r.growRefused = 0, time.Now(), false
	return reply, nil
}

// call keeps a panic of the host's from wazero, which would report it as a trap.
func (r *run) call(request []byte) (_ Reply, err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("the host panicked while answering the guest: %v\n%s", p, debug.Stack())
		}
	}()
	r.measure()
	defer r.pages.trimIfIdle()()
	return r.guest.Call(r.ctx, request)
}

func (r *run) measure() {
	if r.guest.Measure != nil && r.memory != nil {
		r.guest.Measure(int64(r.memory.Size()))
	}
}

func (r *run) checkRequestSize(n int) error {
	if n > r.limits.MaxRequest {
		return r.fault(FaultBridge, "the guest sent a request larger than the limit of %s", size(int64(r.limits.MaxRequest)))
	}
	return nil
}

// bytes returns a view of the guest's memory, and stops a guest that points outside it.
func (r *run) bytes(pointer, length uint64) []byte {
	if end := uint64(r.memory.Size()); pointer+length > end {
		r.stopIf(r.died(fmt.Sprintf("passed a bad pointer: %d bytes at %#x, in a memory of %s", length, pointer, size(int64(end)))))
	}
	view, _ := r.memory.Read(uint32(pointer), uint32(length))
	return view
}

func size(n int64) string {
	switch {
	case n >= 1<<20:
		return fmt.Sprintf("%.5g MiB", float64(n)/(1<<20))
	case n >= 1<<10:
		return fmt.Sprintf("%.5g KiB", float64(n)/(1<<10))
	}
	return fmt.Sprintf("%d bytes", n)
}
