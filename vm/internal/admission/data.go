package admission

// segment is a data segment. A passive one has no offset.
type segment struct {
	passive bool
	offset  int
	content []byte
}

func (s segment) end() int { return s.offset + len(s.content) }

// readData moves the active segments into the image.
func (m *module) readData(r *reader) {
	var segments []segment
	for range r.count(maxSegments, "data segments") {
		segments = append(segments, readSegment(r))
	}
	if image, ok := imageOf(segments, m.memorySize); ok {
		m.image = image
		if m.sections[sectionDataCount] == nil {
			return // code can name segments only in a module that declares their count
		}
		dropActive(segments)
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
