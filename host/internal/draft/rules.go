package draft

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/rssrun/rssrun/internal/realpath"
	"github.com/rssrun/rssrun/tool"
)

// Rules adds, for each rule with an absolute path, rules for the copies of what that matches.
func (d *Draft) Rules(rules []tool.Rule) []tool.Rule {
	all := slices.Clone(rules)
	for _, rule := range rules {
		if !filepath.IsAbs(rule.Path) {
			continue
		}
		for _, pattern := range expandBraces(filepath.ToSlash(rule.Path)) {
			for _, rest := range patternsBelow(steps(followLinks(pattern)), steps(filepath.ToSlash(d.Top))) {
				rule.Path = strings.TrimSuffix(realpath.Pattern(d.Root())+"/"+rest, "/")
				all = append(all, rule)
			}
		}
	}
	return all
}

func steps(path string) []string {
	return strings.FieldsFunc(path, func(c rune) bool { return c == '/' })
}

// followLinks resolves the part of a pattern that has no wildcard.
func followLinks(pattern string) string {
	base, rest := doublestar.SplitPattern(pattern + "/*")
	return realpath.Pattern(realpath.Of(base)) + "/" + strings.TrimSuffix(rest, "*")
}

// patternsBelow returns what is left of a pattern, in each way that its start can match a folder.
func patternsBelow(pattern, folder []string) []string {
	switch {
	case len(pattern) == 0 || len(folder) == 0:
		return []string{strings.Join(pattern, "/")}
	case pattern[0] == "**":
		return append(patternsBelow(pattern[1:], folder), patternsBelow(pattern, folder[1:])...)
	case doublestar.MatchUnvalidated(pattern[0], folder[0]):
		return patternsBelow(pattern[1:], folder[1:])
	}
	return nil
}

// expandBraces spells out alternatives, since one may hold a slash.
func expandBraces(pattern string) (patterns []string) {
	open, inClass := -1, false
	for i, c := range pattern {
		switch {
		case inClass || c == '[':
			inClass = c != ']'
		case c == '{':
			open = i
		case c == '}' && open >= 0:
			for choice := range strings.SplitSeq(pattern[open+1:i], ",") {
				patterns = append(patterns, expandBraces(pattern[:open]+choice+pattern[i+1:])...)
			}
			return patterns
		}
	}
	return []string{pattern}
}
