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

// stashed reports whether the stash's reflog has only gained entries, each made on a sibling's branch.
func (s siblings) stashed(before, after string) bool {
	added, grew := strings.CutPrefix(after, before)
	for line := range strings.Lines(added) {
		_, subject, _ := strings.Cut(line, "\t")
		branch, _, _ := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(subject, "WIP on "), "On "), ":")
		if _, checkedOut := s.branches["refs/heads/"+branch]; !checkedOut {
			return false
		}
	}
	return grew && added != ""
}

// withoutSiblings takes out of some changes the commits and stashes that were made in other worktrees.
func (g *outerGit) withoutSiblings(b *batch, changes []Change) (own, theirs []Change, err error) {
	if g == nil || !slices.ContainsFunc(changes, func(c Change) bool { return within(refOf(c.Path), g.name+"/refs") }) {
		return changes, nil, nil
	}
	s, stashed := g.siblings(), false
	if at := slices.IndexFunc(changes, func(c Change) bool { return c.Path == g.name+"/logs/refs/stash" }); at >= 0 {
		before, beforeErr := b.textOf(changes[at].Before)
		after, afterErr := b.textOf(changes[at].After)
		stashed, err = s.stashed(before, after), errors.Join(beforeErr, afterErr)
	}
	for _, c := range changes {
		ref, isHere := strings.CutPrefix(refOf(c.Path), g.name+"/")
		if isHere && c.After.isFile() && (ref == "refs/stash" && stashed || strings.HasPrefix(ref, "refs/heads/") && s.moved(ref)) {
			theirs = append(theirs, c)
		} else {
			own = append(own, c)
		}
	}
	return own, theirs, err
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
