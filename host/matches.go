package host

import (
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/rssrun/rssrun/internal/realpath"
	"github.com/rssrun/rssrun/tool"
)

// deniedPaths are real, but for links: the matches as named, where they lead through a symlink.
type deniedPaths struct{ hidden, readOnly, links []string }

func findDenied(workspace string, rules []tool.Rule) (denied deniedPaths) {
	// A folder that cannot be listed here may still be entered by name, so it is hidden whole.
	unlisted := findMatches(workspace, rules, func(rule tool.Rule, path, target string) {
		switch {
		case rule.BindsReads():
			denied.hidden = append(denied.hidden, target)
		case !insideLast(denied.readOnly, target):
			denied.readOnly = append(denied.readOnly, target)
		}
		if target != path {
			denied.links = append(denied.links, path)
		}
	})
	denied.hidden = append(denied.hidden, unlisted...)
	return denied
}

// insideLast spares listing what is below a folder that has just been listed.
func insideLast(paths []string, path string) bool {
	return len(paths) > 0 && mayLieIn(path, paths[len(paths)-1])
}

// askAboutTargets extends each rule that asks about a path to where its symlinks lead.
func askAboutTargets(workspace string, policy tool.Policy) tool.Policy {
	asking := slices.DeleteFunc(slices.Clone(policy.Rules), func(rule tool.Rule) bool { return rule.Verdict != tool.Ask || rule.Path == "" })
	policy.Rules = slices.Clip(policy.Rules)
	findMatches(workspace, asking, func(rule tool.Rule, path, target string) {
		if target != path {
			rule.Path = realpath.Pattern(target)
			policy.Rules = append(policy.Rules, rule)
		}
	})
	return policy
}

// findMatches reports what the rules' paths name on disk and where that leads, and returns the folders that it could not list.
func findMatches(workspace string, rules []tool.Rule, found func(rule tool.Rule, path, target string)) (unlisted []string) {
	if len(rules) == 0 {
		return nil
	}
	glob := func(rule tool.Rule, patterns ...string) {
		for _, pattern := range patterns {
			matches, _ := doublestar.FilepathGlob(strings.TrimSuffix(strings.TrimSuffix(pattern, "/"), "/**"), doublestar.WithNoFollow())
			for _, match := range matches {
				found(rule, match, realpath.Of(match))
			}
		}
	}
	for _, rule := range rules {
		if mayLieOutside(rule.Path) {
			glob(rule, rule.Path)
		}
	}
	_ = filepath.WalkDir(workspace, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			unlisted = append(unlisted, path)
			return fs.SkipDir
		}
		resolved, _ := filepath.Rel(workspace, path)
		resolved = filepath.ToSlash(resolved)
		mayBeLink := !entry.IsDir() && !entry.Type().IsRegular() // the walk follows none
		for _, rule := range rules {
			switch covered := rule.Covers(workspace, resolved); {
			case covered && mayBeLink:
				found(rule, path, realpath.Of(path))
			case covered:
				if found(rule, path, path); entry.IsDir() && rule.BindsReads() && rule.Verdict == tool.Deny {
					return fs.SkipDir
				}
			case mayBeLink:
				glob(rule, behindLink(rule.Path, path, resolved)...)
			}
		}
		return nil
	})
	return unlisted
}

// mayLieOutside passes over a path such as /*.pem, which starts at the workspace.
func mayLieOutside(pattern string) bool {
	base, _ := doublestar.SplitPattern(filepath.ToSlash(pattern))
	return filepath.IsAbs(pattern) && (base != "/" || !strings.Contains(pattern, "*"))
}

// behindLink returns globs for what a rule's pattern names by way of a link,
// which is given by its absolute path and by its path in the workspace.
func behindLink(pattern, link, resolved string) (globs []string) {
	names, steps := []string{resolved}, strings.Split(filepath.ToSlash(filepath.Clean(pattern)), "/")
	if steps[0] == "" || filepath.IsAbs(pattern) {
		names = []string{"/" + resolved, filepath.ToSlash(link)}
	}
	for cut := 1; cut < len(steps); cut++ {
		start, rest := strings.Join(steps[:cut], "/"), steps[cut:]
		if steps[cut-1] == "**" && strings.Trim(start, "/") != "**" { // what a leading ** matches, the walk finds by its real name
			rest = steps[cut-1:]
		}
		if slices.ContainsFunc(names, func(name string) bool { return doublestar.MatchUnvalidated(start, name) }) {
			globs = append(globs, realpath.Pattern(link)+"/"+strings.Join(rest, "/"))
		}
	}
	return globs
}
