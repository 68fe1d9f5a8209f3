package admission

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"strings"
	"testing"

	"github.com/tetratelabs/wazero"

	w "github.com/rssrun/rssrun/vm/internal/wasmtest"
)

// offerNote offers the one function test.note.
func offerNote(module, name string) string {
	if module == "test" && name == "note" {
		return "(i32) -> ()"
	}
	return ""
}

func TestRefusalsNameTheCause(t *testing.T) {
	const huge = 1<<32 - 1
	section := func(id byte, content w.Bytes) []byte { return []byte(w.Header + w.Section(id, content)) }
	code := func(code w.Bytes) []byte { return w.Main(code).Encode() }
	with := func(change func(*w.Module)) []byte { m := w.Main(""); change(&m); return m.Encode() }
	element := func(items w.Bytes) []byte {
		return with(func(m *w.Module) { m.Elements = []w.Bytes{"\x01\x00" + items} })
	}
	for i, c := range []struct {
		want string
		wasm []byte
	}{
		{"empty", nil},
		{"not a WebAssembly module", []byte("hello")},
		{"component", []byte("\x00asm\x0d\x00\x01\x00")},
		{"unexpected end", []byte(w.Header + "\x01\xff")},
		{"no function _start", []byte(w.Header)},
		{"no memory", bytes.Replace(code(""), []byte("memory"), []byte("mammal"), 1)},
		{"misplaced section", append(code(""), w.Section(1, "\x00")...)},

		{"types, and the limit", section(sectionType, w.U(huge))},
		{"parameters in one type", section(sectionType, "\x01\x60"+w.U(huge))},
		{"imports, and the limit", section(sectionImport, w.U(huge))},
		{"functions, and the limit", section(sectionFunction, w.U(huge))},
		{"tables, and the limit", section(sectionTable, w.U(huge))},
		{"table entries", section(sectionTable, "\x01\x70\x00"+w.U(1<<27))},
		{"2 memories", section(sectionMemory, "\x02")},
		{"globals, and the limit", section(sectionGlobal, w.U(huge))},
		{"exports, and the limit", section(sectionExport, w.U(huge))},
		{"table elements", element(w.U(huge))},
		{"data segments", section(sectionData, w.U(huge))},
		{"unexpected end", section(sectionData, "\x01\x01"+w.U(huge))},
		{"locals in one function", with(func(m *w.Module) { m.Functions[0].Locals = []w.Bytes{w.U(huge) + "\x7f"} })},
		{"nested blocks", code(strings.Repeat("\x02\x40", maxNesting+1))},
		{"branches", code("\x0e" + w.U(huge))},
		{"too complex", with(func(m *w.Module) {
			m.Functions[0] = w.Function{Locals: []w.Bytes{w.U(maxLocals) + "\x7f"}, Code: strings.Repeat("\x02\x40\x0b", 10_000)}
		})},

		{`"abort" from "env"`, with(func(m *w.Module) { m.Imports = []w.Bytes{w.Import("env", "abort", 0)} })},
		{"that function is (i32) -> ()", with(func(m *w.Module) { m.Imports = []w.Bytes{w.Import("test", "note", 0)} })},
		{"shared memory", with(func(m *w.Module) { m.Memory = "\x03\x01\x01" })},
		{"64-bit", with(func(m *w.Module) { m.Memory = "\x04\x01" })},
		{"tail calls", code("\x12\x00")},
		{"exception handling", code("\x06\x40\x0b")},
		{"atomics", code("\xfe\x03\x00")},
		{"relaxed SIMD", code("\xfd\x80\x02")},

		// The indices that metering is about to use.
		{"unknown global 0", code(w.I32(1) + "\x24\x00")},
		{"unknown local 0", code("\x20\x00\x1a")},
		{"unknown function 1", code(w.Call(1))},
		{"unknown function 1", code("\xd2\x01\x1a")},
		{"unknown function 1", element("\x01\x01")},
		{"unknown function 1", with(func(m *w.Module) { m.Start = "\x01" })},
		{"unknown type 1", code(w.I32(0) + "\x11\x01\x00")},
		{"unknown block type", code("\x02\x01\x0b")},
		{"unknown label 1", code("\x0c\x01")},
		{"not a constant", with(func(m *w.Module) { m.Globals = []w.Bytes{"\x7f\x00\x23\x01\x0b"} })},

		// wazero would run the constant's sixteen bytes as instructions.
		{"padded SIMD", code("\xfd\x8c\x00" + strings.Repeat("\x01", 16))},
	} {
		if _, err := Admit(c.wasm, offerNote); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("case %d: got %v, want %q", i, err, c.want)
		}
	}
}

func TestDamagedNamesAreIgnored(t *testing.T) {
	m := w.Main("")
	m.Custom = w.Sized("name") + "\x01" + w.Sized(w.U(1<<32-1))
	admitted, err := Admit(m.Encode(), offerNote)
	if err != nil || execute(t, admitted.Metered, admitted.Image).failure != "" {
		t.Fatalf("got %v", err)
	}
}

func TestVersionChangesWithTheOutput(t *testing.T) {
	withData := w.Main("")
	withData.Data = []w.Bytes{w.Data(9, "b"), w.Data(7, "a"), w.Data(999, "c")}
	modules := [][]byte{withData.Encode()}
	for seed := range uint64(20) {
		modules = append(modules, generate(seed))
	}
	sum := sha256.New()
	for _, wasm := range modules {
		admitted, err := Admit(wasm, offerNote)
		if err != nil {
			t.Fatal(err)
		}
		sum.Write(admitted.Metered)
		sum.Write(admitted.Outline)
		sum.Write(admitted.Image.Content)
	}
	if got := fmt.Sprintf("%s %.8x", Version, sum.Sum(nil)); got != "8 4ae864b9513a50d8" {
		t.Fatalf("got %q: if the output changed, raise Version, then update this test", got)
	}
}

// FuzzAdmit checks that admission never panics or writes to its input, that
// its output grows in proportion, and that a valid module stays valid.
func FuzzAdmit(f *testing.F) {
	f.Add(w.Main(w.Forever("")).Encode())
	for seed := range uint64(8) {
		f.Add(generate(seed))
	}
	f.Fuzz(func(t *testing.T, wasm []byte) {
		before := bytes.Clone(wasm)
		admitted, err := Admit(wasm, offerNote)
		if !bytes.Equal(wasm, before) {
			t.Fatal("the input changed")
		}
		if err != nil {
			return
		}
		if len(admitted.Metered) > 200+30*len(wasm) {
			t.Fatalf("%d bytes became %d", len(wasm), len(admitted.Metered))
		}
		runtime := wazero.NewRuntimeWithConfig(t.Context(), wazero.NewRuntimeConfigInterpreter())
		defer func() { _ = runtime.Close(t.Context()) }()
		if _, err := runtime.CompileModule(t.Context(), admitted.Metered); err == nil {
			return
		} else if _, originalErr := runtime.CompileModule(t.Context(), withoutCustomSections(wasm)); originalErr == nil {
			t.Fatalf("metering made the module invalid: %v", err)
		}
	})
}

// withoutCustomSections spares wazero the counts in a name section, which it trusts.
func withoutCustomSections(wasm []byte) []byte {
	out := []byte(header)
	for r := (&reader{wasm, len(header)}); !r.done(); {
		start, id := r.pos, r.byte()
		if r.sized(); id != sectionCustom {
			out = append(out, r.since(start)...)
		}
	}
	return out
}
