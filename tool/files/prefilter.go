package files

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"slices"
	"strings"
)

// commonBytes are the bytes most met in code and prose, the commonest first.
const commonBytes = " e\tt0r,anisoclx)(du.pfmg/\"1_h=:bv2yAS"

// maxNeedleBytes is the length past which a needle filters no better.
const maxNeedleBytes = 32

// A needle is a string to look for before trying a regular expression.
type needle struct {
	text   []byte
	folded bool // to be looked for in lower-cased text
	pivot  int  // where its rarest byte is, which the search leads with
	rarity int
}

func newNeedle(text string, folded bool) needle {
	n, rarest := needle{text: []byte(text[:min(len(text), maxNeedleBytes)]), folded: folded}, -1
	for i, b := range n.text {
		rank := strings.IndexByte(commonBytes, b)
		if rank < 0 {
			rank = len(commonBytes)
		}
		if n.rarity += len(commonBytes) + rank; rank > rarest {
			n.pivot, rarest = i, rank
		}
	}
	return n
}

// index returns the needle's first place in text at or after from, or len(text).
func (n needle) index(text []byte, from int) int {
	for at := from + n.pivot; at < len(text); at++ {
		gap := bytes.Index(text[at:], n.text[n.pivot:])
		if gap < 0 {
			break
		}
		if at += gap; bytes.HasPrefix(text[at-n.pivot:], n.text[:n.pivot]) {
			return at - n.pivot
		}
	}
	return len(text)
}

// A prefilter finds the places in a chunk of text where a pattern might match. With
// no needles, that is everywhere.
type prefilter struct {
	needles      []needle
	chunk, lower []byte
	found        []int // each needle's next place, so that none is sought twice
}

func (s *prefilter) load(chunk []byte) {
	s.chunk, s.found = chunk, s.found[:0]
	for range s.needles {
		s.found = append(s.found, -1)
	}
	if slices.ContainsFunc(s.needles, func(n needle) bool { return n.folded }) {
		s.lower = lowerASCII(s.lower, chunk)
	}
}

// finds reports whether a text has any place where the pattern might match.
func (s *prefilter) finds(text io.Reader, buffer []byte) (bool, error) {
	for held := 0; ; held = copy(buffer, buffer[len(buffer)-maxNeedleBytes:]) {
		n, err := io.ReadFull(text, buffer[held:])
		s.load(buffer[:held+n])
		if s.next(0) >= 0 {
			return true, nil
		}
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return false, nil
		} else if err != nil {
			return false, err
		}
	}
}

// next returns the first such place at or after from, or -1.
func (s *prefilter) next(from int) int {
	if s.needles == nil {
		return from
	}
	for i, n := range s.needles {
		if s.found[i] >= from {
			continue
		}
		if n.folded {
			s.found[i] = n.index(s.lower, from)
		} else {
			s.found[i] = n.index(s.chunk, from)
		}
	}
	if first := slices.Min(s.found); first < len(s.chunk) {
		return first
	}
	return -1
}

// lowerASCII copies text over out in lower case, eight bytes at a time. Unlike
// bytes.ToLower, it moves no byte from its place.
func lowerASCII(out, text []byte) []byte {
	const each = 0x0101010101010101
	out = append(append(out[:0], text...), make([]byte, 7)...)
	for rest := out; len(rest) >= 8; rest = rest[8:] {
		word := binary.LittleEndian.Uint64(rest)
		low := word & (0x7f * each)
		// A byte's top bit is set by the first sum from 'A' on, and by the second after 'Z'.
		upper := (low + (0x80-'A')*each) &^ (low + (0x7f-'Z')*each) &^ word & (0x80 * each)
		binary.LittleEndian.PutUint64(rest, word|upper>>2)
	}
	return out[:len(text)]
}
