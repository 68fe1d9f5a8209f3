package workspace

import (
	"fmt"
	"path/filepath"
	"slices"
	"sync"

	"github.com/rssrun/rssrun/fsconfine"
	"github.com/rssrun/rssrun/fsconfine/grants"
	"github.com/rssrun/rssrun/tool"
)

// guardOutside returns the [fsconfine.Root.GuardOutside], which lets the file tools read what
// sandboxed commands could. Nothing is worked out until a path leaves the workspace.
func (b *boundary) guardOutside(options grants.Options, env func() []string) func(path string) error {
	view := sync.OnceValues(func() (*grants.View, error) { return grants.NewView(options, env()) })
	return func(path string) error {
		readable, err := view()
		if err != nil {
			return fmt.Errorf("%w: %w", fsconfine.ErrOutside, err)
		}
		covers := func(rule tool.Rule) bool {
			return rule.BindsReads() && rule.Covers(b.workspace, filepath.ToSlash(path))
		}
		switch {
		case !readable.Reads(path):
			return fsconfine.ErrOutside
		case slices.ContainsFunc(b.rules, covers), slices.ContainsFunc(b.denied().Hidden, func(dir string) bool { return mayLieIn(path, dir) }):
			return forbiddenByRule(path)
		}
		return b.guardLogin(path)
	}
}
