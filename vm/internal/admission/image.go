package admission

const pageSize = 64 << 10

// Image is what a module's active data segments put in its memory. It is whole
// pages, so that a host can map it.
type Image struct {
	Offset  int
	Content []byte
}

// imageOf lays out the active segments. It declines if one is out of bounds, which
// must trap, or if they lie so far apart that the image would be mostly gaps.
func imageOf(segments []segment, memorySize int) (_ Image, ok bool) {
	start, end, size := memorySize, 0, 0
	for _, s := range segments {
		switch {
		case s.passive:
		case s.end() > memorySize:
			return Image{}, false
		case len(s.content) > 0:
			start, end, size = min(start, s.offset), max(end, s.end()), size+len(s.content)
		}
	}
	if size == 0 {
		return Image{}, true
	}
	if end-start > 8*size+1<<20 {
		return Image{}, false
	}
	start, end = start/pageSize*pageSize, (end+pageSize-1)/pageSize*pageSize
	image := Image{start, make([]byte, end-start)}
	for _, s := range segments {
		if !s.passive && len(s.content) > 0 {
			copy(image.Content[s.offset-start:], s.content)
		}
	}
	return image, true
}

// dropActive leaves the segments as code finds them once memory is filled:
// an active one has been dropped, so it is empty.
func dropActive(segments []segment) {
	for i, s := range segments {
		if !s.passive {
			segments[i] = segment{passive: true}
		}
	}
}
