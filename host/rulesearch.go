package host

import (
	"io/fs"
	"os"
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
	steps     []string // the rule's path, split at its slashes
	found     func(path, target string)

	folder   string // the last one that the rule took in
	followed map[searchPlace]bool
}

// A searchPlace is a real folder, and how many steps are left to match in it.
type searchPlace struct {
	folder string
	left   int
}

func newRuleSearch(workspace string, rule tool.Rule, found func(path, target string)) ruleSearch {
	steps := strings.Split(strings.TrimSuffix(filepath.ToSlash(filepath.Clean(rule.Path)), "/**"), "/")
	return ruleSearch{workspace: workspace, rule: rule, steps: steps, found: found, followed: map[searchPlace]bool{}}
}

// lookOutside takes an absolute path at its word, except one such as /*.pem, which starts at the workspace.
func (s *ruleSearch) lookOutside() {
	pattern := strings.Join(s.steps, "/")
	if base, _ := doublestar.SplitPattern(pattern); !filepath.IsAbs(pattern) || base == "/" && strings.Contains(pattern, "*") {
		return
	}
	matches, _ := doublestar.FilepathGlob(pattern, doublestar.WithNoFollow())
	for _, match := range matches {
		s.found(match, realpath.Of(match))
	}
}

// visit reports whether the rule covers an entry of the walk.
func (s *ruleSearch) visit(path string, entry fs.DirEntry) bool {
	if s.folder != "" && realpath.Within(path, s.folder) {
		return true
	}
	covered := coversPath(s.rule, s.workspace, path)
	switch {
	case covered && entry.IsDir():
		s.folder = path
		s.found(path, path)
	case covered && mayBeLink(entry):
		s.found(path, realpath.Of(path))
	case covered:
		s.found(path, path)
	case mayBeLink(entry):
		s.enter(path)
	}
	return covered
}

// enter goes on behind a link, from each step of the rule's path that can end at it.
func (s *ruleSearch) enter(link string) {
	resolved, _ := filepath.Rel(s.workspace, link)
	names := []string{filepath.ToSlash(resolved)}
	if s.steps[0] == "" || filepath.IsAbs(s.rule.Path) {
		names = []string{"/" + names[0], filepath.ToSlash(link)}
	}
	for cut := 1; cut < len(s.steps); cut++ {
		start, rest := strings.Join(s.steps[:cut], "/"), s.steps[cut:]
		if s.steps[cut-1] == "**" && strings.Trim(start, "/") != "**" { // what a leading ** matches, the walk finds by its real name
			rest = s.steps[cut-1:]
		}
		if slices.ContainsFunc(names, func(name string) bool { return doublestar.MatchUnvalidated(start, name) }) {
			s.follow(link, rest)
		}
	}
}

// follow matches steps below path, through any link. It looks at each place once, however many links lead there.
func (s *ruleSearch) follow(path string, steps []string) {
	target := realpath.Of(path)
	place := searchPlace{target, len(steps)}
	if s.followed[place] || coversPath(s.rule, s.workspace, target) {
		return
	}
	s.followed[place] = true
	switch {
	case len(steps) == 0:
		s.found(path, target)
	case steps[0] == "**":
		s.follow(path, steps[1:])
		entries, _ := os.ReadDir(target)
		for _, entry := range entries {
			if !entry.Type().IsRegular() {
				s.follow(filepath.Join(path, entry.Name()), steps)
			}
		}
	default:
		matches, _ := doublestar.Glob(os.DirFS(target), steps[0], doublestar.WithNoFollow())
		for _, match := range matches {
			s.follow(filepath.Join(path, match), steps[1:])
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
