package admission

import (
	"cmp"
	"slices"
)

// maxGap is the longest run of zeros that is worth copying to save a segment.
const maxGap = 128

// segment is a data segment. A passive one has no offset.
type segment struct {
	passive bool
	offset  int
	content []byte
}

func (s segment) end() int { return s.offset + len(s.content) }

// readData joins neighbouring segments. Go's linker splits its data into tens of
// thousands, and each would be decoded at every run.
func (m *module) readData(r *reader) {
	var segments []segment
	for range r.count(maxSegments, "data segments") {
		segments = append(segments, readSegment(r))
	}
	// Code can name segments only in a module that declares their count.
	if m.sections[sectionDataCount] == nil {
		segments = join(segments)
	}

	section := appendU32(nil, len(segments))
	for _, s := range segments {
		if s.passive {
			section = append(section, dataPassive)
		} else {
			section = code(section).op(dataActive).constant(int(int32(s.offset))).op(opEnd)
		}
		section = appendSized(section, s.content)
	}
	m.sections[sectionData] = section
}

// join fills the same memory with fewer segments. Where any overlap, their
// order matters, and they are left as they are.
func join(segments []segment) (joined []segment) {
	byOffset := func(a, b segment) int { return cmp.Compare(a.offset, b.offset) }
	for _, next := range slices.SortedStableFunc(slices.Values(segments), byOffset) {
		last := len(joined) - 1
		switch {
		case next.passive, last >= 0 && next.offset < joined[last].end():
			return segments
		case last >= 0 && next.offset-joined[last].end() <= maxGap:
			gap := make([]byte, next.offset-joined[last].end())
			joined[last].content = append(append(joined[last].content, gap...), next.content...)
		default:
			next.content = slices.Clip(next.content)
			joined = append(joined, next)
		}
	}
	return joined
}

const (
	dataActive = iota
	dataPassive
	dataActiveWithMemory
)

func readSegment(r *reader) (s segment) {
	kind := r.index(dataActiveWithMemory+1, "kind of data segment")
	if kind == dataActiveWithMemory {
		r.index(1, "memory")
	}
	if s.passive = kind == dataPassive; !s.passive {
		if r.byte() != opI32Const {
			r.malformed("not a constant offset")
		}
		s.offset = int(uint32(r.signed(32)))
		r.endConstant()
	}
	s.content = r.bytes(r.u32())
	return s
}
