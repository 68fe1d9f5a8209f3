package files

import (
	"context"
	"io/fs"
	"iter"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/rssrun/rssrun/fsconfine"
	"github.com/rssrun/rssrun/tool"
)

// walk yields, in order, the names of the files to search, a few from one folder
// at a time. The folder is open until the next step. Symlinks are listed as
// files but never followed.
func (s *search) walk(ctx context.Context, start *fsconfine.Folder) iter.Seq2[*fsconfine.Folder, []string] {
	return func(yield func(*fsconfine.Folder, []string) bool) {
		s.descend(ctx, start, s.startingRules(), yield)
	}
}

func (s *search) descend(ctx context.Context, folder *fsconfine.Folder, rules ignoreRules, yield func(*fsconfine.Folder, []string) bool) bool {
	const batchSize = 32
	entries, err := folder.Entries()
	if err != nil {
		s.skipped.Add(1)
	}
	if dir := folder.Path("."); dir != s.at.path {
		rules = rules.within(s.Root, dir, entries)
	}
	var names []string
	flush := func() bool {
		batch := names
		names = nil
		return ctx.Err() == nil && (len(batch) == 0 || yield(folder, batch))
	}
	for _, entry := range entries {
		name, kind := entry.Name(), entry.Type()
		switch path := folder.Path(name); {
		case name == ".git" || rules.ignore(path, kind.IsDir()):
		case !s.approved && s.asks(location{path: path}):
			if kind.IsDir() || s.selects(path) {
				s.withheld = append(s.withheld, printable(path))
			}
		case kind.IsDir():
			if !flush() {
				return false
			}
			child, err := folder.OpenFolder(name)
			if err != nil {
				s.skipped.Add(1)
				continue
			}
			goOn := s.descend(ctx, child, rules, yield)
			child.Close()
			if !goOn {
				return false
			}
		case (kind.IsRegular() || kind == fs.ModeSymlink && s.pattern == nil) && s.selects(path):
			if names = append(names, name); len(names) == batchSize && !flush() {
				return false
			}
		}
	}
	return flush()
}

// startingRules returns the ignore rules in force in the folder searched. There
// are none if they would hide that folder or all that is in it: it was named.
func (s *search) startingRules() ignoreRules {
	const anyName = "\x00"
	rules := outerRules(s.Root.Dir())
	if rules.ignore(anyName, true) {
		rules = nil
	}
	rules = rules.within(s.Root, ".", s.entries("."))
	if s.at.path == "." {
		return rules
	}
	dir := "."
	for name := range strings.SplitSeq(s.at.path, "/") {
		if dir = path.Join(dir, name); rules.ignore(dir, true) {
			rules = nil
		}
		rules = rules.within(s.Root, dir, s.entries(dir))
	}
	if rules.ignore(path.Join(dir, anyName), true) {
		return nil
	}
	return rules
}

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
		globs = append(globs, glob{pattern, byName, exclude})
	}
	return globs, nil
}

func (s *search) selects(file string) bool {
	for _, g := range s.globs {
		var matched bool
		if g.byName {
			matched = doublestar.MatchUnvalidated(g.pattern, path.Base(file))
		} else {
			matched = doublestar.MatchUnvalidated(g.pattern, file) ||
				doublestar.MatchUnvalidated(g.pattern, strings.TrimPrefix(file, s.at.path+"/"))
		}
		if matched == g.exclude {
			return false
		}
	}
	return true
}
