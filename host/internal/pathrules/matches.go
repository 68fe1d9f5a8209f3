// Package pathrules finds what a policy's path rules name on disk, through links too.
package pathrules

import (
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/rssrun/rssrun/internal/realpath"
	"github.com/rssrun/rssrun/tool"
)

// Denied paths are real, but for Links: the matches as named, where they lead through a symlink.
type Denied struct{ Hidden, ReadOnly, Links []string }

// FindDenied returns what rules that deny a path match on disk.
func FindDenied(workspace string, rules []tool.Rule) (denied Denied) {
	// A folder that cannot be listed here may still be entered by name, so it is hidden whole.
	unlisted := findMatches(workspace, rules, func(rule tool.Rule, path, target string) {
		if rule.BindsReads() {
			denied.Hidden = append(denied.Hidden, target)
		} else {
			denied.ReadOnly = append(denied.ReadOnly, target)
		}
		if target != path {
			denied.Links = append(denied.Links, path)
		}
	})
	denied.Hidden = append(denied.Hidden, unlisted...)
	return denied
}

// AskAboutTargets extends each rule that asks about a path to where its symlinks lead.
func AskAboutTargets(workspace string, policy tool.Policy) tool.Policy {
	asking := slices.DeleteFunc(slices.Clone(policy.Rules), func(rule tool.Rule) bool { return rule.Verdict != tool.Ask || rule.Path == "" })
	policy.Rules = slices.Clip(policy.Rules)
	added := map[string]bool{}
	findMatches(workspace, asking, func(rule tool.Rule, path, target string) {
		if target == path || coversPath(rule, workspace, target) {
			return
		}
		if rule.Path = realpath.Pattern(target); !added[rule.String()] {
			added[rule.String()], policy.Rules = true, append(policy.Rules, rule)
		}
	})
	return policy
}

// findMatches reports what the rules' paths name on disk and where that leads, and returns the folders
// that it could not list. A folder stands for all that is in it.
func findMatches(workspace string, rules []tool.Rule, found func(rule tool.Rule, path, target string)) (unlisted []string) {
	if len(rules) == 0 {
		return nil
	}
	searches := make([]ruleSearch, len(rules))
	for i, rule := range rules {
		searches[i] = newRuleSearch(workspace, rule, func(path, target string) { found(rule, path, target) })
		searches[i].lookOutside()
	}
	skip := func(folder string) error {
		for i := range searches { // a rule may name a link in it
			searches[i].enter(folder)
		}
		return fs.SkipDir
	}
	_ = filepath.WalkDir(workspace, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			unlisted = append(unlisted, path)
			return skip(path)
		}
		hidden := false
		for i, rule := range rules {
			if searches[i].visit(path, entry) && rule.BindsReads() && rule.Verdict == tool.Deny {
				hidden = true
			}
		}
		if hidden && entry.IsDir() {
			return skip(path)
		}
		return nil
	})
	return unlisted
}
