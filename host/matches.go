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
	for _, rule := range rules {
		for _, pattern := range beyondTheWalk(workspace, rule.Path) {
			matches, _ := doublestar.FilepathGlob(strings.TrimSuffix(strings.TrimSuffix(pattern, "/"), "/**"), doublestar.WithNoFollow())
			for _, match := range matches {
				found(rule, match, realpath.Of(match))
			}
		}
	}
	_ = filepath.WalkDir(workspace, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			unlisted = append(unlisted, path)
			return fs.SkipDir
		}
		resolved, _ := filepath.Rel(workspace, path)
		for _, rule := range rules {
			if !rule.Covers(workspace, filepath.ToSlash(resolved)) {
				continue
			}
			target := path // the walk follows no link, so only a link leads elsewhere
			if !entry.IsDir() && !entry.Type().IsRegular() {
				target = realpath.Of(path)
			}
			if found(rule, path, target); entry.IsDir() && rule.BindsReads() && rule.Verdict == tool.Deny {
				return fs.SkipDir
			}
		}
		return nil
	})
	return unlisted
}

// beyondTheWalk returns globs for what a rule's path names outside the workspace, or behind a symlink in it.
func beyondTheWalk(workspace, path string) (patterns []string) {
	base, _ := doublestar.SplitPattern(filepath.ToSlash(path))
	if filepath.IsAbs(path) && (base != "/" || !strings.Contains(path, "*")) {
		patterns = append(patterns, path)
	}
	if folder := filepath.Join(workspace, base); realpath.Of(folder) != folder {
		patterns = append(patterns, realpath.Pattern(workspace)+"/"+strings.TrimPrefix(filepath.ToSlash(path), "/"))
	}
	return patterns
}
