package admission

import (
	"bytes"
	"context"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/tetratelabs/wazero"

	w "github.com/rssrun/rssrun/vm/internal/wasmtest"
)

// outcome is all that a program did.
type outcome struct {
	notes   []uint32
	memory  []byte
	failure string
	refuels int
	stack   uint32 // as last seen by the host
}

// execute runs a module, metered or not, with no fuel to spare, so that every check calls the host.
func execute(t testing.TB, wasm []byte, image Image) (o outcome) {
	t.Helper()
	ctx := t.Context()
	runtime := wazero.NewRuntime(ctx)
	defer func() { _ = runtime.Close(ctx) }()
	provide := func(module string, functions map[string]any) {
		builder := runtime.NewHostModuleBuilder(module)
		for name, f := range functions {
			builder.NewFunctionBuilder().WithFunc(f).Export(name)
		}
		if _, err := builder.Instantiate(ctx); err != nil {
			t.Fatal(err)
		}
	}
	provide("test", map[string]any{"note": func(n uint32) { o.notes = append(o.notes, n) }})
	provide(HostModule, map[string]any{
		Refuel: func(stack uint32) uint32 { o.refuels, o.stack = o.refuels+1, stack; return 0 },
		Grown:  func(result uint32) uint32 { return result },
	})
	empty := code{typeI32, 1, opI32Const, 0x80, 0x80, 0x00, opEnd}
	wasm = bytes.Replace(wasm, code{typeI32, 1}.constant(Fuel).op(opEnd), empty, 1)

	instance, err := runtime.InstantiateWithConfig(ctx, wasm, wazero.NewModuleConfig().WithStartFunctions())
	if err != nil {
		return outcome{failure: "invalid"}
	}
	instance.Memory().Write(uint32(image.Offset), image.Content)
	if _, err := instance.ExportedFunction("_start").Call(ctx); err != nil {
		o.failure, _, _ = strings.Cut(err.Error(), "\n")
	}
	memory, _ := instance.Memory().Read(0, instance.Memory().Size())
	o.memory = bytes.Clone(memory)
	return o
}

// wantSame fails unless metering leaves the outcome as it was, and returns the metered one.
func wantSame(t *testing.T, name any, wasm []byte) outcome {
	t.Helper()
	admitted, err := Admit(wasm, offerNote)
	if err != nil {
		t.Fatalf("%x: %v", name, err)
	}
	want, got := execute(t, wasm, Image{}), execute(t, admitted.Metered, admitted.Image)
	want.refuels, want.stack = got.refuels, got.stack
	if !reflect.DeepEqual(got, want) || want.failure == "invalid" {
		t.Fatalf("%x: got %q after %d notes, want %q after %d", name, got.failure, len(got.notes), want.failure, len(want.notes))
	}
	return got
}

func TestMeteringNeverChangesAResult(t *testing.T) {
	const programs = 150
	var trapped, refuelled int
	for seed := range uint64(programs) {
		o := wantSame(t, seed, generate(seed))
		trapped += min(len(o.failure), 1)
		refuelled += min(o.refuels, 1)
	}
	if trapped == 0 || trapped > programs/2 || refuelled != programs {
		t.Errorf("a poor sample: %d trapped and %d refuelled", trapped, refuelled)
	}
}

func TestEveryWayOutReturnsItsStack(t *testing.T) {
	ways := []w.Bytes{"", "\x0f", "\x0c\x00", "\x02\x40\x03\x40\x0f\x0b\x0b", w.I32(1) + "\x0d\x00", "\x02\x40" + w.I32(1) + "\x0e\x01\x00\x01\x0b"}
	for _, way := range ways {
		stackAfter := func(calls int) uint32 {
			m := w.Module{Functions: []w.Function{{Code: strings.Repeat(w.Call(1), calls)}, {Code: w.Call(2) + way}, {}}}
			return wantSame(t, way, m.Encode()).stack
		}
		if once, twice := stackAfter(1), stackAfter(2); once-twice > 1 || once == 0 {
			t.Errorf("%x: %d bytes left in the first call, and %d in the second", way, once, twice)
		}
	}
}

// TestEveryInstructionIsReadAsWazeroReadsIt finds the immediates of each
// instruction by asking wazero, and checks that the loop after it gets metered.
func TestEveryInstructionIsReadAsWazeroReadsIt(t *testing.T) {
	var instructions []w.Bytes
	for op := opDrop; op <= opRefFunc; op++ {
		instructions = append(instructions, string([]byte{byte(op)}))
	}
	for op := range 256 {
		instructions = append(instructions, "\xfc"+w.U(op), "\xfd"+w.U(op))
	}
	validator := wazero.NewRuntimeWithConfig(t.Context(), wazero.NewRuntimeConfigInterpreter())
	defer func() { _ = validator.Close(context.Background()) }()

	known := 0
	for _, instruction := range instructions {
		// A byte too few swallows the start of the loop, which leaves the module invalid.
		for _, immediates := range []w.Bytes{"", "\x70", "\x00", "\x01\x7f", "\x00\x00", "\x00\x00\x00", strings.Repeat("\x00", 4), strings.Repeat("\x00", 8), strings.Repeat("\x00", 16)} {
			m := w.Main("\x02\x40\x0c\x00" + instruction + immediates + "\x03\x40" + strings.Repeat("\x01", 16) + "\x0b\x00\x0b")
			m.Functions[0].Locals = []w.Bytes{"\x01\x7f"}
			m.Globals = []w.Bytes{"\x7f\x01" + w.I32(0) + "\x0b"}
			m.Tables, m.Elements, m.Data = []w.Bytes{"\x70\x00\x01"}, []w.Bytes{"\x01\x00\x01\x00"}, []w.Bytes{"\x01\x00"}
			// The outer block makes the code unreachable, so any operand types will do.
			if _, err := validator.CompileModule(t.Context(), m.Encode()); err != nil {
				continue
			}
			admitted, err := Admit(m.Encode(), offerNote)
			if err != nil || !bytes.Contains(admitted.Metered, []byte{opLoop, typeEmpty, opGlobalGet, 1}) {
				t.Errorf("%x %x: the loop was not metered: %v", instruction, immediates, err)
			}
			known++
			break
		}
	}
	if known < 420 {
		t.Errorf("wazero accepted only %d instructions", known)
	}
}

func TestJoiningDataLeavesMemoryTheSame(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for seed := range 100 {
		m := w.Main("")
		offset := int32(500)
		for range 8 {
			offset += random.Int32N(200) - 50
			content := strings.Repeat(string(rune('a'+len(m.Data))), random.IntN(60))
			m.Data = append(m.Data, []w.Bytes{w.Data(offset, content), "\x01" + w.Sized(content)}[random.IntN(6)/5])
		}
		wasm := bytes.Replace(m.Encode(), []byte(w.Section(sectionDataCount, w.U(8))), nil, 1)
		want := wantSame(t, seed, wasm).memory
		admitted, _ := Admit(wasm, offerNote)
		got := execute(t, admitted.Outline, admitted.Image).memory
		if !bytes.Equal(got, want) {
			t.Fatalf("%d: the outline makes another memory", seed)
		}
	}
}
