package checkpoint

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rssrun/rssrun/fsconfine/gitguard"
	"github.com/rssrun/rssrun/internal/realpath"
	"github.com/rssrun/rssrun/internal/wordlist"
)

// An outerGit is the git folder of a workspace that does not hold it, as a linked worktree or a
// subfolder does not. Its paths are named from the workspace, and so begin with "../".
type outerGit struct {
	root *os.Root
	name string // which ends in "/.git" even if the folder's does not, so that splitGit finds it
	own  string // the folder in it with the workspace's HEAD and index: ".", or one in worktrees
}

func isOuter(name string) bool { return strings.HasPrefix(name, "../") }

// openOuterGit returns nil unless the sandbox opens such a folder to the workspace's commands.
func openOuterGit(workspace string) *outerGit {
	own, common := gitguard.OuterGitDir(workspace)
	if common == "" || own == common && realpath.Within(workspace, common) {
		return nil
	}
	name, err := filepath.Rel(workspace, common)
	if err != nil || realpath.Of(common) != common {
		return nil
	}
	g := &outerGit{name: strings.TrimSuffix(filepath.ToSlash(name), "/.git") + "/.git", own: "."}
	if own != common {
		g.own = "worktrees/" + filepath.Base(own)
	}
	if g.root, err = os.OpenRoot(common); err != nil {
		return nil
	}
	return g
}

func (g *outerGit) close() {
	if g != nil {
		_ = g.root.Close()
	}
}

func (g *outerGit) head() string { return path.Join(g.name, g.own, "HEAD") }

// covers is true of the repository's objects and refs, and of the state of the workspace's own checkout.
// Settings, hooks and what belongs to other worktrees are neither read nor written.
func (g *outerGit) covers(name string) bool {
	if g == nil {
		return false
	}
	inside, ok := strings.CutPrefix(name, g.name+"/")
	if !ok || !fs.ValidPath(inside) {
		return false
	}
	under := func(dirs string) bool {
		return slices.ContainsFunc(strings.Fields(dirs), func(dir string) bool { return within(inside, dir) })
	}
	if within(g.own, inside) || inside == "logs" {
		return true
	} else if under("objects refs logs/refs packed-refs reftable shallow") {
		return !under("objects/info") && (g.own == "." || !under("refs/bisect refs/rewritten refs/worktree"))
	}
	inOwn, ok := strings.CutPrefix(name, path.Join(g.name, g.own)+"/")
	first, _, _ := strings.Cut(inOwn, "/")
	isPseudoRef := first == inOwn && strings.Trim(first, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_") == "" // as HEAD or MERGE_MSG
	return ok && (isPseudoRef || strings.HasPrefix(first, "sharedindex.") || wordlist.Has("index logs refs reftable rebase-apply rebase-merge sequencer", first))
}

// roots are the folders that the paths of changes lie in.
type roots struct {
	root  *os.Root // the workspace
	outer *outerGit
}

// at returns the root that holds a path, and the path from there.
func (r *roots) at(name string) (*os.Root, string) {
	if r.outer != nil && within(name, r.outer.name) {
		return r.outer.root, path.Clean("." + name[len(r.outer.name):])
	}
	return r.root, name // which refuses any other way out
}

func (r *roots) isTop(name string) bool { return name == "." || r.outer != nil && name == r.outer.name }

func (r *roots) covers(name string) bool { return !isOuter(name) || r.outer.covers(name) }

func (r *roots) lstat(name string) (fs.FileInfo, error) {
	root, name := r.at(name)
	return root.Lstat(name)
}

func (r *roots) unlink(name string) error {
	root, name := r.at(name)
	return root.Remove(name)
}

// restorableGit opens the outer git folder that an undo may write, if some changes need one.
// It is looked for afresh, and a stored path never says where it is.
func (s *Store) restorableGit(workspace string, changes []Change) (g *outerGit, forbidden bool) {
	if !slices.ContainsFunc(changes, func(c Change) bool { return isOuter(c.Path) }) {
		return nil, false
	}
	if g = openOuterGit(workspace); s.mayRestore == nil || g != nil && !s.mayRestore(workspace, g.root.Name()) {
		g.close()
		return nil, true
	}
	return g, false
}
