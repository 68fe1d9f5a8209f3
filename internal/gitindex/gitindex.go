// Package gitindex reads and writes git's index, as far as comparing and merging what is staged needs.
package gitindex

import (
	"bytes"
	"cmp"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

const (
	statBytes    = 40 // times, device, inode, mode, owner and size
	extendedFlag = 0x4000
	nameMask     = 0x0fff
	maxNameBytes = 256 << 20 // version 4 can repeat a long name at no cost
)

// ErrUnsupported is for an index that is damaged, or that is split or sparse.
var ErrUnsupported = errors.New("the index cannot be read by itself")

// An Index is what is staged, by path.
type Index struct {
	// Paths have several entries during a conflict, in the order of their stages.
	Paths    map[string][]Entry
	hashSize int
}

// An Entry is one staged version of a path.
type Entry struct {
	stat            string
	object          string
	flags, extended uint16
}

// String says what the entry stages, without what git has cached of its file.
func (e Entry) String() string {
	return fmt.Sprintf("%x %x %x %x", e.mode(), e.object, e.flags, e.extended)
}

func (e Entry) mode() string { return e.stat[24:28] }

// Same reports whether two paths' entries stage the same thing, whatever git has cached of their files.
func Same(a, b []Entry) bool {
	return slices.EqualFunc(a, b, func(a, b Entry) bool {
		return a.object == b.object && a.flags == b.flags && a.extended == b.extended && a.mode() == b.mode()
	})
}

// Parse reads an index of version 2, 3 or 4. It drops the extensions, which git rebuilds.
func Parse(data []byte) (*Index, error) {
	if index, whole := read(data); whole {
		return index, nil
	}
	return nil, ErrUnsupported
}

// Names lists the paths that one index file holds, in no order, even if it is split or sparse.
func Names(data []byte) []string {
	if index, _ := read(data); index != nil {
		return slices.Collect(maps.Keys(index.Paths))
	}
	return nil
}

// read returns nil for a damaged file, and reports whether its entries are all that is staged.
func read(data []byte) (found *Index, whole bool) {
	for _, hashSize := range []int{sha1.Size, sha256.Size} {
		end := len(data) - hashSize
		if end < 12 || string(data[:4]) != "DIRC" {
			break
		}
		// With index.skipHash, the checksum is zero.
		if sum := data[end:]; bytes.Equal(sum, checksum(data[:end], hashSize)) || len(bytes.Trim(sum, "\x00")) == 0 {
			index, whole := parse(string(data[:end]), hashSize)
			if whole {
				return index, true
			}
			found = cmp.Or(found, index)
		}
	}
	return found, false
}

func parse(data string, hashSize int) (_ *Index, whole bool) {
	number := func(text string) int { return int(binary.BigEndian.Uint32([]byte(text[:4]))) }
	version, count, rest := number(data[4:]), number(data[8:]), data[12:]
	index, name := &Index{Paths: map[string][]Entry{}, hashSize: hashSize}, ""
	for room := maxNameBytes; count > 0; count-- {
		at := statBytes + hashSize + 2
		if len(rest) < at+2 {
			return nil, false
		}
		entry := Entry{stat: rest[:statBytes], object: rest[statBytes : at-2], flags: binary.BigEndian.Uint16([]byte(rest[at-2:at])) &^ nameMask}
		if entry.flags&extendedFlag != 0 {
			entry.extended, at = binary.BigEndian.Uint16([]byte(rest[at:at+2])), at+2
		}
		kept := 0
		if version == 4 { // a name says how much of the one before to drop
			drop := -1
			for more := true; more; at++ {
				if at == len(rest) || drop > len(name) {
					return nil, false
				}
				drop, more = (drop+1)<<7|int(rest[at]&0x7f), rest[at]&0x80 != 0
			}
			kept = len(name) - drop
		}
		ending, _, found := strings.Cut(rest[at:], "\x00")
		if at += len(ending) + 1; version != 4 {
			at = (at + 7) &^ 7
		}
		if room -= kept; !found || kept < 0 || room < 0 || at > len(rest) {
			return nil, false
		}
		name, rest = name[:kept]+ending, rest[at:]
		index.Paths[name] = append(index.Paths[name], entry)
	}
	// An extension whose name starts with a capital is optional.
	for len(rest) >= 8 && 'A' <= rest[0] && rest[0] <= 'Z' && uint(number(rest[4:])) <= uint(len(rest)-8) {
		rest = rest[8+number(rest[4:]):]
	}
	return index, rest == "" && version >= 2 && version <= 4
}

// Encode writes the index as version 3.
func (x *Index) Encode() []byte {
	data, count := []byte("DIRC\x00\x00\x00\x03...."), uint32(0)
	for _, name := range slices.Sorted(maps.Keys(x.Paths)) {
		for _, entry := range x.Paths[name] {
			start := len(data)
			data = binary.BigEndian.AppendUint16(append(data, entry.stat+entry.object...), entry.flags|uint16(min(len(name), nameMask)))
			if entry.flags&extendedFlag != 0 {
				data = binary.BigEndian.AppendUint16(data, entry.extended)
			}
			data = append(data, name...)
			data, count = append(data, make([]byte, 8-(len(data)-start)%8)...), count+1
		}
	}
	binary.BigEndian.PutUint32(data[8:], count)
	return append(data, checksum(data, x.hashSize)...)
}

func checksum(data []byte, size int) []byte {
	if size == sha1.Size {
		return new(sha1.Sum(data))[:]
	}
	return new(sha256.Sum256(data))[:]
}
