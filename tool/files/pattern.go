package files

import (
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/rssrun/rssrun/tool"
)

// A pattern is a regular expression for one line, in a form for each stage of a search.
type pattern struct {
	regexp  *regexp.Regexp
	prefix  []byte   // every match starts with this
	needles []needle // every match holds one of these; nil if nothing is known
	shape   *shape
}

func compilePattern(source string) (*pattern, error) {
	const maxBytes = 4 << 10
	if len(source) > maxBytes {
		return nil, tool.Errorf(tool.InvalidArguments, "the pattern is longer than %d KiB. Search for a part of it", maxBytes>>10)
	}
	tree, err := syntax.Parse(source, syntax.Perl)
	if err != nil {
		return nil, badPattern(source, err)
	}
	if needsNewline(tree) {
		return nil, tool.Errorf(tool.InvalidArguments, "the pattern has a line break, but lines are matched one at a time. "+
			"Search for one line, and use $ for its end")
	}
	program, err := syntax.Compile(tree.Simplify())
	if err != nil {
		return nil, badPattern(source, err)
	}
	if len(program.Inst) > 2*maxBytes {
		return nil, tool.Errorf(tool.InvalidArguments, "the pattern's counted repeats make it too large. Use * or + in their place")
	}
	// Repeats match as little as they can, so that a match ends near what was sought.
	compiled, err := regexp.Compile("(?U)" + source)
	if err != nil {
		return nil, badPattern(source, err)
	}
	prefix, _ := program.Prefix()
	return &pattern{regexp: compiled, prefix: []byte(prefix), needles: needlesOf(tree), shape: shapeOf(tree)}, nil
}

// find returns where the first match in a line starts and ends, or nil.
func (p *pattern) find(line []byte) []int {
	if !p.shape.mayBeIn(line) {
		return nil
	}
	return p.regexp.FindIndex(line)
}

func badPattern(source string, err error) error {
	advice := "To find this text as it stands, use " + printable(regexp.QuoteMeta(source))
	if strings.HasPrefix(source, "*") {
		advice = "To find files by glob, set target=files"
	}
	return tool.Errorf(tool.InvalidArguments, "%v. The pattern is RE2, which has no look-around or back-references. %s", err, advice)
}

func needsNewline(re *syntax.Regexp) bool {
	switch re.Op {
	case syntax.OpLiteral:
		return slices.Contains(re.Rune, '\n')
	case syntax.OpConcat, syntax.OpCapture, syntax.OpPlus:
		return slices.ContainsFunc(re.Sub, needsNewline)
	}
	return false
}

// needlesOf returns the most telling set of strings of which every match of re holds one.
func needlesOf(re *syntax.Regexp) []needle {
	const maxNeedles = 32
	var needles []needle
	switch re.Op {
	case syntax.OpLiteral:
		return literalNeedles(string(re.Rune), re.Flags&syntax.FoldCase != 0)
	case syntax.OpCapture, syntax.OpPlus:
		return needlesOf(re.Sub[0])
	case syntax.OpRepeat:
		if re.Min > 0 {
			return needlesOf(re.Sub[0])
		}
	case syntax.OpConcat:
		for _, sub := range re.Sub {
			if other := needlesOf(sub); worth(other) > worth(needles) {
				needles = other
			}
		}
	case syntax.OpAlternate:
		for _, sub := range re.Sub {
			other := needlesOf(sub)
			if needles = append(needles, other...); other == nil || len(needles) > maxNeedles {
				return nil
			}
		}
	}
	return needles
}

func literalNeedles(text string, fold bool) []needle {
	// The prefilter folds only ASCII, and the sign for an unreadable byte is not that byte.
	runs := strings.FieldsFunc(text, func(r rune) bool { return r == utf8.RuneError || fold && r >= utf8.RuneSelf })
	if len(runs) == 0 {
		return nil
	}
	text = slices.MaxFunc(runs, func(a, b string) int { return len(a) - len(b) })
	if !fold {
		return []needle{newNeedle(text, false)}
	}
	text = strings.ToLower(text)
	needles := []needle{newNeedle(text, true)}
	// Two letters have a third case, outside ASCII: the Kelvin sign and the long s.
	if strings.Contains(text, "k") {
		needles = append(needles, newNeedle("\u212a", false))
	}
	if strings.Contains(text, "s") {
		needles = append(needles, newNeedle("\u017f", false))
	}
	return needles
}

// worth ranks a set of needles by its commonest member.
func worth(needles []needle) int {
	if needles == nil {
		return 0
	}
	return slices.MinFunc(needles, func(a, b needle) int { return a.rarity - b.rarity }).rarity
}
