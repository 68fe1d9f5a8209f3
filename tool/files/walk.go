package files

import (
	"context"
	"io/fs"
	"iter"
	"path"
	"path/filepath"
	"strings"

	"github.com/rssrun/rssrun/fsconfine"
	"github.com/rssrun/rssrun/internal/gitignore"
)

// walk yields, in order, the names of the files to search, a few from one folder
// at a time. The folder is open until the next step. Symlinks are listed as
// files but never followed.
func (s *search) walk(ctx context.Context, start *fsconfine.Folder) iter.Seq2[*fsconfine.Folder, []string] {
	return func(yield func(*fsconfine.Folder, []string) bool) {
		s.descend(ctx, start, s.startingRules(), yield)
	}
}

func (s *search) descend(ctx context.Context, folder *fsconfine.Folder, rules gitignore.Rules, yield func(*fsconfine.Folder, []string) bool) bool {
	const batchSize = 32
	entries, err := folder.Entries()
	if err != nil {
		s.skipped.Add(1)
	}
	if dir := folder.Path("."); dir != s.at.path {
		rules = rulesWithin(rules, s.Root, dir, entries)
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
		case name == ".git" || rules.Ignore(path, kind.IsDir()):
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
func (s *search) startingRules() gitignore.Rules {
	const anyName = "\x00"
	var rules gitignore.Rules
	dir, below := ".", s.at.path
	if filepath.IsAbs(below) { // outside the workspace, whose rules do not reach there
		dir, below, _ = strings.Cut(below, "/")
		dir += "/"
	} else {
		if rules = outerRules(s.Root.Dir()); rules.Ignore(anyName, true) {
			rules = nil
		}
		if rules = rulesWithin(rules, s.Root, ".", s.entries(".")); below == "." {
			return rules
		}
	}
	for name := range strings.SplitSeq(below, "/") {
		if dir = path.Join(dir, name); rules.Ignore(dir, true) {
			rules = nil
		}
		rules = rulesWithin(rules, s.Root, dir, s.entries(dir))
	}
	if rules.Ignore(path.Join(dir, anyName), true) {
		return nil
	}
	return rules
}
