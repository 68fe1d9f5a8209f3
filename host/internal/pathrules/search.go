package pathrules

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/rssrun/rssrun/internal/realpath"
	"github.com/rssrun/rssrun/tool"
)

// A ruleSearch finds what one rule's path names, during a walk of the workspace that follows no link.
type ruleSearch struct {
	workspace string
	rule      tool.Rule
	forms     [][]string // the rule's path, split at its slashes; braces can give it several forms
	found     func(path, target string)

	followed map[searchPlace]bool
}

// A searchPlace is a real folder, and what is left to match in it.
type searchPlace struct{ folder, pattern string }

func newRuleSearch(workspace string, rule tool.Rule, found func(path, target string)) ruleSearch {
	s := ruleSearch{workspace: workspace, rule: rule, found: found, followed: map[searchPlace]bool{}}
	for _, form := range spellOut(filepath.ToSlash(rule.Path)) {
		s.forms = append(s.forms, strings.Split(strings.TrimSuffix(path.Clean(form), "/**"), "/"))
	}
	return s
}

// spellOut replaces each {a,b/c} that holds a slash with its alternatives.
func spellOut(pattern string) (forms []string) {
	var marks []int // of the outermost group's opening brace and commas
	for i, depth := 0, 0; i < len(pattern); i++ {
		switch c := pattern[i]; {
		case c == '\\':
			i++
		case c == '{' && depth == 0:
			marks, depth = []int{i}, 1
		case c == '{':
			depth++
		case c == ',' && depth == 1:
			marks = append(marks, i)
		case c == '}' && depth == 1 && strings.Contains(pattern[marks[0]:i], "/"):
			for n, end := range append(marks[1:], i) {
				forms = append(forms, spellOut(pattern[:marks[0]]+pattern[marks[n]+1:end]+pattern[i+1:])...)
			}
			return forms
		case c == '}' && depth > 0:
			depth--
		}
	}
	return []string{pattern}
}

// lookOutside takes an absolute path at its word, except one such as /*.pem, which starts at the workspace.
// If within is not nil, a path that takes a walk is looked for only if it may lie in one of those.
func (s *ruleSearch) lookOutside(within []string) {
	pattern := s.rule.Path
	if base, _ := doublestar.SplitPattern(filepath.ToSlash(pattern)); !filepath.IsAbs(pattern) || base == "/" && strings.Contains(pattern, "*") {
		return
	}
	pattern = strings.TrimSuffix(strings.TrimSuffix(pattern, "/"), "/**")
	if within != nil && strings.Contains(pattern, "**") {
		base, _ := doublestar.SplitPattern(filepath.ToSlash(pattern))
		base = realpath.Of(base)
		if !slices.ContainsFunc(within, func(dir string) bool { return realpath.Within(dir, base) || realpath.Within(base, dir) }) {
			return
		}
	}
	matches, _ := doublestar.FilepathGlob(pattern, doublestar.WithNoFollow())
	for _, match := range matches {
		s.found(match, realpath.Of(match))
	}
}

// visitLink follows a link of the walk, if the rule names it or something through it.
func (s *ruleSearch) visitLink(link string) {
	switch {
	case coversPath(s.rule, s.workspace, filepath.Dir(link)):
		s.takeLinkedFile(link)
	case coversPath(s.rule, s.workspace, link):
		s.found(link, realpath.Of(link))
	default:
		s.enter(link)
	}
}

// takeLinkedFile passes over a link to a folder, such as those from node_modules to a project's own packages.
func (s *ruleSearch) takeLinkedFile(link string) {
	if info, err := os.Stat(link); err != nil || !info.Mode().IsRegular() {
		return
	}
	if target := realpath.Of(link); !coversPath(s.rule, s.workspace, target) {
		s.found(link, target)
	}
}

// enter goes on where the walk does not, from each step of the rule's path that can end there.
func (s *ruleSearch) enter(place string) {
	for _, rest := range s.entrances(place) {
		s.follow(place, place, rest)
	}
}

// entrances returns what is left of the rule's path, for each step that can end at place.
func (s *ruleSearch) entrances(place string) (rests [][]string) {
	resolved, _ := filepath.Rel(s.workspace, place)
	for _, steps := range s.forms {
		names := []string{filepath.ToSlash(resolved)}
		if steps[0] == "" || filepath.IsAbs(s.rule.Path) {
			names = []string{"/" + names[0], filepath.ToSlash(place)}
		}
		for cut := 1; cut < len(steps); cut++ {
			start, rest := strings.Join(steps[:cut], "/"), steps[cut:]
			if steps[cut-1] == "**" && strings.Trim(start, "/") != "**" { // what a leading ** matches, the walk finds by its real name
				rest = steps[cut-1:]
			}
			if slices.ContainsFunc(names, func(name string) bool { return doublestar.MatchUnvalidated(start, name) }) {
				rests = append(rests, rest)
			}
		}
	}
	return rests
}

// follow matches steps below an entry of a real folder, which the rule knows as named.
// It goes through any link, and looks at each place once, however many links lead there.
func (s *ruleSearch) follow(named, entry string, steps []string) {
	target := realpath.Of(entry)
	covered := coversPath(s.rule, s.workspace, target)
	if len(steps) == 0 {
		if !covered || target != entry {
			s.found(named, target)
		}
		return
	}
	place := searchPlace{target, strings.Join(steps, "/")}
	if covered || s.followed[place] {
		return
	}
	s.followed[place] = true
	descend := func(name string, steps []string) {
		s.follow(filepath.Join(named, name), filepath.Join(target, name), steps)
	}
	if steps[0] != "**" {
		matches, _ := doublestar.Glob(os.DirFS(target), steps[0], doublestar.WithNoFollow())
		for _, match := range matches {
			descend(match, steps[1:])
		}
		return
	}
	s.follow(named, target, steps[1:])
	children, _ := os.ReadDir(target)
	for _, child := range children {
		if !child.Type().IsRegular() {
			descend(child.Name(), steps)
		}
	}
}

// mayBeLink takes in Windows' junctions too.
func mayBeLink(entry fs.DirEntry) bool { return !entry.IsDir() && !entry.Type().IsRegular() }

// coversPath reports whether a rule takes in a real path of the workspace by that name.
func coversPath(rule tool.Rule, workspace, path string) bool {
	resolved, err := filepath.Rel(workspace, path)
	return err == nil && filepath.IsLocal(resolved) && rule.Covers(workspace, filepath.ToSlash(resolved))
}
