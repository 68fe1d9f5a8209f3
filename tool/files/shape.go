package files

import (
	"math/bits"
	"regexp/syntax"
	"slices"
	"unicode/utf8"
)

// maxShapeBytes is the number of bits in a shape's state.
const maxShapeBytes = 64

// A shape is a row of ASCII classes that every match holds, such as twelve digits. Looking for it with
// the shift-and method takes one step a byte, and spares most lines the regular expression.
type shape struct {
	places [256]uint64 // for each byte, a bit for each place in the row where it fits
	last   uint64      // the bit of the last place, or 0 if nothing is known
}

// A class lists the first and last character of each of its ranges.
type class []rune

// shapeOf takes the most telling row in re.
func shapeOf(re *syntax.Regexp) *shape {
	row := slices.MaxFunc(appendRows([][]class{nil}, re), func(a, b []class) int { return rarityOf(a) - rarityOf(b) })
	s := &shape{}
	for place, c := range row[:min(len(row), maxShapeBytes)] {
		s.last = 1 << place
		for bounds := range slices.Chunk(c, 2) {
			for b := bounds[0]; b <= bounds[1]; b++ {
				s.places[b] |= s.last
			}
		}
	}
	return s
}

// mayBeIn reports false only for a line that cannot match.
func (s *shape) mayBeIn(line []byte) bool {
	if s.last == 0 {
		return true
	}
	var state uint64
	for _, b := range line {
		if state = (state<<1 | 1) & s.places[b]; state&s.last != 0 {
			return true
		}
	}
	return false
}

// appendRows continues the last of the rows with re, and starts another wherever a match may have something else.
func appendRows(rows [][]class, re *syntax.Regexp) [][]class {
	last := len(rows) - 1
	if row := rowOf(re); row != nil {
		rows[last] = append(rows[last], row...)
		return rows
	}
	switch re.Op {
	case syntax.OpConcat, syntax.OpCapture:
		for _, sub := range re.Sub {
			rows = appendRows(rows, sub)
		}
		return rows
	case syntax.OpPlus, syntax.OpRepeat:
		times := re.Min
		if re.Op == syntax.OpPlus {
			times = 1
		}
		row := slices.Repeat(rowOf(re.Sub[0]), times)
		if rows[last] = append(rows[last], row...); len(row) > 0 && re.Op == syntax.OpRepeat && re.Max == times {
			return rows
		}
		return append(rows, row) // the fewest repeats are both how it starts and how it ends
	}
	return append(rows, nil)
}

// rowOf returns nil unless re is a class or an exact literal, and all ASCII.
func rowOf(re *syntax.Regexp) (row []class) {
	switch {
	case len(re.Rune) == 0 || slices.Max(re.Rune) >= utf8.RuneSelf:
	case re.Op == syntax.OpCharClass:
		row = []class{re.Rune}
	case re.Op == syntax.OpLiteral && re.Flags&syntax.FoldCase == 0:
		for _, r := range re.Rune {
			row = append(row, class{r, r})
		}
	}
	return row
}

// rarityOf is about the number of bits that it takes to fit a row by chance.
func rarityOf(row []class) (rarity int) {
	for _, c := range row {
		size := 0
		for bounds := range slices.Chunk(c, 2) {
			size += int(bounds[1]-bounds[0]) + 1
		}
		rarity += bits.Len(uint(utf8.RuneSelf / size))
	}
	return rarity
}
