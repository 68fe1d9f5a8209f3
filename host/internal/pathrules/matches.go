// Package pathrules finds what a policy's path rules name on disk, through links too.
package pathrules

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/rssrun/rssrun/internal/dirwatch"
	"github.com/rssrun/rssrun/internal/realpath"
	"github.com/rssrun/rssrun/tool"
)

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

// findMatches reports what the rules' paths name on disk and where that leads. A folder stands for all that is in it.
func findMatches(workspace string, rules []tool.Rule, found func(rule tool.Rule, path, target string)) {
	if len(rules) > 0 {
		x := newIndex(workspace, rules, nil)
		x.lookOutside(nil, found)
		x.report(found)
	}
}

// An index knows, for each folder of a workspace, what rules name in it.
type index struct {
	workspace string
	rules     []tool.Rule
	tree      *dirwatch.Tree
	folders   map[string]listing // only those with anything in theirs
}

type listing struct {
	matches  []match
	links    []match  // whose targets may change while the folder does not
	skipped  []string // the folders that the walk does not go into, though a rule may name a link in one
	unlisted bool
}

type match struct {
	rule int
	path string
}

func newIndex(workspace string, rules []tool.Rule, watcher *dirwatch.Watcher) *index {
	x := &index{workspace: workspace, rules: rules, folders: map[string]listing{}}
	searches := x.searches(nil)
	read := func(dir string) []string { return x.read(dir, searches) }
	x.tree = dirwatch.NewTree(watcher, []string{workspace}, read, func(dir string) { delete(x.folders, dir) })
	return x
}

func (x *index) searches(found func(rule tool.Rule, path, target string)) []ruleSearch {
	searches := make([]ruleSearch, len(x.rules))
	for i, rule := range x.rules {
		searches[i] = newRuleSearch(x.workspace, rule, func(path, target string) { found(rule, path, target) })
	}
	return searches
}

func (x *index) read(dir string, searches []ruleSearch) (subfolders []string) {
	var l listing
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) {
		l.unlisted, l.skipped = true, []string{dir}
	}
	inside := make([]bool, len(x.rules))
	for i, rule := range x.rules {
		if inside[i] = coversPath(rule, x.workspace, dir); inside[i] && dir == x.workspace {
			l.matches = append(l.matches, match{i, dir})
		}
	}
	for _, entry := range entries {
		path, hidden := filepath.Join(dir, entry.Name()), false
		for i, rule := range x.rules {
			covered := inside[i] || coversPath(rule, x.workspace, path)
			hidden = hidden || covered && rule.BindsReads() && rule.Verdict == tool.Deny
			switch {
			case mayBeLink(entry) && (covered || len(searches[i].entrances(path)) > 0):
				l.links = append(l.links, match{i, path})
			case covered && !inside[i]:
				l.matches = append(l.matches, match{i, path})
			}
		}
		if entry.IsDir() && hidden {
			l.skipped = append(l.skipped, path)
		} else if entry.IsDir() {
			subfolders = append(subfolders, entry.Name())
		}
	}
	if x.folders[dir] = l; len(l.matches)+len(l.links)+len(l.skipped) == 0 {
		delete(x.folders, dir)
	}
	return subfolders
}

func (x *index) lookOutside(within []string, found func(rule tool.Rule, path, target string)) {
	for _, search := range x.searches(found) {
		search.lookOutside(within)
	}
}

// report follows the links afresh, and returns the folders that could not be listed.
func (x *index) report(found func(rule tool.Rule, path, target string)) (unlisted []string) {
	searches := x.searches(found)
	for _, dir := range slices.Sorted(maps.Keys(x.folders)) {
		l := x.folders[dir]
		for _, m := range l.matches {
			found(x.rules[m.rule], m.path, m.path)
		}
		for _, m := range l.links {
			searches[m.rule].visitLink(m.path)
		}
		for _, folder := range l.skipped {
			for i := range searches {
				searches[i].enter(folder)
			}
		}
		if l.unlisted {
			unlisted = append(unlisted, dir)
		}
	}
	return unlisted
}
