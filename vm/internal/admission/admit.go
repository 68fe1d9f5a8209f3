// Package admission reads a module before wazero does. In one pass it refuses
// what is too large or unknown, and rewrites the rest so that it can be stopped.
//
// It leaves type checking to wazero, but checks every index into a space that
// it extends, so the guest's own code cannot name what was added.
package admission

import (
	"bytes"
	"strings"
)

// Version changes whenever Admit's output does, to retire compiled code.
const Version = "8"

// Imports gives the signature of a function that guests may import, in the
// form "(i32 i64) -> (i32)", or "" when there is no such function.
type Imports func(module, name string) (signature string)

// Module is an admitted module.
type Module struct {
	// Metered is the module to compile. It exports only memory and _start.
	Metered []byte
	// Outline is Metered with every function body left empty.
	Outline []byte
	// Image must be put in memory before either is instantiated.
	Image Image
}

const header = "\x00asm\x01\x00\x00\x00"

const (
	sectionCustom = iota
	sectionType
	sectionImport
	sectionFunction
	sectionTable
	sectionMemory
	sectionGlobal
	sectionExport
	sectionStart
	sectionElement
	sectionCode
	sectionData
	sectionDataCount
	sectionTag
)

// sectionOrder lists the sections as a module must.
const sectionOrder = "\x01\x02\x03\x04\x05\x06\x07\x08\x09\x0c\x0a\x0b"

// module is the state of the pass. Counts and indices are the guest's own.
type module struct {
	offered Imports

	types          []funcType
	functions      []funcType // imported ones first
	imported       int
	globals        int
	mutableGlobals int
	hasMemory      bool
	memorySize     int
	image          Image
	bodies         int
	locals         int
	work           int

	// The sections that metering adds to, and the others by id.
	typeSection, importSection, globalSection vector
	sections                                  [sectionTag][]byte

	resultTypes map[string]int // added block types, by their results
	references  map[int]int    // added globals, by the function they refer to
}

// Admit checks and meters a module. Its errors are clauses, such as "it has
// 9 memories, and the limit is 1".
func Admit(wasm []byte, offered Imports) (admitted Module, err error) {
	m := &module{offered: offered, resultTypes: map[string]int{}, references: map[int]int{}}
	err = attempt(func() {
		m.read(wasm)
		admitted.Metered, admitted.Image = m.encode(), m.image
		m.sections[sectionCode] = emptyBodies(m.bodies)
		admitted.Outline = m.encode()
	})
	return admitted, err
}

func (m *module) read(wasm []byte) {
	atMost(len(wasm), MaxSize, "bytes")
	checkHeader(wasm)
	var names *reader
	allowed := sectionOrder
	for r := (&reader{wasm, len(header)}); !r.done(); {
		id := r.byte()
		section := r.sized()
		switch at := strings.IndexByte(allowed, id); {
		case id == sectionCustom:
			if string(section.bytes(section.u32())) == "name" {
				names = section
			}
		case id == sectionTag:
			refuse("it uses exception handling, %s", beyondWasm2)
		case at < 0:
			section.malformed("unknown or misplaced section")
		default:
			allowed = allowed[at+1:]
			m.readSection(id, section)
		}
	}
	if m.sections[sectionExport] == nil {
		m.readExports(&reader{data: []byte{0}})
	}
	if m.bodies != len(m.functions)-m.imported {
		refuse("it is damaged: the code of its functions is missing")
	}
	if m.bodies == 0 {
		refuse("it has no code")
	}
	if names != nil {
		// Names only improve stack traces, and the format forbids refusing bad ones.
		_ = attempt(func() { m.readNames(names) })
	}
}

func checkHeader(wasm []byte) {
	switch {
	case len(wasm) == 0:
		refuse("it is empty")
	case !bytes.HasPrefix(wasm, []byte(header[:4])):
		refuse("it is not a WebAssembly module")
	case len(wasm) < len(header):
		refuse("it is damaged: unexpected end at byte %d", len(wasm))
	case wasm[6] == 1:
		refuse("it is a WebAssembly component; build a core module, for wasip1")
	case string(wasm[:len(header)]) != header:
		refuse("it is in an unknown version of the WebAssembly format")
	}
}

func (m *module) readSection(id byte, r *reader) {
	start := r.pos
	switch id {
	case sectionType:
		m.readTypes(r)
	case sectionImport:
		m.readImports(r)
	case sectionFunction:
		for range r.count(maxFunctions, "functions") {
			m.functions = append(m.functions, m.readType(r))
		}
		m.sections[id] = r.since(start)
	case sectionTable:
		m.readTables(r)
	case sectionMemory:
		for range r.count(1, "memories") {
			initial, _ := readLimits(r)
			atMost(initial, maxPages, "pages of memory")
			m.hasMemory, m.memorySize = true, initial*pageSize
		}
		m.sections[id] = r.since(start)
	case sectionGlobal:
		m.readGlobals(r)
	case sectionExport:
		m.readExports(r)
	case sectionStart:
		m.sections[id] = appendU32(nil, m.readFunction(r))
	case sectionElement:
		m.readElements(r)
	case sectionDataCount:
		r.count(maxSegments, "data segments")
		m.sections[id] = r.since(start)
	case sectionCode:
		m.readCode(r)
	case sectionData:
		m.readData(r)
	}
	if !r.done() {
		r.malformed("bytes left over in a section")
	}
}

func (m *module) encode() []byte {
	m.sections[sectionType] = m.typeSection.encode()
	m.sections[sectionImport] = m.importSection.encode()
	m.sections[sectionGlobal] = m.globalSection.encode()
	out := []byte(header)
	for _, id := range append([]byte(sectionOrder), sectionCustom) {
		if m.sections[id] != nil {
			out = appendSized(append(out, id), m.sections[id])
		}
	}
	return out
}

func emptyBodies(n int) []byte {
	return append(appendU32(nil, n), bytes.Repeat([]byte{3, 0, opUnreachable, opEnd}, n)...)
}
