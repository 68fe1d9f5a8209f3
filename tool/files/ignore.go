package files

import (
	"io/fs"
	"slices"

	"github.com/rssrun/rssrun/fsconfine"
	"github.com/rssrun/rssrun/internal/gitignore"
)

// rulesWithin returns the ignore rules in force inside dir, which holds entries.
func rulesWithin(rules gitignore.Rules, root *fsconfine.Root, dir string, entries []fs.DirEntry) gitignore.Rules {
	has := func(name string) bool {
		return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return entry.Name() == name })
	}
	return rules.Within(dir, has, func(file string) string { return readIgnoreFile(root, file) })
}

// outerRules returns the ignore rules that reach a workspace from above.
func outerRules(workspace string) gitignore.Rules {
	rules, _ := gitignore.Outer(workspace, func(dir, file string) string {
		outer, err := fsconfine.Open(dir)
		if err != nil {
			return ""
		}
		defer outer.Close()
		return readIgnoreFile(outer, file)
	})
	return rules
}

func readIgnoreFile(root *fsconfine.Root, file string) string {
	const maxBytes = 4 << 20
	resolved, err := root.ResolveToRead(file)
	if err != nil {
		return ""
	}
	text, _, _ := readText(root, nil, resolved, maxBytes)
	return text
}
