// Package wasmtest makes modules for tests, by hand or with the Go compiler.
package wasmtest

import (
	"encoding/binary"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// Bytes is a piece of a module.
type Bytes = string

// Function is a function with one of the module's Types.
type Function struct {
	Type   int
	Locals []Bytes // each a count and a value type
	Code   Bytes   // without the final end
}

// Module is a guest. Type 0 is () -> (), and Types are numbered from 1.
// The first of Functions is exported as _start.
type Module struct {
	Types     []Bytes
	Imports   []Bytes // of functions
	Functions []Function
	Tables    []Bytes
	Memory    Bytes // its limits; one page by default
	Globals   []Bytes
	Start     Bytes
	Elements  []Bytes
	Data      []Bytes
	Custom    Bytes
}

// Header starts every module.
const Header = "\x00asm\x01\x00\x00\x00"

// Encode returns the module's binary form.
func (m Module) Encode() []byte {
	var types, bodies []Bytes
	for _, f := range m.Functions {
		types = append(types, U(f.Type))
		bodies = append(bodies, Sized(Vector(f.Locals...)+f.Code+"\x0b"))
	}
	if m.Memory == "" {
		m.Memory = "\x00\x01"
	}
	var dataCount Bytes // as linkers do, it is declared only for passive segments
	if slices.ContainsFunc(m.Data, func(segment Bytes) bool { return segment[0] == 1 }) {
		dataCount = U(len(m.Data))
	}
	return []byte(Header +
		Section(1, Vector(append([]Bytes{Type("", "")}, m.Types...)...)) +
		Section(2, Vector(m.Imports...)) +
		Section(3, Vector(types...)) +
		Section(4, Vector(m.Tables...)) +
		Section(5, Vector(m.Memory)) +
		Section(6, Vector(m.Globals...)) +
		Section(7, Vector(Sized("memory")+"\x02\x00", Sized("_start")+"\x00"+U(len(m.Imports)))) +
		Section(8, m.Start) +
		Section(9, Vector(m.Elements...)) +
		Section(12, dataCount) +
		Section(10, Vector(bodies...)) +
		Section(11, Vector(m.Data...)) +
		Section(0, m.Custom))
}

// Main returns a module that only runs code.
func Main(code Bytes) Module { return Module{Functions: []Function{{Code: code}}} }

// Section encodes a section, unless it is empty.
func Section(id byte, content Bytes) Bytes {
	if content == "" {
		return ""
	}
	return string([]byte{id}) + Sized(content)
}

// U encodes an unsigned integer.
func U(n int) Bytes { return string(binary.AppendUvarint(nil, uint64(n))) }

// Sized prefixes content with its length.
func Sized(content Bytes) Bytes { return U(len(content)) + content }

// Vector encodes a list.
func Vector(items ...Bytes) Bytes { return U(len(items)) + strings.Join(items, "") }

// Type encodes a function type.
func Type(params, results Bytes) Bytes { return "\x60" + Sized(params) + Sized(results) }

// Import encodes the import of a function.
func Import(module, name string, typeIndex int) Bytes {
	return Sized(module) + Sized(name) + "\x00" + U(typeIndex)
}

// Data encodes an active data segment.
func Data(offset int32, content Bytes) Bytes { return "\x00" + I32(offset) + "\x0b" + Sized(content) }

// I32 encodes i32.const.
func I32(n int32) Bytes {
	out := []byte{0x41}
	for ; n < -64 || n > 63; n >>= 7 {
		out = append(out, byte(n)|0x80)
	}
	return string(append(out, byte(n)&0x7f))
}

// Call encodes a call.
func Call(function int) Bytes { return "\x10" + U(function) }

// Forever encodes an endless loop.
func Forever(code Bytes) Bytes { return "\x03\x40" + code + "\x0c\x00\x0b" }

// Build compiles the Go package in dir for wasip1.
func Build(dir string) ([]byte, error) {
	scratch, err := os.MkdirTemp("", "wasmtest-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	path := filepath.Join(scratch, "guest.wasm")
	cmd := exec.Command("go", "build", "-buildvcs=false", "-o", path, ".")
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), "GOOS=wasip1", "GOARCH=wasm")
	if output, err := cmd.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("build %s: %w\n%s", dir, err, output)
	}
	return os.ReadFile(path)
}
