package checkpoint

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/rssrun/rssrun/internal/gitindex"
)

// splitGit finds the git folder that a path is, or lies in.
func splitGit(name string) (gitDir, inside string, ok bool) {
	at := strings.Index("/"+name+"/", "/.git/")
	if isOuter(name) { // a submodule's lies in another
		at = strings.LastIndex("/"+name+"/", "/.git/")
	}
	if at < 0 {
		return "", "", false
	}
	gitDir = name[:at+len(".git")]
	return gitDir, strings.TrimPrefix(name[len(gitDir):], "/"), true
}

// gitPart returns the part of git's state that a path belongs to, such as "refs" or "index", whether in
// the repository itself, a submodule or a linked worktree. It is "" for a path outside any git folder.
func gitPart(name string) string {
	_, inside, ok := splitGit(name)
	if !ok {
		return ""
	}
	steps := strings.Split(inside, "/")
	if steps[0] == "modules" || steps[0] == "worktrees" { // whose names may have slashes
		for _, step := range steps[1:] {
			if slices.Contains([]string{"refs", "logs", "objects", "hooks", "info"}, step) {
				return step
			}
		}
		return steps[len(steps)-1]
	}
	return cmp.Or(steps[0], ".git")
}

func isGitObject(name string) bool {
	return gitPart(name) == "objects" && !strings.Contains(name, "objects/info")
}

// isGitLock is true of a file that would stop git if it came back.
func isGitLock(name string) bool { return strings.HasSuffix(name, ".lock") && gitPart(name) != "" }

// matters is false for what git keeps for itself, whose change is not worth a word to the user.
func matters(name string) bool {
	switch gitPart(name) {
	case "", ".git", "refs", "packed-refs", "reftable", "HEAD", "index", "config", "hooks":
		return true
	}
	return strings.HasSuffix(name, "logs/refs/stash")
}

// mergeIndex merges by what is staged for each path, since git rewrites its index whenever it likes.
func mergeIndex(base, ours, theirs []byte) (merged []byte, clean bool) {
	from, fromErr := gitindex.Parse(base)
	to, toErr := gitindex.Parse(theirs)
	current, err := gitindex.Parse(ours)
	if errors.Join(fromErr, toErr, err) != nil {
		return nil, false
	}
	changed := false
	for _, names := range []map[string][]gitindex.Entry{from.Paths, to.Paths} {
		for name := range names {
			switch was, wanted, now := from.Paths[name], to.Paths[name], current.Paths[name]; {
			case gitindex.Same(was, wanted), gitindex.Same(now, wanted):
			case gitindex.Same(now, was):
				current.Paths[name], changed = wanted, true
			default:
				return nil, false
			}
		}
	}
	if !changed {
		return ours, true
	}
	return current.Encode(), true
}

// spareGit takes out of a plan what would break a repository. Objects are never deleted, since later
// commits may use them, nor is the branch that is checked out. A whole git folder goes only if all of it does.
func (p *plan) spareGit() {
	doomed := map[string]bool{}
	for name, c := range p.steps {
		if gitDir, inside, ok := splitGit(name); ok && inside == "" && c.Before.isDir() && !c.After.isDir() {
			doomed[gitDir] = p.empties(gitDir)
		}
	}
	for name, c := range p.steps {
		gitDir, inside, ok := splitGit(name)
		whole, isDoomed := doomed[gitDir]
		switch {
		case !ok || whole:
		case isDoomed:
			delete(p.steps, name)
			p.conflicts[gitDir] = true
		case !c.After.exists && gitPart(name) == "objects":
			delete(p.steps, name)
		case !c.After.exists && strings.HasPrefix(inside, "refs/heads/") && p.checksOut(gitDir, inside):
			delete(p.steps, name)
			p.conflicts[name] = true
		}
	}
}

// empties reports whether the plan deletes all that is in a git folder.
func (p *plan) empties(gitDir string) bool {
	for name, info := range walk(p.root, gitDir) {
		if c, planned := p.steps[name]; !info.IsDir() && (!planned || c.After.exists) {
			return false
		}
	}
	return true
}

// checksOut reports whether a branch is checked out once the plan is done, and was not before the
// changes that it takes back. Otherwise the branch was unborn then, or is in packed-refs.
func (p *plan) checksOut(gitDir, branch string) bool {
	head := gitDir + "/HEAD"
	if isOuter(gitDir) {
		head = p.outer.head()
	}
	if _, planned := p.steps[head]; planned {
		return false
	}
	info, err := p.lstat(head)
	if err != nil || readText(p.at(head)) != "ref: "+branch+"\n" {
		return false
	}
	return info.ModTime().After(p.since)
}
