package checkpoint

import (
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"
)

// refOf returns the path of the ref that a reflog belongs to, and any other path as it is.
func refOf(name string) string {
	if gitDir, inside, ok := splitGit(name); ok && strings.HasPrefix(inside, "logs/refs/") {
		return gitDir + strings.TrimPrefix(inside, "logs")
	}
	return name
}

// siblings are the other worktrees that share an outer git folder.
type siblings struct {
	*outerGit
	branches map[string]string // those that they have checked out, with their commits
	reflogs  []string          // of their HEADs
}

func (g *outerGit) siblings() siblings {
	s := siblings{outerGit: g, branches: map[string]string{}}
	dirs, _ := fs.Glob(g.root.FS(), "worktrees/*")
	if _, err := g.root.Lstat("index"); err == nil { // or else it is bare
		dirs = append(dirs, ".")
	}
	own, packed := readText(g.root, path.Join(g.own, "HEAD")), readText(g.root, "packed-refs")
	for _, dir := range slices.DeleteFunc(dirs, func(dir string) bool { return dir == g.own }) {
		head, reflog := readText(g.root, path.Join(dir, "HEAD")), readText(g.root, path.Join(dir, "logs/HEAD"))
		s.reflogs = append(s.reflogs, reflog)
		if branch, ok := strings.CutPrefix(strings.TrimSpace(head), "ref: "); ok && head != own {
			// If the two differ, the branch was moved from another worktree, as `git update-ref` can.
			commit := resolve(branch, readText(g.root, branch), packed)
			if _, logged, _ := strings.Cut(lastLine(reflog), " "); reflog == "" || commit != "" && strings.HasPrefix(logged, commit) {
				s.branches[branch] = commit
			}
		}
	}
	return s
}

// resolve returns what a ref holds, given its own file and packed-refs.
func resolve(ref, loose, packed string) string {
	if before, _, found := strings.Cut(packed, " "+ref+"\n"); found && loose == "" {
		return lastLine(before)
	}
	return strings.TrimSpace(loose)
}

func lastLine(text string) string {
	text = strings.TrimSuffix(text, "\n")
	return text[strings.LastIndexByte(text, '\n')+1:]
}

// moved reports whether a branch is where a sibling put it. Git logs a commit with the same line for HEAD and for its branch.
func (s siblings) moved(branch string) bool {
	if _, checkedOut := s.branches[branch]; checkedOut {
		return true
	}
	last := lastLine(readText(s.root, "logs/"+branch))
	return last != "" && slices.ContainsFunc(s.reflogs, func(reflog string) bool { return strings.Contains(reflog, last+"\n") })
}

// stashed reports whether an entry was made on a branch that a sibling has checked out.
func (s siblings) stashed(entry stashEntry) bool {
	_, subject, _ := strings.Cut(entry.rest, "\t")
	branch, _, _ := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(subject, "WIP on "), "On "), ":")
	_, checkedOut := s.branches["refs/heads/"+branch]
	return checkedOut
}

// ownStash returns a change to the stash's reflog as it would be without the siblings' new entries.
func (s siblings) ownStash(b *batch, c Change) (own Change, err error) {
	before, beforeErr := b.readStash(c.Before)
	after, err := b.readStash(c.After)
	rest := slices.DeleteFunc(slices.Clone(after), func(e stashEntry) bool { return s.stashed(e) && !slices.Contains(before, e) })
	if err = errors.Join(beforeErr, err); err != nil || len(rest) == len(after) {
		return c, err
	} else if slices.Equal(rest, before) {
		return Change{c.Path, c.Before, c.Before}, nil
	}
	c.After, _, err = b.putStash(rest, c.After)
	return c, err
}

// withoutSiblings takes out of some changes the commits and stashes that were made in other worktrees.
// Shared are the changes that had such a part.
func (g *outerGit) withoutSiblings(b *batch, changes []Change) (own, shared []Change, err error) {
	if g == nil || !slices.ContainsFunc(changes, func(c Change) bool { return within(refOf(c.Path), g.name+"/refs") }) {
		return changes, nil, nil
	}
	s := g.siblings()
	var stashed Change
	if at := slices.IndexFunc(changes, func(c Change) bool { return c.Path == g.name+stashLog }); at >= 0 {
		stashed, err = s.ownStash(b, changes[at])
	}
	for _, c := range changes {
		switch ref, isHere := strings.CutPrefix(refOf(c.Path), g.name+"/"); {
		case !isHere || !c.After.isFile():
			own = append(own, c)
		case ref == "refs/stash" && stashed.Path != "" && stashed.Before == stashed.After, strings.HasPrefix(ref, "refs/heads/") && s.moved(ref):
			shared = append(shared, c)
		case c.Path == stashed.Path && c != stashed:
			own, shared = append(own, stashed), append(shared, c)
		default:
			own = append(own, c)
		}
	}
	return own, shared, err
}

// textOf returns "" for all but a stored file.
func (b *batch) textOf(v Version) (string, error) {
	if !v.isFile() || v.keeping != stored {
		return "", nil
	}
	content, err := b.get(v.digest)
	return string(content), err
}

// spareSiblings takes out of a plan what would move a branch from under another worktree.
func (p *plan) spareSiblings() (err error) {
	g := p.outer
	if g == nil {
		return nil
	}
	planned := func(file string) string {
		c, ok := p.steps[g.name+"/"+file]
		if !ok {
			return readText(g.root, file)
		}
		text, readErr := p.batch.textOf(c.After)
		err = errors.Join(err, readErr)
		return text
	}
	for branch, commit := range g.siblings().branches {
		for _, file := range []string{branch, "packed-refs"} {
			name := g.name + "/" + file
			if _, ok := p.steps[name]; ok && resolve(branch, planned(branch), planned("packed-refs")) != commit {
				delete(p.steps, name)
				delete(p.steps, g.name+"/logs/"+file)
				p.conflicts[name], p.conflicts[g.name+"/logs/"+file] = true, true
			}
		}
	}
	return err
}
