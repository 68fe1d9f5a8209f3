package pack

import (
	"bytes"
	"crypto/subtle"
	"encoding/binary"
	"iter"
	"slices"
)

// PageSize is the size of a page of Wasm's memory.
const PageSize = 64 << 10

const (
	headerSize = 8

	sectionCustom    = 0
	sectionMemory    = 5
	sectionData      = 11
	sectionDataCount = 12

	opI32Const = 0x41
	opEnd      = 0x0b
)

// sections yields the id and content of each section of a well-formed module.
func sections(wasm []byte) iter.Seq2[byte, []byte] {
	return func(yield func(byte, []byte) bool) {
		for rest := wasm[headerSize:]; len(rest) > 0; {
			size, n := binary.Uvarint(rest[1:])
			if !yield(rest[0], rest[1+n:][:size]) {
				return
			}
			rest = rest[1+n:][size:]
		}
	}
}

func appendSection(wasm []byte, id byte, content []byte) []byte {
	return append(binary.AppendUvarint(append(wasm, id), uint64(len(content))), content...)
}

// Code returns a module without its data, so that its memory starts as zeros.
func Code(wasm []byte) []byte {
	code := slices.Clone(wasm[:headerSize])
	for id, content := range sections(wasm) {
		if id != sectionData && id != sectionDataCount && id != sectionCustom {
			code = appendSection(code, id, content)
		}
	}
	return code
}

// Module returns the module that runs code, from [Code], with the given memory, which is whole pages.
func Module(code, memory []byte) []byte {
	wasm := slices.Clone(code[:headerSize])
	for id, content := range sections(code) {
		if id == sectionMemory {
			content = binary.AppendUvarint([]byte{1, 0}, uint64(len(memory)/PageSize)) // one memory, with no maximum
		}
		wasm = appendSection(wasm, id, content)
	}
	return appendSection(wasm, sectionData, segments(memory))
}

// segments encodes a data section that leaves out the blocks of zeros.
func segments(memory []byte) []byte {
	var zeros [256]byte
	isZero := func(at int) bool { return bytes.Equal(memory[at:at+len(zeros)], zeros[:]) }
	var encoded []byte
	var count uint64
	for start := 0; start < len(memory); start += len(zeros) {
		end := start
		for end < len(memory) && !isZero(end) {
			end += len(zeros)
		}
		if end > start {
			// The offset is a signed LEB128, which may be padded to five bytes.
			encoded = append(encoded, 0, opI32Const, byte(start)|0x80, byte(start>>7)|0x80, byte(start>>14)|0x80, byte(start>>21)|0x80, byte(start>>28), opEnd)
			encoded = append(binary.AppendUvarint(encoded, uint64(end-start)), memory[start:end]...)
			count++
		}
		start = end
	}
	return append(binary.AppendUvarint(nil, count), encoded...)
}

// XOR overwrites later with its difference from an earlier memory, which is no
// longer, and returns it. Applied to the difference, it gives the later memory back.
func XOR(later, earlier []byte) []byte {
	subtle.XORBytes(later, later, earlier)
	return later
}
