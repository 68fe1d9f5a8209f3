package workspace

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/rssrun/rssrun/fsconfine"
	"github.com/rssrun/rssrun/fsconfine/gitguard"
	"github.com/rssrun/rssrun/host/api"
	"github.com/rssrun/rssrun/host/internal/draft"
	"github.com/rssrun/rssrun/host/internal/pathrules"
	"github.com/rssrun/rssrun/internal/realpath"
	"github.com/rssrun/rssrun/tool"
)

// A boundary is what stays out of a run's reach even inside its workspace. It
// tells the file tools and the sandbox the same thing.
type boundary struct {
	workspace string
	private   []string    // absolute
	draft     string      // if set, the copy that holds the workspace, in a private folder
	rules     []tool.Rule // that deny a path
	paths     []string    // if any, all else is out of reach
	git       *gitguard.WriteGuard
	configs   func() gitguard.Configs // of the repository, read when first needed
	finder    *pathrules.Finder       // of what the rules match on disk
}

func newBoundary(host *Host, workspace string, settings *api.Settings, d *draft.Draft) (*boundary, error) {
	if filepath.Dir(workspace) == workspace {
		return nil, fmt.Errorf("the workspace cannot be the root folder; use %s to name a project's folder", host.Names.Of("Workspace"))
	}
	b := &boundary{workspace: workspace, paths: settings.Paths, git: gitguard.NewWriteGuard(workspace)}
	b.configs = sync.OnceValue(func() gitguard.Configs { return gitguard.ReadConfigs(workspace) })
	if d != nil {
		b.draft = d.Root()
	}
	named, _ := os.UserHomeDir()
	for _, home := range realpath.Homes(named) {
		if home == workspace {
			return nil, fmt.Errorf("the workspace cannot be your home folder, %s; use %s to name a project's folder", home, host.Names.Of("Workspace"))
		}
		if mayLieIn(home, workspace) {
			b.private = append(b.private, home)
		}
	}
	for _, path := range append([]string{host.StateDir, host.CacheDir}, host.Private...) {
		if path = realpath.Of(path); d == nil && mayLieIn(workspace, path) {
			return nil, fmt.Errorf("the workspace cannot be in %s, which holds rssrun's own files", path)
		}
		b.private = append(b.private, path)
	}
	for _, rule := range settings.Policy.Rules {
		if rule.Verdict == tool.Deny && rule.Path != "" && (rule.BindsReads() || rule.BindsWrites()) {
			b.rules = append(b.rules, rule)
		}
	}
	b.finder = pathrules.NewFinder(workspace, b.rules)
	return b, nil
}

// denied is what the rules match on disk now, with symlinks followed.
func (b *boundary) denied() pathrules.Denied { return b.finder.Denied() }

// guard is the [fsconfine.Root.Guard].
func (b *boundary) guard(resolved string, access fsconfine.Access) error {
	path := filepath.Join(b.workspace, resolved)
	inside := func(dir string) bool { return mayLieIn(path, dir) }
	if b.isPrivate(path) {
		return tool.Errorf(tool.PathDenied, "%s is private to the user, and out of every run's reach", resolved)
	}
	if !withinPaths(resolved, b.paths) && !onTheWay(resolved, b.paths, access) {
		return tool.Errorf(tool.PathDenied, "%s is outside what this run was given: %s", resolved, strings.Join(b.paths, ", "))
	}
	if len(b.rules) > 0 {
		writing := access == fsconfine.Write
		covers := func(rule tool.Rule) bool { return (writing || rule.BindsReads()) && rule.Covers(b.workspace, resolved) }
		if denied := b.denied(); slices.ContainsFunc(b.rules, covers) || slices.ContainsFunc(denied.Hidden, inside) || writing && slices.ContainsFunc(denied.ReadOnly, inside) {
			return forbiddenByRule(resolved)
		}
	}
	if access == fsconfine.Write {
		if err := b.git.Check(resolved); err != nil {
			return tool.Errorf(tool.PathDenied, "%v", err)
		}
	}
	return b.guardLogin(path)
}

// guardLogin keeps the file tools from a git config that holds a login.
func (b *boundary) guardLogin(path string) error {
	if b.configs().HoldsLogin(path) {
		return tool.Errorf(tool.PathDenied, "%s holds a git login; git config --list shows the other settings", path)
	}
	return nil
}

// Logins returns the passwords and tokens in the config of a workspace's repository, which commands may be able to read.
func Logins(dir string) []string {
	if dir == "" {
		return nil
	}
	return gitguard.ReadConfigs(dir).Secrets()
}

func forbiddenByRule(path string) error {
	return tool.Errorf(tool.PermissionDenied, "one of the user's rules forbids this use of %s; do not try to reach it another way", path)
}

// withinPaths reports whether a resolved path is in one of paths, or there are none.
func withinPaths(resolved string, paths []string) bool {
	return len(paths) == 0 || slices.ContainsFunc(paths, func(dir string) bool { return dir == "." || strings.HasPrefix(resolved+"/", dir+"/") })
}

// onTheWay lets a run see the folders that lead to its paths, and the rules in them.
func onTheWay(resolved string, paths []string, access fsconfine.Access) bool {
	if slices.Contains([]string{".gitignore", "AGENTS.md", "CLAUDE.md"}, filepath.Base(resolved)) {
		resolved = filepath.ToSlash(filepath.Dir(resolved))
	}
	return access == fsconfine.Read && slices.ContainsFunc(paths, func(dir string) bool { return withinPaths(dir, []string{resolved}) })
}

// mayLieIn errs towards yes where names usually ignore case, as a refusal should.
func mayLieIn(path, dir string) bool {
	if runtime.GOOS != "linux" {
		path, dir = strings.ToLower(path), strings.ToLower(dir)
	}
	return realpath.Within(path, dir)
}
