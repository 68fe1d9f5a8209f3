package files

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/rssrun/rssrun/internal/lazyregexp"
	"github.com/rssrun/rssrun/tool"
)

// A glob chooses files: by name if it has no slash, and otherwise by their path
// from the workspace or from the folder searched.
type glob struct {
	pattern         string
	byName, exclude bool
}

func parseGlobs(patterns []string, workspace string) ([]glob, error) {
	// Braces multiply the work of a match, so there cannot be very many.
	const maxBytes, maxBraces = 1024, 6
	var globs []glob
	for _, given := range slices.DeleteFunc(patterns, func(p string) bool { return p == "" }) {
		if len(given) > maxBytes || strings.Count(given, "{") > maxBraces || !doublestar.ValidatePattern(given) {
			return nil, tool.Errorf(tool.InvalidArguments, "%s is not a usable glob. Close each [ and {, use at most %d {, "+
				"and escape a literal one with a backslash; for example src/**/*.{js,ts}", printable(given), maxBraces)
		}
		pattern, exclude := strings.CutPrefix(given, "!")
		byName := !strings.Contains(pattern, "/")
		for _, prefix := range []string{filepath.ToSlash(workspace) + "/", "./", "/"} {
			pattern = strings.TrimPrefix(pattern, prefix)
		}
		if strings.HasSuffix(pattern, "/") {
			pattern += "**"
		}
		globs = append(globs, glob{allowLiteralBrackets(pattern), byName, exclude})
	}
	return globs, nil
}

const plainName = `[^\[\]{},/\\*?!^]+`

// bracketed finds escapes, which are stepped over, and then names such as [[...slug]], [slug] and {{name}}.
var bracketed = lazyregexp.New(`\\.|\[\[` + plainName + `\]\]|\[` + plainName + `\]|\{\{` + plainName + `\}\}`)

// allowLiteralBrackets lets a glob name the folders and files that web frameworks
// and templates put in brackets. What may as well be a class matches both ways.
func allowLiteralBrackets(pattern string) string {
	choices := 8 // each doubles the work of a match
	return bracketed().ReplaceAllStringFunc(pattern, func(found string) string {
		switch {
		case found[0] == '\\':
			return found
		case found[0] == found[1] || strings.HasPrefix(found, "[..."):
			return escapeGlob(found)
		case choices == 0:
			return found
		}
		choices--
		return "{" + escapeGlob(found) + "," + found + "}"
	})
}

var globSyntax = lazyregexp.New(`[\\*?[\]{}!]`)

func escapeGlob(name string) string { return globSyntax().ReplaceAllString(name, `\$0`) }

func (s *search) selects(file string) bool {
	for _, g := range s.globs {
		var matched bool
		if g.byName {
			matched = doublestar.MatchUnvalidated(g.pattern, path.Base(file))
		} else {
			matched = doublestar.MatchUnvalidated(g.pattern, strings.TrimPrefix(file, "/")) ||
				doublestar.MatchUnvalidated(g.pattern, strings.TrimPrefix(file, s.at.path+"/"))
		}
		if matched == g.exclude {
			return false
		}
	}
	return true
}
