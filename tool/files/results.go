package files

import "slices"

// A resultPage gathers one page of a search. Only results count towards its
// offset and limit, and each comes with all of its context if any page could hold that.
type resultPage struct {
	offset, limit, context, room int

	out           []byte
	passed, shown int
	more          bool // there are results after those shown
	contextCut    bool // the only result lacks some of its context

	last    hit   // the last line in out
	result  hit   // the last result in out
	mark    int   // the length of out before that result and the lines that lead to it
	waiting []hit // context for a result that may come next
}

// add takes the next line of the search, and reports whether to go on.
func (p *resultPage) add(h hit) bool {
	switch {
	case h.context && p.shown > 0 && h.path == p.result.path && h.line <= p.result.line+p.context:
		return p.addFollowing(h)
	case h.context:
		p.waiting = append(p.waiting[max(len(p.waiting)+1-p.context, 0):], h)
		return true
	case p.passed < p.offset:
		p.passed++
		p.waiting = p.waiting[:0]
		return true
	}
	if p.more = p.shown == p.limit || p.contextCut; p.more {
		return false
	}
	lines := append(slices.DeleteFunc(p.waiting, func(near hit) bool { return near.path != h.path || near.line < h.line-p.context }), h)
	out := p.with(lines...)
	for ; len(out) > p.room && p.shown == 0 && len(lines) > 1; out = p.with(lines...) {
		lines, p.contextCut = lines[1:], true
	}
	if p.more = len(out) > p.room && p.shown > 0; p.more {
		return false
	}
	p.mark, p.out, p.last, p.result, p.waiting = len(p.out), out, h, h, p.waiting[:0]
	p.shown++
	return true
}

func (p *resultPage) addFollowing(h hit) bool {
	switch out := p.with(h); {
	case len(out) <= p.room && h.line == p.last.line+1:
		p.out, p.last = out, h
	case p.shown == 1:
		p.contextCut = true
	default: // the result moves to the next page, with its context
		p.out, p.more = p.out[:p.mark], true
		p.shown--
	}
	return !p.more
}

// with returns the page with some consecutive lines added.
func (p *resultPage) with(lines ...hit) []byte {
	out := p.out
	if p.context > 0 && len(out) > 0 && (lines[0].path != p.last.path || lines[0].line != p.last.line+1) {
		out = append(out, "--\n"...)
	}
	for _, line := range lines {
		out = append(append(out, cut(line.text, p.room)...), '\n')
	}
	return out
}
